package page

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// MaxHead is how far into a page the end of its head is looked for.
const MaxHead = 256 << 10

// Head is what the head of an HTML page says the page is.
type Head struct {
	Title string
	// Canonical is the address that the first rel=canonical names, escaped as a
	// client would send it. Its Host is empty if there is none.
	Canonical canon.URL
	// IsStub reports that a <meta refresh> sends browsers to that address at once,
	// as the pages do that a static site leaves at its old addresses.
	IsStub bool
}

// Head reads the head of a body, which may be only its start. Where there is no
// canonical tag, the Link header counts.
func (r *Response) Head() Head { return readHead(r.URL, r.Header, bytes.NewReader(r.Body)) }

// Names reports whether the canonical tag names the path of u on its site, in any spelling.
func (h Head) Names(u canon.URL) bool {
	return h.Canonical.Host != "" && weburl.SameSite(h.Canonical.Host, u.Host) && weburl.Respell(h.Canonical).Path() == weburl.Respell(u).Path()
}

// HeadReader reads the head of a body while that is being written. It decodes
// each byte once, and stops at the end of the head.
type HeadReader struct {
	feed *feed
	head Head
}

// NewHeadReader starts to read the response for u that has this header. The caller must call [HeadReader.End].
func NewHeadReader(u canon.URL, header http.Header) *HeadReader {
	h := &HeadReader{}
	h.feed = newFeed(header.Get("Content-Encoding"), func(body io.Reader) { h.head = readHead(u, header, body) })
	return h
}

// Write takes the next bytes, and reports whether the head goes on past them.
func (h *HeadReader) Write(p []byte) (wantsMore bool) { return h.feed.write(p) }

// Size returns about how many bytes the reader holds.
func (h *HeadReader) Size() int { return h.feed.decoderSize }

// End returns the head as far as it has been written.
func (h *HeadReader) End() Head {
	h.feed.end()
	return h.head
}

// headTags holds the first of each thing that a head says, as it was written.
type headTags struct{ title, base, canonical, refresh string }

func readHead(u canon.URL, header http.Header, body io.Reader) Head {
	tags := readHeadTags(io.LimitReader(body, MaxHead))
	head := Head{Title: tags.title}
	if tags.canonical == "" {
		tags.base, tags.canonical = "", CanonicalHeader(header)
	}
	base, _ := weburl.Resolve(u, tags.base)
	resolve := func(href string) canon.URL {
		named, ok := weburl.Resolve(base, href)
		if !ok || href == "" {
			return canon.URL{}
		}
		named.Target, _ = canon.Escape.Target(named.Target)
		return named
	}
	head.Canonical = resolve(tags.canonical)
	// A refresh to a place within a page says more than the tag does.
	isToWholePage := tags.refresh != "" && !strings.Contains(tags.refresh, "#")
	head.IsStub = isToWholePage && head.Canonical.Host != "" && resolve(tags.refresh) == head.Canonical
	return head
}

func readHeadTags(body io.Reader) (tags headTags) {
	z := html.NewTokenizer(body)
	for {
		kind := z.Next()
		if kind == html.ErrorToken {
			return tags
		}
		name, _ := z.TagName()
		element := atom.Lookup(name)
		switch {
		case kind == html.EndTagToken && element == atom.Head, element == atom.Body:
			return tags
		case kind == html.StartTagToken || kind == html.SelfClosingTagToken:
			tags.add(element, z)
		}
	}
}

// instantRefresh takes the content of a <meta refresh> that waits no time.
var instantRefresh = regexp.MustCompile(`^\s*0+\s*[;,]`)

// add takes a start tag whose name has been read.
func (t *headTags) add(element atom.Atom, z *html.Tokenizer) {
	switch {
	case element == atom.Title && t.title == "":
		if z.Next() == html.TextToken {
			t.title = strings.Join(strings.Fields(string(z.Text())), " ")
		}
	case element == atom.Base && t.base == "":
		href, _ := twoAttributes(z, "href", "")
		t.base = string(href)
	case element == atom.Link && t.canonical == "":
		rel, href := twoAttributes(z, "rel", "href")
		if slices.ContainsFunc(bytes.Fields(rel), func(word []byte) bool { return bytes.EqualFold(word, []byte("canonical")) }) {
			t.canonical = string(href)
		}
	case element == atom.Meta && t.refresh == "":
		name, content := twoAttributes(z, "http-equiv", "content")
		if bytes.EqualFold(name, []byte("refresh")) && instantRefresh.Match(content) {
			if m := refreshTarget.FindSubmatch(content); m != nil {
				t.refresh = string(m[1])
			}
		}
	}
}

// twoAttributes returns the values of two attributes of the current tag. They last until the next token.
func twoAttributes(z *html.Tokenizer, firstName, secondName string) (first, second []byte) {
	for more := true; more; {
		var name, value []byte
		name, value, more = z.TagAttr()
		if first == nil && string(name) == firstName {
			first = value
		} else if second == nil && string(name) == secondName {
			second = value
		}
	}
	return first, second
}
