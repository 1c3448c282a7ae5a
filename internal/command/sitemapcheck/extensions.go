package sitemapcheck

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/hreflang"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
)

// Google's bounds on the images of one entry and on the news entries of one file.
const maxImages, maxNews = 1000, 1000

// childRule is what Google's documentation asks of one child of an extension.
type childRule struct {
	name     string
	required bool
	// fits, if set, tests the child's text, and wanted describes what passes.
	fits   func(text string) bool
	wanted string
}

const absoluteURL, w3cDate = "an absolute URL", "a W3C date such as 2024-03-31"

// childRules holds the rules by namespace and element.
var childRules = map[[2]string][]childRule{
	{sitemap.ImageNamespace, "image"}: {{"loc", true, isAbsolute, absoluteURL}},
	{sitemap.VideoNamespace, "video"}: {
		{"thumbnail_loc", true, isAbsolute, absoluteURL},
		{name: "title", required: true},
		{"description", true, func(text string) bool { return utf8.RuneCountInString(text) <= 2048 }, "at most 2,048 characters"},
		{"content_loc", false, isAbsolute, absoluteURL},
		{"player_loc", false, isAbsolute, absoluteURL},
		{"duration", false, isBetween(1, 28800), "seconds from 1 to 28800"},
		{"rating", false, isBetween(0, 5), "a number from 0.0 to 5.0"},
		{"publication_date", false, isDate, w3cDate},
		{"expiration_date", false, isDate, w3cDate},
	},
	{sitemap.NewsNamespace, "news"}: {
		{name: "publication", required: true},
		{"publication_date", true, isDate, w3cDate},
		{name: "title", required: true},
	},
	{sitemap.NewsNamespace, "publication"}: {{name: "name", required: true}, {name: "language", required: true}},
}

func isAbsolute(text string) bool {
	_, err := canon.Parse(text)
	return err == nil
}

func isDate(text string) bool {
	_, ok := lastmod.ParseW3C(text)
	return ok
}

func isBetween(least, most float64) func(string) bool {
	return func(text string) bool {
		n, err := strconv.ParseFloat(text, 64)
		return err == nil && n >= least && n <= most
	}
}

func (r *run) checkExtensions(l listing, extensions []sitemap.Element) {
	var versions []hreflang.Link
	images := 0
	for i := range extensions {
		e := &extensions[i]
		l.line = e.Line
		_, hasRules := childRules[[2]string{e.Space, e.Local}]
		usual := sitemap.UsualNamespace(e.Prefix)
		switch {
		case e.IsAlternate() && !strings.EqualFold(e.Attribute("rel"), "alternate"):
			r.add(finding.Error, hreflang.Code, l, `<%s> has no rel="alternate": add it`, e.Name)
		case e.IsAlternate():
			versions = append(versions, hreflang.Link{Language: e.Attribute("hreflang"), Href: e.Attribute("href"), Line: e.Line})
		case usual != "" && sitemap.UsualPrefix(e.Space) == "":
			r.add(finding.Error, "wrong_namespace", l, "the namespace of <%.40s> is %.200q, which search engines do not read: write xmlns:%s=%q", e.Name, e.Space, e.Prefix, usual)
		case !hasRules && e.Space != sitemap.XHTMLNamespace && sitemap.UsualPrefix(e.Space) != "":
			r.add(finding.Warning, "extension", l, "<%.40s> stands directly in <url>, where search engines skip it: put it inside <%s:%s>", e.Name, e.Prefix, sitemap.UsualPrefix(e.Space))
		case e.Space == sitemap.ImageNamespace:
			images++
			if images == maxImages+1 {
				r.add(finding.Error, "extension", l, "has more than 1,000 images: list fewer")
			}
		case e.Space == sitemap.VideoNamespace:
			r.checkVideoAddress(l, e)
		case e.Space == sitemap.NewsNamespace:
			r.news++
			if r.news == maxNews+1 {
				r.add(finding.Error, "extension", l, "is past the 1,000 news entries that one file may hold: split the file")
			}
		}
		r.checkChildren(l, e)
	}
	if page, err := canon.Parse(l.loc); err == nil && versions != nil {
		r.checkVersions(&r.listedVersions, l, page, versions)
	}
}

func (r *run) checkChildren(l listing, e *sitemap.Element) {
	for _, rule := range childRules[[2]string{e.Space, e.Local}] {
		child := e.Child(rule.name)
		switch {
		case child == nil || child.Text == "" && child.Children == nil:
			if rule.required {
				r.add(finding.Error, "extension", listing{place{l.file, e.Line}, l.loc}, "<%.40s> has no %s, which it needs: add one", e.Name, rule.name)
			}
		case rule.fits != nil && !rule.fits(child.Text):
			r.add(finding.Error, "extension", listing{place{l.file, child.Line}, l.loc}, "<%.40s> is %.200q: write %s", child.Name, child.Text, rule.wanted)
		default:
			r.checkChildren(l, child)
		}
	}
}

func (r *run) checkVideoAddress(l listing, video *sitemap.Element) {
	address := cmp.Or(video.Child("content_loc"), video.Child("player_loc"))
	switch {
	case address == nil:
		r.add(finding.Error, "extension", l, "<%.40s> has neither content_loc nor player_loc: add one", video.Name)
	case address.Text == l.loc:
		r.add(finding.Error, "extension", l, "<%.40s> is the page's own address: name the video file or its player", address.Name)
	}
}

// checkVersions checks a page's own hreflang links, and adds them to a graph.
func (r *run) checkVersions(graph *hreflang.Graph[place], l listing, page canon.URL, links []hreflang.Link) {
	faults, targets := hreflang.Check(page, links, r.canonical)
	for _, f := range faults {
		r.add(f.Severity, hreflang.Code, listing{place{l.file, cmp.Or(f.Line, l.line)}, l.loc}, "%s", f.Message)
	}
	graph.Add(r.canonical(page), l.place, targets)
}

func (r *run) canonical(u canon.URL) canon.URL {
	folded, err := r.folder.Fold(u.String())
	if err != nil {
		return u
	}
	return folded.URL
}

// checkReturns reports the hreflang links that are not returned. It comes last,
// since each language may have a sitemap of its own.
func (c *Checker) checkReturns() {
	const message = "hreflang names %.300s, which does not name this page in turn: give both the same links"
	for link := range c.listedVersions.OneWays() {
		if link.TargetAdded || c.lists(link.Target) {
			c.add(finding.Error, hreflang.Code, listing{link.Place, link.Page}, message, link.Target)
		} else {
			c.gaps.Add("an hreflang link names a page that none of these sitemaps lists, so its return was not checked")
		}
	}
	for link := range c.fetchedVersions.OneWays() {
		if link.TargetAdded {
			c.add(finding.Error, hreflang.Code, listing{link.Place, link.Page}, "the page's "+message, link.Target)
		} else if c.Fetch.Sample == 0 {
			c.gaps.Add("a page's hreflang link names a page that was not fetched, so its return was not checked")
		}
	}
}
