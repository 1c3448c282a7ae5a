package page

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Head is what the head of an HTML page says the page is.
type Head struct {
	Title string
	// Canonical is the address that the first rel=canonical names, escaped as a
	// client would send it. Its Host is empty if there is none.
	Canonical canon.URL
	// Complete reports that the body was long enough to hold the end of the head.
	Complete bool
}

// Head reads the head of a body, which may be only its start. Where there is no
// canonical tag, the Link header counts.
func (r *Response) Head() Head {
	var head Head
	var base, href string
	z := html.NewTokenizer(bytes.NewReader(r.Body))
	for !head.Complete && z.Next() != html.ErrorToken {
		token := z.Token()
		switch {
		case token.Type == html.EndTagToken:
			head.Complete = token.Data == "head"
		case token.Type != html.StartTagToken && token.Type != html.SelfClosingTagToken:
		case token.Data == "body":
			head.Complete = true
		case token.Data == "title" && head.Title == "" && z.Next() == html.TextToken:
			head.Title = strings.Join(strings.Fields(string(z.Text())), " ")
		case token.Data == "base" && base == "":
			base = attribute(token, "href")
		case token.Data == "link" && href == "" && slices.Contains(strings.Fields(strings.ToLower(attribute(token, "rel"))), "canonical"):
			href = attribute(token, "href")
		}
	}
	if href == "" {
		base, href = "", CanonicalHeader(r.Header)
	}
	baseURL, _ := weburl.Resolve(r.URL, base)
	if named, ok := weburl.Resolve(baseURL, href); ok && href != "" {
		named.Target, _ = canon.Escape.Target(named.Target)
		head.Canonical = named
	}
	return head
}

// Names reports whether the canonical tag names the path of u on its site, in any spelling.
func (h Head) Names(u canon.URL) bool {
	return h.Canonical.Host != "" && weburl.SameSite(h.Canonical.Host, u.Host) && weburl.Respell(h.Canonical).Path() == weburl.Respell(u).Path()
}

// Content is what an HTML page shows.
type Content struct {
	// MainText is the text of the main element or else of the body, without
	// navigation, sidebars, banners and scripts.
	MainText               string
	HasScript, HasPassword bool
}

var (
	unshownElements = []string{"script", "style", "noscript", "template", "title"}
	besideMainText  = []string{"nav", "aside", "header", "footer"}
)

// Content reads a whole HTML body.
func (r *Response) Content() Content {
	var content Content
	var bodyWords, mainWords []string
	var inSkipped, inMain int // how many such elements are open
	z := html.NewTokenizer(bytes.NewReader(r.Body))
	for z.Next() != html.ErrorToken {
		token := z.Token()
		if token.Type == html.TextToken && inSkipped <= 0 {
			words := strings.Fields(token.Data)
			bodyWords = append(bodyWords, words...)
			if inMain > 0 {
				mainWords = append(mainWords, words...)
			}
		}
		step := 1
		if token.Type == html.EndTagToken {
			step = -1
		} else if token.Type != html.StartTagToken && token.Type != html.SelfClosingTagToken {
			continue
		}
		content.HasScript = content.HasScript || token.Data == "script"
		content.HasPassword = content.HasPassword || token.Data == "input" && strings.EqualFold(attribute(token, "type"), "password")
		if token.Data == "main" {
			inMain += step
		} else if slices.Contains(unshownElements, token.Data) || slices.Contains(besideMainText, token.Data) {
			inSkipped += step
		}
	}
	if len(mainWords) == 0 {
		mainWords = bodyWords
	}
	content.MainText = strings.Join(mainWords, " ")
	return content
}

// IsShell reports whether the page leaves nearly all that it shows to its scripts.
func (c Content) IsShell() bool { return c.HasScript && len(c.MainText) < 100 }
