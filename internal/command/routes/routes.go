// Package routes turns logs, lists and sitemaps into a routes file for the guard.
package routes

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
	"github.com/caddycanonical/caddy-canonical/internal/origin/learn"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// maxNodes keeps the learner within some 60 MB.
const maxNodes = 200_000

// Collector gathers the paths of any number of files. Set its fields before the first.
type Collector struct {
	// Depth is the guard's: a path with fewer segments needs no route, and is left out.
	Depth int
	// Site, if set, is the one host whose paths count. A path without a host always does.
	Site string
	// Format is the user's log format, or nil.
	Format *accesslog.Format
	// List reads the files that are no logs. It must have a Notice.
	List urllist.Reader

	learner *learn.Learner
	skipped int64
}

// Read reads a log, a list or a sitemap, plain or packed.
func (c *Collector) Read(name string, source io.Reader) error {
	text, _, err := input.Text(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	head, _ := text.Peek(text.Size())
	if len(bytes.TrimSpace(head)) == 0 {
		c.List.Notice("warning: " + name + " is empty")
		return nil
	}
	if c.learner == nil {
		c.learner = learn.New(maxNodes)
	}
	if accesslog.IsLog(head, c.Format) {
		return c.readLog(name, text)
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(string(head)), "\n")
	found, err := c.readList(name, text)
	if err == nil && !found {
		err = fmt.Errorf("%s is no log, list or sitemap that can be read. If it is a log, describe it with --log-format. Its first line is: %.400s", name, firstLine)
	}
	return err
}

func (c *Collector) skip(string, int, string) { c.skipped++ }

func (c *Collector) readLog(name string, text io.Reader) error {
	reader := accesslog.Reader{Format: c.Format, Skip: c.skip, Entry: func(e *accesslog.Entry) error {
		if !e.IsRead() || !e.Answered() || e.UserAgent == page.ProbeAgent || e.Target[0] != '/' {
			return nil
		}
		if path, counts := c.path(canon.URL{Host: e.Host, Target: e.Target}); counts {
			c.learner.Requested(path)
		}
		return nil
	}}
	err := reader.Read(name, text)
	if errors.Is(err, accesslog.ErrTruncated) {
		c.List.Notice("warning: " + err.Error())
		return nil
	}
	return err
}

func (c *Collector) readList(name string, text io.Reader) (found bool, err error) {
	reader := c.List
	reader.TakesPaths, reader.TakesBareHosts, reader.ReadsCrawl, reader.Skip = true, true, true, c.skip
	reader.Item = func(item urllist.Item) {
		u := canon.URL{}
		u.Target, _, _ = strings.Cut(item.URL, "#")
		if !strings.HasPrefix(item.URL, "/") {
			var err error
			u, err = canon.Parse(item.URL)
			if err != nil {
				c.skipped++
				return
			}
		}
		found = true
		isGone := item.Crawled != nil && item.Crawled.Status >= 300 && item.Crawled.Status != 304
		if path, counts := c.path(u); counts && !isGone {
			c.learner.Listed(path)
		}
	}
	err = reader.Read(name, text)
	return found, err
}

// path returns a URL's path respelled, and whether it is of the site and deep enough.
func (c *Collector) path(u canon.URL) (path string, counts bool) {
	if c.Site != "" && u.Host != "" && !weburl.SameSite(c.Site, u.Host) {
		return "", false
	}
	path, _ = canon.All.Target(u.Path())
	return path, max(1, strings.Count(strings.TrimSuffix(path, "/"), "/")) >= c.Depth
}

// Result is the learned list.
type Result struct {
	Routes []learn.Route `json:"routes"`
	// LeftOut counts the requests for traps, scanners' paths and paths that came only once.
	LeftOut      int64 `json:"left_out"`
	SkippedLines int64 `json:"skipped_lines"`
}

// Result returns the routes of the files so far. It is an error if all were empty.
func (c *Collector) Result() (*Result, error) {
	if c.learner == nil {
		return nil, errors.New("there is nothing to learn from, since every file is empty")
	}
	r := &Result{SkippedLines: c.skipped}
	r.Routes, r.LeftOut = c.learner.Routes()
	return r, nil
}

// WriteText writes a routes file, with one bare pattern a line.
func (r *Result) WriteText(out io.Writer) error {
	var text strings.Builder
	var covered int64
	for _, route := range r.Routes {
		covered += route.Requests
	}
	fmt.Fprintf(&text, "# %s, from %s. Left out as traps, scans or one-offs: %s.\n",
		report.Plural(len(r.Routes), "route"), report.Plural(covered, "request"), report.Count(r.LeftOut).Text)
	for _, route := range r.Routes {
		fmt.Fprintln(&text, route.Pattern)
	}
	_, err := io.WriteString(out, text.String())
	return err
}
