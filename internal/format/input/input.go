// Package input opens the files that users name.
package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Open opens a file, or standard input for "-".
func Open(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	return os.Open(name)
}

// Text returns what r holds as UTF-8, and whether it was packed with gzip, zstd or bzip2.
func Text(r io.Reader) (text *bufio.Reader, packed bool, err error) {
	const bufferSize = 64 << 10
	raw := bufio.NewReaderSize(r, bufferSize)
	magic, _ := raw.Peek(10)
	packed = true
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		r, err = gzip.NewReader(raw)
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		// With one decoder there is no goroutine to stop, so the reader needs no closing.
		r, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	case bytes.HasPrefix(magic, []byte("BZh")) && bytes.HasSuffix(magic, []byte("1AY&SY")):
		r = bzip2.NewReader(raw)
	default:
		r, packed = raw, false
	}
	if err != nil {
		return nil, packed, err
	}
	return bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), bufferSize), packed, nil
}

// MaxLine is the longest line that is read.
const MaxLine = 1 << 20

// Lines reads text line by line. A line ends in LF, CRLF or CR.
type Lines struct {
	scanner *bufio.Scanner
	number  int
}

// NewLines reads from r.
func NewLines(r io.Reader) *Lines {
	l := &Lines{scanner: bufio.NewScanner(r)}
	l.scanner.Buffer(make([]byte, 128<<10), MaxLine)
	l.scanner.Split(splitLine)
	return l
}

// CutLong makes a line past [MaxLine] come as an ellipsis, and not end the reading.
func (l *Lines) CutLong() *Lines {
	cutting := false
	l.scanner.Split(func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		advance, line, _ = splitLine(data, atEOF)
		switch {
		case advance == 0 && len(data) >= MaxLine:
			cutting = true
			return len(data) - 1, nil, nil
		case advance > 0 && cutting:
			cutting = false
			return advance, []byte("…"), nil
		}
		return advance, line, nil
	})
	return l
}

// All yields each line with its number. A line is valid until the next.
func (l *Lines) All() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for l.scanner.Scan() {
			l.number++
			if !yield(l.number, l.scanner.Bytes()) {
				return
			}
		}
	}
}

// ErrLongLine is wrapped by the error for a line past [MaxLine].
var ErrLongLine = errors.New("is longer than 1 MiB")

// Err returns what ended the lines early, if anything.
func (l *Lines) Err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d %w", l.number+1, ErrLongLine)
	}
	return l.scanner.Err()
}

func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	// Looking in steps keeps a file that has only one of the two endings linear.
	const step = 512
	for from := 0; from < len(data); from += step {
		window := data[from:min(len(data), from+step)]
		lf := bytes.IndexByte(window, '\n')
		if lf >= 0 {
			window = window[:lf]
		}
		cr := bytes.IndexByte(window, '\r')
		switch end := from + cr; {
		case cr < 0 && lf < 0:
		case cr < 0:
			return from + lf + 1, data[:from+lf], nil
		case end+1 == len(data) && !atEOF:
			return 0, nil, nil
		case end+1 < len(data) && data[end+1] == '\n':
			return end + 2, data[:end], nil
		default:
			return end + 1, data[:end], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}
