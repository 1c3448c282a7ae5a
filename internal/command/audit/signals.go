package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/hreflang"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// recordSignals notes what a page tells search engines about itself.
func (a *audit) recordSignals(n *node, v *visit) {
	n.noIndex = v.NoIndex
	if n.catchAll != nil {
		return
	}
	a.recordCanonical(n, v)
	if to, moves := page.RefreshesTo(n.url, v.Document); moves {
		n.refreshes = true
		a.findings.add(finding.Warning, "meta_refresh", "", n.url, n.holder(), "answers 200 and redirects with a meta refresh to %.500s: answer with a 301 or 308 instead", to)
		if a.client.Owns(to) {
			a.link(n, a.enqueue(to, n, byAnchor))
		}
	}
	if v.Alternates != nil {
		a.recordVersions(n, v)
	}
}

func (a *audit) recordCanonical(n *node, v *visit) {
	if v.Canonical == "" {
		return
	}
	named := v.canonicalAt(n.url)
	n.tag = strings.Clone(v.Canonical[:min(len(v.Canonical), maxURL)])
	if rival, found := page.RivalCanonical(n.url, v.Document); found {
		a.findings.add(finding.Error, "canonical_conflict", "", n.url, n.holder(), "names both %.300s and %.300s as its canonical URL, in two tags or in a tag and a Link header: keep one", named, rival)
	}
	switch {
	case named.Host == "":
		a.findings.add(finding.Error, "canonical_mismatch", "no URL", n.url, nil, "rel=canonical is %.200q, which is no web URL: write the page's own address", v.Canonical)
		return
	case !a.client.Owns(named):
		a.findings.add(finding.Warning, "canonical_mismatch", "other site", n.url, nil, "rel=canonical names %.300s, on another site: unless this is a copy of that page, write the page's own address", named)
	default:
		n.canonical = a.enqueue(named, n, byTag)
	}
	n.tag, n.namesOther = named.String(), weburl.Respell(named) != weburl.Respell(n.url)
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

// recordVersions checks a page's own hreflang links, and has their targets crawled.
func (a *audit) recordVersions(n *node, v *visit) {
	// Search engines read the links of the canonical page alone.
	if n.namesOther {
		return
	}
	links := make([]hreflang.Link, len(v.Alternates))
	for i, alternate := range v.Alternates {
		links[i] = hreflang.Link{Language: alternate.Language, Href: alternate.Href}
		if written, err := canon.Parse(alternate.Href); err == nil {
			links[i].Href = asRequested(written).String() // a page may write its letters unescaped
		}
	}
	faults, targets := hreflang.Check(n.url, links, func(u canon.URL) canon.URL { return a.Sites.Canonical(u, 0) })
	for _, f := range faults {
		a.findings.add(f.Severity, hreflang.Code, f.Cause, n.url, nil, "%s", f.Message)
	}
	for _, target := range targets {
		if !a.client.Owns(target) {
			a.gaps.Add("an hreflang link leads to another site, so its return was not checked")
		} else if version := a.enqueue(target, n, byTag); version != nil && !slices.Contains(n.versions, version) {
			n.versions = append(n.versions, version)
		}
	}
}

// checkVersion judges the target of one of a page's hreflang links.
func (a *audit) checkVersion(n, version *node) {
	report := func(cause, format string, args ...any) {
		a.findings.add(finding.Error, hreflang.Code, cause, version.url, n, "is named by hreflang, but %s", fmt.Sprintf(format, args...))
	}
	switch {
	case version.location != nil:
		report("redirects", "redirects to %.500s: name the final address", version.end().url)
	case version.fault() != "":
		report("broken", "%s: name a page that works", version.fault())
	case version.namesOther:
		report("other canonical", "names %.500s as its canonical URL: let each language's page name itself, and link to that", version.tag)
	case version.noIndex && !n.noIndex:
		report("noindex", "is marked noindex: remove the mark, or the link")
	case errors.Is(version.err, errBlocked), errors.Is(version.err, errExcluded):
		a.gaps.Add("an hreflang link leads to a page that may not be crawled, so its return was not checked")
	case version.isHTML && version.catchAll == nil && !slices.Contains(version.versions, a.nodes[a.Sites.Canonical(n.url, 0)]) && !slices.Contains(version.versions, n):
		report("not returned", "does not name %.500s in turn: give both pages the same links", n.url)
	}
}

// checkCopies reports pages that show the same at addresses that are no spellings of each other.
func (a *audit) checkCopies() {
	firsts := map[uint64]*node{}
	for _, n := range a.order {
		if n.exactContent == 0 || n.noIndex || n.refreshes || n.catchAll != nil || isTrap(n.url) || n.isCovered() || n.copyOf != nil {
			continue
		}
		first := firsts[n.exactContent]
		switch {
		case first == nil:
			firsts[n.exactContent] = n
		case isSpellingOf(first.url, n.url), slices.Contains(n.versions, first):
		default:
			a.findings.add(finding.Warning, "duplicate_content", first.url.String(), n.url, n.holder(),
				"shows the same title and text as %.500s: redirect one to the other, or name one in the rel=canonical of both", first.url)
		}
	}
}

// isCovered reports whether a page hands its place in the index to another that works.
func (n *node) isCovered() bool {
	return n.namesOther && (n.canonical == nil || n.canonical.end().fault() == "")
}

// isSpellingOf reports whether two addresses differ only in what the sample of spellings tries.
func isSpellingOf(a, b canon.URL) bool {
	return weburl.Stem(a) == weburl.Stem(b) && slices.Equal(slices.Sorted(slices.Values(adviser.OwnPairs(a))), slices.Sorted(slices.Values(adviser.OwnPairs(b))))
}

// coverFault says why the rel=canonical of two copies of a page does not make one of them, or returns "".
func (a *audit) coverFault(ctx context.Context, n *node, own *page.Response, t *attempt) string {
	first, second := readDocument(own), readDocument(t.trail.Response)
	// The tag is resolved on the other spelling as a crawler would, without tidying it.
	resolve := func(d *document, u canon.URL) (named canon.URL, isValid bool) {
		if d.Canonical == "" {
			return u, true
		}
		_, hasRival := page.RivalCanonical(u, d.Document)
		named, isValid = weburl.Resolve(d.baseAt(u), d.Canonical)
		return named, isValid && !hasRival
	}
	named, firstIsValid := resolve(&first, n.url)
	other, secondIsValid := resolve(&second, t.url)
	switch {
	case !firstIsValid || !secondIsValid:
		return "its rel=canonical is no web URL, or is not the only one"
	case first.Canonical+second.Canonical == "" || named != other:
		return "no rel=canonical covers it"
	case named == n.url || named == t.url || !a.client.Owns(named):
		return ""
	}
	if fault := a.targetFault(ctx, named); fault != "" {
		return fmt.Sprintf("its rel=canonical names %.300s, which %s", named, fault)
	}
	return ""
}

// targetFault says why there is no page at an address, which it requests unless the crawl did.
func (a *audit) targetFault(ctx context.Context, u canon.URL) string {
	target := a.nodes[asRequested(u)]
	if target == nil || !target.wasRequested() {
		v := a.visit(ctx, u, false)
		target = &node{url: u, err: v.err, catchAll: v.catchAll}
		if v.err == nil {
			target.status = int32(v.response.Status)
		}
	}
	if _, endless := target.trail(); endless {
		return "redirects without end"
	}
	return target.end().fault()
}
