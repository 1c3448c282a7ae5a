package rules

import (
	"net/url"
	"slices"
	"strings"
)

// NoVarySearch returns the No-Vary-Search header that the active parameter
// rules justify for a path, or "" if they justify none. The header knows no
// prefixes, so "utm_*" is written as its well-known members.
func (p *Policy) NoVarySearch(path string) string {
	return p.noVarySearch[p.blockFor(spell(path))]
}

// describeBlocks computes each block's No-Vary-Search header once.
func (p *Policy) describeBlocks() {
	p.noVarySearch = map[*block]string{&p.site: p.site.noVarySearch(p.Active())}
	for i := range p.blocks {
		p.noVarySearch[&p.blocks[i]] = p.blocks[i].noVarySearch(p.Active())
	}
}

// noVarySearch says nothing for keep_params: the header's "except" list is
// case-sensitive, so a cache would ignore "?Q=x" where the origin gets it.
func (b *block) noVarySearch(active Set) string {
	on := active & b.rules
	var names, parts []string
	if on&IgnoreParams != 0 {
		names = b.ignore.Spelled()
	}
	if on&DropParams != 0 {
		names = append(names, b.drop.Spelled()...)
	}
	if on&SortParams != 0 {
		parts = append(parts, "key-order")
	}
	if len(names) > 0 {
		slices.Sort(names)
		names = slices.Compact(names)
		for i, name := range names {
			names[i] = `"` + url.QueryEscape(name) + `"`
		}
		parts = append(parts, "params=("+strings.Join(names, " ")+")")
	}
	return strings.Join(parts, ", ")
}
