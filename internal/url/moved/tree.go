package moved

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// node is part of a radix tree of sources, so that a look-up costs as much as
// the path is long, however many patterns there are.
type node struct {
	text string // the literal bytes that lead here

	firstBytes         string // of each child's text
	children           []*node
	placeholder, splat *node

	// The patterns whose path ends here, in the files' order. One that needs a
	// certain pair in the query is filed under that pair, as "name=value".
	patterns []*pattern
	byPair   map[string][]*pattern
}

func (n *node) add(source template, p *pattern) {
	for i, part := range source {
		switch part.kind {
		case placeholder:
			n = orNew(&n.placeholder)
		case splat:
			n = orNew(&n.splat)
		default:
			folder, isFolder := strings.CutSuffix(part.text, "/")
			if isFolder && i == len(source)-2 && source[i+1].kind == splat {
				n.child(folder).file(p) // "/docs/*" takes "/docs" too
			}
			n = n.child(part.text)
		}
	}
	n.file(p)
}

func orNew(place **node) *node {
	if *place == nil {
		*place = &node{}
	}
	return *place
}

// child returns the node that the text leads to, and makes it if there is none.
func (n *node) child(text string) *node {
	if text == "" {
		return n
	}
	i := strings.IndexByte(n.firstBytes, text[0])
	if i < 0 {
		leaf := &node{text: text}
		n.firstBytes += text[:1]
		n.children = append(n.children, leaf)
		return leaf
	}
	next := n.children[i]
	shared := 0
	for shared < min(len(text), len(next.text)) && text[shared] == next.text[shared] {
		shared++
	}
	if shared < len(next.text) {
		fork := &node{text: next.text[:shared], firstBytes: next.text[shared : shared+1], children: []*node{next}}
		next.text = next.text[shared:]
		n.children[i], next = fork, fork
	}
	return next.child(text[shared:])
}

// file keeps a pattern under the rarest pair that it needs, since the lines of
// one script often share all but one: /index.php?view=article&id=7.
func (n *node) file(p *pattern) {
	rarest := ""
	for _, c := range p.conditions {
		pair := c.name + "=" + c.value
		if c.variable == "" && (rarest == "" || len(n.byPair[pair]) < len(n.byPair[rarest])) {
			rarest = pair
		}
	}
	if rarest == "" {
		n.patterns = append(n.patterns, p)
		return
	}
	if n.byPair == nil {
		n.byPair = map[string][]*pattern{}
	}
	n.byPair[rarest] = append(n.byPair[rarest], p)
}

// search holds the earliest line that a request has matched so far.
type search struct {
	after int // only later lines count

	best      entry // with order 0 while there is none
	target    string
	pattern   *pattern // nil for an exact line
	canonical bool     // whether the pattern matched the canonical spelling
}

func (s *search) improvedBy(e entry) bool {
	return e.order > s.after && (s.best.order == 0 || e.order < s.best.order)
}

// walk visits every node that the rest of a path leads to from n.
func (s *search) walk(n *node, rest string, r *Request, spelling *Spelling) {
	for {
		if rest == "" || rest == "/" {
			s.arrive(n, r, spelling)
		}
		if n.placeholder != nil {
			s.walkVariable(n.placeholder, placeholder, rest, r, spelling)
		}
		if n.splat != nil {
			s.walkVariable(n.splat, splat, rest, r, spelling)
		}
		if rest == "" {
			return
		}
		i := strings.IndexByte(n.firstBytes, rest[0])
		if i < 0 || !strings.HasPrefix(rest, n.children[i].text) {
			return
		}
		n = n.children[i]
		rest = rest[len(n.text):]
	}
}

func (s *search) walkVariable(n *node, kind partKind, rest string, r *Request, spelling *Spelling) {
	shortest, longest := kind.lengths(rest)
	if n.firstBytes == "" || n.firstBytes == "/" && kind == placeholder {
		shortest = max(shortest, longest) // nothing can follow within its text
	}
	for length := shortest; length <= longest; length++ {
		s.walk(n, rest[length:], r, spelling)
	}
}

func (s *search) arrive(n *node, r *Request, spelling *Spelling) {
	s.try(n.patterns, r, spelling)
	var room [256]byte
	for query := spelling.Query; n.byPair != nil && query != ""; {
		var pair string
		pair, query, _ = match.NextPair(query)
		name, value, _ := strings.Cut(pair, "=")
		key := appendDecoded(append(appendDecoded(room[:0], name), '='), value)
		s.try(n.byPair[string(key)], r, spelling)
	}
}

func (s *search) try(patterns []*pattern, r *Request, spelling *Spelling) {
	for _, p := range patterns {
		if s.improvedBy(p.entry) && p.accepts(r, spelling) {
			s.best, s.pattern, s.canonical = p.entry, p, spelling == &r.Canonical
			return
		}
	}
}
