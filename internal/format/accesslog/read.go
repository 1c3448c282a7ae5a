package accesslog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/pipeline"
)

// Reader reads logs as streams.
type Reader struct {
	// Format is the format of every line. Where it is nil, each line's is found.
	Format *Format
	// Entry gets each request. An error ends the reading.
	Entry func(*Entry) error
	// Skip, if set, hears of each line that holds none.
	Skip func(file string, line int, reason string)
}

// The errors after which other logs are still worth reading.
var (
	ErrEmpty     = errors.New("has no readable line, since it is empty")
	ErrTruncated = errors.New("the packed file is cut short, so its end is not counted: copy it again")
)

// Read reads one log, plain or packed. It is an error if no line is readable.
func (r *Reader) Read(name string, source io.Reader) error {
	text, _, err := input.Text(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	lines := input.NewLines(text).CutLong()
	firstSkipped, found := "", false
	header := http.Header{}
	// Unpacking and parsing are half the work of a command, so they get a core of their own.
	for line := range pipeline.Ahead(func(next func(int) *parsedLine) { parseLines(lines, r.Format, next) }) {
		if len(line.header.names) > 0 {
			line.header.fill(header)
			line.entry.Header = header
		}
		switch {
		case line.err == nil:
			found = true
			if err := r.Entry(&line.entry); err != nil {
				return fmt.Errorf("%s:%d: %w", name, line.number, err)
			}
		case !errors.Is(line.err, errComment):
			firstSkipped = cmp.Or(firstSkipped, line.text)
			if r.Skip != nil {
				r.Skip(name, line.number, line.err.Error())
			}
		}
	}
	switch err := lines.Err(); {
	case found && errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: %w", name, ErrTruncated)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case found:
		return nil
	case firstSkipped == "":
		return fmt.Errorf("%s %w", name, ErrEmpty)
	case r.Format != nil:
		return fmt.Errorf("%s has no readable line: --log-format does not match its first, which is: %.400s", name, firstSkipped)
	}
	return fmt.Errorf("%s has no readable line in the common or combined log format, nor in JSON or the formats of W3C, ALB, S3, HAProxy or Envoy. "+
		"Describe it with --log-format, as in nginx's log_format: '$host [$time_local] \"$request\" $status'. Its first line is: %.400s", name, firstSkipped)
}

// parsedLine is a line with its request, or with the reason why it has none.
type parsedLine struct {
	number int
	text   string
	entry  Entry
	err    error
	header headerList // whose room is kept from line to line
}

// parseLines parses each line that is not blank into the place that next gives, until that is nil.
func parseLines(lines *input.Lines, format *Format, next func(size int) *parsedLine) {
	p := &parser{format: format}
	for number, raw := range lines.All() {
		if len(bytes.TrimSpace(raw)) == 0 {
			continue
		}
		line := next(len(raw))
		if line == nil {
			return
		}
		line.number, line.text = number, string(raw)
		p.json.header = headerList{line.header.names[:0], line.header.values[:0]}
		line.err = p.parse(line.text, &line.entry)
		line.header = p.json.header
	}
}

// IsLog reports whether any line at the start of a text logs a request.
func IsLog(head []byte, format *Format) bool {
	p := parser{format: format}
	for _, line := range input.NewLines(bytes.NewReader(head)).All() {
		if p.parse(string(line), new(Entry)) == nil {
			return true
		}
	}
	return false
}
