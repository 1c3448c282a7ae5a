package sitemap

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxElements bounds the elements and attributes of one entry's extensions. The protocol's 1,000 images need 2,000.
const maxElements = 50_000

// dialect names the elements of one kind of file, which its root tells.
type dialect struct {
	itemDepth int // where the root is 1
	itemName  string
	// fields are the children of an item that are read, in the order of the field constants.
	fields []string
	// hasSchema reports that the file is one of sitemaps.org's, and no feed.
	hasSchema, isIndex bool
}

// The fields of an item, in the order that the schema of a urlset demands.
const (
	locField = iota
	lastModField
	changeFreqField
	priorityField
	extensionField
	noField = -1
)

var dialects = map[string]dialect{
	"urlset":       {itemDepth: 2, itemName: "url", fields: []string{"loc", "lastmod", "changefreq", "priority"}, hasSchema: true},
	"sitemapindex": {itemDepth: 2, itemName: "sitemap", fields: []string{"loc", "lastmod"}, hasSchema: true, isIndex: true},
	"feed":         {itemDepth: 2, itemName: "entry", fields: []string{"link", "updated"}},
	"rss":          {itemDepth: 3, itemName: "item", fields: []string{"link"}},
}

// item is the state of reading one <url>, <sitemap> or item of a feed.
type item struct {
	isOpen bool
	entry  Entry
	space  string // its namespace: <image:loc> is not its address

	seen     [extensionField + 1]bool
	furthest int // the last field in the schema's order that was seen
	field    int // the open field, or noField
	text     []byte
	bareText []byte // text that stands directly in the item

	extension []Element // the open elements of an extension, the outermost first
	elements  int
}

func (d *document) openElement(name Name, line int) error {
	switch depth := len(d.open); {
	case depth == 1:
		return d.openRoot(name, line)
	case depth == d.itemDepth:
		d.openItem(name, line)
	case !d.item.isOpen:
	case len(d.item.extension) > 0:
		return d.openExtension(name, line)
	case depth == d.itemDepth+1:
		return d.openChild(name, line)
	case d.item.field != noField && d.hasSchema:
		d.detail("schema", line, "<%.40s> stands inside <%s>, which holds only text: remove it", name, d.fields[d.item.field])
	}
	return nil
}

func (d *document) openRoot(name Name, line int) error {
	if d.root.Local != "" {
		return &Problem{Code: "xml_syntax", Line: line, Message: "a second document follows the first: give each its own file, and list them in an index"}
	}
	dialect, known := dialects[name.Local]
	if !known {
		return &Problem{Code: "not_a_sitemap", Line: line, Message: fmt.Sprintf("starts with <%.40s>: a sitemap starts with <urlset> or <sitemapindex>", name.Local)}
	}
	d.root, d.dialect = name, dialect
	if d.hasSchema && name.Space != Namespace {
		d.report(Problem{Code: "wrong_namespace", Line: line, Harmless: true, Message: fmt.Sprintf("the namespace is %.200q: write xmlns=%q", name.Space, Namespace)})
	}
	d.checkAttributes(name, line)
	return nil
}

// checkAttributes reports any attribute of the protocol's own elements, since the schema has none.
func (d *document) checkAttributes(name Name, line int) {
	for _, a := range d.attributes {
		namesSchema := a.Space == schemaInstanceNamespace && (a.Local == "schemaLocation" || a.Local == "noNamespaceSchemaLocation")
		if d.hasSchema && !namesSchema {
			d.strictDetail(line, "<%.40s> takes no attribute %.40s: remove it", name, a.Name)
		}
	}
}

func (d *document) openItem(name Name, line int) {
	switch {
	case name.Local == d.itemName:
		d.item = item{
			isOpen: true, entry: Entry{Line: line, Part: d.isIndex}, space: name.Space,
			field: noField, text: d.item.text[:0], bareText: d.item.bareText[:0],
		}
		if d.hasSchema && name.Space != d.root.Space {
			d.detail("schema", line, "<%.40s> is not in the sitemap's namespace: remove its own", name)
		}
		d.checkAttributes(name, line)
	case !d.hasSchema:
	case name.Space == d.root.Space:
		d.report(Problem{Code: "xml_syntax", Line: line, Message: fmt.Sprintf("<%.40s> does not belong in <%s>: write <%s><loc>", name.Local, d.root.Local, d.itemName)})
	default:
		d.strictDetail(line, "<%.40s> does not belong in <%s>: move it into a <%s>, or remove it", name, d.root.Local, d.itemName)
	}
}

// openChild opens a field or an extension of the item.
func (d *document) openChild(name Name, line int) error {
	field := slices.Index(d.fields, name.Local)
	switch {
	case name.Space == d.item.space && field >= 0:
		d.openField(field, name, line)
	case !d.hasSchema:
	case name.Space == d.item.space || name.Space == "":
		d.detail("schema", line, "<%.40s> does not belong in <%s>, which takes %s: correct its name or its namespace, or remove it", name, d.itemName, strings.Join(d.fields, ", "))
	case d.isIndex:
		d.strictDetail(line, "<%.40s> does not belong in an index: move it to the page's own entry", name)
	case d.Detailed:
		d.item.furthest = extensionField
		return d.openExtension(name, line)
	}
	return nil
}

