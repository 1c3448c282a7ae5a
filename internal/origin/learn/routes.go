package learn

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/route"
)

// Route is one line of a routes file.
type Route struct {
	Pattern string `json:"pattern"`
	// Requests counts the requests, or the list's entries, that it was learned from.
	Requests int64  `json:"requests"`
	Example  string `json:"example"`
}

const (
	// shortList is the most routes that a list should have. It has more only if the site has more sections.
	shortList = 49
	// A folder with this many routes and this many one-offs keeps getting new kinds of path.
	variedRoutes, variedOneOffs = 2, 3
)

// Routes returns the routes so far in the order of their paths, and how many
// requests they leave out as traps, scans or one-offs.
func (l *Learner) Routes() (routes []Route, leftOut int64) {
	root := &node{}
	root.absorb(l.root)
	root.fold(true)
	// Folders end in "*" from ever fewer routes on, until the list is short.
	var all listing
	for most := shortList; most >= 1; most-- {
		all = root.list("", most)
		if len(all.routes) <= shortList {
			break
		}
	}
	routes, leftOut = []Route{}, l.junk+all.total.requests+all.trapped
	for _, r := range all.routes {
		routes = append(routes, r)
		leftOut -= r.Requests
	}
	return routes, leftOut
}

// listing is the routes of one folder.
type listing struct {
	routes  []Route
	total   tally // of all paths in it, but those in traps
	oneOffs int
	trapped int64 // requests in traps
	hasTrap bool
}

// list returns the routes at and under a node, which has the given pattern. A
// folder with more than most routes gets a single one that ends in "*".
func (n *node) list(pattern string, most int) listing {
	all := listing{total: n.here}
	all.total.add(n.beyond)
	switch {
	case n.here.weight >= enough:
		all.routes = []Route{{Pattern: "/" + strings.TrimPrefix(pattern, "/"), Requests: n.here.requests, Example: n.here.example}}
	case n.here.weight > 0:
		all.oneOffs++
	}
	for _, key := range n.sortedKeys() {
		child := n.children[key]
		part := child.list(pattern+"/"+child.spell(key), most)
		all.trapped += part.trapped
		all.hasTrap = all.hasTrap || child.trap || part.hasTrap
		if child.trap {
			all.trapped += part.total.requests
			continue
		}
		all.routes = append(all.routes, part.routes...)
		all.total.add(part.total)
		all.oneOffs += part.oneOffs
	}
	varied := len(all.routes) >= variedRoutes && all.oneOffs >= variedOneOffs && !all.hasTrap
	overflowed := n.beyond.weight >= enough && pattern != ""
	if overflowed || (varied || len(all.routes) > most) && hasLiteral(pattern) {
		all.routes = []Route{{Pattern: pattern + "/*", Requests: all.total.requests, Example: all.total.example}}
		all.oneOffs = 0
	}
	return all
}

// spell writes the segment of a pattern that leads to a node.
func (n *node) spell(key string) string {
	switch {
	case key == handleKey:
		return "@:name"
	case key == variableKey && n.named:
		return ":name"
	case key == variableKey:
		return ":id"
	}
	return route.Escape(key)
}

// hasLiteral reports whether a "*" after the pattern would leave the guard anything to refuse.
func hasLiteral(pattern string) bool {
	return strings.Count(pattern, "/") > strings.Count(pattern, "/:")
}
