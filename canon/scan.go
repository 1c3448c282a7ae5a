package canon

// What a byte is, as bits of class.
const (
	unreserved  = 1 << iota // decoded by Unreserved
	pathUnsafe              // escaped in a path
	queryUnsafe             // escaped in a query
	plainHost               // in a host name that no rule changes
	notInHost               // would end or confuse an authority
)

var class = func() (t [256]uint8) {
	mark := func(bytes string, bits uint8) {
		for i := range len(bytes) {
			t[bytes[i]] |= bits
		}
	}
	for c := range t {
		if c <= ' ' || c >= 0x7f {
			t[c] = pathUnsafe | queryUnsafe | notInHost
		}
	}
	mark("abcdefghijklmnopqrstuvwxyz0123456789-._", unreserved|plainHost)
	mark("ABCDEFGHIJKLMNOPQRSTUVWXYZ~", unreserved)
	mark(`"#<>`, pathUnsafe|queryUnsafe|notInHost)
	mark("\\^`{|}", pathUnsafe|notInHost)
	mark("/?@", notInHost)
	return t
}()

// The states of the scan in plainTarget. Each is the bit offset at which a row
// of transitions holds that state's successor, so one step is a load and a shift.
const (
	doubtful = iota * 6
	atStart
	atSegment
	inSegment
	atPair
	inPair
)

var transitions = func() (t [256]uint64) {
	for c := range t {
		for _, state := range []uint64{atStart, atSegment, inSegment, atPair, inPair} {
			t[c] |= successor(state, byte(c)) << state
		}
	}
	return t
}()

func successor(state uint64, c byte) uint64 {
	inQuery := state == atPair || state == inPair
	switch {
	case c == '%', class[c]&queryUnsafe != 0, !inQuery && class[c]&pathUnsafe != 0:
		return doubtful
	case state == atStart && c != '/':
		return doubtful
	case state == atSegment && (c == '/' || c == '.'), state == atPair && c == '&':
		return doubtful
	case inQuery && c == '&', !inQuery && c == '?':
		return atPair
	case inQuery:
		return inPair
	case c == '/':
		return atSegment
	}
	return inSegment
}

// plainTarget reports whether the target is certain to need no change. It does
// not look inside an escape or a segment that starts with a dot: the writer
// decides those.
func plainTarget(target string) bool {
	state := uint64(atStart)
	for ; len(target) >= 4; target = target[4:] {
		state = transitions[target[0]] >> (state & 63)
		state = transitions[target[1]] >> (state & 63)
		state = transitions[target[2]] >> (state & 63)
		state = transitions[target[3]] >> (state & 63)
	}
	for i := range len(target) {
		state = transitions[target[i]] >> (state & 63)
	}
	state &= 63
	return state == atSegment || state == inSegment || state == inPair
}

// plainName returns the length of the lower-case host name that starts s, or 0
// if that name ends in a dot.
func plainName(s string) int {
	n := 0
	for n < len(s) && class[s[n]]&plainHost != 0 {
		n++
	}
	if n > 0 && s[n-1] == '.' {
		return 0
	}
	return n
}
