package page

import (
	"bytes"
	"math"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isLeftOut reports whether an element's text is not shown, or stands beside the main text.
func isLeftOut(element atom.Atom) bool {
	switch element {
	case atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Title, atom.Nav, atom.Aside, atom.Header, atom.Footer:
		return true
	}
	return false
}

// MainText returns the text of an HTML page's main element or else of its body,
// without navigation, sidebars, banners and scripts.
func (r *Response) MainText() string { return string(r.mainText(math.MaxInt)) }

// mainText may stop adding words once it has enough bytes.
func (r *Response) mainText(enough int) []byte {
	var bodyText, mainText []byte
	var inLeftOut, inMain int // how many such elements are open
	m := markup{rest: r.Body}
	for text, t := range m.all() {
		switch {
		case len(mainText) >= enough:
			return mainText
		case inLeftOut > 0:
		case inMain > 0:
			mainText = appendWords(mainText, text)
		case len(mainText) == 0 && len(bodyText) < enough:
			bodyText = appendWords(bodyText, text)
		}
		step := 1
		if t.isEnd {
			step = -1
		}
		if t.element == atom.Main {
			inMain += step
		} else if isLeftOut(t.element) {
			inLeftOut += step
		}
	}
	if len(mainText) == 0 {
		return bodyText
	}
	return mainText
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

// IsShell reports whether an HTML page leaves nearly all that it shows to its scripts.
func (r *Response) IsShell() bool {
	const leastText = 100
	return len(r.mainText(leastText)) < leastText && r.hasTag(func(t tag) bool { return t.element == atom.Script })
}

// AsksForPassword reports whether an HTML page has a password field.
func (r *Response) AsksForPassword() bool {
	return r.hasTag(func(t tag) bool { return t.element == atom.Input && strings.EqualFold(t.attribute("type"), "password") })
}

func (r *Response) hasTag(isWanted func(tag) bool) bool {
	m := markup{rest: r.Body}
	for _, t := range m.all() {
		if isWanted(t) {
			return true
		}
	}
	return false
}
