package audit

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

const (
	// An explosion has at least so many combinations, of which the crawl fetches a few.
	leastCombinations = 24
	crawledMixes      = 20

	maxFacetPaths, maxFacets, maxFacetValues = 1000, 32, 200
)

// facetSpace is a path whose pages link to the same path with one more parameter.
type facetSpace struct {
	values map[string]map[string]bool // by name
	// combined holds the names that were added to a query that had another.
	combined map[string]bool
	// links counts the links that were noted, and holding those that had each name.
	links   int
	holding map[string]int
	example *node
	queued  int
}

// admitFacet notes a link within one path, and reports whether it is still worth crawling.
func (a *audit) admitFacet(n *node, v *visit, to canon.URL) bool {
	key := to
	key.Target = to.Path()
	if key.Target == to.Target || key.Target != n.url.Path() {
		return true
	}
	space := a.facets[key]
	if space == nil {
		if len(a.facets) == maxFacetPaths {
			return true
		}
		space = &facetSpace{values: map[string]map[string]bool{}, combined: map[string]bool{}, holding: map[string]int{}}
		a.facets[key] = space
	}
	had, has := adviser.OwnPairs(n.url), adviser.OwnPairs(to)
	if len(has) > maxFacets {
		return false
	}
	space.addPairs(had, has)
	// Only a page with several filters that may be indexed or followed shows that nothing closes the space.
	if len(had) > 1 && space.example == nil && !v.NoIndex {
		space.example = n
	}
	if len(has) < 2 || !space.explodes() || a.nodes[to] != nil {
		return true
	}
	space.queued++
	return space.queued <= crawledMixes
}

// addPairs notes the parameters of a link from a page that had others.
func (s *facetSpace) addPairs(had, has []string) {
	s.links++
	for _, pair := range has {
		name, value, _ := strings.Cut(pair[:min(len(pair), 200)], "=")
		if s.values[name] == nil && len(s.values) < maxFacets {
			s.values[strings.Clone(name)] = map[string]bool{}
		}
		if values := s.values[name]; values != nil && len(values) < maxFacetValues && !values[value] {
			values[strings.Clone(value)] = true
		}
		if s.values[name] != nil {
			s.holding[strings.Clone(name)]++
		}
		if len(had) > 0 && len(has) == len(had)+1 && !slices.Contains(had, pair) && s.values[name] != nil {
			s.combined[strings.Clone(name)] = true
		}
	}
}

func (s *facetSpace) explodes() bool {
	return len(s.combined) > 1 && s.combinations() >= leastCombinations
}

// filters returns the combined names, less those that turn pages or choose what is shown.
// A script that serves many pages, each chosen by a parameter that nearly all links have, is no list and has none.
func (s *facetSpace) filters() []string {
	for name, values := range s.values {
		if len(values) > 2 && 5*s.holding[name] >= 4*s.links && adviser.SelectsPage(name) {
			return nil
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.combined)), func(name string) bool {
		return !adviser.MayFilter(name, slices.Collect(maps.Keys(s.values[name])))
	})
}

// combinations counts the pages that have at least one filter, each with one value.
func (s *facetSpace) combinations() float64 {
	product := 1.0
	for name := range s.combined {
		product *= float64(len(s.values[name]) + 1)
	}
	return product - 1
}

// Facets is a page whose filters multiply.
type Facets struct {
	URL string `json:"url"`
	// Parameters holds the number of values that were seen for each.
	Parameters   map[string]int `json:"parameters"`
	Combinations int64          `json:"combinations"`
}

func (a *audit) checkFacets() {
	a.result.Facets = []Facets{}
	for _, u := range slices.SortedFunc(maps.Keys(a.facets), func(a, b canon.URL) int { return strings.Compare(a.String(), b.String()) }) {
		space := a.facets[u]
		filters := space.filters()
		if space.example == nil || !space.explodes() || len(filters) < 2 {
			continue
		}
		f := Facets{URL: u.String(), Parameters: map[string]int{}, Combinations: int64(math.Min(space.combinations(), 1e15))}
		var described []string
		for _, name := range filters {
			f.Parameters[name] = len(space.values[name])
			described = append(described, fmt.Sprintf("%s (%s)", urlbyte.Decode(name), report.Plural(len(space.values[name]), "value")))
			if report.IsToken(name) {
				a.Endless.Filters = append(a.Endless.Filters, name)
			}
		}
		a.result.Facets = append(a.result.Facets, f)
		a.findings.add(finding.Warning, "facet_explosion", u.String(), u, space.example, "the filters %s make %s combinations, each a page to crawl: give the guard facets",
			strings.Join(described, ", "), humanize.Comma(f.Combinations))
	}
}
