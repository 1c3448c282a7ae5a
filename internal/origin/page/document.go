package page

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Document is what an HTML page says about addresses.
type Document struct {
	// Base is the first <base href>, or empty.
	Base string
	// Canonical is the first <link rel=canonical>, or empty.
	Canonical string
	// NoIndex and NoFollow come from <meta name=robots>.
	NoIndex, NoFollow bool
	// Refresh reports a <meta http-equiv=refresh> that leads to another address.
	Refresh bool
	// RefreshTo is that address.
	RefreshTo string
	// OtherCanonicals are what further tags and Link headers name, where that is other text than Canonical.
	OtherCanonicals []string
	// Alternates are the page's versions in other languages.
	Alternates []Alternate
	Links      []Link
	// Indirect holds the files that the page's scripts are likely to load, or that a style sheet or a playlist names.
	Indirect []string
}

// Alternate is a link with rel=alternate and an hreflang.
type Alternate struct{ Language, Href string }

// Link is a reference as the page wrote it.
type Link struct {
	Href string
	Kind LinkKind
}

// LinkKind says what a browser does with a link.
type LinkKind uint8

// The kinds of link.
const (
	// Anchor leads to another page.
	Anchor LinkKind = iota
	// Asset is an image, script, style or other file that the page loads.
	Asset
	// Other is any other address, such as a form's action.
	Other
)

var (
	styleURL    = regexp.MustCompile(`(?:url\(\s*["']?|@import\s+["'])([^"')\s]+)`)
	moduleURL   = regexp.MustCompile(`\b(?:import|from)\s*\(?\s*["'](\.\.?/[^"']+)`)
	fetchedFile = regexp.MustCompile(`\bfetch\(\s*["']([\w./-]+\.\w+)["'?]`)
	mappedFile  = regexp.MustCompile(`:\s*"(\.\.?/[^"]+)"`)
	playlistURL = regexp.MustCompile(`(?m)^([^#\s]\S*)`)
	assetRels   = []string{"stylesheet", "icon", "preload", "modulepreload", "manifest", "apple-touch-icon"}
	assetTags   = []atom.Atom{atom.Img, atom.Script, atom.Source, atom.Video, atom.Audio, atom.Track, atom.Embed, atom.Input, atom.Object, atom.Image}
	anchorTags  = []atom.Atom{atom.A, atom.Area, atom.Iframe, atom.Frame}
)

// ParseDocument reads the links of an HTML body.
func ParseDocument(body []byte) Document {
	var d Document
	var inside atom.Atom
	m := markup{rest: body}
	for text, t := range m.all() {
		switch inside {
		case atom.Style:
			d.addStyle(text)
		case atom.Script:
			d.addScript(text)
		}
		inside = 0
		if !t.isEnd {
			inside = t.element
			d.addTag(t)
		}
		if inside == atom.Noscript {
			m.rawUntil = 0 // a browser without scripts loads what it holds
		}
	}
	return d
}

func (d *Document) addTag(t tag) {
	kind := Other
	switch {
	case t.element == atom.Base:
		if d.Base == "" {
			d.Base = t.attribute("href")
		}
		return
	case t.element == atom.Meta:
		if name := strings.ToLower(t.attribute("name")); name == "robots" || name == "googlebot" {
			d.addRobots(t.attribute("content"))
		}
		if strings.EqualFold(t.attribute("http-equiv"), "refresh") {
			d.addRefresh(t.attribute("content"))
		}
	case t.element == atom.Link:
		for rel := range strings.FieldsSeq(strings.ToLower(t.attribute("rel"))) {
			d.addRelation(rel, t.attribute("href"), t.attribute("hreflang"))
			if slices.Contains(assetRels, rel) {
				kind = Asset
			}
		}
	case slices.Contains(assetTags, t.element), bytes.EqualFold(t.name, []byte("use")): // SVG's
		kind = Asset
	case slices.Contains(anchorTags, t.element):
		kind = Anchor
	}
	for name, value := range t.attributes() {
		var room [16]byte
		switch string(urlbyte.AppendLower(room[:0], name)) {
		case "href", "src", "poster", "action", "xlink:href":
			d.Links = append(d.Links, Link{unescapeValue(value), kind})
		case "data":
			if t.element == atom.Object {
				d.Links = append(d.Links, Link{unescapeValue(value), Asset})
			}
		case "data-src":
			d.Indirect = append(d.Indirect, unescapeValue(value))
		case "background":
			d.Links = append(d.Links, Link{unescapeValue(value), Asset})
		case "srcset", "imagesrcset":
			d.addSourceSet(unescapeValue(value))
		case "style":
			d.addStyle([]byte(unescapeValue(value)))
		}
	}
}

