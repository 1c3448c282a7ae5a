package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/topk"
	"github.com/caddycanonical/caddy-canonical/internal/url/hashset"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

const (
	// Real links repeat a segment 3 times at most, and are 14 deep at most.
	maxRepeats = 3
	maxDepth   = 15
	// manyValues is where a parameter counts as endless, and manyMixes where a page's filters do.
	manyValues = 100
	manyMixes  = 200
	maxFilters = 12
)

// Space is a set of URLs that has no end.
type Space struct {
	// Kind is "path", "parameter" or "facets".
	Kind string `json:"kind"`
	// Name is the first segment, the parameter or the page.
	Name string `json:"name"`
	// Distinct counts URLs, or a parameter's values.
	Distinct int64  `json:"distinct"`
	Example  string `json:"example"`

	depth   int
	filters []string
}

// endless looks at the distinct URLs that are left after the policy, and that the site answered.
type endless struct {
	paths, params, mixes *topk.Counter[string, Space]
	values               distinct
}

func newEndless() endless {
	return endless{paths: topk.New[string, Space](kept), params: topk.New[string, Space](kept), mixes: topk.New[string, Space](kept)}
}

func (e *endless) estimated() bool {
	return e.values.estimated() || e.paths.Lossy() || e.params.Lossy() || e.mixes.Lossy()
}

// grow adds to the named space, and returns it.
func grow(top *topk.Counter[string, Space], name string, by int64, v *visit) *Space {
	space := &top.Add(name[:min(len(name), maxShown)], keep).Value
	space.Distinct += by
	if space.Example == "" {
		space.Example = v.shown(v.upstream)
	}
	return space
}

func (e *endless) add(v *visit) {
	if !v.Answered() {
		return
	}
	path, query, _ := strings.Cut(v.upstream.Target, "?")
	if query != "" {
		e.addQuery(v, path, query)
	}
	if v.newResource == 0 {
		return
	}
	depth := strings.Count(strings.TrimSuffix(path, "/"), "/")
	if depth > maxDepth || depth > maxRepeats && suspect.Repeats(path, maxRepeats) {
		first, _ := match.NextSegment(path)
		space := grow(e.paths, path[:1+len(first)], v.newResource, v)
		if depth > space.depth {
			space.depth, space.Example = depth, v.shown(v.upstream)
		}
	}
}

func (e *endless) addQuery(v *visit, path, query string) {
	var mixed *Space
	if v.newResource > 0 && strings.Contains(query, "&") && match.Tracking().Count(query) == 0 {
		mixed = grow(e.mixes, path, v.newResource, v)
	}
	for pair := range strings.SplitSeq(query, "&") {
		name := match.Name(pair)
		weight := e.values.add(hashPair(pair))
		if weight > 0 {
			grow(e.params, name, weight, v)
		}
		if mixed != nil && len(mixed.filters) < maxFilters && !slices.Contains(mixed.filters, name) && report.IsToken(name) {
			mixed.filters = append(mixed.filters, keep(name))
		}
	}
}

func hashPair(pair string) uint64 { return hashset.Mix(0, pair) }

func (e *endless) list() []Space {
	list := []Space{}
	take := func(top *topk.Counter[string, Space], kind string, isEndless func(*Space) bool) {
		for _, entry := range top.Top(listed) {
			space := entry.Value
			if isEndless(&space) {
				space.Kind, space.Name = kind, entry.Key
				list = append(list, space)
			}
		}
	}
	take(e.paths, "path", func(s *Space) bool { return s.Distinct > 1 })
	take(e.params, "parameter", func(s *Space) bool { return s.Distinct >= manyValues })
	for _, entry := range e.mixes.Top(listed) {
		e.keepFilters(&entry.Value)
	}
	take(e.mixes, "facets", func(s *Space) bool { return s.Distinct >= manyMixes && len(s.filters) > 1 })
	slices.SortStableFunc(list, func(a, b Space) int { return cmp.Compare(b.Distinct, a.Distinct) })
	return list
}

// keepFilters keeps the parameters that have few values each. A search term or an ID is an endless parameter instead.
func (e *endless) keepFilters(s *Space) {
	s.filters = slices.DeleteFunc(s.filters, func(name string) bool {
		param := e.params.Get(name)
		return !adviser.MayFilter(name, nil) || param != nil && 4*param.Value.Distinct > s.Distinct
	})
}

func (s *Space) finding(estimated bool) finding.Finding {
	n := report.Estimate(s.Distinct, estimated).Text
	f := finding.Finding{Code: "endless_" + s.Kind, Severity: finding.Warning, URL: s.Example}
	switch s.Kind {
	case "path":
		f.Message = fmt.Sprintf("%s paths under %s grow ever deeper, to %d segments, and are answered: mend the relative link that makes them, and add a guard", n, s.Name, s.depth)
	case "parameter":
		f.Message = fmt.Sprintf("the parameter %q has %s values: if it does not change the page, add it to ignore_params; if it is a date, give the guard a calendar", s.Name, n)
	default:
		f.Message = fmt.Sprintf("%s was asked for with %s mixes of %s: give the guard facets", s.Name, n, strings.Join(s.filters, ", "))
	}
	return f
}
