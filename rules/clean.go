package rules

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// Clean is the quick test for a canonical URL. If it reports true, no rule fires
// on the URL, whoever sends it. If not, only [Policy.Decide] can tell.
func (p *Policy) Clean(u *canon.URL) bool {
	on := p.Active()
	if u.Host != p.hostName || p.hostPort != "" || on&Scheme != 0 && u.Scheme == "http" {
		f := form{url: *u}
		if p.applySite(&f, on, FromClient); f.fired != 0 || f.badHost {
			return false
		}
	}
	if _, respelled := canon.All.Target(u.Target); respelled != 0 || !strings.HasPrefix(u.Target, "/") {
		return false
	}
	path, query := u.Target, ""
	if i := strings.IndexByte(path, '?'); i >= 0 {
		path, query = path[:i], path[i+1:]
	}
	if on&EncodedSlash != 0 && hasEncodedSlash(path) {
		return false
	}
	b := p.blockFor(path)
	if rule, _ := p.nextMove(&place{path: path, spelled: path, block: b}, on); rule != 0 {
		return false
	}
	return query == "" || b.leavesQuery(query, on&b.rules&params)
}

// leavesQuery reports whether one pass shows that the rules change nothing in a
// query without empty pairs.
func (b *block) leavesQuery(query string, on Set) bool {
	var previous string
	for first, more := true, on != 0; more; first = false {
		var pair string
		pair, query, more = match.NextPair(query)
		name := match.Name(pair)
		if on&IgnoreParams != 0 && b.ignore.Has(name) || on&DropParams != 0 && b.drop.Has(name) || on&KeepParams != 0 && !b.keep.Has(name) {
			return false
		}
		// Names that rise are in order, and none is repeated.
		if !first && on&(SortParams|DuplicateParams) != 0 && compareNames(previous, name, true) >= 0 {
			return false
		}
		previous = name
	}
	return true
}
