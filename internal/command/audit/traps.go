package audit

import (
	"context"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

const (
	maxRepeats = 3
	// trapSteps is how often a link must lead deeper, and maxTraps how many links are tried.
	trapSteps, maxTraps = 4, 20
)

// traps holds the relative links of catch-all pages, each with the first page that had it.
type traps struct {
	starts []trapStart
	// nested holds, for each path, the first link whose parameter holds a URL with that same parameter.
	nested []canon.URL
}

type trapStart struct {
	from canon.URL
	href string
}

func (t *traps) add(from canon.URL, l *link) {
	if l.Kind == page.Anchor && len(t.starts) < maxTraps && !slices.ContainsFunc(t.starts, func(s trapStart) bool { return s.href == l.Href }) {
		t.starts = append(t.starts, trapStart{from, strings.Clone(l.Href)})
	}
}

// addNested reports whether a link nests a parameter. Such a link is not crawled, since every page may start a run of them.
func (t *traps) addNested(u canon.URL) bool {
	if !suspect.NestsParameter(u.Query(), 1) {
		return false
	}
	if len(t.nested) < maxTraps && !slices.ContainsFunc(t.nested, func(other canon.URL) bool { return other.Path() == u.Path() }) {
		t.nested = append(t.nested, u)
	}
	return true
}

// checkNested follows each nested link for as long as its page has one that is nested deeper.
func (a *audit) checkNested(ctx context.Context) {
	for _, start := range a.traps.nested {
		u, depth := start, 2
		for ; depth <= maxRepeats; depth++ {
			t := web.Follow(ctx, a.fetch, u)
			if t.Err != nil || !t.Response.OK() {
				break
			}
			d := readDocument(t.Response)
			i := slices.IndexFunc(d.links, func(l link) bool { return l.Kind == page.Anchor && suspect.NestsParameter(l.to.Query(), depth) })
			if i < 0 || d.NoFollow {
				break
			}
			u = d.links[i].to
		}
		if depth > maxRepeats {
			a.Endless.HasTrap = true
			a.findings.add(finding.Error, "crawl_trap", "nested", u, &node{url: start},
				"each page links to one whose parameter holds the page's own address, without end: leave that link off the page that it leads to, or add a guard")
		}
	}
}

func isTrap(u canon.URL) bool { return suspect.Repeats(u.Path(), maxRepeats) }

// checkRepeats reports a page that the crawl reached by ever deeper links, though it is no catch-all.
func (a *audit) checkRepeats(n *node) bool {
	if n.outright || !isTrap(n.url) {
		return false
	}
	a.Endless.HasTrap = true
	a.findings.add(finding.Error, "crawl_trap", "repeats", n.url, n.holder(), "a relative link leads to ever deeper pages, and each answers 200: start the link with a slash, and answer 404 for paths that do not exist")
	return true
}

func (a *audit) checkCatchAlls(ctx context.Context) {
	start := a.start
	if len(a.order) > 0 && a.order[0].end().ok() {
		start = a.order[0].end().url
	}
	start.Target = ""
	for _, slash := range []bool{false, true} {
		a.catchAlls.Look(ctx, missing.Scope{Base: start, Slash: slash})
	}
	a.checkNested(ctx)
	for _, c := range a.catchAlls.All() {
		what := "a \"not found\" page"
		if c.Shell {
			what = "the page at " + c.Scope.Base.Target + "/"
		}
		a.findings.add(finding.Warning, "catch_all", c.Scope.Base.Target, c.Sample.URL, nil,
			"any path under %s/ answers 200, with %s: answer 404 for paths that do not exist, or add a guard", c.Scope.Base.Target, what)
		for _, l := range readDocument(c.Sample).links {
			if weburl.IsDocumentRelative(l.Href) {
				a.traps.add(c.Sample.URL, &l)
			}
		}
	}
	web.Each(ctx, a.traps.starts, func(s trapStart) *web.Trail { return a.descend(ctx, s) }, func(s trapStart, path *web.Trail) {
		if path != nil {
			a.findings.add(finding.Error, "crawl_trap", "catch-all", path.End(), &node{url: s.from},
				"the link %.200q leads deeper for ever, since any path answers with the page that holds it: %.1500s. Start the link with a slash, and add a guard", s.href, path)
		}
	})
}

// descend follows one link again and again. It returns the steps, if each step led to a deeper page with that link.
func (a *audit) descend(ctx context.Context, s trapStart) *web.Trail {
	steps := &web.Trail{}
	for u := s.from; steps.Hops() < trapSteps; {
		t := web.Follow(ctx, a.fetch, u)
		if t.Err != nil || !t.Response.OK() || len(steps.URLs) > 0 && pathDepth(t.End()) <= pathDepth(steps.End()) {
			return nil
		}
		steps.URLs = append(steps.URLs, t.End())
		d := readDocument(t.Response)
		i := slices.IndexFunc(d.links, func(l link) bool { return l.Href == s.href })
		if i < 0 || d.NoFollow {
			return nil
		}
		u = d.links[i].to
	}
	return steps
}

func pathDepth(u canon.URL) int { return strings.Count(strings.TrimSuffix(u.Path(), "/"), "/") }
