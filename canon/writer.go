package canon

import (
	"bytes"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// writer builds the respelling of src. As long as the output is a prefix of
// src it only counts, so a clean input is never copied.
type writer struct {
	src          string
	n            int    // length of the output while buf is nil
	buf          []byte // the output, once it differs from src
	rules, fired Rules
}

func (w *writer) write(s string) {
	if w.buf == nil {
		if strings.HasPrefix(w.src[w.n:], s) {
			w.n += len(s)
			return
		}
		w.diverge()
	}
	w.buf = append(w.buf, s...)
}

func (w *writer) writeByte(c byte) {
	if w.buf == nil {
		if w.n < len(w.src) && w.src[w.n] == c {
			w.n++
			return
		}
		w.diverge()
	}
	w.buf = append(w.buf, c)
}

// diverge allocates the buffer, with room for every escape that could be added.
func (w *writer) diverge() {
	size := len(w.src) + len("/")
	for i := range len(w.src) {
		if c := w.src[i]; c == '%' || class[c]&pathUnsafe != 0 {
			size += 2
		}
	}
	w.buf = append(make([]byte, 0, size), w.src[:w.n]...)
}

func (w *writer) len() int {
	if w.buf == nil {
		return w.n
	}
	return len(w.buf)
}

// dropSegment takes back the last segment written after offset root.
func (w *writer) dropSegment(root int) {
	if w.buf == nil {
		w.n = root + max(0, strings.LastIndexByte(w.src[root:w.n], '/'))
	} else {
		w.buf = w.buf[:root+max(0, bytes.LastIndexByte(w.buf[root:], '/'))]
	}
}

func (w *writer) String() string {
	if w.buf == nil {
		return w.src[:w.n]
	}
	return string(w.buf)
}

// path writes a path that starts with a slash.
func (w *writer) path(path string) {
	mergeBefore := 0 // slashes from here on stay doubled
	if w.rules&MergeSlashes != 0 {
		mergeBefore = len(path)
		if i := strings.Index(path, "://"); i >= 0 && !urlbyte.HasDotSegment(path) {
			mergeBefore = i
		}
	}
	root := w.len()
	for at, more := 0, true; more; {
		var segment string
		segment, _, more = strings.Cut(path[at+1:], "/")
		if segment == "" && more && at < mergeBefore {
			w.fired |= MergeSlashes
		} else {
			w.segment(segment, root, !more)
		}
		at += 1 + len(segment)
	}
}

func (w *writer) segment(segment string, root int, last bool) {
	rules := w.rules
	if dots := urlbyte.Dots(segment); dots == 1 || dots == 2 {
		needs := DotSegments
		if len(segment) > dots {
			needs |= Unreserved
		}
		if rules&needs == needs {
			w.fired |= needs
			if dots == 2 {
				w.dropSegment(root)
			}
			if last {
				w.writeByte('/')
			}
			return
		}
		rules &^= Unreserved // decoding alone must not create a traversal
	}
	w.writeByte('/')
	w.text(segment, rules, pathUnsafe)
}

func (w *writer) query(query string) {
	separator := byte('?')
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" && w.rules&EmptyQuery != 0 {
			w.fired |= EmptyQuery
			continue
		}
		w.writeByte(separator)
		separator = '&'
		w.text(pair, w.rules, queryUnsafe)
	}
}

// text writes one segment or pair; unsafe is the class of bytes to escape.
func (w *writer) text(s string, rules Rules, unsafe uint8) {
	escapeStray := unsafe == pathUnsafe && rules&Escape != 0
	if !escapeStray && hasStrayPercent(s) {
		// Decoding next to a stray '%' could make a new escape out of it.
		rules &^= Unreserved | HexCase
	}
	done := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c != '%' && class[c]&unsafe == 0 {
			continue
		}
		decoded, isEscape := urlbyte.Escape(s, i)
		var rule Rules
		switch {
		case !isEscape && (c != '%' || escapeStray):
			rule, decoded = rules&Escape, c
		case isEscape && class[decoded]&unreserved != 0 && rules&Unreserved != 0:
			rule = Unreserved
		case isEscape && (s[i+1] >= 'a' || s[i+2] >= 'a'):
			rule = rules & HexCase
		}
		if rule == 0 {
			continue
		}
		w.fired |= rule
		w.write(s[done:i])
		if rule == Unreserved {
			w.writeByte(decoded)
		} else {
			const hex = "0123456789ABCDEF"
			w.writeByte('%')
			w.writeByte(hex[decoded>>4])
			w.writeByte(hex[decoded&15])
		}
		if isEscape {
			i += 2
		}
		done = i + 1
	}
	w.write(s[done:])
}

func hasStrayPercent(s string) bool {
	for {
		i := strings.IndexByte(s, '%')
		if i < 0 {
			return false
		}
		if _, ok := urlbyte.Escape(s, i); !ok {
			return true
		}
		s = s[i+3:]
	}
}
