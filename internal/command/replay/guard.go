package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/origin/learn"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
)

// guardDepth is the default of the guard's depth.
const guardDepth = 3

// suspicions remembers the judge's answers for recent URLs, which logs repeat.
type suspicions [1 << 12]struct {
	judge  *suspect.Judge
	url    uint64
	reason string
}

func (s *suspicions) of(judge *suspect.Judge, v *visit) string {
	if suspect.WantsSubresource(v.Header) {
		return judge.SuspectRequest(v.upstream, v.Header)
	}
	recent := &s[v.upstreamHash%uint64(len(s))]
	if recent.judge != judge || recent.url != v.upstreamHash {
		recent.judge, recent.url, recent.reason = judge, v.upstreamHash, judge.Suspect(v.upstream)
	}
	return recent.reason
}

// deepPages learns routes from the pages that a guard judges, or would if there were one.
type deepPages struct{ learner *learn.Learner }

func newDeepPages() deepPages { return deepPages{learn.New(50_000)} }

// addSuspect leaves out files. A real one differs from the catch-all, and needs no route.
func (d deepPages) addSuspect(v *visit, reason string) {
	if reason != "file" {
		d.learner.Requested(v.upstream.Path())
	}
}

func (d deepPages) addUnguarded(v *visit) {
	path := v.upstream.Path()
	if strings.Count(strings.TrimSuffix(path, "/"), "/") < guardDepth {
		return
	}
	if isFile, isPage := v.policy.IsFile(path); isPage || !isFile {
		d.learner.Requested(path)
	}
}

// guardLines returns the lines of a guard block for the routes, and for the filters among the spaces.
func guardLines(routes []learn.Route, spaces []Space) []string {
	lines := []string{}
	if len(routes) > 0 {
		lines = append(lines, "# A single-page app needs these routes. Strike out any that is no page of yours.")
	}
	for _, route := range routes {
		lines = append(lines, fmt.Sprintf("routes %s # %s", route.Pattern, report.Plural(route.Requests, "request")))
	}
	var filters []string
	for _, space := range spaces {
		filters = append(filters, space.filters...)
	}
	slices.Sort(filters)
	if len(filters) > 0 {
		lines = append(lines, "facets 1 "+strings.Join(slices.Compact(filters), " "))
	}
	return lines
}
