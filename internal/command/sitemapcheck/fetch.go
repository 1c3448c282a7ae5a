package sitemapcheck

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
)

// Fetching says which listed pages are requested.
type Fetching struct {
	// Sample is how many, spread evenly over each sitemap, or 0 for all.
	Sample int
	Bar    *progress.Bar

	done int
}

// fetch requests the listed pages. The name is the sitemap's that robots.txt should have, if any.
func (r *run) fetch(ctx context.Context, client *web.Client, name string) error {
	inspector, err := NewInspector(ctx, client)
	if err != nil {
		return err
	}
	if name != "" && !inspector.lists(name) {
		r.add(finding.Warning, "not_in_robots", listing{place: place{file: name}}, "robots.txt does not name this sitemap: add a line \"Sitemap: \" with its URL")
	}
	pages := slices.DeleteFunc(r.listings, func(l listing) bool { return l.part || l.repeat || !client.Owns(l.url()) })
	if n := r.Fetch.Sample; n > 0 && n < len(pages) {
		for i := range n {
			pages[i] = pages[i*len(pages)/n]
		}
		pages = pages[:n]
	}
	r.Fetch.Bar.Expect(len(pages))
	web.Each(ctx, pages, func(l listing) []finding.Finding { return inspector.Inspect(ctx, l.url()) }, func(l listing, found []finding.Finding) {
		r.Fetch.Bar.Step()
		r.Fetch.done++
		for _, f := range found {
			r.add(f.Severity, f.Code, l, "%s", f.Message)
		}
	})
	return ctx.Err()
}

// lists reports whether robots.txt names a sitemap. A file is known by its last name alone.
func (i *Inspector) lists(name string) bool {
	plain := func(name string) string { return strings.TrimSuffix(name, ".gz") }
	own, notURL := canon.Parse(name)
	return slices.ContainsFunc(i.robots.Sitemaps, func(loc string) bool {
		u, _ := canon.Parse(loc)
		if notURL != nil {
			return name == "-" || plain(path.Base(u.Path())) == plain(path.Base(name))
		}
		return i.client.Owns(u) && plain(u.Target) == plain(own.Target)
	})
}
