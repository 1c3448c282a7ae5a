package sitemapcheck

import (
	"context"
	"fmt"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/format/robots"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Inspector says whether pages belong in a sitemap. It is safe for concurrent use.
type Inspector struct {
	client    *web.Client
	robots    *robots.File
	catchAlls web.CatchAlls
}

// NewInspector reads the site's robots.txt.
func NewInspector(ctx context.Context, client *web.Client) (*Inspector, error) {
	file, err := client.Robots(ctx, client.Site)
	return &Inspector{client: client, robots: file, catchAlls: web.CatchAlls{Fetch: client.Get}}, err
}

// Inspect returns the reasons why a URL is no real page to index, without their place.
// Sitemaps are for search engines, so robots.txt is read as Googlebot reads it.
func (i *Inspector) Inspect(ctx context.Context, u canon.URL) []finding.Finding {
	var found []finding.Finding
	add := func(severity finding.Severity, code, format string, args ...any) []finding.Finding {
		found = append(found, finding.Finding{Code: code, Severity: severity, Message: fmt.Sprintf(format, args...)})
		return found
	}
	if line := i.robots.Blocks("Googlebot", u.Target); line > 0 {
		return add(finding.Error, "robots_blocked", "line %d of robots.txt keeps crawlers from it: allow it, or remove the entry", line)
	}
	r, err := i.client.Get(ctx, u)
	if err != nil {
		return add(finding.Error, "broken", "gives no answer (%v): mend it, or remove the entry", err)
	}
	if to, redirects := r.Redirect(); redirects {
		return add(finding.Error, "redirects", "redirects with %d to %.500s: list the final address instead", r.Status, to)
	}
	if r.Status != 200 {
		return add(finding.Error, "broken", "answers %d: mend it, or remove the entry", r.Status)
	}
	switch catchAll := i.catchAlls.Of(ctx, r); {
	case catchAll == nil:
	case catchAll.Shell:
		add(finding.Warning, "soft_404", "answers with the shell that any unknown path gets: unless the app's script fills it with a page, remove the entry")
	default:
		add(finding.Error, "soft_404", "answers 200 with the page that any unknown path gets: mend it, or remove the entry")
	}
	document := r.Document()
	if document.NoIndex {
		add(finding.Error, "noindex", "is marked noindex: remove the mark, or the entry")
	}
	if other, differs := page.NamesOther(u, document); differs {
		add(finding.Error, "canonical_mismatch", "names %.500s as its canonical URL: list that one, or correct rel=canonical", other)
	}
	return found
}
