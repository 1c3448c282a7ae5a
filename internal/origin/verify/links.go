package verify

import (
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// maxAssets is how many of a page's relative assets are probed.
const maxAssets = 16

// shifted is a link that leads to one place from the old address and to another from the new.
type shifted struct {
	page.Link
	before, after canon.URL
}

// withLinksChecked returns the verdict, unless the move would part the page from
// the files that it names relative to its folder. Asked is nil where the old
// spelling had no page.
func (c *comparison) withLinksChecked(v Verdict, asked *page.Response) Verdict {
	if c.Rewrite {
		if links := shiftedLinks(c.target, c.From, c.To); len(links) > 0 {
			return conflict(RelativeLinks, "%s has the relative link %.200q, which a browser at %s would resolve in another directory: let the rule redirect, or start such links with a slash",
				c.To.Target, links[0].Href, c.From.Target)
		}
		return v
	}
	if asked == nil || !asked.OK() {
		return v
	}
	assets := slices.DeleteFunc(shiftedLinks(c.target, asked.URL, c.To), func(link shifted) bool {
		return link.Kind != page.Asset || secret.In(link.before.Target)
	})
	assets = assets[:min(len(assets), maxAssets)]
	lost := make([]bool, len(assets))
	steps := make([]func(), len(assets))
	for i, link := range assets {
		steps[i] = func() { lost[i] = c.stopsLoading(link) }
	}
	c.together(steps...)
	if i := slices.Index(lost, true); i >= 0 {
		return conflict(RelativeLinks, "%s loads %.200q, which would not be found from %s: start the link with a slash, add a <base>, or %s",
			asked.URL.Target, assets[i].Href, c.To.Target, turnOff)
	}
	return v
}

func (q *inquiry) stopsLoading(link shifted) bool {
	before := q.load(link.before)
	if before == nil {
		return false
	}
	// A fallback answers 200 for a missing script, but with another type. Another
	// file of the same name is no better.
	after := q.load(link.after)
	return after == nil || page.Compare(before, after, func() *page.Response { return q.get(before.URL) }) == page.Different
}

// load returns an asset, following one redirect within the site. It returns nil
// if there is none, or only a fallback page.
func (q *inquiry) load(u canon.URL) *page.Response {
	r := q.get(u)
	if location, ok := r.Redirect(); ok && weburl.SameSite(location.Host, u.Host) && !secret.In(location.Target) {
		u.Target = location.Target
		r = q.get(u)
	}
	if !r.OK() || page.IsHTML(page.MediaType(r.Header)) {
		return nil
	}
	return r
}

// shiftedLinks returns the distinct links of a page that depend on which of two addresses it has.
func shiftedLinks(r *page.Response, from, to canon.URL) []shifted {
	if weburl.Directory(from.Target) == weburl.Directory(to.Target) {
		return nil
	}
	document := r.Document()
	for _, href := range document.Indirect {
		document.Links = append(document.Links, page.Link{Href: href, Kind: page.Asset})
	}
	from, _ = weburl.Resolve(from, document.Base)
	to, _ = weburl.Resolve(to, document.Base)
	var links []shifted
	seen := map[page.Link]bool{}
	for _, link := range document.Links {
		if seen[link] || !weburl.IsDocumentRelative(link.Href) {
			continue
		}
		seen[link] = true
		before, _ := weburl.Resolve(from, link.Href)
		if after, _ := weburl.Resolve(to, link.Href); after != before {
			links = append(links, shifted{link, before, after})
		}
	}
	return links
}
