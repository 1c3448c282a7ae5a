package redirectscheck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// takesAway reports whether a chain would keep a visitor from a page at its source:
// its first line is forced, and does more than change the address's spelling or host.
func (c *check) takesAway(chain []rules.Move) bool {
	if len(chain) == 0 || chain[0].Yields {
		return false
	}
	first := &chain[0]
	if first.Decision.Action != rules.Redirect {
		return first.Decision.Action == rules.Reject
	}
	isOwnHost := !first.LeavesSite() || weburl.SameSite(first.Target.Host, c.home.Host) || c.New != nil && c.New.HasSite(first.Target.Host)
	return !isOwnHost || strings.TrimSuffix(first.Target.Path(), "/") != strings.TrimSuffix(first.Source.Path(), "/")
}

// addCapture reports the page at a chain's source as taken away by its first line.
func (c *check) addCapture(chain []rules.Move) {
	first := &chain[0]
	if c.captured[first.Source] {
		return
	}
	c.captured[first.Source] = true
	fate := fmt.Sprint("answers ", first.Decision.Status)
	if first.Decision.Action == rules.Redirect {
		fate = fmt.Sprintf("sends it to %.200s", c.show(first.Target))
	}
	c.findings.Add(finding.Finding{Code: "captures", Severity: finding.Error, URL: c.show(first.Source), File: first.File, Line: first.Line,
		Message: fmt.Sprintf("the new site has this page, but the line %s: narrow its source, or write it in a _redirects file without !, so that it yields", fate)})
}

func (c *check) findListedCaptures() {
	for _, p := range c.New.Pages {
		chain := c.policy.Moves(c.request(p.URL))
		if !c.takesAway(chain) {
			continue
		}
		// A list of bare paths may be of the very host to which a line sends the same path.
		if p.URL.Host != "" || chain[0].Target.Path() != p.URL.Path() {
			c.addCapture(chain)
		}
	}
}

// overlap is a folder that one line moves pages to, and that a forced line moves again.
type overlap struct {
	folder canon.URL
	// isNested reports that the forced line moves a folder into itself, as in
	// "/docs/* /docs/v2/:splat". That folder is still in use, so it may well hold other pages.
	isNested bool
}

// overlapIn returns the overlap of a chain's first two lines, or nil.
func overlapIn(chain []rules.Move) *overlap {
	if len(chain) < 2 || chain[1].Yields || !hasVariable(chain[0].Target) {
		return nil
	}
	from, to := folderOf(chain[0].Target), folderOf(chain[1].Target)
	firstSegment := func(u canon.URL) string { return strings.SplitN(u.Target+"/", "/", 3)[1] }
	return &overlap{from, hasVariable(chain[1].Target) && from.Host == to.Host && firstSegment(from) == firstSegment(to)}
}

// folderOf returns the folder above the first variable of an example's target.
func folderOf(u canon.URL) canon.URL {
	path := moved.ShowSamples(u.Path())
	u.Target = weburl.Directory(cmp.Or(path[:strings.IndexAny(path+"*", "*:")], "/"))
	return u
}

// findRunningCaptures has no list of the new site's pages, so it tries those of
// the site's sitemaps, and the folders that lines lead to. A sitemap may be stale
// and a line forced on purpose, so a page counts only if it is sent to no page.
func (c *check) findRunningCaptures(ctx context.Context, s *runningSite) {
	if c.firstForced == nil {
		return
	}
	listed := sitemapPages(ctx, s.client)
	if first := c.firstForced; listed == nil && c.Old == nil {
		c.add("not_checked", finding.Warning, first.file, moved.Line{Number: first.line, Source: first.source},
			"the site has no sitemap, so the pages that forced lines such as this one take away are not known: pass --new with the site's pages")
	}
	var taken []canon.URL
	for _, u := range listed {
		u.Scheme, u.Host = c.home.Scheme, c.home.Host
		if c.takesAway(c.policy.Moves(c.request(u))) {
			taken = append(taken, u)
		}
	}
	each(ctx, c, taken, func(u canon.URL) []rules.Move {
		j := c.travel(ctx, s, u)
		// A site that serves the lines already redirects the page, and can no longer show it.
		if j.outcome == noPage && j.applied != nil {
			if a := s.look(ctx, u); a.hasPage() || a.isRedirected {
				return j.applied
			}
		}
		return nil
	}, func(_ canon.URL, chain []rules.Move) {
		if chain != nil {
			c.addCapture(chain)
		}
	})
	for _, line := range c.reached {
		if line.overlap != nil && c.isOwn(s, line.overlap.folder) {
			c.checkOverlap(ctx, s, line, listed)
		}
	}
}

// checkOverlap asks the site whether a folder's pages are where a line sends them, or where the next one does.
func (c *check) checkOverlap(ctx context.Context, s *runningSite, line reached, listed []canon.URL) {
	folder := line.overlap.folder
	j := c.travel(ctx, s, folder)
	end := strings.TrimSuffix(j.end.Path(), "/") + "/"
	if j.applied == nil || j.outcome != noPage || slices.ContainsFunc(listed, func(u canon.URL) bool { return strings.HasPrefix(u.Target, end) }) {
		return
	}
	switch first := &j.applied[0]; {
	case s.look(ctx, folder).hasPage():
		c.addCapture(j.applied)
	case line.overlap.isNested && !c.captured[first.Source]:
		c.findings.Add(finding.Finding{Code: "captures", Severity: finding.Error, URL: c.show(folder), File: first.File, Line: first.Line,
			Message: fmt.Sprintf("%s moves pages to this folder, but the line sends them on to %.200s, where no page was found: "+
				"narrow its source, or pass --new with the site's pages", line.place, c.show(j.end))})
	}
}

// maxSitemapPages bounds what is read of a running site's sitemaps.
const maxSitemapPages = 200_000

var errEnoughPages = fmt.Errorf("more than %d pages", maxSitemapPages)

// sitemapPages returns what the sitemaps in a site's robots.txt list, or else its
// /sitemap.xml. A site need have none, so what cannot be read is passed over.
func sitemapPages(ctx context.Context, client *web.Client) (pages []canon.URL) {
	usual := client.Site
	usual.Target = "/sitemap.xml"
	names := []string{usual.String()}
	if robots, _ := client.Robots(ctx, client.Site); robots != nil && len(robots.Sitemaps) > 0 {
		names = append(robots.Sitemaps[:min(len(robots.Sitemaps), 50)], names...)
	}
	store := &web.Sitemaps{Client: client, Context: ctx}
	visitor := sitemap.Visitor{Problem: func(*sitemap.Problem) error { return nil }, Entry: func(_ string, e sitemap.Entry) error {
		if len(pages) == maxSitemapPages {
			return errEnoughPages
		}
		if u, err := canon.Parse(e.Loc); err == nil && !e.Part {
			pages = append(pages, u)
		}
		return nil
	}}
	for i, name := range names {
		if i == len(names)-1 && pages != nil {
			break // the usual name is only a fallback
		}
		if text, err := store.Open(name); err == nil {
			_ = sitemap.Walk(name, text, store, visitor)
			text.Close()
		}
	}
	return pages
}
