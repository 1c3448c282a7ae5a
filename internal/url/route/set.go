package route

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/caddycanonical/caddy-canonical/internal/url/hashset"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Match says how well a path is known.
type Match uint8

// The matches, from weakest to strongest.
const (
	Unknown Match = iota
	// Open is a path that only a part for many segments matches, such as a final "*".
	Open
	// Exact is a listed path, or one that a route matches segment by segment.
	Exact
)

// Set holds routes and paths. It matches whatever a path's letter case, escapes
// and trailing slash. Lookups may run at once, but not while it is added to.
type Set struct {
	// paths are kept as 64-bit hashes alone: a collision could only let one junk path through.
	paths hashset.Set
	seed  maphash.Seed
	tree  *node
}

// NewSet returns an empty set.
func NewSet() *Set { return &Set{seed: maphash.MakeSeed()} }

// Empty reports whether nothing was added.
func (s *Set) Empty() bool { return s.paths.Len() == 0 && s.tree == nil }

// Paths returns how many literal paths the set holds.
func (s *Set) Paths() int { return s.paths.Len() }

// AddPath adds one path as it stands.
func (s *Set) AddPath(path string) {
	var room [256]byte
	s.paths.Add(maphash.Bytes(s.seed, appendFolded(room[:0], strings.TrimSuffix(path, "/"))))
}

// Add adds a pattern.
func (s *Set) Add(pattern Pattern) {
	if pattern.IsLiteral() {
		s.AddPath(string(pattern))
		return
	}
	if s.tree == nil {
		s.tree = &node{}
	}
	n := s.tree
	for segment := range strings.SplitSeq(strings.Trim(string(pattern), "/"), "/") {
		n = n.child(segment)
	}
	n.ends = true
}

// Lookup matches a path. It allocates nothing for one of up to 512 bytes.
func (s *Set) Lookup(path string) Match {
	var room [512]byte
	folded := appendFolded(room[:0], strings.TrimSuffix(path, "/"))
	if s.paths.Len() > 0 && s.paths.Has(maphash.Bytes(s.seed, folded)) {
		return Exact
	}
	return s.tree.lookup(folded)
}

// appendFolded appends a path decoded and in lower case. An escaped slash stays
// escaped, since it separates no segments.
func appendFolded(dst []byte, path string) []byte {
	start := len(dst)
	dst = append(dst, path...)
	plain := 0
	for plain < len(path) && !needsFolding[path[plain]] {
		plain++
	}
	if plain == len(path) {
		return dst
	}
	dst = dst[:start+plain]
	for i := plain; i < len(path); {
		r, next := nextRune(path, i)
		if r == '/' && path[i] == '%' {
			dst = append(dst, "%2f"...)
		} else {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
		i = next
	}
	return dst
}

var needsFolding = func() (table [256]bool) {
	for c := range table {
		table[c] = c == '%' || c >= utf8.RuneSelf || 'A' <= c && c <= 'Z'
	}
	return table
}()

// nextRune decodes the character at path[i], whose bytes may be escaped, and
// returns the index after it. A byte that is not UTF-8 is read as Latin-1.
func nextRune(path string, i int) (r rune, next int) {
	first, afterFirst := urlbyte.Next(path, i)
	if first < utf8.RuneSelf {
		return rune(first), afterFirst
	}
	encoded, size := [utf8.UTFMax]byte{first}, 1
	for next = afterFirst; next < len(path) && !utf8.FullRune(encoded[:size]); size++ {
		encoded[size], next = urlbyte.Next(path, next)
	}
	r, size = utf8.DecodeRune(encoded[:size])
	if size == 1 {
		return rune(first), afterFirst
	}
	return r, next
}

// node is a place in the tree of patterns, reached by the segments so far.
type node struct {
	literals map[string]*node
	globs    []globEdge
	many     *node // what follows "**"
	ends     bool
}

// globEdge leads on from a segment with variables. Its pieces are the texts around them.
type globEdge struct {
	pieces [][]byte
	next   *node
}

// child returns the node that a pattern's segment leads to, and makes it if need be.
func (n *node) child(segment string) *node {
	if segment == anySegments {
		if n.many == nil {
			n.many = &node{}
		}
		return n.many
	}
	var pieces [][]byte
	for piece := range strings.SplitSeq(segment, anyText) {
		pieces = append(pieces, appendFolded(nil, piece))
	}
	if len(pieces) == 1 {
		text := string(pieces[0])
		if n.literals == nil {
			n.literals = map[string]*node{}
		}
		if n.literals[text] == nil {
			n.literals[text] = &node{}
		}
		return n.literals[text]
	}
	for _, edge := range n.globs {
		if slices.EqualFunc(edge.pieces, pieces, bytes.Equal) {
			return edge.next
		}
	}
	next := &node{}
	n.globs = append(n.globs, globEdge{pieces, next})
	return next
}

// lookup takes the rest of a folded path, which is empty or starts with a slash.
func (n *node) lookup(path []byte) Match {
	if n == nil {
		return Unknown
	}
	if len(path) == 0 && n.ends {
		return Exact
	}
	best := n.many.lookupAfterSkipping(path)
	segment, rest := cutSegment(path)
	if len(segment) == 0 {
		return best
	}
	best = max(best, n.literals[string(segment)].lookup(rest))
	for i := 0; i < len(n.globs) && best != Exact; i++ {
		if n.globs[i].matches(segment) {
			best = max(best, n.globs[i].next.lookup(rest))
		}
	}
	return best
}

// lookupAfterSkipping is lookup for the node after "**", which may skip any number of segments first.
func (n *node) lookupAfterSkipping(path []byte) Match {
	switch {
	case n == nil:
		return Unknown
	case n.ends && len(path) > 0:
		return Open
	}
	best := n.lookup(path)
	for best == Unknown && len(path) > 0 {
		_, path = cutSegment(path)
		best = min(Open, n.lookup(path))
	}
	return best
}

func cutSegment(path []byte) (segment, rest []byte) {
	for i := 1; i < len(path); i++ {
		if path[i] == '/' {
			return path[1:i], path[i:]
		}
	}
	return path[min(1, len(path)):], nil
}

func (e *globEdge) matches(segment []byte) bool {
	last := len(e.pieces) - 1
	segment, ok := bytes.CutPrefix(segment, e.pieces[0])
	for _, piece := range e.pieces[1:last] {
		if ok {
			_, segment, ok = bytes.Cut(segment, piece)
		}
	}
	return ok && bytes.HasSuffix(segment, e.pieces[last])
}
