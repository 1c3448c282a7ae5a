// Package sitemapcheck finds the faults of a sitemap, and of the pages that it lists.
package sitemapcheck

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/command/dedupe"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

const (
	// maxEntries bounds one run, which keeps every address.
	maxEntries = 20_000_000
	// A stamp counts as uniform on this share of at least so many dates.
	uniformPercent, uniformLeast = 90, 10
)

// Checker checks sitemaps one after another.
type Checker struct {
	// Sites, if set, gives the declared form.
	Sites *sites.Sites
	// Base, if it has a host, is the site that files are for.
	Base canon.URL
	// Now decides what is in the future.
	Now time.Time
	// Fetch, if set, has the listed pages requested.
	Fetch *Fetching
	// Web says how a site is reached.
	Web web.Options

	urls     int
	findings finding.List
}

// Result is the outcome of all checks.
type Result struct {
	URLs     int               `json:"urls"`
	Fetched  int               `json:"fetched"`
	Findings []finding.Finding `json:"findings"`
}

// Result returns what was found so far.
func (c *Checker) Result() Result {
	r := Result{URLs: c.urls, Findings: c.findings.All()}
	if c.Fetch != nil {
		r.Fetched = c.Fetch.done
	}
	return r
}

// place is where an address stands.
type place struct {
	file string
	line int
}

// listing is one address.
type listing struct {
	place
	loc          string
	part, repeat bool
}

func (l *listing) url() canon.URL {
	u, _ := canon.Parse(l.loc) // only those that parse are kept
	return u
}

// run is the check of one sitemap, with its parts.
type run struct {
	*Checker
	folder    dedupe.Folder
	site      canon.URL
	listings  []listing
	byKey     map[string]int
	origins   map[canon.URL]int
	commonest canon.URL
	dated     int
	stamps    map[int64]*stampUse // by minute
	entries   int
}

type stampUse struct {
	first listing
	text  string
	count int
}

func (c *Checker) newRun(site canon.URL) *run {
	return &run{
		Checker: c, site: site, folder: dedupe.Folder{Sites: c.Sites},
		byKey: map[string]int{}, origins: map[canon.URL]int{}, stamps: map[int64]*stampUse{},
	}
}

func (r *run) add(severity finding.Severity, code string, l listing, format string, args ...any) {
	r.findings.Add(finding.Finding{Code: code, Severity: severity, URL: l.loc[:min(len(l.loc), 2*sitemap.MaxLoc)], File: l.file, Line: l.line, Message: fmt.Sprintf(format, args...)})
}

func (r *run) read(name string, source io.Reader, store sitemap.Store) error {
	faulty, before := false, r.entries
	err := sitemap.Walk(name, source, store, sitemap.Visitor{Entry: r.entry, Problem: func(p *sitemap.Problem) error {
		faulty = true
		r.add(finding.Error, p.Code, listing{place: place{p.File, p.Line}}, "%s", p.Message)
		return nil
	}})
	if err == nil && !faulty && r.entries == before {
		r.add(finding.Warning, "empty", listing{place: place{name, 1}}, "lists no URL: add some, or remove the sitemap")
	}
	return err
}

func (r *run) entry(file string, e sitemap.Entry) error {
	if len(r.listings) == maxEntries {
		return fmt.Errorf("%s: more than %s: check the parts one at a time", file, report.Plural(maxEntries, "URL"))
	}
	l := listing{place: place{file, e.Line}, loc: e.Loc, part: e.Part}
	if r.entries++; !e.Part {
		r.urls++
	}
	if e.LastMod != "" || e.LastModLine > 0 {
		r.checkDate(l, e)
	}
	folded, err := r.folder.Fold(e.Loc)
	switch {
	case err != nil && !weburl.HasScheme(e.Loc):
		site := cmp.Or(r.site, canon.URL{Scheme: "https", Host: "example.com", Target: "/"})
		example, _ := weburl.Resolve(site, e.Loc)
		r.add(finding.Error, "not_absolute", l, "is not an absolute URL: write it with scheme and host, as in %.200s", example)
		return nil
	case err != nil:
		r.add(finding.Error, "not_absolute", l, "is no web URL: %v", err)
		return nil
	case len(e.Loc) > sitemap.MaxLoc:
		r.add(finding.Error, "too_long", l, "has %d characters, and a sitemap allows 2,048: shorten it, or leave it out", len(e.Loc))
	}
	folded.User = ""
	right := folded.String()
	if bareHost := folded.Target == "/" && e.Loc+"/" == right; !e.Part && e.Loc != right && !bareHost {
		r.add(finding.Error, "not_canonical", l, "is not the canonical form: write %s", right)
	}
	if first, seen := r.byKey[string(folded.Key)]; seen {
		l.repeat = r.duplicate(l, right, r.listings[first])
	} else {
		r.byKey[string(folded.Key)] = len(r.listings)
	}
	r.listings = append(r.listings, l)
	origin := canon.URL{Scheme: folded.Scheme, Host: folded.Host, Target: "/"}
	// The first host to reach a count keeps the lead.
	if r.origins[origin]++; r.origins[origin] > r.origins[r.commonest] {
		r.commonest = origin
	}
	return nil
}

