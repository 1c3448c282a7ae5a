package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

const (
	// maxAddress is the longest address that is kept, in bytes.
	maxAddress = 8 << 10
	// maxTitle is how many characters of a title are kept.
	maxTitle = 300
)

// Reader fills a list from files.
type Reader struct {
	List *List
	// IsOld says that the files describe the site before its move. Only then may
	// they be logs, and a crawl's images, scripts and other files are passed over.
	IsOld bool
	// Column is a table's URL column, or empty.
	Column string
	// LogFormat is the user's, or nil.
	LogFormat *accesslog.Format
	// Notice hears of skipped lines, and of choices that were made in reading a table.
	Notice func(string)

	// Of the file that is being read:
	found     bool
	skipped   int
	firstSkip string
}

// Read adds one file, plain or packed. It is an error if the file holds no address of a page.
func (r *Reader) Read(name string, source io.Reader) error {
	text, _, err := input.Text(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	r.found, r.skipped, r.firstSkip = false, 0, ""
	head, _ := text.Peek(text.Size()) // a short file gives what it has
	switch isLog := accesslog.IsLog(head, r.LogFormat); {
	case isLog && !r.IsOld:
		return fmt.Errorf("%s is a log, which cannot show all pages of the new site: name its sitemap, or the file that audit --csv writes", name)
	case isLog:
		err = r.readLog(name, text)
	default:
		err = r.readList(name, text)
	}
	switch {
	case err != nil:
		return err
	case !r.found && r.skipped > 0:
		return fmt.Errorf("%s holds no address of a page: each line was skipped, starting with %s", name, r.firstSkip)
	case !r.found:
		return fmt.Errorf("%s holds no address of a page", name)
	case r.skipped > 0:
		r.Notice(fmt.Sprintf("warning: skipped %s, starting with %s", report.Plural(r.skipped, "line"), r.firstSkip))
	}
	return nil
}

func (r *Reader) skip(file string, line int, reason string) {
	if reason == "is a comment" {
		return
	}
	r.skipped++
	if r.skipped == 1 {
		r.firstSkip = fmt.Sprintf("%s:%d, which %s", file, line, reason)
	}
}

func (r *Reader) readList(name string, text io.Reader) error {
	var failure error
	reader := urllist.Reader{
		Column: r.Column, TakesPaths: true, TakesBareHosts: true, ReadsCrawl: true, ReadsTitles: true, NeedsAllParts: true,
		Notice: r.Notice, Skip: r.skip,
		Item: func(item urllist.Item) { failure = cmp.Or(failure, r.addItem(&item)) },
	}
	if err := reader.Read(name, text); err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("%s %w", name, failure)
	}
	return nil
}

func (r *Reader) addItem(item *urllist.Item) error {
	code, _ := item.Crawled.WhyNoPage()
	switch crawled := item.Crawled; {
	case crawled == nil:
	case crawled.NoAnswer, page.IsFault(crawled.Status):
		r.skip(item.File, item.Line, "got no answer in the crawl, so it may be a page or not")
		return nil
	case code == "redirects", code == "broken", crawled.CatchAll, r.IsOld && code == "not_a_page":
		return nil
	}
	u, err := parseAddress(item.URL)
	if err != nil {
		r.skip(item.File, item.Line, "is no usable address")
		return nil
	}
	p, err := r.List.add(u, item.File, item.Line)
	if err != nil {
		return err
	}
	// A page that is indexable under one spelling is indexable.
	p.NotIndexable = code != "" && (p.NotIndexable || !p.IsListed)
	p.IsListed, p.WasServed, r.found = true, true, true
	if p.Title == "" && item.Title != "" {
		p.Title = fmt.Sprintf("%.*s", maxTitle, item.Title)
	}
	return nil
}

// parseAddress reads a URL or a bare path, without its fragment.
func parseAddress(text string) (canon.URL, error) {
	if len(text) > maxAddress {
		return canon.URL{}, errors.New("too long")
	}
	if strings.HasPrefix(text, "/") {
		target, _, _ := strings.Cut(text, "#")
		return canon.URL{Target: target}, nil
	}
	return canon.Parse(text)
}

func (r *Reader) readLog(name string, text io.Reader) error {
	reader := accesslog.Reader{Format: r.LogFormat, Skip: r.skip, Entry: func(e *accesslog.Entry) error { return r.addRequest(name, e) }}
	err := reader.Read(name, text)
	if errors.Is(err, accesslog.ErrTruncated) {
		r.Notice("warning: " + err.Error())
		return nil
	}
	return err
}

var files, _ = match.ParseFiles(nil) // the built-in endings are valid

// addRequest counts a request for a page that was served or missing.
func (r *Reader) addRequest(name string, e *accesslog.Entry) error {
	isMissing := e.Status == http.StatusNotFound || e.Status == http.StatusGone
	if !e.IsRead() || !e.Answered() && !isMissing || !strings.HasPrefix(e.Target, "/") || len(e.Target) > maxAddress || e.UserAgent == page.ProbeAgent {
		return nil
	}
	u := canon.URL{Target: e.Target}
	if named, err := canon.Parse(cmp.Or(e.Scheme, "https") + "://" + e.Host + e.Target); e.Host != "" && err == nil {
		u = named
	}
	if files.Kind(u.Path()) == match.AssetFile || e.Answered() && e.ContentType != "" && !strings.Contains(e.ContentType, "html") {
		return nil
	}
	p, err := r.List.add(u, name, 0)
	if err != nil {
		return err
	}
	p.Hits++
	p.WasServed, r.found = p.WasServed || e.Answered(), true
	return nil
}
