package adviser

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/origin/learn"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// GuardDepth is the default of the guard's depth.
const GuardDepth = 3

// Endless is what a crawl or a log shows of addresses without end.
type Endless struct {
	// HasTrap reports links that lead deeper for ever.
	HasTrap bool
	// Filters are the parameters that multiply, and Calendars the guard's lines for calendars.
	Filters, Calendars []string
	// Routes are learned from the pages that a log shows.
	Routes []learn.Route
}

// guard is the guard's part of a block. The zero value is no guard.
type guard struct {
	// before stands above the guard block, and lines in it.
	before, lines []string
	routes        []learn.Route
}

func (e *Endless) isEmpty() bool { return !e.HasTrap && len(e.Filters)+len(e.Calendars) == 0 }

func (g *guard) keepInShadow(why string) {
	g.before = []string{"rule guard shadow # " + why + ": enforce it once its report shows no real page"}
}

func (g *guard) addRoutes(routes []learn.Route) {
	g.routes = routes
	for _, route := range routes {
		g.lines = append(g.lines, fmt.Sprintf("routes %s # %s", route.Pattern, report.Plural(route.Requests, "request")))
	}
}

// addSpaces closes the endless spaces, apart from the kinds that the guard in force has lines for.
func (g *guard) addSpaces(e *Endless, inForce *rules.GuardConfig) {
	filters := slices.Compact(slices.Sorted(slices.Values(e.Filters)))
	if len(filters) > 0 && (inForce == nil || inForce.Facets == nil) {
		g.lines = append(g.lines, "# Pages that combine filters get noindex.", "facets 1 "+strings.Join(filters, " "))
	}
	if len(e.Calendars) > 0 && (inForce == nil || len(inForce.Calendar) == 0) {
		g.lines = slices.Concat(g.lines, []string{"# Pages outside these years get noindex."}, e.Calendars)
	}
}

// guardFromLogs returns a guard that is in shadow if it is new, since a log does not show which pages are an app's.
func guardFromLogs(e *Endless, inForce *rules.GuardConfig) (g guard) {
	if inForce == nil && e.isEmpty() {
		return g
	}
	if inForce == nil {
		g.keepInShadow("a deep link that no route names may get 404")
		g.lines = []string{fmt.Sprint("depth ", GuardDepth)}
	}
	g.addRoutes(e.Routes)
	g.addSpaces(e, inForce)
	return g
}

// guard returns the guard for a site that answers unknown paths with 200, or has endless spaces.
func (t *trial) guard() (g guard) {
	catchAlls := t.CatchAlls.All()
	if inForce := t.InForce.Config().Guard; inForce != nil {
		g.addRoutes(t.Endless.Routes)
		g.addSpaces(&t.Endless, inForce)
		return g
	}
	if len(catchAlls) == 0 && t.Endless.isEmpty() {
		return g
	}
	isApp := false
	for _, c := range catchAlls {
		isApp = isApp || c.Shell || c.Sample.IsShell()
	}
	depth, sparesLinks := t.depthThatSparesLinks()
	switch {
	case isApp:
		g.keepInShadow("an app's deep links look like unknown paths")
		depth = GuardDepth
	case !sparesLinks:
		g.keepInShadow("some of your own links lead to the page for unknown paths")
	}
	g.lines = []string{fmt.Sprintf("depth %d # refuses unknown paths from this depth on, and links that repeat without end", depth)}
	if isApp {
		// The shell says nothing of which paths are real, but the sitemap and the visitors do.
		if i := slices.IndexFunc(t.Sitemaps, report.IsToken); i >= 0 {
			g.lines = append(g.lines, "sitemap_url "+t.Sitemaps[i]+" # the pages that it lists are real")
		}
		g.addRoutes(t.Endless.Routes)
	}
	g.addSpaces(&t.Endless, nil)
	return g
}

// depthThatSparesLinks returns the least depth at which the guard refuses none of the site's own
// links, such as a wiki's links to pages that are yet to be written. It reports false if none does.
func (t *trial) depthThatSparesLinks() (depth int, found bool) {
	const deepest = 6
	for depth = GuardDepth; depth <= deepest; depth++ {
		policy, _ := rules.Compile(rules.Config{Guard: &rules.GuardConfig{Depth: depth}})
		judge, _ := suspect.NewJudge(policy) // it fails only over a file
		if !slices.ContainsFunc(t.Links, func(l Link) bool {
			return l.IsOwn && l.Kind == CatchAll && judge.Suspect(weburl.Respell(l.URL)) != ""
		}) {
			return depth, true
		}
	}
	return GuardDepth, false
}