// addStyle spares most style sheets the slow search for their links.
func (d *Document) addStyle(text []byte) {
	if bytes.Contains(text, []byte("url(")) || bytes.Contains(text, []byte("@import")) {
		d.addMatches(styleURL, string(text))
	}
}

// addScript spares most scripts the slow search too.
func (d *Document) addScript(text []byte) {
	if bytes.Contains(text, []byte("./")) {
		d.addMatches(moduleURL, string(text))
	}
	if bytes.Contains(text, []byte("fetch(")) {
		d.addIndirect(fetchedFile, text)
	}
	if bytes.Contains(text, []byte(`"imports"`)) {
		d.addIndirect(mappedFile, text)
	}
}

func (d *Document) addIndirect(pattern *regexp.Regexp, text []byte) {
	for _, m := range pattern.FindAllSubmatch(text, maxRelations) {
		d.Indirect = append(d.Indirect, string(m[1]))
	}
}

// addSourceSet reads "a.png 1x, b.png 2x". A URL may hold commas, but no space.
func (d *Document) addSourceSet(list string) {
	for {
		list = strings.TrimLeft(list, ", \t\r\n")
		if list == "" {
			return
		}
		end := strings.IndexAny(list+" ", " \t\r\n")
		href := list[:end]
		list = list[end:]
		if !strings.HasSuffix(href, ",") {
			_, list, _ = strings.Cut(list, ",")
		}
		d.Links = append(d.Links, Link{strings.TrimRight(href, ","), Asset})
	}
}

func (d *Document) addMatches(pattern *regexp.Regexp, text string) {
	for _, m := range pattern.FindAllStringSubmatch(text, -1) {
		d.Links = append(d.Links, Link{m[1], Asset})
	}
}

// maxRelations bounds a page's alternates, its other canonical addresses, and the files of one script.
const maxRelations = 1000

// addRelation takes one relation of a <link> or a Link header.
func (d *Document) addRelation(rel, href, hreflang string) {
	switch {
	case rel == "alternate" && hreflang != "" && len(d.Alternates) < maxRelations:
		d.Alternates = append(d.Alternates, Alternate{hreflang, href})
	case rel != "canonical" || href == "" || href == d.Canonical:
	case d.Canonical == "":
		d.Canonical = href
	case len(d.OtherCanonicals) < maxRelations:
		d.OtherCanonicals = append(d.OtherCanonicals, href)
	}
}

// refreshTarget reads "5; url='/next'", in which browsers also take a comma, and no "url=".
var refreshTarget = regexp.MustCompile(`(?i)^\s*[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"'\s][^"']*)`)

func (d *Document) addRefresh(content string) {
	if m := refreshTarget.FindStringSubmatch(strings.TrimSpace(content)); m != nil && !d.Refresh {
		d.Refresh, d.RefreshTo = true, m[1]
	}
}

