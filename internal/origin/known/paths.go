// Package known holds the paths that a site says are real: the guard's routes and sitemaps.
package known

import (
	"hash/maphash"
	"math/bits"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Match says how well a path is known.
type Match uint8

// The matches, from weakest to strongest.
const (
	Unknown Match = iota
	// Open is a path under a route's final "*".
	Open
	// Exact is a listed path, or one that a route without "*" matches.
	Exact
)

// Paths never changes once it is loaded. Literal paths are kept as 64-bit hashes
// alone: a collision could only let one junk path through.
type Paths struct {
	seed  maphash.Seed
	table []uint64 // open addressing, at most half full; 0 is a free slot
	used  int
	tree  node
}

type node struct {
	text         string
	literals     map[string]*node
	few          []*node // the literals again, while comparing them all beats a hash
	variable     *node
	closed, open bool
}

func newPaths() *Paths { return &Paths{seed: maphash.MakeSeed(), table: make([]uint64, 16)} }

// Lookup takes a respelled path, whatever its trailing slash.
func (p *Paths) Lookup(path string) Match {
	if p.used > 0 && *p.slot(p.hash(path)) != 0 {
		return Exact
	}
	return p.tree.lookup(path)
}

func (p *Paths) hash(path string) uint64 {
	path = strings.TrimSuffix(path, "/")
	if strings.IndexByte(path, '%') < 0 {
		return maphash.String(p.seed, path) | 1
	}
	var room [1024]byte
	return maphash.Bytes(p.seed, urlbyte.AppendDecoded(room[:0], path)) | 1
}

// slot returns the place that holds a hash, or else the free one where it belongs.
func (p *Paths) slot(hash uint64) *uint64 {
	mask := uint64(len(p.table) - 1)
	i := bits.RotateLeft64(hash, 32) & mask
	for p.table[i] != 0 && p.table[i] != hash {
		i = (i + 1) & mask
	}
	return &p.table[i]
}

func (p *Paths) addLiteral(path string) {
	hash := p.hash(path)
	if slot := p.slot(hash); *slot == 0 {
		*slot = hash
		p.used++
	}
	if old := p.table; 2*p.used > len(old) {
		p.table = make([]uint64, 2*len(old))
		for _, hash := range old {
			*p.slot(hash) = hash
		}
	}
}

func (n *node) add(pattern match.Pattern) {
	for _, segment := range pattern.Segments {
		next := n.literals[segment.Text]
		switch {
		case segment.Variable && n.variable == nil:
			n.variable = &node{}
			fallthrough
		case segment.Variable:
			next = n.variable
		case next == nil:
			next = n.addLiteral(segment.Text)
		}
		n = next
	}
	n.open, n.closed = n.open || pattern.Open, n.closed || !pattern.Open
}

func (n *node) addLiteral(text string) *node {
	const maxFew = 8
	if n.literals == nil {
		n.literals = map[string]*node{}
	}
	next := &node{text: text}
	n.literals[text] = next
	if len(n.literals) <= maxFew {
		n.few = append(n.few, next)
	} else {
		n.few = nil
	}
	return next
}

func (n *node) lookup(path string) Match {
	best := Unknown
	switch {
	case n == nil:
		return Unknown
	case len(path) <= 1 && (n.closed || n.open):
		return Exact
	case n.open:
		best = Open
	}
	if n.literals == nil && n.variable == nil {
		return best
	}
	segment, rest := match.NextSegment(path)
	if segment == "" {
		return best
	}
	if best = max(best, n.literal(segment).lookup(rest)); best == Exact {
		return best
	}
	return max(best, n.variable.lookup(rest))
}

func (n *node) literal(segment string) *node {
	for _, next := range n.few {
		if next.text == segment && !strings.Contains(segment, "%") {
			return next
		}
	}
	if n.literals == nil || strings.IndexByte(segment, '%') < 0 {
		return n.literals[segment]
	}
	var room [256]byte
	return n.literals[string(urlbyte.AppendDecoded(room[:0], segment))]
}
