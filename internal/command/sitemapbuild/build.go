// Package sitemapbuild writes sitemaps of canonical, distinct URLs. The same
// input gives the same bytes.
package sitemapbuild

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/command/dedupe"
	"github.com/caddycanonical/caddy-canonical/internal/command/sitemapcheck"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// minLoc is the schema's shortest address.
const minLoc = 12

// Builder gathers entries.
type Builder struct {
	base     canon.URL // its path ends in a slash
	sites    *sites.Sites
	folder   dedupe.Folder
	entries  []entry
	byKey    map[string]int
	findings finding.List
}

type entry struct {
	loc      string
	modified lastmod.Stamp
	file     string
	line     int
}

// New returns a builder for the site at base. With sites, URLs get the declared form.
func New(base canon.URL, declared *sites.Sites) *Builder {
	base = weburl.Respell(canon.URL{Scheme: base.Scheme, Host: base.Host, Target: base.Path() + "/"})
	if declared != nil {
		home := declared.Canonical(base, 0)
		base.Scheme, base.Host = home.Scheme, home.Host
	}
	return &Builder{base: base, sites: declared, folder: dedupe.Folder{Sites: declared}, byKey: map[string]int{}}
}

func (b *Builder) note(severity finding.Severity, code string, e entry, format string, args ...any) {
	b.findings.Add(finding.Finding{Code: code, Severity: severity, URL: e.loc[:min(len(e.loc), sitemap.MaxLoc)], File: e.file, Line: e.line, Message: fmt.Sprintf(format, args...)})
}

// add takes an absolute URL or a path, and returns the index of its entry, or -1.
func (b *Builder) add(e entry) int {
	if strings.HasPrefix(e.loc, "/") {
		u, _ := weburl.Resolve(b.base, e.loc)
		e.loc = u.String()
	}
	folded, err := b.folder.Fold(e.loc)
	if err != nil {
		b.note(finding.Warning, "not_a_url", e, "is left out: %v", err)
		return -1
	}
	if folded.Host != b.base.Host {
		b.note(finding.Warning, "wrong_host", e, "is left out, since the sitemap is for %s: correct it, or give that host its own sitemap", b.base.Host)
		return -1
	}
	folded.Scheme, folded.User = b.base.Scheme, ""
	e.loc = folded.String()
	return b.put(e, string(folded.Key[max(0, strings.Index(string(folded.Key), folded.Host)):]))
}

// put keeps the first form of each key, with the newest date.
func (b *Builder) put(e entry, key string) int {
	e.loc = asURI(e.loc)
	if len(e.loc) > sitemap.MaxLoc || len(e.loc) < minLoc {
		b.note(finding.Warning, "too_long", e, "is left out: it has %d characters, and a sitemap allows 12 to 2,048", len(e.loc))
		return -1
	}
	i, seen := b.byKey[key]
	if !seen {
		i = len(b.entries)
		b.byKey[key], b.entries = i, append(b.entries, e)
	}
	b.date(i, e.modified)
	return i
}

func (b *Builder) date(i int, s lastmod.Stamp) {
	if s.After(b.entries[i].modified.Time) {
		b.entries[i].modified = s
	}
}

// asURI escapes what a browser sends raw and the schema's anyURI refuses:
// brackets, and a '%' that starts no escape. A signed URL may hold more.
func asURI(loc string) string {
	start := len("https://") + strings.IndexByte(loc[len("https://"):], '/')
	target, _ := canon.Escape.Target(loc[start:])
	if !strings.ContainsAny(target, "[]%") {
		return loc[:start] + target
	}
	uri := []byte(loc[:start])
	for i := range len(target) {
		c := target[i]
		if _, escape := urlbyte.Escape(target, i); c == '[' || c == ']' || c == '%' && !escape {
			uri = fmt.Appendf(uri, "%%%02X", c)
		} else {
			uri = append(uri, c)
		}
	}
	return string(uri)
}

// Fetch leaves out every entry that is not a real page to index.
func (b *Builder) Fetch(ctx context.Context, client *web.Client, bar *progress.Bar) error {
	inspector, err := sitemapcheck.NewInspector(ctx, client)
	if err != nil {
		return err
	}
	bar.Expect(len(b.entries))
	all := slices.Clone(b.entries)
	b.entries = b.entries[:0]
	web.Each(ctx, all, func(e entry) []finding.Finding {
		u, _ := canon.Parse(e.loc)
		return inspector.Inspect(ctx, u)
	}, func(e entry, found []finding.Finding) {
		if bar.Step(); len(found) == 0 {
			b.entries = append(b.entries, e)
			return
		}
		cause, _, _ := strings.Cut(found[0].Message, ": ")
		b.note(finding.Warning, found[0].Code, e, "is left out: %s", cause)
	})
	return ctx.Err()
}

// Base returns the address of the folder that the sitemap is served from.
func (b *Builder) Base() canon.URL { return b.base }