// robotsSettings are the directives that take a value after a colon. Any other
// word before a colon names a crawler.
var robotsSettings = []string{"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}

// addRobots reads one robots tag or X-Robots-Tag header as Googlebot does. A
// crawler's name holds for the directives after it, up to the next name.
func (d *Document) addRobots(directives string) {
	applies := true
	for part := range strings.FieldsFuncSeq(strings.ToLower(directives), func(r rune) bool { return r == ',' || r == ';' }) {
		if name, rest, ok := strings.Cut(part, ":"); ok && isCrawlerName(strings.TrimSpace(name)) {
			applies = slices.Contains([]string{"googlebot", "robots", "*"}, strings.TrimSpace(name))
			part = rest
		}
		beforeValue, _, _ := strings.Cut(part, ":")
		for directive := range strings.FieldsSeq(beforeValue) {
			d.NoIndex = d.NoIndex || applies && (directive == "noindex" || directive == "none")
			d.NoFollow = d.NoFollow || applies && (directive == "nofollow" || directive == "none")
		}
	}
}

// isCrawlerName also leaves out the hour of a date such as "Fri, 25 Jun 2010 15:00:00 PST".
func isCrawlerName(word string) bool {
	return !slices.Contains(robotsSettings, word) && !strings.Contains(word, " ")
}

var (
	canonicalLink = regexp.MustCompile(`(?i)<([^>]*)>[^<]*;\s*rel\s*=\s*(?:"[^"]*)?\bcanonical\b`)
	headerLink    = regexp.MustCompile(`<([^>]*)>([^<]*)`)
	relParameter  = regexp.MustCompile(`(?i);\s*rel\s*=\s*("[^"]*"|[^\s;,]*)`)
	langParameter = regexp.MustCompile(`(?i);\s*hreflang\s*=\s*"?([^\s;,"]*)`)
)

// CanonicalHeader returns the target of a Link header with rel=canonical, or "".
func CanonicalHeader(h http.Header) string {
	for _, value := range h["Link"] {
		if m := canonicalLink.FindStringSubmatch(value); m != nil {
			return m[1]
		}
	}
	return ""
}

func (d *Document) addLinkHeader(value string) {
	parameter := func(pattern *regexp.Regexp, parameters string) string {
		if m := pattern.FindStringSubmatch(parameters); m != nil {
			return strings.Trim(m[1], `"`)
		}
		return ""
	}
	for _, link := range headerLink.FindAllStringSubmatch(value, -1) {
		for rel := range strings.FieldsSeq(strings.ToLower(parameter(relParameter, link[2]))) {
			d.addRelation(rel, link[1], parameter(langParameter, link[2]))
		}
	}
}

// Document reads the response's HTML, style sheet or playlist, and the headers that say the same things.
func (r *Response) Document() Document {
	var d Document
	switch mediaType := MediaType(r.Header); {
	case r.IsHTML():
		d = ParseDocument(r.Body)
	case mediaType == "text/css":
		d.addIndirect(styleURL, r.Body)
	case strings.HasSuffix(mediaType, "mpegurl"):
		d.addIndirect(playlistURL, r.Body)
	}
	for _, value := range r.Header["X-Robots-Tag"] {
		d.addRobots(value)
	}
	for _, value := range r.Header["Link"] {
		d.addLinkHeader(value)
	}
	d.addRefresh(r.Header.Get("Refresh"))
	return d
}

// NamesOther returns the canonical URL that the document at u names, and whether
// that is another address than u in more than spelling.
func NamesOther(u canon.URL, d Document) (canon.URL, bool) {
	base, _ := weburl.Resolve(u, d.Base)
	named, ok := weburl.Resolve(base, d.Canonical)
	return named, ok && d.Canonical != "" && weburl.Respell(named) != weburl.Respell(u)
}

// RivalCanonical returns a second canonical URL that the document at u names, if
// that differs from its first in more than spelling.
func RivalCanonical(u canon.URL, d Document) (rival canon.URL, found bool) {
	base, _ := weburl.Resolve(u, d.Base)
	first, _ := weburl.Resolve(base, d.Canonical)
	for _, href := range d.OtherCanonicals {
		if other, ok := weburl.Resolve(base, href); ok && weburl.Respell(other) != weburl.Respell(first) {
			return other, true
		}
	}
	return canon.URL{}, false
}

// RefreshesTo returns where the document at u sends a browser, if that is another address.
func RefreshesTo(u canon.URL, d Document) (to canon.URL, moves bool) {
	base, _ := weburl.Resolve(u, d.Base)
	to, ok := weburl.Resolve(base, d.RefreshTo)
	return to, d.Refresh && ok && weburl.Respell(to) != weburl.Respell(u)
}
