package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// content holds hashes of what a page shows, to compare it with pages that are long gone from memory.
type content struct {
	// exact covers its title, and the words, pictures and links of its main part.
	// It is 0 for a page without words, which a script may fill with anything.
	exact uint64
	// outline covers its words and the shapes of its links, without dates and numbers.
	outline uint64
	// title is the one text that is kept, for the list of addresses.
	title string
}

// maxTitle is how many characters of a title are kept.
const maxTitle = 300

var contentSeed = maphash.MakeSeed()

// contentReader reads one page.
type contentReader struct {
	own   canon.URL
	base  canon.URL
	shape shape

	title       string
	whole, main strings.Builder // main is what stands in <main>
	hasWords    bool
	outline     strings.Builder
	linkShapes  map[string]bool

	inMain bool
	// inSibling reports an open link to an address of the page's own shape, whose text may be a month in any language.
	inSibling bool
}

func readContent(u, base canon.URL, body []byte) content {
	r := contentReader{own: u, base: base, shape: shapeOf(u), linkShapes: map[string]bool{}}
	z := html.NewTokenizer(bytes.NewReader(body))
	var inside string
	for {
		switch z.Next() {
		case html.ErrorToken:
			return r.content()
		case html.StartTagToken, html.SelfClosingTagToken:
			tag := z.Token()
			inside = tag.Data
			r.openTag(tag)
		case html.EndTagToken:
			name, _ := z.TagName()
			inside = ""
			r.inMain = r.inMain && string(name) != "main"
			r.inSibling = r.inSibling && string(name) != "a"
		case html.TextToken:
			r.addText(inside, string(z.Text()))
		}
	}
}

func (r *contentReader) openTag(tag html.Token) {
	r.inMain = r.inMain || tag.Data == "main"
	for _, a := range tag.Attr {
		switch {
		case a.Key == "href" && tag.Data == "a":
			r.addLink(a.Val)
		case (a.Key == "src" || a.Key == "data-src") && tag.Data != "script":
			r.show(a.Val)
		}
	}
}

func (r *contentReader) addLink(href string) {
	to, ok := weburl.Resolve(r.base, href)
	if !ok || to == r.own {
		return
	}
	// A share button, or a link to the login, quotes the page's own address in its query.
	if to.Host == r.own.Host && !strings.Contains(urlbyte.Decode(to.Query()), r.own.Path()) {
		r.show(href)
	}
	key := shapeOf(to).key
	r.inSibling = key == r.shape.key
	if !r.inSibling {
		r.linkShapes[key] = true
	}
}

func (r *contentReader) addText(inside, text string) {
	words := strings.Fields(text)
	if len(words) == 0 || inside == "script" || inside == "style" || inside == "noscript" {
		return
	}
	if inside == "title" && r.title == "" {
		r.title = strings.Join(words, " ")
	} else {
		r.hasWords = true
		r.show(strings.Join(words, " "))
	}
	if !r.inSibling {
		r.addToOutline(words)
	}
}

func (r *contentReader) show(text string) {
	r.whole.WriteString(text + " ")
	if r.inMain {
		r.main.WriteString(text + " ")
	}
}

// addToOutline leaves out numbers and English date words. On a page with a date
// in its address it also leaves out the words beside a number, as in "März 2031".
func (r *contentReader) addToOutline(words []string) {
	isNumber := func(i int) bool { return i >= 0 && i < len(words) && strings.ContainsFunc(words[i], unicode.IsDigit) }
	for i, word := range words {
		word = strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }))
		besideDate := r.shape.hasMonth && (isNumber(i-1) || isNumber(i+1))
		if word != "" && !isNumber(i) && !besideDate && !isDateWord(word) {
			r.outline.WriteString(word + " ")
		}
	}
}

func (r *contentReader) content() content {
	c := content{title: fmt.Sprintf("%.*s", maxTitle, r.title)}
	if r.hasWords {
		c.exact = maphash.Comparable(contentSeed, [2]string{r.title, cmp.Or(r.main.String(), r.whole.String())})
	}
	links := strings.Join(slices.Sorted(maps.Keys(r.linkShapes)), " ")
	c.outline = maphash.Comparable(contentSeed, [2]string{r.outline.String(), links})
	return c
}
