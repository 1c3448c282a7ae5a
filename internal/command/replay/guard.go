package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/origin/learn"
)

// guardDepth is the default of the guard's depth.
const guardDepth = 3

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