// duplicate reports a second listing, and whether it is certain to be the same page.
func (r *run) duplicate(l listing, right string, first listing) bool {
	where := fmt.Sprint("line ", first.line)
	if first.file != l.file {
		where = fmt.Sprint(first.file, ":", first.line)
	}
	if folded, _ := r.folder.Fold(first.loc); folded.String() != right {
		r.add(finding.Warning, "duplicate", l, "is most likely the same page as %.200s at %s: keep one", first.loc, where)
		return false
	}
	r.add(finding.Error, "duplicate", l, "is listed at %s already: remove one", where)
	return true
}

func (r *run) checkDate(l listing, e sitemap.Entry) {
	l.line = cmp.Or(e.LastModLine, e.Line)
	stamp, ok := lastmod.ParseW3C(e.LastMod)
	if !ok {
		example := "2024-03-31 or 2024-03-31T14:05:00+02:00"
		if readings := lastmod.Read(e.LastMod); readings.DayFirst.Equal(readings.MonthFirst.Time) && !readings.DayFirst.IsZero() {
			example = readings.DayFirst.String()
		}
		r.add(finding.Error, "lastmod_format", l, "lastmod %.80q is no W3C date, or has a time without its zone: write it as in %s", e.LastMod, example)
		return
	}
	// A day begins 14 hours early in some places, and clocks differ a little.
	if leeway := map[bool]time.Duration{false: 15 * time.Hour, true: time.Hour}[stamp.Timed]; stamp.After(r.Now.Add(leeway)) {
		r.add(finding.Error, "lastmod_future", l, "lastmod %s is in the future: give the date of the last real change", e.LastMod)
	}
	if e.Part {
		return
	}
	minute := stamp.Unix() / 60
	if r.stamps[minute] == nil {
		r.stamps[minute] = &stampUse{first: l, text: e.LastMod}
	}
	r.stamps[minute].count++
	r.dated++
}

// finish makes the checks that need the whole sitemap. Without a site, the
// sitemap is for the host that most of its URLs have.
func (r *run) finish() {
	for _, use := range r.stamps {
		if r.dated >= uniformLeast && 100*use.count >= uniformPercent*r.dated {
			r.add(finding.Warning, "lastmod_uniform", use.first, "%d of %d dates are %s, as if it were the time of the build, so search engines will ignore them: give each page its own, or none", use.count, r.dated, use.text)
		}
	}
	r.site = cmp.Or(r.site, r.commonest)
	for _, l := range r.listings {
		u := l.url()
		if u.Host, _, _ = canon.All.Host(u.Scheme, u.Host); u.Host != r.site.Host {
			r.add(finding.Error, "wrong_host", l, "is on %s, and the sitemap is for %s: correct it, or move it to that host's sitemap", u.Host, r.site.Host)
		} else if u.Scheme != r.site.Scheme && !strings.HasPrefix(r.rightForm(l.loc), r.site.Scheme+":") {
			r.add(finding.Warning, "wrong_scheme", l, "is on %s, and the sitemap is for %s: write it with %s://", u.Scheme, r.site.Scheme, r.site.Scheme)
		}
	}
}

func (r *run) rightForm(loc string) string {
	folded, _ := r.folder.Fold(loc)
	return folded.String()
}
