package audit

import (
	"cmp"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/resolve"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// maxLinks is how many of a page's links are read.
const maxLinks = 50_000

// document is a page with its links resolved.
type document struct {
	page.Document
	links []link
	url   canon.URL
	body  []byte // in UTF-8
}

type link struct {
	page.Link
	resolve.Both
	// to is where a browser goes. It has no host if that is not on the web.
	to canon.URL
}

func readDocument(r *page.Response) document {
	decoded := *r
	set, name, _ := charset.DetermineEncoding(r.Body, r.Header.Get("Content-Type"))
	decoded.Body, _ = set.NewDecoder().Bytes(r.Body) // it replaces what it cannot read
	d := document{Document: decoded.Document(), url: r.URL, body: decoded.Body}
	base := d.baseAt(r.URL)
	for _, written := range d.Links[:min(len(d.Links), maxLinks)] {
		if !strings.HasPrefix(name, "utf-") {
			written.Href = encodeQuery(written.Href, set)
		}
		if len(written.Href) <= resolve.MaxLink {
			d.links = append(d.links, newLink(base, written))
		}
	}
	return d
}

func (d *document) readContent() content { return readContent(d.url, d.baseAt(d.url), d.body) }

// canonicalAt returns where a browser takes the page's rel=canonical to lead. It has no host if that is not on the web.
func (d *document) canonicalAt(u canon.URL) canon.URL {
	return newLink(d.baseAt(u), page.Link{Href: d.Canonical}).to
}

func newLink(base canon.URL, written page.Link) link {
	l := link{Link: written, Both: resolve.Link(base, written.Href)}
	l.to, _ = canon.Parse(l.WHATWG)
	return l
}

// baseAt returns the base of the document when it is served at u. Dot segments
// stay in it as they were written, since the two standards treat them differently.
func (d *document) baseAt(u canon.URL) canon.URL {
	if d.Base == "" {
		return u
	}
	base := cmp.Or(newLink(u, page.Link{Href: d.Base}).to, u)
	written := d.Base
	if absolute, err := canon.Parse(written); err == nil {
		written = absolute.Target
	}
	if strings.HasPrefix(written, "/") && !strings.HasPrefix(written, "//") && urlbyte.HasDotSegment(written) {
		base.Target = written
	}
	return base
}

// encodeQuery does as browsers do, which send a link's query in the page's own character set.
func encodeQuery(href string, set encoding.Encoding) string {
	address, _, _ := strings.Cut(href, "#")
	path, query, hasQuery := strings.Cut(address, "?")
	if !hasQuery {
		return href
	}
	var encoded strings.Builder
	for _, r := range query {
		text := string(r)
		if r >= utf8.RuneSelf {
			text, _ = set.NewEncoder().String(text)
			text = url.QueryEscape(text)
		}
		encoded.WriteString(text)
	}
	return path + "?" + encoded.String()
}

// Census counts the links on crawled pages by how they are written.
type Census struct {
	Absolute         int `json:"absolute"`
	RootRelative     int `json:"root_relative"`
	ProtocolRelative int `json:"protocol_relative"`
	Relative         int `json:"relative"`
}

// add leaves out what leads nowhere: fragments, mail addresses and scripts.
func (c *Census) add(l *link) {
	switch href := strings.TrimSpace(l.Href); {
	case href == "", href[0] == '#', l.WHATWG+l.RFC3986 == "":
	case weburl.HasScheme(href):
		c.Absolute++
	case strings.HasPrefix(href, "//"):
		c.ProtocolRelative++
	case href[0] == '/':
		c.RootRelative++
	default:
		c.Relative++
	}
}

func (a *audit) recordLinks(n *node, v *visit, isWorthFollowing linkFilter) {
	inTrap := a.checkRepeats(n)
	a.noteForms(&v.document)
	for i := range v.links {
		l := &v.links[i]
		a.result.Census.add(l)
		if !l.Agree {
			a.reportDisagreement(n, l)
		}
		if l.to.Host == "" || !a.client.Owns(l.to) || strings.HasPrefix(l.Href, "#") || a.traps.addNested(l.to) {
			continue
		}
		if l.Kind == page.Other {
			a.uncrawled.add(l.to, false)
			continue
		}
		relative := weburl.IsDocumentRelative(l.Href)
		n.hasRelativeLink = n.hasRelativeLink || relative
		how := byAsset
		if l.Kind == page.Anchor {
			how = byAnchor
		}
		// What a trap leads to is junk, and would use up the crawl.
		if relative && n.catchAll != nil {
			a.traps.add(n.url, l)
			continue
		}
		if inTrap {
			continue
		}
		isFollowed := how == byAsset || !v.NoFollow && a.admitFacet(n, v, l.to)
		to := a.nodes[asRequested(l.to)]
		if to == nil && isFollowed && isWorthFollowing(l.to) {
			to = a.enqueue(l.to, n, how)
		}
		switch {
		case to != nil && isFollowed:
			a.link(n, to)
			to.outright = to.outright || !relative
		case how == byAnchor:
			a.uncrawled.addAnchor(l.to, v.NoFollow)
		}
	}
}

func (a *audit) reportDisagreement(n *node, l *link) {
	cause, fix := "other", "write it as a plain path or a whole URL"
	switch href := strings.TrimSpace(l.Href); {
	case strings.ContainsAny(href, "\t\r\n"):
		cause, fix = "space", "remove the tab or line break"
	case strings.Contains(href, `\`):
		cause, fix = "backslash", `write / for \`
	case strings.Contains(strings.ToLower(href), "%2e"), weburl.IsDocumentRelative(href):
		cause, fix = "dots", "write the link and the page's <base> without dot segments"
	}
	shown := cmp.Or(l.to, n.url)
	a.findings.add(finding.Warning, "link_parsers_disagree", cause, shown, n, "%.200q leads a browser (WHATWG) to %.300s and a crawler (RFC 3986) to %.300s: %s",
		l.Href, cmp.Or(l.WHATWG, "no web URL"), cmp.Or(l.RFC3986, "no web URL"), fix)
}
