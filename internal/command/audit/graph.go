package audit

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// checkGraph judges each address that the crawl was led to.
func (a *audit) checkGraph() {
	for _, n := range a.order {
		if n.canonical != nil && n.canonical != n {
			a.checkCanonical(n, n.canonical)
		}
		for _, version := range n.versions {
			a.checkVersion(n, version)
		}
		if n.way == byRedirect && n.links == 0 {
			continue
		}
		nodes, endless := n.trail()
		trail := web.Trail{}
		for _, hop := range nodes {
			trail.URLs = append(trail.URLs, hop.url)
		}
		a.checkTrail(&trail, endless, n.url.String(), n.holder())
		if endless || n.links == 0 && n.way != bySitemap {
			continue
		}
		if fault := nodes[len(nodes)-1].fault(); fault != "" {
			a.reportBroken(n, trail.Hops(), fault)
		} else if n.links > 0 {
			a.checkForm(n, nodes[len(nodes)-1])
		}
	}
}

func (a *audit) checkTrail(t *web.Trail, endless bool, cause string, holder *node) {
	switch {
	case endless:
		a.findings.add(finding.Error, "redirect_loop", cause, t.URLs[0], holder, "never arrives: %.1000s. Remove one of the rules that undo each other", t)
	case t.Hops() > 1:
		a.findings.add(finding.Warning, "redirect_chain", cause, t.URLs[0], holder, "takes %d redirects: %.1000s. Send it to the last address at once", t.Hops(), t)
	}
}

func (a *audit) reportBroken(n *node, hops int, fault string) {
	a.result.broken++
	if hops > 0 {
		fault = fmt.Sprintf("redirects to %s, which %s", n.end().url, fault)
	}
	if n.links == 0 {
		a.findings.add(finding.Error, "link_broken", n.url.String(), n.url, nil, "is in the sitemap and %s: restore it, or remove the entry", fault)
	}
	for _, holder := range n.holders {
		a.findings.add(finding.Error, "link_broken", n.url.String(), n.url, holder, "%s: restore it, or correct the link", fault).Count = int(n.links)
	}
}

// checkForm reports a link to another spelling than the one that the site settles on.
func (a *audit) checkForm(n, end *node) {
	right, why := a.Sites.Canonical(n.url, 0), "is not the canonical spelling"
	if a.isSpeltRightly(n, right) {
		right = n.url
	}
	permanent := n.status == http.StatusMovedPermanently || n.status == http.StatusPermanentRedirect
	switch {
	case n != end && end.ok() && (permanent || weburl.Stem(n.url) == weburl.Stem(end.url)):
		right, why = end.url, "is redirected"
	case n == end && n.namesOwnSpelling():
		right, why = n.canonical.url, "is not the address in its rel=canonical"
	}
	if right != n.url {
		a.findings.add(finding.Warning, "link_not_canonical", why+difference(n.url, right), n.url, n.holder(), "%s: link to %.500s instead", why, right)
	}
}

// isSpeltRightly reports whether the trial found that the site needs a link as it is, and not in its canonical form.
func (a *audit) isSpeltRightly(n *node, canonical canon.URL) bool {
	if canonical == n.url {
		return true
	}
	advised, _ := a.result.Policy.Canonical(n.url, ^rules.Spelling)
	return advised == n.url && weburl.Respell(n.url) != n.url
}

// namesOwnSpelling reports whether a page's rel=canonical is another spelling of its address, and works.
func (n *node) namesOwnSpelling() bool {
	named := n.canonical
	if named == nil || named == n || !named.ok() || weburl.Stem(n.url) != weburl.Stem(named.url) {
		return false
	}
	return n.url.Query() == named.url.Query() || match.Tracking().Count(n.url.Query()) > 0
}

// difference names the first way in which two addresses differ, to group them by it.
func difference(a, b canon.URL) string {
	switch x, y := a.Path(), b.Path(); {
	case a.Scheme != b.Scheme:
		return "scheme"
	case a.Host != b.Host:
		return "host"
	case x == y:
		return "query"
	case x+"/" == y || x == y+"/":
		return "slash"
	case weburl.Respell(a).Path() == weburl.Respell(b).Path():
		return "spelling"
	case strings.EqualFold(x, y):
		return "case"
	case weburl.Stem(a) == weburl.Stem(b):
		return "ending"
	}
	return "moved"
}

const (
	maxQueryChecks = 30
	marker         = "canonical_audit=1"
)

// checkQueries adds a parameter to addresses that redirect, to see whether it arrives.
func (a *audit) checkQueries(ctx context.Context) {
	tried := a.redirected
	for _, n := range a.order {
		if n.location != nil && !n.asset && len(tried) < maxQueryChecks {
			tried = append(tried, n.url)
		}
	}
	web.Each(ctx, tried, func(u canon.URL) canon.URL { return a.whereQueryIsLost(ctx, u) }, func(u, to canon.URL) {
		if to.Host != "" {
			holder := cmp.Or(a.nodes[u], &node{}).holder()
			a.findings.add(finding.Warning, "redirect_drops_query", difference(u, to), adviser.WithPair(u, marker), holder,
				"redirects to %.500s without its query, which loses searches and campaign tags: carry the query over", to)
		}
	})
}

// whereQueryIsLost returns the target of a redirect that drops an added parameter, or the zero value.
func (a *audit) whereQueryIsLost(ctx context.Context, u canon.URL) canon.URL {
	r, err := a.fetch(ctx, adviser.WithPair(u, marker))
	if err != nil {
		return canon.URL{}
	}
	to, redirects := r.Redirect()
	if !redirects || strings.Contains(urlbyte.Decode(to.Target), marker) {
		return canon.URL{}
	}
	// A site that redirects unknown parameters away everywhere means it.
	r, err = a.fetch(ctx, adviser.WithPair(to, marker))
	if err != nil {
		return canon.URL{}
	}
	if again, _ := r.Redirect(); again == to {
		return canon.URL{}
	}
	return to
}
