package page

import (
	"bytes"
	"iter"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// markup finds the tags of an HTML text, as a browser's tokenizer does. It copies nothing, and is
// several times faster than package html, which matters since clients wait for it. A test holds the two together.
type markup struct {
	// rest is what has not been read.
	rest []byte
	// rawUntil is the element whose content comes next and holds no tags, or 0.
	rawUntil atom.Atom
}

// tag is a start or an end tag. Its element is 0 for a name that HTML does not know.
type tag struct {
	element atom.Atom
	isEnd   bool
	// name is as it was written, and text is what stands between that and the closing bracket.
	name, text []byte
}

// next returns the text before the next tag, still escaped, and that tag. A comment or
// a doctype is a tag with no element. If no whole tag is left, it reports false and reads nothing.
func (m *markup) next() (text []byte, t tag, found bool) {
	start := m.nextTagStart()
	if start < 0 {
		return nil, tag{}, false
	}
	t, length := readTag(m.rest[start:])
	if length == 0 {
		return nil, tag{}, false
	}
	text, m.rest, m.rawUntil = m.rest[:start], m.rest[start+length:], 0
	if !t.isEnd && holdsRawText(t.element) {
		m.rawUntil = t.element
	}
	return text, t, true
}

// all yields what next returns, and at the end any text that is left, with an empty tag.
func (m *markup) all() iter.Seq2[[]byte, tag] {
	return func(yield func([]byte, tag) bool) {
		for {
			text, t, found := m.next()
			if !found {
				text = m.rest
				if start := m.nextTagStart(); start >= 0 {
					text = text[:start] // the body ends inside a tag
				}
			}
			if !yield(text, t) || !found {
				return
			}
		}
	}
}

func holdsRawText(element atom.Atom) bool {
	switch element {
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Noscript, atom.Iframe, atom.Noembed, atom.Noframes, atom.Xmp:
		return true
	}
	return false
}

// nextTagStart returns the index of the next bracket that opens a tag, or -1.
func (m *markup) nextTagStart() int {
	for at := 0; ; at++ {
		skipped := bytes.IndexByte(m.rest[at:], '<')
		if skipped < 0 || at+skipped+1 == len(m.rest) {
			return -1
		}
		at += skipped
		after := m.rest[at+1:]
		if m.rawUntil == 0 && (isLetter(after[0]) || strings.IndexByte("/!?", after[0]) >= 0) || m.rawUntil != 0 && closes(after, m.rawUntil) {
			return at
		}
	}
}

func closes(afterBracket []byte, element atom.Atom) bool {
	name := element.String()
	end := len("/") + len(name)
	return afterBracket[0] == '/' && len(afterBracket) > end && bytes.EqualFold(afterBracket[1:end], []byte(name)) && endsName(afterBracket[end])
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isSpace(c byte) bool  { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }
func endsName(c byte) bool { return isSpace(c) || c == '/' || c == '>' }

// readTag reads the tag at the start of a text. Its length is 0 if the text ends inside it.
func readTag(b []byte) (t tag, length int) {
	t.isEnd = b[1] == '/'
	at := len("<")
	if t.isEnd {
		at++
	}
	if at == len(b) || !isLetter(b[at]) {
		return tag{}, commentLength(b)
	}
	start := at
	for at < len(b) && !endsName(b[at]) {
		at++
	}
	var room [16]byte
	t.name = b[start:at]
	t.element = atom.Lookup(urlbyte.AppendLower(room[:0], t.name))
	for end := at; end < len(b); {
		if b[end] == '>' {
			t.text = b[at:end]
			return t, end + 1
		}
		_, _, end = readAttribute(b, end)
	}
	return tag{}, 0
}

// commentLength returns the length of a comment or a declaration, or 0 if it does not end.
func commentLength(b []byte) int {
	isComment := bytes.HasPrefix(b, []byte("<!--"))
	for at := 0; ; {
		skipped := bytes.IndexByte(b[at:], '>')
		if skipped < 0 {
			return 0
		}
		at += skipped + 1
		if !isComment || bytes.HasSuffix(b[:at], []byte("-->")) || bytes.HasSuffix(b[len("<!--"):at], []byte("--!>")) {
			return at
		}
	}
}

// readAttribute reads one attribute and the blanks around it. It stops at the bracket that closes the tag.
func readAttribute(b []byte, at int) (name, value []byte, end int) {
	for at < len(b) && (isSpace(b[at]) || b[at] == '/') {
		at++
	}
	start := at
	for at < len(b) && !endsName(b[at]) && (b[at] != '=' || at == start) {
		at++
	}
	name, at = b[start:at], skipSpaces(b, at)
	if at == len(b) || b[at] != '=' {
		return name, nil, at
	}
	at = skipSpaces(b, at+1)
	if at < len(b) && (b[at] == '"' || b[at] == '\'') {
		value, _, _ = bytes.Cut(b[at+1:], b[at:at+1])
		return name, value, min(len(b), at+len(value)+len(`""`))
	}
	for start = at; at < len(b) && !isSpace(b[at]) && b[at] != '>'; {
		at++
	}
	return name, b[start:at], at
}

func skipSpaces(b []byte, at int) int {
	for at < len(b) && isSpace(b[at]) {
		at++
	}
	return at
}

// attributes yields each name as it was written, and its value, still escaped.
func (t tag) attributes() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for at := 0; at < len(t.text); {
			var name, value []byte
			name, value, at = readAttribute(t.text, at)
			if len(name) > 0 && !yield(name, value) {
				return
			}
		}
	}
}

// attribute returns the value of the first attribute with a name, or "".
func (t tag) attribute(name string) string {
	for written, value := range t.attributes() {
		if len(written) == len(name) && bytes.EqualFold(written, []byte(name)) {
			return unescapeValue(value)
		}
	}
	return ""
}

// unescapeValue decodes only the references that end in a semicolon, since "&copy=1" in a link is a parameter.
func unescapeValue(value []byte) string {
	if bytes.IndexByte(value, '&') < 0 {
		return string(value)
	}
	return reference.ReplaceAllStringFunc(string(value), html.UnescapeString)
}

var reference = regexp.MustCompile(`&#?\w+;`)
