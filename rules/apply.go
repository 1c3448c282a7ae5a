package rules

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// form is a URL after some rules.
type form struct {
	url      canon.URL
	fired    Set
	unshaped string // see Decision.Unshaped
	badHost  bool
}

var decodeSlashes = strings.NewReplacer("%2F", "/", "%2f", "/")

func hasEncodedSlash(path string) bool {
	return strings.IndexByte(path, '%') >= 0 && (strings.Contains(path, "%2F") || strings.Contains(path, "%2f"))
}

// apply runs the rules in on over the URL, whether or not it is exempt. Its
// result is a fixed point of those rules.
func (p *Policy) apply(u canon.URL, on Set, source Source) form {
	f := form{url: u}
	p.applySite(&f, on, source)

	target := u.Target
	if on&EncodedSlash != 0 && p.config.EncodedSlash == "decode" {
		if path := u.Path(); hasEncodedSlash(path) {
			target = decodeSlashes.Replace(path) + target[len(path):]
			f.fired |= EncodedSlash
		}
	}
	target, respelled := canon.Rules(on & Spelling).Target(target)
	f.fired |= Set(respelled)
	f.url.Target = target
	if on&(Shape|params) == 0 {
		return f
	}

	path, query, hasQuery := strings.Cut(target, "?")
	at := p.locate(path, on)
	before := at
	reshaped := p.settle(&at, on)
	if reshaped != 0 && (before.block.verify || at.block.verify) {
		f.unshaped = path
	}
	var edited Set
	if query != "" && !at.exempt && (on&EmptyQuery == 0 || !at.block.leavesQuery(query, on&at.block.rules&params)) {
		// Ignored names stay where they are, also when it is another action's turn.
		if query, edited = at.block.editQuery(query, on, p.Active()&IgnoreParams != 0); edited != 0 {
			hasQuery = query != ""
		}
	}
	if reshaped|edited != 0 {
		f.fired |= reshaped | edited
		if f.url.Target = at.path; hasQuery {
			f.url.Target = at.path + "?" + query
		}
	}
	return f
}
