// Package redirects reads lists of moved pages: the _redirects files of Netlify
// and Cloudflare Pages, and tables as a spreadsheet saves them.
package redirects

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

// MaxSize is the most text that the files of one option may hold together, in bytes.
const MaxSize = 256 << 20

// maxAddress is the longest source or target. Servers refuse longer request lines.
const maxAddress = 16 << 10

// ErrTooLarge is the error for text past [MaxSize].
var ErrTooLarge = fmt.Errorf("the redirects are more than %d MiB of text: replace runs of lines with splats, or split them among sites", MaxSize>>20)

// Mistake is a fault in one line. Its message gives the fix.
type Mistake struct {
	File string
	Line int
	Err  error
}

// Error returns the file, the line and the message.
func (m *Mistake) Error() string { return fmt.Sprintf("%s:%d: %v", m.File, m.Line, m.Err) }

// Reader reads the files of one option.
type Reader struct {
	// Line gets each redirect. It may return a [moved.Unsupported], or a mistake.
	Line func(moved.Line) error
	// LeftOut hears of each line that is well formed and cannot be honoured.
	LeftOut func(line moved.Line, reason string)

	text countingReader
}

// Read reads one file, plain or packed. The error for a bad line is a [*Mistake].
func (r *Reader) Read(name string, source io.Reader) error {
	text, _, err := input.Text(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	head, _ := text.Peek(text.Size()) // a short file gives what it has
	r.text.source, r.text.endsLine = text, true
	r.text.onlyCR = !bytes.Contains(head, []byte("\n"))
	err = checkIsText(bytes.TrimSpace(head))
	if err == nil {
		if layout, isTable := findLayout(name, string(head)); isTable {
			err = r.readTable(layout)
		} else {
			err = r.readNetlify()
		}
	}
	if r.text.count > MaxSize {
		err = ErrTooLarge // and not the fault of the line that was cut
	}
	if mistake, ok := errors.AsType[*Mistake](err); ok {
		mistake.File = name
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}

// EndedInLine reports whether the last file had no line break at its end.
func (r *Reader) EndedInLine() bool { return !r.text.endsLine }

func checkIsText(head []byte) error {
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("is a workbook or an archive: save the sheet as CSV")
	case bytes.Contains(head, []byte{0}):
		return errors.New("is not text: save it as UTF-8, or as UTF-16 with a byte order mark")
	case len(head) > 0 && bytes.ContainsAny(head[:1], "{[<"):
		return errors.New("is JSON, TOML or markup: write one redirect a line, as in /old /new 301, or save a table as CSV")
	}
	return nil
}

// take hands on a line that was read with the given error, or none.
func (r *Reader) take(line moved.Line, err error) error {
	switch {
	case err != nil:
	case !utf8.ValidString(line.Source) || !utf8.ValidString(line.Target):
		err = errors.New("the line is not UTF-8: save the file as UTF-8")
	case max(len(line.Source), len(line.Target)) > maxAddress:
		err = fmt.Errorf("an address is longer than %d KiB, which no server takes: shorten it", maxAddress>>10)
	default:
		err = r.Line(line)
	}
	if err == nil {
		return nil
	}
	if reason, unsupported := errors.AsType[moved.Unsupported](err); unsupported {
		r.LeftOut(line, string(reason))
		return nil
	}
	return &Mistake{Line: line.Number, Err: err}
}

// countingReader ends the reading past [MaxSize]. It also turns the line ends
// of an old Mac into those that encoding/csv knows.
type countingReader struct {
	source           io.Reader
	count            int
	onlyCR, endsLine bool
}

func (c *countingReader) Read(into []byte) (int, error) {
	n, err := c.source.Read(into)
	c.count += n
	if c.count > MaxSize {
		return 0, ErrTooLarge
	}
	if c.onlyCR {
		copy(into, bytes.ReplaceAll(into[:n], []byte("\r"), []byte("\n")))
	}
	if n > 0 {
		c.endsLine = into[n-1] == '\n' || into[n-1] == '\r'
	}
	return n, err
}

// ending returns a file's ending in lower case, without ".gz".
func ending(name string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}

// trim removes the space that editors and spreadsheets leave around a value.
func trim(text string) string {
	if text != "" && isVisible(text[0]) && isVisible(text[len(text)-1]) {
		return text
	}
	return strings.Trim(strings.TrimSpace(text), "\ufeff\u200b\x1a ")
}

func isVisible(c byte) bool { return '!' <= c && c <= '~' }
