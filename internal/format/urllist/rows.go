package urllist

import (
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
)

// splitCells appends the trimmed cells of a row. Unlike encoding/csv, it lets a
// stray quote spoil one cell at most, and never swallow the rows after it.
func splitCells(cells []string, row string, separator byte) []string {
	for {
		var quoted string
		if start := strings.TrimLeft(row, " "); strings.HasPrefix(start, `"`) {
			end := closingQuote(start[1:])
			if end < 0 {
				return append(cells, trim(start[1:]))
			}
			quoted, row = strings.ReplaceAll(start[1:1+end], `""`, `"`), start[end+2:]
		}
		end := strings.IndexByte(row, separator)
		if end < 0 {
			return append(cells, trim(quoted+row))
		}
		cells, row = append(cells, trim(quoted+row[:end])), row[end+1:]
	}
}

// closingQuote returns the index of the first quote that is not doubled, or -1.
func closingQuote(text string) int {
	for at := 0; ; at += 2 {
		i := strings.IndexByte(text[at:], '"')
		if at += i; i < 0 {
			return -1
		}
		if !strings.HasPrefix(text[at+1:], `"`) {
			return at
		}
	}
}

// endsQuoted reports whether a line ends inside a quoted cell.
func endsQuoted(text string, separator byte, inside bool) bool {
	for inside || strings.IndexByte(text, '"') >= 0 {
		if !inside {
			text, inside = strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
		}
		if inside {
			end := closingQuote(text)
			if end < 0 {
				return true
			}
			text, inside = text[end+1:], false
		}
		_, text, _ = strings.Cut(text, string(rune(separator)))
	}
	return false
}

// rows joins the lines of a row whose quoted cell holds line breaks.
type rows struct {
	separator byte
	open      []byte
	first     int // the line on which the open row began
	cells     []string
}

// add returns the row that a line completes, or nil. It is valid until the next call.
func (r *rows) add(l line) (cells []string, first int, err error) {
	inside := r.open != nil
	if !inside {
		r.first = l.number
	}
	unfinished := endsQuoted(l.text, r.separator, inside)
	if inside {
		// What closes a true cell is followed by a separator. Anything else opens another row's cell.
		if end := closingQuote(l.text); end >= 0 && trim(l.text[end+1:]) != "" && l.text[end+1] != r.separator {
			return nil, 0, r.end()
		}
	}
	if inside || unfinished {
		if r.open = append(append(r.open, l.text...), '\n'); len(r.open) > input.MaxLine {
			return nil, 0, r.end()
		}
		if unfinished {
			return nil, 0, nil
		}
		l.text, r.open = string(r.open), nil
	}
	r.cells = splitCells(r.cells[:0], l.text, r.separator)
	return r.cells, r.first, nil
}

// end returns an error if a row is still open.
func (r *rows) end() error {
	if r.open != nil {
		return fmt.Errorf("line %d opens a quote that is never closed: close it, or remove it", r.first)
	}
	return nil
}
