package sitemap

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

const maxDepth = 32

// dialect names the elements of one kind of file, which its root tells.
type dialect struct {
	depth                int // of an item, where the root is 1
	item, loc, lastMod   string
	part, needsNamespace bool
}

var dialects = map[string]dialect{
	"urlset":       {2, "url", "loc", "lastmod", false, true},
	"sitemapindex": {2, "sitemap", "loc", "lastmod", true, true},
	"feed":         {2, "entry", "link", "updated", false, false},
	"rss":          {3, "item", "link", "", false, false},
}

// document is the state of reading one XML file.
type document struct {
	*reader
	dialect
	root   xml.Name
	level  int
	entry  Entry
	inItem bool
	space  string  // the item's namespace: <image:loc> is not its address
	field  *string // where the text of the open element goes
	text   []byte
	bare   []byte // text that stands directly in the item
}

func (r *reader) readXML() error {
	source := &ampersands{Reader: bufio.NewReaderSize(&r.source, 64<<10)}
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") {
			return text, nil // UTF-16 is UTF-8 by now
		}
		return charset.NewReaderLabel(label, text)
	}
	source.found = func(line int, text string) error {
		return r.report("xml_syntax", line, false, fmt.Sprintf("a bare & in %q: write &amp;", text))
	}
	d := document{reader: r}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		r.source.mark()
		var syntax *xml.SyntaxError
		switch {
		case errors.Is(err, io.EOF) && d.root.Local == "":
			return &Problem{Code: "xml_syntax", Line: 1, Message: "is empty: a sitemap holds a <urlset>, a <sitemapindex> or one URL a line"}
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &syntax):
			return &Problem{Code: "xml_syntax", Line: syntax.Line, Message: fmt.Sprintf("%.200s: mend the XML. The rest was not read", syntax.Msg)}
		case err != nil && strings.HasPrefix(err.Error(), "xml: "):
			return &Problem{Code: "xml_syntax", Line: line, Message: fmt.Sprintf("%.200s: write XML 1.0 in UTF-8", err)}
		case err == nil:
			err = d.take(token, line)
		}
		if err != nil {
			return err
		}
	}
}

func (d *document) take(token xml.Token, line int) error {
	switch t := token.(type) {
	case xml.StartElement:
		return d.open(t, line)
	case xml.EndElement:
		return d.close()
	case xml.CharData:
		if d.field != nil {
			d.text = append(d.text, t...)
		} else if d.inItem && d.level == d.depth {
			d.bare = append(d.bare, bytes.TrimSpace(t)...)
		}
	case xml.ProcInst:
		if t.Target == "xml" && line > 1 {
			return d.report("xml_syntax", line, true, "the XML declaration is not on the first line: remove what comes before it")
		}
	case xml.Directive:
		if bytes.Contains(t, []byte("ENTITY")) {
			return &Problem{Code: "xml_syntax", Line: line, Message: "declares an entity, which is refused: remove the DOCTYPE and write the text itself"}
		}
	}
	return nil
}

func (d *document) open(t xml.StartElement, line int) error {
	switch d.level++; {
	case d.level > maxDepth:
		return &Problem{Code: "xml_syntax", Line: line, Message: fmt.Sprintf("elements nest more than %d deep: close each one", maxDepth)}
	case d.level == 1:
		return d.openRoot(t.Name, line)
	case d.level == d.depth && t.Name.Local == d.item:
		d.entry, d.inItem, d.space, d.bare = Entry{Line: line, Part: d.part}, true, t.Name.Space, d.bare[:0]
	case d.level == d.depth && d.needsNamespace && t.Name.Space == d.root.Space:
		return d.report("xml_syntax", line, false, fmt.Sprintf("<%.40s> does not belong in <%s>: write <%s><loc>", t.Name.Local, d.root.Local, d.item))
	case !d.inItem || d.level != d.depth+1 || t.Name.Space != d.space:
	case t.Name.Local == d.lastMod:
		d.field, d.text, d.entry.LastModLine = &d.entry.LastMod, d.text[:0], line
	case t.Name.Local == d.loc && d.entry.Loc == "":
		d.entry.Line = line
		if d.root.Local != "feed" {
			d.field, d.text = &d.entry.Loc, d.text[:0]
		} else if rel := attribute(t, "rel"); rel == "" || rel == "alternate" {
			d.entry.Loc = attribute(t, "href")
		}
	case t.Name.Local == "loc":
		return d.report("xml_syntax", line, false, fmt.Sprintf("a second <loc>: give each its own <%s>", d.item))
	}
	return nil
}

func (d *document) openRoot(name xml.Name, line int) error {
	if d.root.Local != "" {
		return &Problem{Code: "xml_syntax", Line: line, Message: "a second document follows the first: give each its own file, and list them in an index"}
	}
	var known bool
	d.root = name
	if d.dialect, known = dialects[name.Local]; !known {
		return &Problem{Code: "not_a_sitemap", Line: line, Message: fmt.Sprintf("starts with <%.40s>: a sitemap starts with <urlset> or <sitemapindex>", name.Local)}
	}
	if d.needsNamespace && name.Space != Namespace {
		return d.report("wrong_namespace", line, true, fmt.Sprintf("the namespace is %.200q: write xmlns=%q", name.Space, Namespace))
	}
	return nil
}

func (d *document) close() error {
	d.level--
	if d.field != nil && d.level == d.depth {
		*d.field, d.field = string(bytes.TrimSpace(d.text)), nil
	}
	if !d.inItem || d.level >= d.depth {
		return nil
	}
	if d.inItem = false; d.entry.Loc == "" {
		d.entry.Loc = string(d.bare)
		err := d.report("missing_loc", d.entry.Line, true, fmt.Sprintf("<%s> has no <%s>: put its address in one", d.item, d.loc))
		if err != nil || d.entry.Loc == "" {
			return err
		}
	}
	return d.emit(d.entry)
}

func attribute(t xml.StartElement, name string) string {
	for _, a := range t.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}
