package page

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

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
func (r *Response) Head() Head {
	var tags headTags
	tags.read(&markup{rest: r.Body[:min(len(r.Body), MaxHead)]})
	return tags.head(r.URL, r.Header)
}

// Names reports whether the canonical tag names the path of u on its site, in any spelling.
func (h Head) Names(u canon.URL) bool {
	return h.Canonical.Host != "" && weburl.SameSite(h.Canonical.Host, u.Host) && weburl.Respell(h.Canonical).Path() == weburl.Respell(u).Path()
}

// HeadReader reads the head of a body while that is being written. It decodes
// each byte once, and stops at the end of the head.
type HeadReader struct {
	url    canon.URL
	header http.Header
	tags   headTags
	markup markup
	// buffer holds the decoded bytes that are not read yet, and waitFor how many it needs before another try.
	buffer  *[]byte
	waitFor int
	seen    int
	// feed is nil for a body that is not encoded.
	feed *feed
}

var headBuffers = sync.Pool{New: func() any { return new([]byte) }}

// NewHeadReader starts to read the response for u that has this header. The caller must call [HeadReader.End].
func NewHeadReader(u canon.URL, header http.Header) *HeadReader {
	h := &HeadReader{url: u, header: header, buffer: headBuffers.Get().(*[]byte)}
	if encoding := header.Get("Content-Encoding"); encoding != "" {
		h.feed = newFeed(encoding, decodeStart, h.readDecoded)
	}
	return h
}

// Write takes the next bytes, and reports whether the head goes on past them.
func (h *HeadReader) Write(p []byte) (wantsMore bool) {
	if h.feed != nil {
		return h.feed.write(p)
	}
	*h.buffer = append(*h.buffer, p...)
	return h.readBuffer(len(p))
}

func (h *HeadReader) readDecoded(body io.Reader) {
	const piece = 16 << 10
	for wantsMore := true; wantsMore; {
		buffer := slices.Grow(*h.buffer, piece)
		n, err := body.Read(buffer[len(buffer) : len(buffer)+piece])
		*h.buffer = buffer[:len(buffer)+n]
		wantsMore = h.readBuffer(n) && err == nil
	}
}

// readBuffer reads the whole tags in the buffer, to which so many bytes have been added, and keeps the rest.
func (h *HeadReader) readBuffer(added int) (wantsMore bool) {
	h.seen += added
	if len(*h.buffer) < h.waitFor {
		return h.seen < MaxHead
	}
	h.markup.rest = *h.buffer
	isWhole := h.tags.read(&h.markup)
	*h.buffer = append((*h.buffer)[:0], h.markup.rest...)
	// A long script that comes in tiny pieces must not be searched again for each.
	h.waitFor = len(*h.buffer) + len(*h.buffer)/1024
	return !isWhole && h.seen < MaxHead
}

// Size returns about how many bytes the reader holds.
func (h *HeadReader) Size() int {
	if h.feed == nil {
		return cap(*h.buffer)
	}
	return cap(*h.buffer) + h.feed.decoderSize
}

// End returns the head as far as it has been written.
func (h *HeadReader) End() Head {
	if h.feed != nil {
		h.feed.end()
	}
	if !h.tags.isWhole {
		h.markup.rest = *h.buffer
		h.tags.read(&h.markup)
	}
	*h.buffer = (*h.buffer)[:0]
	headBuffers.Put(h.buffer)
	return h.tags.head(h.url, h.header)
}

// headTags holds the first of each thing that a head says, as it was written.
type headTags struct {
	title, base, canonical, refresh string
	isWhole                         bool
}

func (t headTags) head(u canon.URL, header http.Header) Head {
	head := Head{Title: t.title}
	if t.canonical == "" {
		t.base, t.canonical = "", CanonicalHeader(header)
	}
	base, _ := weburl.Resolve(u, t.base)
	resolve := func(href string) canon.URL {
		named, ok := weburl.Resolve(base, href)
		if !ok || href == "" {
			return canon.URL{}
		}
		named.Target, _ = canon.Escape.Target(named.Target)
		return named
	}
	head.Canonical = resolve(t.canonical)
	// A refresh to a place within a page says more than the tag does.
	isToWholePage := t.refresh != "" && !strings.Contains(t.refresh, "#")
	head.IsStub = isToWholePage && head.Canonical.Host != "" && resolve(t.refresh) == head.Canonical
	return head
}

// instantRefresh takes the content of a <meta refresh> that waits no time.
var instantRefresh = regexp.MustCompile(`^\s*0+\s*[;,]`)

// read takes the whole tags that are left, and reports whether the head has ended.
func (t *headTags) read(m *markup) bool {
	for !t.isWhole {
		text, next, found := m.next()
		if !found {
			break
		}
		t.add(text, next)
	}
	return t.isWhole
}

func (t *headTags) add(textBefore []byte, next tag) {
	switch element := next.element; {
	case next.isEnd && element == atom.Head, element == atom.Body:
		t.isWhole = true
	case next.isEnd:
		if element == atom.Title && t.title == "" {
			t.title = string(appendWords(nil, textBefore))
		}
	case element == atom.Base && t.base == "":
		t.base = next.attribute("href")
	case element == atom.Link && t.canonical == "":
		for rel := range strings.FieldsSeq(next.attribute("rel")) {
			if strings.EqualFold(rel, "canonical") {
				t.canonical = next.attribute("href")
			}
		}
	case element == atom.Meta && t.refresh == "" && strings.EqualFold(next.attribute("http-equiv"), "refresh"):
		content := next.attribute("content")
		if m := refreshTarget.FindStringSubmatch(content); m != nil && instantRefresh.MatchString(content) {
			t.refresh = m[1]
		}
	}
}
