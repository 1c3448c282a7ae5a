package urllist

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
)

// rows reads a table's rows with encoding/csv. The reader is strict, since a
// lenient one lets a stray quote swallow the rows after it in silence. A row of
// one line that it refuses is read again by itself, leniently.
type rows struct {
	feed   lineFeed
	reader *csv.Reader
}

func newRows(separator rune, next nextLine) *rows {
	r := &rows{feed: lineFeed{next: next}}
	r.reader = newCSVReader(&r.feed, separator)
	return r
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' // it would take empty cells for space
	return reader
}

// read returns the next row with its cells trimmed, or io.EOF. The cells are
// valid until the next call.
func (r *rows) read() (row, error) {
	r.feed.first, r.feed.size = 0, 0
	cells, err := r.reader.Read()
	if errors.Is(err, io.EOF) {
		return row{}, err
	}
	if err != nil {
		if r.feed.first != r.feed.last.number {
			return row{}, fmt.Errorf("line %d opens a quote that is never closed: close it, or remove it", r.feed.first)
		}
		cells = splitLeniently(string(r.feed.last.text), r.reader.Comma)
	}
	for i, cell := range cells {
		cells[i] = trim(cell)
	}
	return row{r.feed.first, cells}, nil
}

// splitLeniently splits one line whose quotes are not as CSV wants them, as in
// `5" nails` or `"Best" shoes`. A cell that starts with a quote ends at the first
// separator after its quotes have paired up.
func splitLeniently(text string, separator rune) []string {
	var cells []string
	var open []string // the pieces of a quoted cell so far
	quotes := 0
	for piece := range strings.SplitSeq(text, string(separator)) {
		if open == nil && !strings.HasPrefix(trim(piece), `"`) {
			cells = append(cells, piece)
			continue
		}
		open = append(open, piece)
		quotes += strings.Count(piece, `"`)
		if quotes%2 == 0 {
			cells = append(cells, withoutQuotes(trim(strings.Join(open, string(separator)))))
			open = nil
		}
	}
	return append(cells, open...)
}

func withoutQuotes(cell string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(cell, `"`), `"`), `""`, `"`)
}

// lineFeed hands encoding/csv one line at a time, and so knows the lines of the row that was read.
type lineFeed struct {
	next   nextLine
	last   line
	first  int // the number of the row's first line
	size   int // of the row so far
	buffer []byte
	unread []byte
}

func (f *lineFeed) Read(p []byte) (int, error) {
	if len(f.unread) == 0 {
		if f.size > input.MaxLine {
			return 0, input.ErrLongLine
		}
		l, ok := f.next()
		if !ok {
			return 0, io.EOF
		}
		if f.first == 0 && len(l.text) > 0 {
			f.first = l.number
		}
		if f.first != 0 {
			f.size += len(l.text) + 1
		}
		f.buffer = append(append(f.buffer[:0], l.text...), '\n')
		f.last, f.unread = line{l.number, f.buffer[:len(l.text)]}, f.buffer
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}
