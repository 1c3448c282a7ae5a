// Package plain is the quick test for a request target that no spelling rule changes.
package plain

import "strings"

// The bytes that the escape rule escapes, besides controls, space and non-ASCII.
const (
	// UnsafeAnywhere are escaped in a path and in a query.
	UnsafeAnywhere = `"#<>`
	// UnsafeInPath are escaped in a path alone.
	UnsafeInPath = "\\^`{|}"
)

// Scanner is a state machine. It has a row for each byte, which holds the next
// state for every present one.
type Scanner [256]uint64

// The states. Each is the bit offset at which a row holds that state's
// successor, so one step is a load and a shift. No byte leads out of doubtful.
const (
	doubtful = iota * 6
	atStart
	atSegment
	inSegment
	afterPathPercent
	afterPathDigit
	atPair
	inPair
	afterQueryPercent
	afterQueryDigit
)

// NewScanner returns a scanner that also doubts a path with one of the given
// bytes. The digits of an escape are not compared with them.
func NewScanner(doubtfulInPath string) *Scanner {
	var s Scanner
	for c := range s {
		for state := uint64(atStart); state <= afterQueryDigit; state += 6 {
			s[c] |= successor(state, byte(c), doubtfulInPath) << state
		}
	}
	return &s
}

func successor(state uint64, c byte, doubtfulInPath string) uint64 {
	isOneOf := func(bytes string) bool { return strings.IndexByte(bytes, c) >= 0 }
	if c <= ' ' || c >= 0x7f || isOneOf(UnsafeAnywhere) {
		return doubtful
	}
	// An escape is plain if it is in upper case and stands for a byte past ASCII.
	const firstDigits, secondDigits = "89ABCDEF", "0123456789ABCDEF"
	switch state {
	case atStart:
		return only(c == '/', atSegment)
	case afterPathPercent:
		return only(isOneOf(firstDigits), afterPathDigit)
	case afterPathDigit:
		return only(isOneOf(secondDigits), inSegment)
	case afterQueryPercent:
		return only(isOneOf(firstDigits), afterQueryDigit)
	case afterQueryDigit:
		return only(isOneOf(secondDigits), inPair)
	case atPair, inPair:
		switch c {
		case '&':
			return only(state == inPair, atPair)
		case '%':
			return afterQueryPercent
		}
		return inPair
	}
	switch {
	case isOneOf(UnsafeInPath), isOneOf(doubtfulInPath), state == atSegment && isOneOf("/."):
		return doubtful
	case c == '%':
		return afterPathPercent
	case c == '?':
		return atPair
	case c == '/':
		return atSegment
	}
	return inSegment
}

// only returns the next state if the byte is allowed, and else doubtful.
func only(allowed bool, next uint64) uint64 {
	if allowed {
		return next
	}
	return doubtful
}

// Scan reports whether a target is certain to need no respelling, and if so
// whether it has a query. It doubts an escape of ASCII and a segment that
// starts with a dot, which take a closer look.
func (s *Scanner) Scan(target string) (isPlain, hasQuery bool) {
	state := uint64(atStart)
	for ; len(target) >= 8; target = target[8:] {
		state = s[target[0]] >> (state & 63)
		state = s[target[1]] >> (state & 63)
		state = s[target[2]] >> (state & 63)
		state = s[target[3]] >> (state & 63)
		state = s[target[4]] >> (state & 63)
		state = s[target[5]] >> (state & 63)
		state = s[target[6]] >> (state & 63)
		state = s[target[7]] >> (state & 63)
	}
	for i := range len(target) {
		state = s[target[i]] >> (state & 63)
	}
	state &= 63
	return state == atSegment || state == inSegment || state == inPair, state == inPair
}
