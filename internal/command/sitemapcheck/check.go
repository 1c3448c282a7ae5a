// Package sitemapcheck finds the faults of a sitemap, and of the pages that it lists.
package sitemapcheck

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/compact"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/hreflang"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/command/dedupe"
	"github.com/caddycanonical/caddy-canonical/internal/format/pipeline"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
)

// maxEntries bounds one run, which keeps a few bytes of every address.
const maxEntries = 20_000_000

// Checker checks sitemaps one after another.
type Checker struct {
	// Sites, if set, gives the declared form.
	Sites *sites.Sites
	// Base, if it has a host, is the site that files are for. Its path, if it has
	// one, is the folder that they are served from.
	Base canon.URL
	// Now decides what is in the future.
	Now time.Time
	// Fetch, if set, has the listed pages requested.
	Fetch *Fetching
	// Web says how a site is reached.
	Web web.Options

	urls, fetched int
	files         []File
	runs          []*run
	findings      finding.List
	gaps          finding.Gaps
	// The hreflang links that sitemaps hold, and those of fetched pages.
	listedVersions, fetchedVersions hreflang.Graph[place]
}

// place is where an address stands.
type place struct {
	file string
	line int
}

// listing is one address with its place.
type listing struct {
	place
	loc string
}

func (c *Checker) add(severity finding.Severity, code string, l listing, format string, args ...any) {
	if c.findings.Full(severity, code) {
		c.findings.Count(severity, code, 1)
		return
	}
	shown := l.loc[:min(len(l.loc), 2*sitemap.MaxLoc)]
	c.findings.Add(finding.Finding{Code: code, Severity: severity, URL: shown, File: l.file, Line: l.line, Message: fmt.Sprintf(format, args...)})
}

// run is the check of one sitemap, with its parts.
type run struct {
	*Checker
	folder dedupe.Folder
	site   canon.URL
	// servedAt holds the folder of each file whose URLs must lie in it.
	servedAt map[string]canon.URL

	// stopped returns an error once the check is interrupted.
	stopped func() error
	// send is set while a sitemap is read. Only the reading core uses it.
	send func(event, int)

	entries int
	news    int // the news entries of the file being read
	keys    compact.Index
	firsts  compact.List[firstListing] // by the number of their key
	origins origins
	dates   dates
	pages   []listing // to fetch
}

func (c *Checker) newRun() *run {
	r := &run{Checker: c, site: root(c.Base), folder: dedupe.Folder{Sites: c.Sites}, servedAt: map[string]canon.URL{}}
	c.runs = append(c.runs, r)
	return r
}

// event is an entry of a file, or else any other step that must keep its place among the entries.
type event struct {
	file  string
	entry sitemap.Entry
	step  func()
}

// read checks a sitemap and its parts. One core reads them while another checks the entries.
func (r *run) read(name string, source io.Reader, store sitemap.Store) error {
	entries := r.entries
	walk := func(send func(event, int)) error {
		r.send = send
		defer func() { r.send = nil }()
		entry := func(file string, e sitemap.Entry) error {
			if entries == maxEntries {
				return fmt.Errorf("%s: more than %s: check the parts one at a time", file, report.Plural(maxEntries, "URL"))
			}
			entries++
			send(event{file: file, entry: e}, e.Size())
			return r.stopped()
		}
		problem := func(p *sitemap.Problem) error {
			// What an interrupted request gave is no fault.
			if r.stopped() == nil {
				r.inTurn(func() { r.addProblem(p) })
			}
			return r.stopped()
		}
		return sitemap.Walk(name, source, store, sitemap.Visitor{Detailed: true, Entry: entry, Problem: problem})
	}
	return pipeline.Run(walk, func(e *event) {
		if e.step != nil {
			e.step()
		} else {
			r.checkEntry(e.file, &e.entry)
		}
	})
}

// inTurn runs a step that changes the run. While a sitemap is read, the step
// waits for the entries before it, and runs on the core that checks them.
func (r *run) inTurn(step func()) {
	if r.send == nil {
		step()
		return
	}
	r.send(event{step: step}, 0)
}

func (r *run) addProblem(p *sitemap.Problem) {
	severity := finding.Error
	if p.Tolerated {
		severity = finding.Warning
	}
	r.add(severity, p.Code, listing{place: place{p.File, p.Line}}, "%s", p.Message)
	switch {
	case p.Final:
		r.gaps.Add("a sitemap was not read to its end")
	case p.Code == "missing_part":
		r.gaps.Add("a part of an index could not be read")
	}
}

func (r *run) checkEntry(file string, e *sitemap.Entry) {
	r.countEntry(file, e.Part)
	l := listing{place{file, e.Line}, e.Loc}
	if e.LastMod != "" || e.LastModLine > 0 {
		r.checkDate(l, e)
	}
	r.checkAddress(l, e.Part)
	if e.Extensions != nil {
		r.checkExtensions(l, e.Extensions)
	}
}

func (r *run) countEntry(file string, isPart bool) {
	if len(r.files) == 0 || r.files[len(r.files)-1].Name != file {
		r.files = append(r.files, File{Name: file, IsIndex: isPart})
		r.news = 0
	}
	r.files[len(r.files)-1].Entries++
	r.entries++
	if !isPart {
		r.urls++
	}
}

// finish makes the checks that need the whole sitemap.
func (r *run) finish() {
	r.checkUniformDates()
	r.checkOrigins()
}

// lists reports whether any sitemap that was checked lists a page.
func (c *Checker) lists(address string) bool {
	return slices.ContainsFunc(c.runs, func(r *run) bool {
		folded, err := r.folder.Fold(address)
		_, known := r.keys.Find(folded.Key)
		return err == nil && known
	})
}
