// Package sitemap reads sitemaps as a stream: XML, indexes, feeds and text,
// plain or packed with gzip.
package sitemap

import (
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
}

type reader struct {
	Visitor
	name    string
	source  meter
	entries int
}

// Read reads one sitemap. The name is for messages.
func Read(name string, source io.Reader, v Visitor) error {
	text, packed, err := input.Text(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	r := reader{Visitor: v, name: name, source: meter{Reader: text, limit: maxPlain}}
	if packed {
		r.source.limit = MaxBytes
	}
	head, _ := text.Peek(text.Size())
	if head = bytes.TrimSpace(head); len(head) == 0 || head[0] == '<' {
		err = r.readXML()
	} else {
		err = r.readText()
	}
	var fatal *Problem
	switch {
	case r.source.n > MaxBytes && (err == nil || errors.Is(err, errTooLarge)):
		message := "is larger than 50 MB unpacked, which search engines refuse: split it, as sitemap build does"
		if err != nil {
			message += ". The rest was not read"
		}
		return r.Problem(&Problem{Code: "too_large", File: name, Message: message, Harmless: err == nil, Final: err != nil})
	case errors.As(err, &fatal) && fatal.File == "":
		fatal.File, fatal.Final = name, true
		return r.Problem(fatal)
	case r.source.err != nil:
		return fmt.Errorf("%s: %w", name, r.source.err)
	}
	return err
}

func (r *reader) emit(e Entry) error {
	if r.entries++; r.entries == MaxURLs+1 {
		if err := r.report("too_many_urls", e.Line, true, "holds more than 50,000 entries, which search engines refuse: split it, as sitemap build does"); err != nil {
			return err
		}
	}
	return r.Entry(r.name, e)
}

func (r *reader) report(code string, line int, harmless bool, message string) error {
	return r.Problem(&Problem{Code: code, File: r.name, Line: line, Message: message, Harmless: harmless})
}

func (r *reader) readText() error {
	lines := input.NewLines(&r.source)
	for number, line := range lines.All() {
		r.source.mark()
		if line = bytes.TrimSpace(line); len(line) > 0 && r.source.n <= r.source.limit {
			if err := r.emit(Entry{Loc: string(line), Line: number}); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), input.ErrLongLine) {
		return &Problem{Code: "too_large", Message: lines.Err().Error() + ": a text sitemap holds one URL a line"}
	}
	return lines.Err()
}

var errTooLarge = errors.New("too large")

// meter counts bytes. It fails past its limit, or past MaxBytes since the last
// mark, which bounds what the XML decoder holds for one token.
type meter struct {
	io.Reader
	n, marked, limit int64
	err              error
}

func (m *meter) mark() { m.marked = m.n }

func (m *meter) Read(p []byte) (int, error) {
	if m.n > m.limit || m.n-m.marked > MaxBytes {
		return 0, errTooLarge
	}
	n, err := m.Reader.Read(p)
	if m.n += int64(n); !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}
