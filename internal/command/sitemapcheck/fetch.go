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
}

func (l *listing) url() canon.URL {
	u, _ := canon.Parse(l.loc) // only those that parse are fetched
	return u
}

// fetch requests the listed pages. The name is the sitemap's that robots.txt should have, if any.
func (r *run) fetch(ctx context.Context, client *web.Client, name string) error {
	inspector, err := NewInspector(ctx, client)
	if err != nil {
		return err
	}
	if name != "" && !namesSitemap(inspector.robots.Sitemaps, client, name) {
		r.add(finding.Warning, "not_in_robots", listing{place: place{file: name}}, "robots.txt does not name this sitemap: add a line \"Sitemap: \" with its URL")
	}
	var pages []listing
	for _, l := range r.pages {
		if client.Owns(l.url()) {
			pages = append(pages, l)
		} else {
			r.gaps.Add("a listed page is on another host, and was not requested")
		}
	}
	pages, r.pages = spread(pages, r.Fetch.Sample), nil
	r.Fetch.Bar.Expect(len(pages))
	redirected := 0
	web.Each(ctx, pages, func(l listing) Inspection { return inspector.inspectToEnd(ctx, l.url()) }, func(l listing, in Inspection) {
		r.addInspection(l, in)
		if in.redirect != nil {
			redirected++
		}
	})
	r.noteMove(name, redirected, len(pages))
	inspector.NoteGaps(&r.gaps)
	return ctx.Err()
}

// spread returns n of the pages at even steps, or all if n is 0.
func spread(pages []listing, n int) []listing {
	if n == 0 || n >= len(pages) {
		return pages
	}
	chosen := make([]listing, n)
	for i := range chosen {
		chosen[i] = pages[i*len(pages)/n]
	}
	return chosen
}

func (r *run) addInspection(l listing, in Inspection) {
	r.Fetch.Bar.Step()
	if in.Fault != "" {
		r.gaps.Add("the site was busy or failed for a listed page")
	} else {
		r.fetched++
	}
	for _, f := range in.Findings {
		r.add(f.Severity, f.Code, l, "%s", f.Message)
	}
	if in.isPage {
		r.checkVersions(&r.fetchedVersions, l, l.url(), in.versions)
	}
}

// namesSitemap reports whether the Sitemap lines of a robots.txt have a sitemap.
// A file is known by its last name alone, and needs no client.
func namesSitemap(lines []string, client *web.Client, name string) bool {
	plain := func(name string) string { return strings.TrimSuffix(name, ".gz") }
	own, err := canon.Parse(name)
	isFile := err != nil
	return slices.ContainsFunc(lines, func(loc string) bool {
		u, _ := canon.Parse(loc)
		if isFile {
			return name == "-" || plain(path.Base(u.Path())) == plain(path.Base(name))
		}
		return client.Owns(u) && plain(u.Target) == plain(own.Target)
	})
}
