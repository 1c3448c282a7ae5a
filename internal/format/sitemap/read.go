// Package sitemap reads sitemaps as a stream: XML, indexes, feeds and text,
// plain or packed with gzip.
package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
)

// What sitemaps.org asks of one file.
const (
	MaxURLs   = 50_000
	MaxBytes  = 50 << 20
	MaxLoc    = 2048
	Namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
)

// maxPlain is how much is read of a file that is not packed. A packed one ends
// at MaxBytes, which stops a gzip bomb.
const maxPlain = 1 << 30

// Entry is one address, as the file wrote it.
type Entry struct {
	Loc, LastMod      string
	Line, LastModLine int
	// Part reports that the entry is an index's, and names another sitemap.
	Part bool

	// ChangeFreq and Priority are empty unless they are valid, and Extensions holds
	// the children from other namespaces. Only a [Visitor] that is Detailed can rely on them.
	ChangeFreq, Priority string
	Extensions           []Element
}

// Size returns about how many bytes the entry keeps in memory.
func (e *Entry) Size() int { return len(e.Loc) + len(e.LastMod) + sizeOf(e.Extensions) }

func sizeOf(elements []Element) int {
	const overhead = 128
	size := 0
	for i := range elements {
		e := &elements[i]
		size += overhead + len(e.Text) + sizeOf(e.Children)
		for _, a := range e.Attributes {
			size += overhead + len(a.Value)
		}
	}
	return size
}

// Problem is a fault in a sitemap's form.
type Problem struct {
	// Code is a finding's code.
	Code    string
	File    string
	Line    int
	Message string
	// Harmless reports that every address could still be read as it was meant.
	Harmless bool
	// Final reports that the rest of the file could not be read.
	Final bool
	// Tolerated reports a fault that search engines are known to let pass.
	Tolerated bool
}

// Error gives the place and the message.
func (p *Problem) Error() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Visitor receives what a sitemap holds. An error from either function ends the reading.
type Visitor struct {
	Entry func(file string, e Entry) error
	// Problem gets each fault. After one that makes the rest unreadable, the file ends.
	Problem func(*Problem) error
	// Detailed asks for entries' extensions, and for the faults that do not
	// touch their addresses: whatever else XML, the schema or the protocol forbids.
	Detailed bool
}

// A file may have so many faults, and so many more for each of its entries.
// Past that it is noise, which would only take time to report.
const maxFaults, maxFaultsPerEntry = 10_000, 20

type reader struct {
	Visitor
	name            string
	source          meter
	entries, faults int
	// err ends the reading. It is the first error of the visitor, or a [*Problem].
	err error
}

// Read reads one sitemap. The name is for messages.
func Read(name string, source io.Reader, v Visitor) error {
	raw := bufio.NewReader(source)
	mark, _ := raw.Peek(2)
	isUTF16 := string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff"
	text, packed, err := input.Text(raw)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	r := reader{Visitor: v, name: name, source: meter{Reader: text, limit: maxPlain}}
	if packed {
		r.source.limit = MaxBytes
	}
	head, _ := text.Peek(text.Size())
	head = bytes.TrimSpace(head)
	if isUTF16 && !bytes.Contains(bytes.ToUpper(head), []byte("UTF-16")) {
		r.detail("wrong_encoding", 1, "is saved as UTF-16, and a sitemap must be UTF-8: save it so")
	}
	if len(head) == 0 || head[0] == '<' {
		return r.finish(r.readXML(head))
	}
	return r.finish(r.readText())
}

// finish turns what ended the reading into a last problem, if it is the file's fault.
func (r *reader) finish(err error) error {
	var fatal *Problem
	switch {
	case r.source.n > MaxBytes && (err == nil || errors.Is(err, errTooLarge)):
		message := "is larger than 50 MB unpacked, which search engines refuse: split it, as sitemap build does"
		if err != nil {
			message += ". The rest was not read"
		}
		return r.Problem(&Problem{Code: "too_large", File: r.name, Message: message, Harmless: err == nil, Final: err != nil})
	case r.source.err != nil:
		return fmt.Errorf("%s: %w", r.name, r.source.err)
	case errors.As(err, &fatal) && fatal.File == "":
		fatal.File, fatal.Final = r.name, true
		return r.Problem(fatal)
	}
	return err
}

func (r *reader) emit(e Entry) {
	r.entries++
	if r.entries == MaxURLs+1 {
		r.report(Problem{Code: "too_many_urls", Line: e.Line, Harmless: true, Message: "holds more than 50,000 entries, which search engines refuse: split it, as sitemap build does"})
	}
	if r.err == nil {
		r.err = r.Entry(r.name, e)
	}
}

func (r *reader) report(p Problem) {
	r.faults++
	switch {
	case r.err != nil:
	case r.faults > maxFaults+maxFaultsPerEntry*r.entries:
		r.err = syntaxProblem(p.Line, "has more than 10,000 faults, and few entries: see whether this is the right file")
	default:
		p.File = r.name
		r.err = r.Problem(&p)
	}
}

// detail reports a fault that leaves every address readable, to a visitor that wants those.
func (r *reader) detail(code string, line int, format string, args ...any) {
	if r.Detailed {
		r.report(Problem{Code: code, Line: line, Harmless: true, Message: fmt.Sprintf(format, args...)})
	}
}

// strictDetail is [reader.detail] for what only a validator of the schema refuses.
func (r *reader) strictDetail(line int, format string, args ...any) {
	if r.Detailed {
		r.report(Problem{Code: "schema", Line: line, Harmless: true, Tolerated: true, Message: fmt.Sprintf(format, args...)})
	}
}

func (r *reader) readText() error {
	lines := input.NewLines(&r.source)
	for number, line := range lines.All() {
		line = bytes.TrimSpace(line)
		// The line that the limit cuts short is no address.
		if len(line) > 0 && r.source.n <= r.source.limit {
			r.emit(Entry{Loc: string(line), Line: number})
		}
		if r.err != nil {
			return r.err
		}
	}
	if errors.Is(lines.Err(), input.ErrLongLine) {
		return &Problem{Code: "too_large", Message: lines.Err().Error() + ": a text sitemap holds one URL a line"}
	}
	return lines.Err()
}

var errTooLarge = errors.New("too large")

// meter counts bytes, and fails past its limit. It repeats the first error of its source.
type meter struct {
	io.Reader
	n, limit int64
	err      error // never io.EOF
}

func (m *meter) Read(p []byte) (int, error) {
	switch {
	case m.err != nil:
		return 0, m.err
	case m.n > m.limit:
		return 0, errTooLarge
	}
	n, err := m.Reader.Read(p)
	m.n += int64(n)
	if !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}
