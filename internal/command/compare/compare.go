// Package compare joins a site's three views on the canonical form: what its
// sitemap lists, what a crawl found, and what its log shows was asked for.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/command/dedupe"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/format/crawler"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Options say how to read the files.
type Options struct {
	// Sites, if set, gives the canonical form. Otherwise URLs are folded as dedupe folds them.
	Sites *sites.Sites
	// Base gives bare paths their scheme and host. Where it is zero, the first whole URL does.
	Base canon.URL
	// Format is the user's log format, or nil.
	Format *accesslog.Format
	// Column is the crawl export's URL column, or empty.
	Column string
	// Notice hears of choices that were made in reading a table.
	Notice func(string)
}

// Comparison gathers the views. Sitemaps and crawls must be read before logs.
type Comparison struct {
	Options
	folder   dedupe.Folder
	table    *table
	findings finding.List
	agents   crawler.Cache

	hasSitemap, hasCrawl, hasLog bool
	// listedHosts and crawledHosts are the sites that each view speaks for.
	listedHosts, crawledHosts hostSet
	first, last               time.Time // of the logs
	skipped                   int64
}

// New returns an empty comparison.
func New(options Options) *Comparison {
	return &Comparison{
		Options: options, folder: dedupe.Folder{Sites: options.Sites}, table: newTable(),
		listedHosts: hostSet{}, crawledHosts: hostSet{},
	}
}

// hostSet holds hosts without their port and "www.".
type hostSet map[string]bool

func siteOf(host string) string { return strings.TrimPrefix(weburl.HostName(host), "www.") }

func (s hostSet) add(host string) {
	if !s.has(host) {
		s[strings.Clone(siteOf(host))] = true
	}
}

func (s hostSet) has(host string) bool { return s[siteOf(host)] }

var errNoBase = errors.New("has paths without a host: pass --base with the site's URL")

// ReadSitemap reads a sitemap, with its parts if it is an index, or any list that stands for one.
func (c *Comparison) ReadSitemap(name string, source io.Reader) error {
	c.hasSitemap = true
	return c.readList(urllist.Reader{}, name, source, func(r *row, u canon.URL, _ *urllist.Crawled) {
		r.marks |= inSitemap
		c.listedHosts.add(u.Host)
	})
}

// ReadCrawl reads a crawler's export, or a plain list of the URLs that a crawl found.
func (c *Comparison) ReadCrawl(name string, source io.Reader) error {
	c.hasCrawl = true
	return c.readList(urllist.Reader{Column: c.Column, ReadsCrawl: true}, name, source, func(r *row, u canon.URL, facts *urllist.Crawled) {
		r.marks |= inCrawl
		if facts == nil || !facts.Unlinked {
			r.marks |= linked
		}
		// An export that gives no type leaves it to the path to tell a page from a file.
		if code, _ := facts.WhyNoPage(); code != "" || (facts == nil || facts.Type == "") && isAsset(u.Path()) {
			r.marks |= noPage
		} else {
			r.marks |= crawledPage
			c.crawledHosts.add(u.Host)
		}
	})
}

func (c *Comparison) readList(reader urllist.Reader, name string, source io.Reader, mark func(*row, canon.URL, *urllist.Crawled)) error {
	var failure error
	found := false
	reader.TakesPaths, reader.TakesBareHosts, reader.Notice, reader.Skip = true, true, c.Notice, c.skip
	reader.Item = func(item urllist.Item) {
		address := item.URL
		if strings.HasPrefix(address, "/") {
			if c.Base.Host == "" {
				failure = cmp.Or(failure, errNoBase)
				return
			}
			resolved, _ := weburl.Resolve(c.Base, address)
			address = resolved.String()
		}
		folded, err := c.fold(address)
		if err != nil {
			c.skip(item.File, item.Line, err.Error())
			return
		}
		if c.Base.Host == "" {
			c.Base = canon.URL{Scheme: strings.Clone(folded.Scheme), Host: strings.Clone(folded.Host), Target: "/"}
		}
		r, err := c.row(&folded)
		if err != nil {
			failure = err
			return
		}
		found = true
		mark(r, folded.URL, item.Crawled)
	}
	if err := reader.Read(name, source); err != nil {
		return err
	}
	switch {
	case failure != nil:
		return fmt.Errorf("%s %w", name, failure)
	case !found:
		return fmt.Errorf("%s holds no URL", name)
	}
	return nil
}

