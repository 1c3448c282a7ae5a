package match

import "github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"

// Starts is a quick filter for parameter names. It has a bit for the first two
// bytes of each name in it, so it may take others too, and never misses one.
type Starts [64]uint64

const anySecondByte = ^uint64(0)

// AllStarts returns the filter that takes every name.
func AllStarts() (all Starts) {
	for i := range all {
		all[i] = anySecondByte
	}
	return all
}

// Add adds the names of another filter.
func (s *Starts) Add(other Starts) {
	for i := range s {
		s[i] |= other[i]
	}
}

// Has reports whether a name, given as it stands in a query, may be in the filter.
func (s *Starts) Has(raw string) bool {
	var first, second byte
	if len(raw) > 1 && raw[0] > '+' && raw[1] > '+' { // neither is '%' or '+'
		first, second = sixBits(raw[0]), sixBits(raw[1])
	} else {
		first, second = startOf(raw)
	}
	return s[first]&(1<<second) != 0
}

// mark adds a name, or every name that starts with it. Its length is that when decoded.
func (s *Starts) mark(raw string, isPrefix bool, length int) {
	first, second := startOf(raw)
	switch {
	case isPrefix && length == 0:
		*s = AllStarts()
	case isPrefix && length == 1:
		s[first] = anySecondByte
	default:
		s[first] |= 1 << second
	}
}

// startOf returns the word and the bit that stand for a raw name.
func startOf(raw string) (first, second byte) {
	var at int
	if raw != "" {
		first, at = urlbyte.NextInQuery(raw, 0)
	}
	if at < len(raw) {
		second, _ = urlbyte.NextInQuery(raw, at)
	}
	return sixBits(first), sixBits(second)
}

// sixBits returns six bits of a byte, the same for both cases of a letter.
func sixBits(c byte) byte { return (c | 0x20) & 63 }
