package accesslog

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// closingQuote returns the index of the first quote that no backslash escapes, or -1.
func closingQuote(text string) int {
	for from := 0; ; {
		i := strings.IndexByte(text[from:], '"')
		if i < 0 {
			return -1
		}
		quote, backslashes := from+i, 0
		for backslashes < quote && text[quote-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return quote
		}
		from = quote + 1
	}
}

// undoBackslashes undoes the escapes of Apache, nginx, AWS's load balancers and
// JSON, which do not contradict each other. Any other backslash stays.
func undoBackslashes(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 || i == len(text)-1 {
			plain.WriteString(text)
			return plain.String()
		}
		plain.WriteString(text[:i])
		text = writeEscape(&plain, text[i:])
	}
}

// writeEscape writes what the escape at the start of text stands for, and returns the rest.
func writeEscape(plain *strings.Builder, text string) (rest string) {
	if c := text[1]; c == '"' || c == '\\' || c == '/' {
		plain.WriteByte(c)
		return text[2:]
	}
	if r, ok := unicodeEscape(text); ok {
		if low, _ := unicodeEscape(text[6:]); utf16.DecodeRune(r, low) != utf8.RuneError {
			plain.WriteRune(utf16.DecodeRune(r, low))
			return text[12:]
		}
		plain.WriteRune(r)
		return text[6:]
	}
	value, multibyte, rest, err := strconv.UnquoteChar(text, '"')
	if err != nil || multibyte {
		plain.WriteByte('\\')
		return text[1:]
	}
	plain.WriteByte(byte(value))
	return rest
}

func unicodeEscape(text string) (rune, bool) {
	if len(text) < 6 || text[:2] != `\u` {
		return 0, false
	}
	code, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(code), err == nil
}

// undoHashEscapes undoes HAProxy's #22, which it writes for a quote, a "#" and bytes outside printable ASCII.
func undoHashEscapes(text string) string {
	if strings.IndexByte(text, '#') < 0 {
		return text
	}
	return urlbyte.Decode(strings.NewReplacer("%", "%25", "#", "%").Replace(text))
}

// undoCloudFrontEscapes takes off the one layer of percent-encoding that CloudFront adds.
func (r *record) undoCloudFrontEscapes() {
	for _, f := range [...]field{rawTarget, loosePath, query, referrer} {
		r[f] = undoCloudFrontURL(r[f])
	}
	// Older logs escape the agent twice.
	r[userAgent] = urlbyte.Decode(urlbyte.Decode(r[userAgent]))
}

// undoCloudFrontURL turns %252F into the client's %2F, and %7E into "~".
// CloudFront also escapes bytes that no client should send raw. Those stay
// escaped, since to decode them could only invent a misspelling.
func undoCloudFrontURL(text string) string {
	if strings.IndexByte(text, '%') < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, isEscape := urlbyte.Escape(text, i)
		if isEscape && (c == '%' && startsHexPair(text[i+3:]) || strings.IndexByte("~[]'", c) >= 0) {
			plain = append(plain, c)
			i += 2
		} else {
			plain = append(plain, text[i])
		}
	}
	return string(plain)
}

func startsHexPair(text string) bool {
	const hex = "0123456789abcdefABCDEF"
	return len(text) >= 2 && strings.IndexByte(hex, text[0]) >= 0 && strings.IndexByte(hex, text[1]) >= 0
}

// escapePath escapes a path that the server decoded before it logged it, as IIS
// and nginx's $uri do. If it may not have been decoded, its escapes and its query stay.
func escapePath(path string, mayBeRaw bool) string {
	const hex = "0123456789ABCDEF"
	var escaped []byte
	copied := 0
	for i := 0; i < len(path) && (path[i] != '?' || !mayBeRaw); i++ {
		c := path[i]
		if !escapedInPath[c] || c == '%' && mayBeRaw && startsHexPair(path[i+1:]) {
			continue
		}
		escaped = append(append(escaped, path[copied:i]...), '%', hex[c>>4], hex[c&15])
		copied = i + 1
	}
	if escaped == nil {
		return path
	}
	return string(escaped) + path[copied:]
}

var escapedInPath = func() (table [256]bool) {
	for c := range table {
		table[c] = c <= ' ' || c > '~' || strings.IndexByte("\"#%<>?\\^`{|}", byte(c)) >= 0
	}
	return table
}()
