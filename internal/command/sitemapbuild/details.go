package sitemapbuild

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
)

var inXML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "'", "&apos;", `"`, "&quot;")

// detailsXML writes what an old sitemap's entry says besides its address and date.
func (b *Builder) detailsXML(old *sitemap.Entry) string {
	var xml strings.Builder
	if old.ChangeFreq != "" {
		xml.WriteString("<changefreq>" + old.ChangeFreq + "</changefreq>")
	}
	if old.Priority != "" {
		xml.WriteString("<priority>" + old.Priority + "</priority>")
	}
	for i := range old.Extensions {
		e := &old.Extensions[i]
		if e.IsAlternate() {
			b.respellAlternate(e)
		}
		b.writeElement(&xml, e, sitemap.Namespace)
	}
	return xml.String()
}

// respellAlternate gives an hreflang link within the site the form that entries get.
func (b *Builder) respellAlternate(link *sitemap.Element) {
	for i, a := range link.Attributes {
		if a.Local != "href" {
			continue
		}
		if folded, err := b.fold(strings.TrimSpace(a.Value)); err == nil && folded.Host == b.base.Host {
			link.Attributes[i].Value = b.origin + escaped(folded.Target)
		}
	}
}

// writeElement writes an element inside one whose default namespace is given.
// A usual namespace gets its usual prefix, and any other is declared in place.
func (b *Builder) writeElement(xml *strings.Builder, e *sitemap.Element, defaultSpace string) {
	name, declaration := e.Local, ""
	if prefix := b.usePrefix(e.Space); prefix != "" {
		name = prefix + ":" + name
	} else if e.Space != defaultSpace {
		declaration, defaultSpace = ` xmlns="`+inXML.Replace(e.Space)+`"`, e.Space
	}
	xml.WriteString("<" + name + declaration)
	for i, a := range e.Attributes {
		prefix := b.usePrefix(a.Space)
		if prefix == "" && a.Space != "" {
			prefix = fmt.Sprint("a", i)
			fmt.Fprintf(xml, ` xmlns:%s="%s"`, prefix, inXML.Replace(a.Space))
		}
		fmt.Fprintf(xml, ` %s="%s"`, sitemap.Name{Prefix: prefix, Local: a.Local}, inXML.Replace(a.Value))
	}
	if e.Text == "" && e.Children == nil {
		xml.WriteString("/>")
		return
	}
	xml.WriteString(">")
	for i := range e.Children {
		b.writeElement(xml, &e.Children[i], defaultSpace)
	}
	xml.WriteString(inXML.Replace(e.Text) + "</" + name + ">")
}

// usePrefix returns the usual prefix of a namespace, if it has one, and has each urlset declare it.
func (b *Builder) usePrefix(space string) string {
	prefix := sitemap.UsualPrefix(space)
	if prefix != "" && prefix != "xml" && !slices.Contains(b.prefixes, prefix) {
		b.prefixes = append(b.prefixes, prefix)
	}
	return prefix
}
