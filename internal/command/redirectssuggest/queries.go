package redirectssuggest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
)

// scriptPath matches a path at which the query usually chooses the page.
var scriptPath = regexp.MustCompile(`(?i)^/$|\.(?:php\d?|aspx?|jsp|cfm|cgi|do|pl)$`)

// mayBeVariant reports whether an address's query may be no more than a referrer, a search or an order.
func mayBeVariant(p *inventory.Page) bool {
	return p.URL.Query() != "" && !scriptPath.MatchString(p.URL.Path())
}

// withoutVariants returns the old pages, the busiest first. An address such as
// /shoes?sort=price only adds its hits to /shoes, whose line takes it too,
// unless a list has it as a page of its own.
func withoutVariants(list *inventory.List) []*inventory.Page {
	hits := map[*inventory.Page]int{}
	var pages []*inventory.Page
	for _, p := range list.Pages {
		if mayBeVariant(p) {
			bare, _ := list.Find(canon.URL{Scheme: p.URL.Scheme, Host: p.URL.Host, Target: p.URL.Path()})
			if bare != nil && (!p.IsListed || p.NotIndexable || p.Title != "" && p.Title == bare.Title) {
				hits[bare] += p.Hits
				continue
			}
		}
		pages = append(pages, p)
	}
	for i, p := range pages {
		if hits[p] > 0 {
			pages[i] = new(*p)
			pages[i].Hits += hits[p]
		}
	}
	slices.SortStableFunc(pages, func(a, b *inventory.Page) int { return b.Hits - a.Hits })
	return pages
}

// longQueriesFirst reorders the lines of each path among themselves, since the
// first match wins and a line for /index.php takes /index.php?id=7 too.
func longQueriesFirst[T any](lines []T, sourceOf func(T) string) {
	places := map[string][]int{}
	for i, l := range lines {
		path, _, _ := strings.Cut(sourceOf(l), "?")
		path = strings.TrimSuffix(path, "/")
		places[path] = append(places[path], i)
	}
	parameters := func(l T) int { return strings.Count(sourceOf(l), "?") + strings.Count(sourceOf(l), "&") }
	for _, group := range places {
		sorted := make([]T, len(group))
		for i, place := range group {
			sorted[i] = lines[place]
		}
		slices.SortStableFunc(sorted, func(a, b T) int { return parameters(b) - parameters(a) })
		for i, place := range group {
			lines[place] = sorted[i]
		}
	}
}
