package sitemap

import (
	"bytes"
	"slices"
	"strings"
)

// Name is the name of an element or attribute.
type Name struct {
	// Space is the namespace, and Prefix what the file called it.
	Space, Prefix, Local string
}

// String returns the name as the file wrote it.
func (n Name) String() string {
	if n.Prefix == "" {
		return n.Local
	}
	return n.Prefix + ":" + n.Local
}

// Attribute is an attribute that declares no namespace.
type Attribute struct {
	Name
	Value string
}

// Element is an extension of an entry, such as <image:image>, or a part of one.
type Element struct {
	Name
	Line       int
	Attributes []Attribute
	// Text is without the space around it.
	Text     string
	Children []Element
}

// Attribute returns the value of an attribute without a prefix, or "".
func (e *Element) Attribute(name string) string {
	for _, a := range e.Attributes {
		if a.Local == name && a.Prefix == "" {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// Child returns the first child with the name in the element's own namespace, or nil.
func (e *Element) Child(local string) *Element {
	i := slices.IndexFunc(e.Children, func(child Element) bool { return child.Local == local && child.Space == e.Space })
	if i < 0 {
		return nil
	}
	return &e.Children[i]
}

// IsAlternate reports whether the element is an <xhtml:link> to another language's page.
func (e *Element) IsAlternate() bool {
	return e.Space == XHTMLNamespace && e.Local == "link" && e.Attribute("media") == ""
}

// The namespaces of the extensions that search engines read.
const (
	XHTMLNamespace = "http://www.w3.org/1999/xhtml"
	ImageNamespace = "http://www.google.com/schemas/sitemap-image/1.1"
	VideoNamespace = "http://www.google.com/schemas/sitemap-video/1.1"
	NewsNamespace  = "http://www.google.com/schemas/sitemap-news/0.9"

	xmlNamespace            = "http://www.w3.org/XML/1998/namespace"
	schemaInstanceNamespace = "http://www.w3.org/2001/XMLSchema-instance"
)

// UsualNamespace returns the namespace that a prefix stands for in nearly every sitemap, or "".
func UsualNamespace(prefix string) string { return usualNamespaces[prefix] }

// UsualPrefix is the reverse of [UsualNamespace].
func UsualPrefix(space string) string {
	for prefix, usual := range usualNamespaces {
		if usual == space {
			return prefix
		}
	}
	return ""
}

var usualNamespaces = map[string]string{
	"xhtml": XHTMLNamespace, "image": ImageNamespace, "video": VideoNamespace, "news": NewsNamespace, "xml": xmlNamespace,
}

// namespaces knows the prefixes that the open elements declare.
type namespaces struct {
	bindings []binding         // the innermost last
	names    map[string]string // so that a name that recurs is allocated once
}

type binding struct{ prefix, space string }

func (n *namespaces) intern(text []byte) string {
	const maxNames, maxLength = 1000, 200
	name, known := n.names[string(text)]
	if !known {
		name = string(text)
		if len(n.names) < maxNames && len(name) <= maxLength {
			n.names[name] = name
		}
	}
	return name
}

// declare takes the attribute if it is a declaration, and reports whether it is.
func (n *namespaces) declare(a attribute) bool {
	prefix, isPrefixed := bytes.CutPrefix(a.name, []byte("xmlns:"))
	switch {
	case isPrefixed:
		n.bindings = append(n.bindings, binding{n.intern(prefix), n.intern(a.value)})
	case string(a.name) == "xmlns":
		n.bindings = append(n.bindings, binding{"", n.intern(a.value)})
	default:
		return false
	}
	return true
}

// resolve returns an element's name, and whether its prefix is declared. One
// that is not gets its usual namespace, or else one of its own.
func (n *namespaces) resolve(written string) (name Name, declared bool) {
	name.Local = written
	if prefix, local, ok := strings.Cut(written, ":"); ok {
		name.Prefix, name.Local = prefix, local
	}
	for _, b := range slices.Backward(n.bindings) {
		if b.prefix == name.Prefix {
			name.Space = b.space
			return name, true
		}
	}
	if name.Prefix == "" {
		return name, true
	}
	name.Space = UsualNamespace(name.Prefix)
	if name.Space == "" {
		name.Space = "urn:undeclared:" + name.Prefix
	}
	return name, name.Prefix == "xml"
}
