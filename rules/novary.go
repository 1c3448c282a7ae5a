package rules

import (
	"net/url"
	"slices"
	"strings"
)

// NoVarySearch returns the No-Vary-Search header that the active parameter
// rules justify for a path with an optional query, or "" if they justify none.
// The header knows no prefixes, so "utm_*" is written as its well-known members.
func (p *Policy) NoVarySearch(target string) string {
	return p.noVarySearchWithout(target, 0)
}

// NoVarySearchFor is [Policy.NoVarySearch] for one request. It claims nothing
// for a rule that passes the request by.
func (p *Policy) NoVarySearchFor(r Request) string {
	if p.Exemption(r) != "" {
		return ""
	}
	return p.noVarySearchWithout(r.URL.Target, p.Active()&^p.actionsFor(&r).all())
}

func (p *Policy) noVarySearchWithout(target string, skip Set) string {
	path, query, _ := strings.Cut(target, "?")
	at := p.locate(path, 0)
	if at.exempt || p.isSigned(query) {
		return ""
	}
	on := p.Active() & at.block.rules
	// "key-order" would let a browser take x[0]=b&x[1]=a for x[1]=a&x[0]=b.
	if on&SortParams != 0 && holdsOrderedNames(query) {
		skip |= SortParams
	}
	if skip&on&(IgnoreParams|DropParams|SortParams) != 0 {
		return at.block.noVarySearch(on &^ skip)
	}
	return p.noVarySearch[at.block.number]
}

// describeBlocks computes each block's usual No-Vary-Search header once.
func (p *Policy) describeBlocks() {
	p.noVarySearch = make([]string, 1+len(p.blocks))
	for b := range p.allBlocks() {
		p.noVarySearch[b.number] = b.noVarySearch(p.Active() & b.rules)
	}
}

// noVarySearch says nothing for keep_params: the header's "except" list is
// case-sensitive, so a cache would ignore "?Q=x" where the origin gets it.
func (b *block) noVarySearch(on Set) string {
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
