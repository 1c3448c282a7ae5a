package page

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/caddycanonical/caddy-canonical/canon"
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
	Links   []Link
}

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
	styleURL   = regexp.MustCompile(`(?:url\(\s*["']?|@import\s+["'])([^"')\s]+)`)
	moduleURL  = regexp.MustCompile(`\b(?:import|from)\s*\(?\s*["'](\.\.?/[^"']+)`)
	assetRels  = []string{"stylesheet", "icon", "preload", "modulepreload", "manifest", "apple-touch-icon"}
	assetTags  = []string{"img", "script", "source", "video", "audio", "track", "embed", "input", "object", "image", "use"}
	anchorTags = []string{"a", "area", "iframe", "frame"}
)

// ParseDocument reads the links of an HTML body.
func ParseDocument(body []byte) Document {
	var d Document
	z := html.NewTokenizer(bytes.NewReader(body))
	var inside string
	for {
		switch z.Next() {
		case html.ErrorToken:
			return d
		case html.StartTagToken, html.SelfClosingTagToken:
			tag := z.Token()
			if inside = tag.Data; inside == "noscript" {
				z.NextIsNotRawText()
			}
			d.addTag(tag)
		case html.EndTagToken:
			inside = ""
		case html.TextToken:
			switch inside {
			case "style":
				d.addMatches(styleURL, string(z.Text()))
			case "script":
				d.addMatches(moduleURL, string(z.Text()))
			}
		}
	}
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func (d *Document) addTag(tag html.Token) {
	kind := Other
	switch {
	case tag.Data == "base":
		if d.Base == "" {
			d.Base = attribute(tag, "href")
		}
		return
	case tag.Data == "meta":
		content := attribute(tag, "content")
		if name := strings.ToLower(attribute(tag, "name")); name == "robots" || name == "googlebot" {
			d.addRobots(content)
		}
		d.Refresh = d.Refresh || strings.EqualFold(attribute(tag, "http-equiv"), "refresh") && strings.Contains(strings.ToLower(content), "url")
	case tag.Data == "link":
		for rel := range strings.FieldsSeq(strings.ToLower(attribute(tag, "rel"))) {
			if rel == "canonical" && d.Canonical == "" {
				d.Canonical = attribute(tag, "href")
			}
			if slices.Contains(assetRels, rel) {
				kind = Asset
			}
		}
	case slices.Contains(assetTags, tag.Data):
		kind = Asset
	case slices.Contains(anchorTags, tag.Data):
		kind = Anchor
	}
	for _, a := range tag.Attr {
		switch a.Key {
		case "href", "src", "poster", "action", "xlink:href":
			d.Links = append(d.Links, Link{a.Val, kind})
		case "data":
			if tag.Data == "object" {
				d.Links = append(d.Links, Link{a.Val, Asset})
			}
		case "background":
			d.Links = append(d.Links, Link{a.Val, Asset})
		case "srcset", "imagesrcset":
			d.addSourceSet(a.Val)
		case "style":
			d.addMatches(styleURL, a.Val)
		}
	}
}

// addSourceSet reads "a.png 1x, b.png 2x". A URL may hold commas, but no space.
func (d *Document) addSourceSet(list string) {
	for {
		if list = strings.TrimLeft(list, ", \t\r\n"); list == "" {
			return
		}
		end := strings.IndexAny(list+" ", " \t\r\n")
		href := list[:end]
		if list = list[end:]; !strings.HasSuffix(href, ",") {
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

func (d *Document) addRobots(directives string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(directives), func(r rune) bool { return r == ',' || r == ';' }) {
		agent, value, _ := strings.Cut(word, ":")
		if word = strings.TrimSpace(agent); word == "googlebot" {
			word = strings.TrimSpace(value)
		}
		for directive := range strings.FieldsSeq(word) {
			d.NoIndex = d.NoIndex || directive == "noindex" || directive == "none"
			d.NoFollow = d.NoFollow || directive == "nofollow" || directive == "none"
		}
	}
}

var canonicalLink = regexp.MustCompile(`(?i)<([^>]*)>[^<]*;\s*rel\s*=\s*(?:"[^"]*)?\bcanonical\b`)

// CanonicalHeader returns the target of a Link header with rel=canonical, or "".
func CanonicalHeader(h http.Header) string {
	for _, value := range h["Link"] {
		if m := canonicalLink.FindStringSubmatch(value); m != nil {
			return m[1]
		}
	}
	return ""
}

// Document reads the response's HTML, if it has any, and the headers that say the same things.
func (r *Response) Document() Document {
	var d Document
	if r.IsHTML() {
		d = ParseDocument(r.Body)
	}
	for _, value := range r.Header["X-Robots-Tag"] {
		d.addRobots(value)
	}
	if d.Canonical == "" {
		d.Canonical = CanonicalHeader(r.Header)
	}
	return d
}

// NamesOther returns the canonical URL that the document at u names, and whether
// that is another address than u in more than spelling.
func NamesOther(u canon.URL, d Document) (canon.URL, bool) {
	base, _ := weburl.Resolve(u, d.Base)
	named, ok := weburl.Resolve(base, d.Canonical)
	return named, ok && d.Canonical != "" && weburl.Respell(named) != weburl.Respell(u)
}
