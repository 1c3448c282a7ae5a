package rules

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

const (
	// sentenceMarks end a sentence or a quotation, and are often taken into the link before them.
	sentenceMarks = ".,;:!'\" "
	// brackets holds each opening bracket before its closing one.
	brackets = "()[]{}<>"
)

// typographicMarks are the quotes and the no-break space that word processors
// write, as a respelled path holds them: ’ ” » and U+00A0.
var typographicMarks = []string{"%E2%80%99", "%E2%80%9D", "%C2%BB", "%C2%A0"}

// repairedLength returns the length of a path without the punctuation that mail
// and chat leave at its end. A closing bracket stays if the path opened it.
func repairedLength(path string) int {
	if last := path[len(path)-1]; last == '/' || 'g' <= last && last <= 'z' {
		return len(path) // neither a mark nor the end of an escape
	}
	var unopened [len(brackets) / 2]int // closing brackets less opening ones
	counted := false
	for {
		c, length := lastByte(path)
		bracket := strings.IndexByte(brackets, c)
		switch {
		case strings.IndexByte(sentenceMarks, c) >= 0:
		case bracket >= 0:
			if !counted {
				unopened, counted = countUnopened(path), true
			}
			if bracket%2 == 0 {
				unopened[bracket/2]++
			} else if unopened[bracket/2] > 0 {
				unopened[bracket/2]--
			} else {
				return len(path)
			}
		default:
			length = typographicMarkLength(path)
			if length == 0 {
				return len(path)
			}
		}
		path = path[:len(path)-length]
	}
}

// lastByte returns a path's last byte, decoded, and how long it is as written.
func lastByte(path string) (c byte, length int) {
	if start := len(path) - len("%XX"); start >= 0 {
		if c, isEscape := urlbyte.Escape(path, start); isEscape {
			return c, len("%XX")
		}
	}
	return path[len(path)-1], 1
}

func countUnopened(path string) (unopened [len(brackets) / 2]int) {
	for i := 0; i < len(path); {
		var c byte
		c, i = urlbyte.Next(path, i)
		switch bracket := strings.IndexByte(brackets, c); {
		case bracket < 0:
		case bracket%2 == 0:
			unopened[bracket/2]--
		default:
			unopened[bracket/2]++
		}
	}
	return unopened
}

func typographicMarkLength(path string) int {
	for _, mark := range typographicMarks {
		if strings.HasSuffix(path, mark) {
			return len(mark)
		}
	}
	return 0
}

// withoutAmp returns a query pair without the "amp;" that is left of "&amp;"
// when a query is split, however often the link was escaped.
func withoutAmp(pair string) string {
	const leftover = "amp;"
	for {
		at := 0
		for i := range len(leftover) {
			if at == len(pair) {
				return pair
			}
			var c byte
			c, at = urlbyte.Next(pair, at)
			if c != leftover[i] {
				return pair
			}
		}
		pair = pair[at:]
	}
}
