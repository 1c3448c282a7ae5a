package sitemap

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	maxDepth = 32
	// maxBindings is how many namespaces may be declared at once, since each name is looked up among them.
	maxBindings = 100
)

// document is the state of reading one XML file. This file checks that it is
// well-formed, and entries.go gives its elements their meaning.
type document struct {
	*reader
	namespaces
	open       []openElement // the root first
	attributes []Attribute   // of the element that is being opened
	tokens     int
	undeclared []string // the prefixes that were reported

	root Name
	dialect
	item item
}

type openElement struct {
	written  string
	line     int
	bindings int // how many were in force before it
}

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*?\sencoding\s*=\s*["']([^"'>]*)["']`)

// readXML reads the file whose first bytes, without leading space, are head.
func (r *reader) readXML(head []byte) error {
	source, err := r.inUTF8(head)
	if err != nil {
		return err
	}
	d := document{reader: r, namespaces: namespaces{names: map[string]string{}}}
	tokens := newScanner(source)
	for {
		t, err := tokens.next()
		if errors.Is(err, io.EOF) {
			return d.end(tokens.line)
		}
		if err != nil {
			return err
		}
		if err := d.take(t); err != nil {
			return err
		}
		if r.err != nil {
			return r.err
		}
	}
}

// inUTF8 returns the source, decoded as its XML declaration says.
func (r *reader) inUTF8(head []byte) (io.Reader, error) {
	declared := declaredEncoding.FindSubmatch(head)
	if declared == nil || bytes.EqualFold(declared[1], []byte("UTF-8")) {
		return &r.source, nil
	}
	label := string(declared[1])
	r.detail("wrong_encoding", 1, "declares the encoding %.40q, and a sitemap must be UTF-8: save it so, and declare that", label)
	if strings.HasPrefix(strings.ToLower(label), "utf") {
		return &r.source, nil // UTF-16 is UTF-8 by now
	}
	encoding, _ := charset.Lookup(label)
	if encoding == nil {
		return nil, syntaxProblem(1, "the encoding %.40q is unknown: save the file as UTF-8", label)
	}
	return encoding.NewDecoder().Reader(&r.source), nil
}

func (d *document) take(t *token) error {
	d.tokens++
	if t.bareAmpersand != "" {
		d.report(Problem{Code: "xml_syntax", Line: t.line, Message: fmt.Sprintf("a bare & in %q: write &amp;", t.bareAmpersand)})
	}
	switch t.kind {
	case startTag:
		return d.takeStartTag(t)
	case endTag:
		return d.takeEndTag(t)
	case characters:
		return d.addText(t)
	case instruction:
		d.takeInstruction(t)
	case comment:
		if bytes.Contains(t.text, []byte("--")) || bytes.HasSuffix(t.text, []byte("-")) {
			d.detail("xml_syntax", t.line, "a comment holds --, which XML does not allow: remove it")
		}
	case doctype:
		if bytes.Contains(t.text, []byte("ENTITY")) {
			return &Problem{Code: "xml_syntax", Line: t.line, Message: "declares an entity, which is refused: remove the DOCTYPE and write the text itself"}
		}
		if d.root.Local != "" || !bytes.HasPrefix(t.text, []byte("!DOCTYPE")) {
			d.detail("xml_syntax", t.line, "<%.40s> does not belong in a sitemap: remove it", t.text)
		}
	}
	return nil
}

var declaration = regexp.MustCompile(`^\s+version\s*=\s*["']1\.\d+["'](?:\s+encoding\s*=\s*["'][\w.-]+["'])?(?:\s+standalone\s*=\s*["'](?:yes|no)["'])?\s*$`)

func (d *document) takeInstruction(t *token) {
	switch {
	case len(t.name) == 0 || bytes.ContainsRune(t.name, ':') || len(t.text) > 0 && !isSpace(t.text[0]):
		d.detail("xml_syntax", t.line, "<? is not followed by a name and a space: mend the instruction, or remove it")
	case !bytes.EqualFold(t.name, []byte("xml")):
	case d.tokens > 1:
		d.report(Problem{Code: "xml_syntax", Line: t.line, Harmless: true, Message: "the XML declaration is not at the very start: remove what comes before it"})
	case string(t.name) != "xml" || !declaration.Match(t.text):
		d.detail("xml_syntax", t.line, `the XML declaration is faulty: write <?xml version="1.0" encoding="UTF-8"?>`)
	}
}

func (d *document) takeStartTag(t *token) error {
	if len(d.open) == maxDepth {
		return syntaxProblem(t.line, "elements nest more than %d deep: close each one", maxDepth)
	}
	written := d.intern(t.name)
	d.open = append(d.open, openElement{written, t.line, len(d.bindings)})
	d.readAttributes(t)
	if len(d.bindings) > maxBindings {
		return syntaxProblem(t.line, "more than %d namespaces are declared: declare each once, on the root element", maxBindings)
	}
	if err := d.openElement(d.resolveName(written, t.line), t.line); err != nil {
		return err
	}
	if t.selfClosing {
		d.closeInnermost()
	}
	return nil
}

func (d *document) readAttributes(t *token) {
	d.attributes = d.attributes[:0]
	for i, a := range t.attributes {
		if slices.ContainsFunc(t.attributes[:i], func(earlier attribute) bool { return bytes.Equal(earlier.name, a.name) }) {
			d.detail("xml_syntax", t.line, "<%.40s> has the attribute %.40s twice: remove one", t.name, a.name)
			continue
		}
		if !d.declare(a) {
			d.attributes = append(d.attributes, Attribute{Name{Local: d.intern(a.name)}, string(a.value)})
		}
	}
	// A declaration also holds for the attributes before it. One without a prefix has no namespace.
	for i, a := range d.attributes {
		if strings.Contains(a.Local, ":") {
			d.attributes[i].Name = d.resolveName(a.Local, t.line)
		}
	}
}

// resolveName reports a prefix that is not declared, where it is first used.
func (d *document) resolveName(written string, line int) Name {
	const maxReported = 20
	name, declared := d.resolve(written)
	if !declared && len(d.undeclared) < maxReported && !slices.Contains(d.undeclared, name.Prefix) {
		d.undeclared = append(d.undeclared, name.Prefix)
		space := UsualNamespace(name.Prefix)
		d.detail("xml_syntax", line, "the prefix of %.80s is not declared: add xmlns:%.40s=%q to the root element", written, name.Prefix, cmp.Or(space, "its namespace"))
	}
	return name
}

func (d *document) takeEndTag(t *token) error {
	if len(d.open) == 0 {
		return syntaxProblem(t.line, "</%.40s> closes no element: remove it", t.name)
	}
	if innermost := d.open[len(d.open)-1]; innermost.written != string(t.name) {
		return syntaxProblem(t.line, "<%.40s> of line %d is closed by </%.40s>: mend the XML", innermost.written, innermost.line, t.name)
	}
	d.closeInnermost()
	return nil
}

func (d *document) closeInnermost() {
	d.closeElement()
	last := len(d.open) - 1
	d.bindings, d.open = d.bindings[:d.open[last].bindings], d.open[:last]
}

func (d *document) end(line int) error {
	switch {
	case d.root.Local == "":
		return &Problem{Code: "xml_syntax", Line: 1, Message: "is empty: a sitemap holds a <urlset>, a <sitemapindex> or one URL a line"}
	case len(d.open) > 0:
		return &Problem{Code: "xml_syntax", Line: line, Message: fmt.Sprintf("the file ends before </%.40s>, so it may be cut short: write it to its end", d.open[len(d.open)-1].written)}
	case d.entries == 0 && d.faults == 0 && d.Detailed:
		d.report(Problem{Code: "empty", Line: 1, Harmless: true, Tolerated: true, Message: "lists no URL: add some, or remove the sitemap"})
		return d.err
	}
	return nil
}
