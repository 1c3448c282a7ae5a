package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// checkGraph judges each address that the crawl was led to.
func (a *audit) checkGraph() {
	for _, n := range a.order {
		if n.canonical != nil && n.canonical != n {
			a.checkCanonical(n, n.canonical)
		}
		if n.way == byRedirect && n.links == 0 {
			continue
		}
		nodes, endless := n.trail()
		trail := web.Trail{}
		for _, hop := range nodes {
			trail.URLs = append(trail.URLs, hop.url)
		}
		if a.checkTrail(&trail, endless, n.url.String(), n.holder()); endless || n.links == 0 && n.way != bySitemap {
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

// fault says why a visitor gets no page here, or returns "".
func (n *node) fault() string {
	switch {
	case errors.Is(n.err, errBlocked), errors.Is(n.err, errBytes), errors.Is(n.err, web.ErrOffSite), errors.Is(n.err, context.DeadlineExceeded):
	case n.err != nil:
		return fmt.Sprintf("gives no answer (%v)", n.err)
	case n.catchAll != nil && (n.asset || !n.catchAll.Shell):
		return "answers 200 with the page that any unknown path gets"
	case n.status >= http.StatusBadRequest && !n.denied() && n.status != http.StatusTooManyRequests:
		return fmt.Sprint("answers ", n.status)
	}
	return ""
}

func (a *audit) reportBroken(n *node, hops int, fault string) {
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
	switch permanent := n.status == http.StatusMovedPermanently || n.status == http.StatusPermanentRedirect; {
	case n != end && end.ok() && (permanent || weburl.Stem(n.url) == weburl.Stem(end.url)):
		right, why = end.url, "is redirected"
	case n == end && n.canonical != nil && n.canonical != n && n.canonical.ok() && weburl.Stem(n.url) == weburl.Stem(n.canonical.url) &&
		(n.url.Query() == n.canonical.url.Query() || tracking.Count(n.url.Query()) > 0):
		right, why = n.canonical.url, "is not the address in its rel=canonical"
	}
	if right != n.url {
		a.findings.add(finding.Warning, "link_not_canonical", why+difference(n.url, right), n.url, n.holder(), "%s: link to %.500s instead", why, right)
	}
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

// checkCanonical judges a page that names another address as its own.
func (a *audit) checkCanonical(n, named *node) {
	report := func(severity finding.Severity, cause, format string, args ...any) {
		a.findings.add(severity, "canonical_mismatch", cause, n.url, n.holder(), "rel=canonical names %.500s, %s", named.url, fmt.Sprintf(format, args...))
	}
	switch {
	case named.location != nil:
		report(finding.Error, "redirects", "which redirects to %.500s: name the final address", named.end().url)
	case named.fault() != "":
		report(finding.Error, "broken", "which %s: name a page that works", named.fault())
	case named.canonical != nil && named.canonical != named:
		report(finding.Error, "chain", "which itself names %.500s: name one address on both", named.canonical.url)
	case n.links > named.links && (n.url.Query() == "" || n.url.Path() != named.url.Path()):
		report(finding.Warning, "links", "but the site's links prefer this address: make links and rel=canonical agree")
	}
}

const (
	maxQueryChecks = 30
	marker         = "canonical_audit=1"
)

// checkQueries adds a parameter to addresses that redirect, to see whether it arrives.
func (a *audit) checkQueries(ctx context.Context) {
	tried := a.mend.redirected
	for _, n := range a.order {
		if n.location != nil && !n.asset && len(tried) < maxQueryChecks {
			tried = append(tried, n.url)
		}
	}
	web.Each(ctx, tried, func(u canon.URL) canon.URL {
		r, err := a.fetch(ctx, withPair(u, marker))
		if err != nil {
			return canon.URL{}
		}
		to, redirects := r.Redirect()
		if !redirects || strings.Contains(urlbyte.Decode(to.Target), marker) {
			return canon.URL{}
		}
		// A site that redirects unknown parameters away everywhere means it.
		if r, err = a.fetch(ctx, withPair(to, marker)); err != nil {
			return canon.URL{}
		}
		if again, _ := r.Redirect(); again == to {
			return canon.URL{}
		}
		return to
	}, func(u, to canon.URL) {
		if to.Host != "" {
			holder := cmp.Or(a.nodes[u], &node{}).holder()
			a.findings.add(finding.Warning, "redirect_drops_query", difference(u, to), withPair(u, marker), holder,
				"redirects to %.500s without its query, which loses searches and campaign tags: carry the query over", to)
		}
	})
}

func withPair(u canon.URL, pair string) canon.URL {
	if strings.Contains(u.Target, "?") {
		u.Target += "&" + pair
	} else {
		u.Target += "?" + pair
	}
	return u
}
