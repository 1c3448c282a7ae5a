// Package urlbyte reads the bytes of a raw URL without allocating.
package urlbyte

import "strings"

// Escape returns the byte that the escape at s[i] stands for. It reports false
// when s[i] does not start an escape, as with a stray '%'.
func Escape(s string, i int) (byte, bool) {
	if s[i] != '%' || i+2 >= len(s) {
		return 0, false
	}
	hi, lo := hexValue(s[i+1]), hexValue(s[i+2])
	return hi<<4 | lo, hi < 16 && lo < 16
}

// hexValue returns 0xff for a byte that is no hex digit.
func hexValue(c byte) byte {
	switch {
	case '0' <= c && c <= '9':
		return c - '0'
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return c | 0x20 - 'a' + 10
	}
	return 0xff
}

// Next returns the decoded byte of a path at s[i] and the index after it.
func Next(s string, i int) (byte, int) {
	if s[i] == '%' {
		if c, ok := Escape(s, i); ok {
			return c, i + 3
		}
	}
	return s[i], i + 1
}

// NextInQuery is [Next] for a query, where '+' is a space.
func NextInQuery(s string, i int) (byte, int) {
	if s[i] == '+' {
		return ' ', i + 1
	}
	return Next(s, i)
}

// AppendDecoded appends s to dst with its escapes decoded. A stray '%' stays.
func AppendDecoded(dst []byte, s string) []byte {
	for i := 0; i < len(s); {
		var c byte
		c, i = Next(s, i)
		dst = append(dst, c)
	}
	return dst
}

// Decode returns s with its escapes decoded. A stray '%' stays.
func Decode(s string) string {
	if strings.IndexByte(s, '%') < 0 {
		return s
	}
	return string(AppendDecoded(make([]byte, 0, len(s)), s))
}

// Lower returns the lower case of an ASCII letter, and any other byte as it is.
func Lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c | 0x20
	}
	return c
}

// AppendLower appends a text with its ASCII letters in lower case.
func AppendLower[T string | []byte](dst []byte, text T) []byte {
	for i := range len(text) {
		dst = append(dst, Lower(text[i]))
	}
	return dst
}

// Dots returns how many dots make up the segment, escaped or not, and 0 when
// it holds anything else.
func Dots(segment string) int {
	n := 0
	for i := 0; i < len(segment); n++ {
		var c byte
		c, i = Next(segment, i)
		if c != '.' {
			return 0
		}
	}
	return n
}

// IsDotSegment reports whether the segment decodes to "." or "..".
func IsDotSegment(segment string) bool {
	n := Dots(segment)
	return n == 1 || n == 2
}

// HasDotSegment reports whether any segment of the path decodes to "." or "..".
func HasDotSegment(path string) bool {
	for i := range len(path) {
		if c := path[i]; (c == '.' || c == '%') && (i == 0 || path[i-1] == '/') {
			if segment, _, _ := strings.Cut(path[i:], "/"); IsDotSegment(segment) {
				return true
			}
		}
	}
	return false
}

// SplitHostPort splits an authority at the colon before its port. The port
// keeps that colon, so that an empty port differs from none.
func SplitHostPort(authority string) (name, colonPort string) {
	from := 0
	if strings.HasPrefix(authority, "[") {
		from = strings.IndexByte(authority, ']') + 1
	}
	if i := strings.IndexByte(authority[from:], ':'); i >= 0 {
		return authority[:from+i], authority[from+i:]
	}
	return authority, ""
}

// IsDefaultPort reports whether colonPort, as [SplitHostPort] returns it, means
// the default port of the scheme.
func IsDefaultPort(scheme, colonPort string) bool {
	if len(colonPort) <= 1 {
		return true
	}
	port := strings.TrimLeft(colonPort[1:], "0")
	return port == "80" && scheme == "http" || port == "443" && scheme == "https"
}
