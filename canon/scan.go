package canon

import "github.com/caddycanonical/caddy-canonical/internal/url/plain"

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
	mark(plain.UnsafeAnywhere, pathUnsafe|queryUnsafe|notInHost)
	mark(plain.UnsafeInPath, pathUnsafe|notInHost)
	mark("/?@", notInHost)
	return t
}()

var scanner = plain.NewScanner("")

// plainTarget reports whether the target is certain to need no change. The
// writer decides any other.
func plainTarget(target string) bool {
	isPlain, _ := scanner.Scan(target)
	return isPlain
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