func (d *document) openField(field int, name Name, line int) {
	it := &d.item
	if d.root.Local == "feed" && field == locField {
		link := Element{Attributes: d.attributes}
		if rel := link.Attribute("rel"); it.entry.Loc == "" && (rel == "" || rel == "alternate") {
			it.entry.Loc, it.entry.Line = link.Attribute("href"), line
		}
		return
	}
	switch {
	case it.seen[field] && !d.hasSchema:
		return
	case it.seen[field] && field == locField:
		d.report(Problem{Code: "xml_syntax", Line: line, Message: fmt.Sprintf("a second <loc>: give each its own <%s>", d.itemName)})
		return
	case it.seen[field]:
		d.detail("schema", line, "a second <%s>: keep one", name)
		return
	case field < it.furthest && d.hasSchema && !d.isIndex:
		d.strictDetail(line, "<%s> comes too late: the order is loc, lastmod, changefreq, priority, and then extensions", name)
	}
	it.seen[field], it.furthest = true, max(field, it.furthest)
	it.field, it.text = field, it.text[:0]
	d.checkAttributes(name, line)
}

func (d *document) openExtension(name Name, line int) error {
	d.item.elements += 1 + len(d.attributes)
	if d.item.elements > maxElements {
		return &Problem{Code: "too_large", Line: line, Message: "one entry holds more than 50,000 elements and attributes: list fewer images or videos. The rest was not read"}
	}
	d.item.extension = append(d.item.extension, Element{Name: name, Line: line, Attributes: slices.Clone(d.attributes)})
	d.item.text = d.item.text[:0]
	return nil
}

func (d *document) addText(t *token) error {
	it, depth := &d.item, len(d.open)
	if it.isOpen && (it.field != noField || len(it.extension) > 0) {
		it.text = append(it.text, t.text...)
		if len(it.text) > maxToken {
			return &Problem{Code: "too_large", Line: t.line, Message: "one element holds more than 4 MiB of text: remove it. The rest was not read"}
		}
		return nil
	}
	text := trimSpace(t.text)
	if len(text) == 0 {
		return nil
	}
	line := t.line + bytes.Count(t.text[:bytes.Index(t.text, text)], []byte("\n"))
	switch {
	case depth == 0:
		d.detail("xml_syntax", line, "the text %.40q stands outside the root element: remove it", text)
	case it.isOpen && depth == d.itemDepth && len(it.bareText) < maxToken:
		it.bareText = append(it.bareText, text...)
	case depth == 1 && d.hasSchema:
		d.detail("schema", line, "the text %.40q stands outside any <%s>: remove it", text, d.itemName)
	}
	return nil
}

// closeElement closes the innermost open element.
func (d *document) closeElement() {
	it, depth := &d.item, len(d.open)
	switch {
	case !it.isOpen:
	case len(it.extension) > 0:
		it.closeExtension()
	case depth == d.itemDepth+1 && it.field != noField:
		d.closeField(d.open[depth-1].line)
	case depth == d.itemDepth:
		d.closeItem()
	}
}

func (it *item) closeExtension() {
	last := len(it.extension) - 1
	closed := it.extension[last]
	closed.Text = string(trimSpace(it.text))
	it.extension, it.text = it.extension[:last], it.text[:0]
	if last == 0 {
		it.entry.Extensions = append(it.entry.Extensions, closed)
	} else {
		it.extension[last-1].Children = append(it.extension[last-1].Children, closed)
	}
}

func (d *document) closeField(line int) {
	it := &d.item
	text := bytes.TrimSpace(it.text)
	switch it.field {
	case locField:
		it.entry.Loc, it.entry.Line = string(text), line
	case lastModField:
		it.entry.LastMod, it.entry.LastModLine = string(text), line
	case changeFreqField:
		it.entry.ChangeFreq = d.readChangeFreq(it.text, line)
	case priorityField:
		it.entry.Priority = d.readPriority(text, line)
	}
	it.field = noField
}

var changeFrequencies = []string{"always", "hourly", "daily", "weekly", "monthly", "yearly", "never"}

// readChangeFreq returns the value that was meant, or "".
func (d *document) readChangeFreq(written []byte, line int) string {
	for _, value := range changeFrequencies {
		if string(written) == value {
			return value
		}
		if bytes.EqualFold(trimSpace(written), []byte(value)) {
			d.strictDetail(line, "changefreq is %.40q: write %s, in lower case and with no space around it", written, value)
			return value
		}
	}
	d.detail("schema", line, "changefreq is %.40q: write one of %s, or remove it", written, strings.Join(changeFrequencies, ", "))
	return ""
}

// fromZeroToOne matches the schema's decimals from 0.0 to 1.0.
var fromZeroToOne = regexp.MustCompile(`^(?:\+?(?:0*\.\d+|0+\.?|0*1(?:\.0*)?)|-(?:0*\.0+|0+\.?))$`)

// readPriority returns the value if it is valid, and otherwise "".
func (d *document) readPriority(written []byte, line int) string {
	if !d.Detailed {
		return ""
	}
	if !fromZeroToOne.Match(written) {
		d.detail("schema", line, "priority is %.40q: write a number from 0.0 to 1.0, or remove it", written)
		return ""
	}
	return d.intern(written)
}

func (d *document) closeItem() {
	it := &d.item
	it.isOpen = false
	if it.entry.Loc == "" {
		it.entry.Loc = string(it.bareText)
		d.report(Problem{Code: "missing_loc", Line: it.entry.Line, Harmless: true, Message: fmt.Sprintf("<%s> has no <%s>: put its address in one", d.itemName, d.fields[locField])})
	} else if len(it.bareText) > 0 && d.hasSchema {
		d.detail("schema", it.entry.Line, "the text %.40q stands directly in <%s>: remove it", it.bareText, d.itemName)
	}
	if it.entry.Loc != "" {
		d.emit(it.entry)
	}
}
