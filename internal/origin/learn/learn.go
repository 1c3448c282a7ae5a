// Package learn turns the paths that a site answered into a short list of routes.
//
// Paths go into a tree of segments, of bounded size. To list the routes, siblings
// that look like the values of one variable are merged, what came only once is
// left out, and a folder too varied to list ends in "*".
package learn

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

const (
	// enough is the weight that makes a route: two requests, or one listing.
	enough = 2
	// maxNames is how many names a folder keeps. Further ones count as its variable.
	maxNames     = 64
	maxRootNames = 2000
	maxExample   = 256
)

// The keys of the children that stand for many segments. No segment holds a slash.
const (
	variableKey = "/"
	handleKey   = "/@" // as in /@ann
)

// Learner gathers paths. It is not safe for concurrent use.
type Learner struct {
	root            *node
	nodes, maxNodes int
	// sinceForgetting counts the paths since the last search for room, to spread its cost.
	sinceForgetting int
	junk            int64
}

// tally is the evidence for one route.
type tally struct {
	requests, weight int64
	example          string
}

func (t *tally) add(other tally) {
	t.requests += other.requests
	t.weight += other.weight
	if t.example == "" {
		t.example = other.example
	}
}

// node is a folder or a page.
type node struct {
	children map[string]*node
	// here counts the paths that end at the node, and beyond those under it that found no room.
	here, beyond tally
	weight       int64 // of all paths that reach the node
	// named reports that a variable has had values other than IDs.
	named bool
	// trap reports that the node's segment was seen to repeat without end.
	trap bool
}

// New returns a learner that keeps at most maxNodes segments, at some 300 bytes each.
func New(maxNodes int) *Learner { return &Learner{root: &node{}, maxNodes: maxNodes} }

// Requested adds a respelled path from traffic, which may be a scanner's.
func (l *Learner) Requested(path string) {
	if isScan(path) {
		l.junk++
		return
	}
	l.add(path, 1)
}

// Listed adds a respelled path that a list or a sitemap vouches for.
func (l *Learner) Listed(path string) { l.add(path, enough) }

func (l *Learner) add(path string, weight int64) {
	l.sinceForgetting++
	if l.isCrowded() && l.sinceForgetting > l.nodes/2 {
		l.nodes = l.root.forgetOneOffs()
		l.sinceForgetting = 0
	}
	if start, isTrap := trapStart(path); isTrap {
		l.junk++
		if n, whole := l.descend(start, 0); whole && n != l.root {
			n.trap = true
		}
		return
	}
	n, whole := l.descend(path, weight)
	evidence := &n.here
	if !whole {
		evidence = &n.beyond
	}
	evidence.add(tally{requests: 1, weight: weight})
	if evidence.example == "" {
		evidence.example = strings.Clone(path[:min(len(path), maxExample)])
	}
}

func (l *Learner) isCrowded() bool {
	return l.nodes >= l.maxNodes || len(l.root.children) >= maxRootNames
}

// descend returns a path's node, or else the last one on the way for which there was room.
func (l *Learner) descend(path string, weight int64) (n *node, whole bool) {
	n = l.root
	for len(path) > 1 {
		var segment string
		segment, path = match.NextSegment(path)
		if segment == "" {
			continue
		}
		child := l.child(n, segment, weight)
		if child == nil {
			return n, false
		}
		child.weight += weight
		n = child
	}
	return n, true
}

// child returns the node that a segment leads to, or nil if there is no room for it.
func (l *Learner) child(parent *node, segment string, weight int64) *node {
	if child := parent.children[segment]; child != nil {
		return child
	}
	key, named := segment, false
	switch {
	case len(segment) > 1 && segment[0] == '@':
		key, named = handleKey, true
	case parent == l.root:
		// A route that starts with a variable spares nearly anything, so only a list may force one.
		if l.isCrowded() {
			if weight < enough {
				return nil
			}
			key, named = variableKey, true
		}
	case isID(segment):
		key = variableKey
	case len(parent.children) >= maxNames || len(segment) > maxExample:
		key, named = variableKey, true
	}
	child := parent.children[key]
	if child == nil {
		if l.nodes >= l.maxNodes && parent != l.root {
			return nil
		}
		child = &node{}
		parent.adopt(strings.Clone(key), child)
		l.nodes++
	}
	child.named = child.named || named
	return child
}

func (n *node) adopt(key string, child *node) {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[key] = child
}

// forgetOneOffs drops the sections that had one request, as a flood of junk
// leaves them. It returns how many nodes remain.
func (n *node) forgetOneOffs() int {
	remaining := 0
	for key, section := range n.children {
		if section.weight < enough {
			delete(n.children, key)
		} else {
			remaining += section.size()
		}
	}
	return remaining
}

func (n *node) size() int {
	size := 1
	for _, child := range n.children {
		size += child.size()
	}
	return size
}
