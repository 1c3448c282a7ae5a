package audit

import (
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

const (
	maxDenied = 10
	maxShells = 3
	// A few queries of one path say all that more would.
	maxQueries = 3
)

// kind is what may make a page open under other spellings than the next one does.
type kind struct{ slash, file, query, escape, relative, twin, listed, namesOther bool }

// sample chooses pages of every kind in turn, then some that are locked, and
// some shells with relative links. It takes none that may be a one-time link.
func (a *audit) sample() []*node {
	var pages, denied, shells []*node
	stem := func(n *node) string { return weburl.Stem(n.url) + "?" + n.url.Query() }
	stems := map[string]int{}
	for _, n := range a.order {
		switch {
		case secret.MayBeIn(n.url.Target):
		case n.denied() && !n.asset:
			denied = append(denied, n)
		case !n.isHTML || isTrap(n.url):
		case n.catchAll == nil:
			pages = append(pages, n)
			stems[stem(n)]++
		case n.catchAll.Shell && n.hasRelativeLink:
			shells = append(shells, n)
		}
	}
	// A page's turn is the number of pages of its kind before it.
	turn, ofKind, ofPath := map[*node]int{}, map[kind]int{}, map[string]int{}
	pages = slices.DeleteFunc(pages, func(n *node) bool {
		p := n.url.Path()
		k := kind{strings.HasSuffix(p, "/"), adviser.IsFile(p), strings.Contains(n.url.Query(), "&"), strings.Contains(p, "%"), n.hasRelativeLink, stems[stem(n)] > 1, n.isListed, n.namesOther}
		ofPath[p]++
		if ofPath[p] > maxQueries && ofKind[k] > 0 {
			return true
		}
		turn[n] = ofKind[k]
		ofKind[k]++
		return false
	})
	slices.SortStableFunc(pages, func(x, y *node) int { return turn[x] - turn[y] })
	return slices.Concat(pages[:min(len(pages), a.Sample)], denied[:min(len(denied), maxDenied)], shells[:min(len(shells), maxShells)])
}
