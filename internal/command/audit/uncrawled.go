package audit

import (
	"context"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Links that are not crawled are kept for the trial too, but only a few of each sort.
const maxUncrawled, maxWithOneQuery, maxInOneFolder = 1000, 8, 25

// uncrawled holds links of the site that the crawl did not follow.
type uncrawled struct {
	links  []*adviser.Link
	byURL  map[canon.URL]*adviser.Link
	bySort map[string]int
	// behindNoFollow holds those without a query that stand on a page which is marked nofollow.
	behindNoFollow []*adviser.Link
}

// add returns the link if it is new and has room. Links are of one sort if they share their first folders and their parameters' names.
func (u *uncrawled) add(to canon.URL, isOwn bool) *adviser.Link {
	to = asRequested(to)
	if known := u.byURL[to]; known != nil && isOwn {
		known.IsOwn = true
		known.Holders++
	}
	if len(u.links) == maxUncrawled || len(to.Target) > maxURL || u.byURL[to] != nil {
		return nil
	}
	if u.byURL == nil {
		u.byURL, u.bySort = map[canon.URL]*adviser.Link{}, map[string]int{}
	}
	folders := strings.SplitN(weburl.Directory(strings.TrimSuffix(to.Path(), "/")), "/", 5)
	sort, most := strings.Join(folders[:min(4, len(folders))], "/"), maxInOneFolder
	for _, pair := range adviser.OwnPairs(to) {
		sort, most = sort+"&"+match.Name(pair), maxWithOneQuery
	}
	if u.bySort[sort] == most {
		return nil
	}
	u.bySort[sort]++
	to.Host, to.Target = strings.Clone(to.Host), strings.Clone(to.Target)
	l := &adviser.Link{URL: to, IsOwn: isOwn}
	if isOwn {
		l.Holders = 1
	}
	u.links, u.byURL[to] = append(u.links, l), l
	return l
}

// addAnchor adds a link of a page that may be marked nofollow.
func (u *uncrawled) addAnchor(to canon.URL, isNoFollow bool) {
	if l := u.add(to, true); l != nil && isNoFollow && l.URL.Query() == "" && !secret.MayBeIn(l.URL.Target) {
		u.behindNoFollow = append(u.behindNoFollow, l)
	}
}

// lookPastNoFollow returns up to so many more pages for the trial. Crawlers stop at nofollow,
// which a staging site has on every page, but visitors do not. It adds no finding.
func (a *audit) lookPastNoFollow(ctx context.Context, wanted int) (pages []canon.URL) {
	room := min(2*wanted, a.MaxPages-a.pages)
	for i := 0; i < min(room, len(a.uncrawled.behindNoFollow)) && len(pages) < wanted && ctx.Err() == nil; i++ {
		l := a.uncrawled.behindNoFollow[i]
		if a.nodes[l.URL] != nil {
			continue
		}
		// The trial does not keep this response, since a page that was never rendered before may differ from later copies.
		r, err := a.fetch(ctx, l.URL)
		if err != nil {
			continue
		}
		l.Status = r.Status
		switch {
		case !r.OK() || !r.IsHTML():
			continue
		case a.catchAlls.Of(ctx, r) != nil:
			l.Kind = adviser.CatchAll
			continue
		}
		l.Kind = adviser.Page
		d := readDocument(r)
		a.noteForms(&d)
		if named := asRequested(d.canonicalAt(l.URL)); d.Canonical != "" && named != l.URL {
			l.Tag = &named
		} else {
			pages = append(pages, l.URL)
		}
		for _, next := range d.links {
			if next.Kind == page.Anchor && next.to.Host != "" && a.client.Owns(next.to) && !strings.HasPrefix(next.Href, "#") {
				a.uncrawled.addAnchor(next.to, true)
			}
		}
	}
	return pages
}
