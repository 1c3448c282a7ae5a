// Package redirects reads lists of moved pages: the _redirects files of Netlify
// and Cloudflare Pages, nginx's maps, and tables as a spreadsheet saves them or
// another tool exports them.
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

// errEnough ends the reading of a file that has too many bad lines to report.
var errEnough = fmt.Errorf("more than %d lines are bad, so the rest is not read", maxMistakes)

// Reader reads the files of one option.
type Reader struct {
	// Line gets each redirect. It may return a [moved.Unsupported], or a mistake.
	Line func(moved.Line) error
	// LeftOut hears of each line that is well formed and cannot be honoured.
	LeftOut func(line moved.Line, reason string)
	// Doubt, if set, hears of each line that is read, but perhaps not as it was meant.
	Doubt func(line moved.Line, message string)

	text     countingReader
	mistakes Mistakes // of the file that is being read
}

// Read reads one file, plain or packed. The error for bad lines is a [Mistakes].
func (r *Reader) Read(name string, source io.Reader) error {
	text, _, err := input.Text(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	head, _ := text.Peek(text.Size()) // a short file gives what it has
	r.text.source, r.text.endsLine, r.mistakes = text, true, nil
	r.text.onlyCR = !bytes.Contains(head, []byte("\n"))
	err = r.readAsItStarts(name, string(head))
	switch {
	case r.text.count > MaxSize:
		return fmt.Errorf("%s: %w", name, ErrTooLarge) // and not the fault of the line that was cut
	case err != nil && !errors.Is(err, errEnough):
		return fmt.Errorf("%s: %w", name, err)
	case r.mistakes == nil:
		return nil
	}
	for _, m := range r.mistakes {
		m.File = name
	}
	return r.mistakes
}

// readAsItStarts reads a file in the format that its name and its first bytes show.
func (r *Reader) readAsItStarts(name, head string) error {
	if r.text.onlyCR {
		head = strings.ReplaceAll(head, "\r", "\n")
	}
	if err := checkFormat([]byte(strings.TrimSpace(head))); err != nil {
		return err
	}
	if isNginxMap(head) {
		return r.readNginx()
	}
	if layout, isTable := findLayout(name, head); isTable {
		return r.readTable(&layout)
	}
	return r.readNetlify()
}

// EndedInLine reports whether the last file had no line break at its end.
func (r *Reader) EndedInLine() bool { return !r.text.endsLine }

// take hands on a line that was read with the given error, or none. It keeps a
// mistake for the end, and returns an error only if the reading should stop.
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
		if message := foreignSyntax(line.Source); message != "" {
			r.doubt(line, message)
		}
		return nil
	}
	if reason, unsupported := errors.AsType[moved.Unsupported](err); unsupported {
		r.LeftOut(line, string(reason))
		return nil
	}
	if len(r.mistakes) == maxMistakes {
		r.mistakes = append(r.mistakes, &Mistake{Line: line.Number, Err: errEnough})
		return errEnough
	}
	r.mistakes = append(r.mistakes, &Mistake{Line: line.Number, Err: err})
	return nil
}

func (r *Reader) doubt(line moved.Line, message string) {
	if r.Doubt != nil {
		r.Doubt(line, message)
	}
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