func (c *Comparison) fold(address string) (dedupe.Folded, error) {
	if len(address) > maxURLSize {
		return dedupe.Folded{}, errors.New("is a URL of more than 8 KiB")
	}
	return c.folder.Fold(address)
}

// row returns the row of a URL, and makes it if need be.
func (c *Comparison) row(u *dedupe.Folded) (*row, error) {
	if r := c.table.find(u.Key); r != nil {
		return r, nil
	}
	return c.table.add(u.Key, u.String())
}

// shownSkips is how many skipped lines become findings.
const shownSkips = 20

func (c *Comparison) skip(file string, line int, reason string) {
	c.skipped++
	if c.skipped <= shownSkips {
		c.findings.Add(finding.Finding{Code: "skipped_line", Severity: finding.Info, File: file, Line: line, Message: "skipped: " + reason})
	}
}

// ReadLog reads an access log.
func (c *Comparison) ReadLog(name string, source io.Reader) error {
	reader := accesslog.Reader{Format: c.Format, Entry: c.addRequest, Skip: c.skip}
	err := reader.Read(name, source)
	switch {
	case errors.Is(err, accesslog.ErrEmpty):
		c.findings.Add(finding.Finding{Code: "empty_log", Severity: finding.Info, File: name, Message: "the log is empty"})
		return nil
	case errors.Is(err, accesslog.ErrTruncated):
		c.findings.Add(finding.Finding{Code: "truncated_log", Severity: finding.Warning, File: name, Message: accesslog.ErrTruncated.Error()})
		err = nil
	}
	c.hasLog = true
	return err
}

// Check returns an error unless at least two views have something to compare.
func (c *Comparison) Check() error {
	if !c.hasLog && (!c.hasSitemap || !c.hasCrawl) {
		return errors.New("no log has a readable line, since all are empty")
	}
	return nil
}

func (c *Comparison) addRequest(e *accesslog.Entry) error {
	c.notePeriod(e.Time)
	if !e.IsRead() || e.Target[0] != '/' || e.UserAgent == page.ProbeAgent {
		return nil
	}
	folded, err := c.fold(cmp.Or(e.Scheme, c.Base.Scheme) + "://" + cmp.Or(e.Host, c.Base.Host) + e.Target)
	if err != nil {
		return nil // what a scanner sent, and no address of the site
	}
	r := c.table.find(folded.Key)
	isPage := e.Answered() && !isAsset(folded.Path()) && (e.ContentType == "" || strings.Contains(e.ContentType, "html"))
	if r == nil {
		// A redirect may be all that is seen so far of a page that is answered later.
		if !isPage && e.Status/100 != 3 || isAsset(folded.Path()) {
			return nil
		}
		r, err = c.row(&folded)
		if err != nil {
			return err
		}
	}
	if isPage && r.marks == 0 {
		c.table.setURL(r, folded.String()) // the spelling that is answered, and not one that redirects
	}
	if isPage {
		r.marks |= loggedPage
	}
	r.hits++
	switch who, _ := c.agents.Identify(e.UserAgent); who.Group {
	case crawler.Search:
		r.searchHits++
	case crawler.AI:
		r.aiHits++
	}
	return nil
}

func (c *Comparison) notePeriod(t time.Time) {
	if !t.IsZero() && (c.first.IsZero() || t.Before(c.first)) {
		c.first = t
	}
	if t.After(c.last) {
		c.last = t
	}
}

var files, _ = match.ParseFiles(nil) // the built-in endings are valid

func isAsset(path string) bool { return files.Kind(path) == match.AssetFile }
