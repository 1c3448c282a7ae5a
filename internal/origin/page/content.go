package page

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Content is what an HTML page shows.
type Content struct {
	// MainText is the text of the main element or else of the body, without
	// navigation, sidebars, banners and scripts.
	MainText               string
	HasScript, HasPassword bool
}

// isLeftOut reports whether an element's text is not shown, or stands beside the main text.
func isLeftOut(element atom.Atom) bool {
	switch element {
	case atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Title, atom.Nav, atom.Aside, atom.Header, atom.Footer:
		return true
	}
	return false
}

// Content reads a whole HTML body.
func (r *Response) Content() Content {
	var content Content
	var bodyText, mainText []byte
	var inLeftOut, inMain int // how many such elements are open
	m := markup{rest: r.Body}
	for text, t := range m.all() {
		if inLeftOut <= 0 && inMain > 0 {
			mainText = appendWords(mainText, text)
		} else if inLeftOut <= 0 && len(mainText) == 0 {
			bodyText = appendWords(bodyText, text)
		}
		step := 1
		if t.isEnd {
			step = -1
		}
		content.HasScript = content.HasScript || t.element == atom.Script
		content.HasPassword = content.HasPassword || t.element == atom.Input && strings.EqualFold(t.attribute("type"), "password")
		if t.element == atom.Main {
			inMain += step
		} else if isLeftOut(t.element) {
			inLeftOut += step
		}
	}
	if len(mainText) == 0 {
		mainText = bodyText
	}
	content.MainText = string(mainText)
	return content
}

// appendWords adds the words of an escaped text, with one blank before each but the very first.
func appendWords(all, text []byte) []byte {
	if bytes.IndexByte(text, '&') >= 0 {
		text = []byte(html.UnescapeString(string(text)))
	}
	for word := range bytes.FieldsSeq(text) {
		if len(all) > 0 {
			all = append(all, ' ')
		}
		all = append(all, word...)
	}
	return all
}

// IsShell reports whether the page leaves nearly all that it shows to its scripts.
func (c Content) IsShell() bool { return c.HasScript && len(c.MainText) < 100 }
