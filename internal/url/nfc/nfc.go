// Package nfc puts the text of a raw path in Unicode's composed form.
package nfc

import (
	"bytes"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// scratch is pooled, since package norm lets whatever it is given escape to the heap.
type scratch struct {
	text     []byte
	composer norm.Iter
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// cutText appends the text that starts a path to buffer, with non-ASCII bytes
// decoded. It stops before any other '%', whose digits must not take an accent.
func cutText(buffer []byte, path string) (text []byte, length int) {
	for length < len(path) {
		c, next := urlbyte.Next(path, length)
		if path[length] == '%' && c < utf8.RuneSelf {
			break
		}
		buffer, length = append(buffer, c), next
	}
	return buffer, length
}

// skipEscape returns the length of the escape or stray '%' that starts a path.
func skipEscape(path string) int {
	if path == "" {
		return 0
	}
	_, length := urlbyte.Next(path, 0)
	return length
}

// isComposed takes text that is not UTF-8 for composed, so that it stays as it is.
func (s *scratch) isComposed() bool {
	if norm.NFC.QuickSpan(s.text) == len(s.text) || !utf8.Valid(s.text) {
		return true
	}
	rest := s.text
	for s.composer.Init(norm.NFC, s.text); !s.composer.Done(); {
		var same bool
		rest, same = bytes.CutPrefix(rest, s.composer.Next())
		if !same {
			return false
		}
	}
	return len(rest) == 0
}

// IsComposed reports whether a path is in NFC. It allocates nothing.
func IsComposed(path string) bool {
	if !mayHaveNonASCII(path) {
		return true
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	for path != "" {
		var length int
		s.text, length = cutText(s.text[:0], path)
		if !s.isComposed() {
			return false
		}
		path = path[length+skipEscape(path[length:]):]
	}
	return true
}

// Compose returns a path in NFC, with what it changed escaped.
func Compose(path string) string {
	if IsComposed(path) {
		return path
	}
	var s scratch
	var composed []byte
	for path != "" {
		var length int
		s.text, length = cutText(s.text[:0], path)
		if s.isComposed() {
			composed = append(composed, path[:length]...)
		} else {
			escaped, _ := canon.Escape.Target("/" + string(norm.NFC.Bytes(s.text)))
			composed = append(composed, escaped[1:]...)
		}
		end := length + skipEscape(path[length:])
		composed, path = append(composed, path[length:end]...), path[end:]
	}
	return string(composed)
}

func mayHaveNonASCII(path string) bool {
	for i := range len(path) {
		if path[i] == '%' || path[i] >= utf8.RuneSelf {
			return true
		}
	}
	return false
}
