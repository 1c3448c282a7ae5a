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

// setting holds what applying rules depends on, besides the URL and the rules.
type setting struct {
	source Source
	// keepsShape leaves out every move of [Reshaping]. The query is still repaired.
	keepsShape bool
}

func (r *Request) setting() setting { return setting{r.Source, r.Skip&Shape == Shape} }

var decodeSlashes = strings.NewReplacer("%2F", "/", "%2f", "/")

func hasEncodedSlash(path string) bool {
	return strings.IndexByte(path, '%') >= 0 && (strings.Contains(path, "%2F") || strings.Contains(path, "%2f"))
}

// apply runs the rules in on over the URL, whether or not it is exempt, but for
// [Redirects]. Its result is a fixed point of those rules.
func (p *Policy) apply(u canon.URL, on Set, s setting) form {
	if on&p.spellingOff == 0 {
		return p.applyAll(u, on, s)
	}
	offAt := func(u canon.URL) Set { return p.blockFor(spell(u.Path())).spellingOff }
	off := offAt(u)
	f := p.applyAll(u, on&^off, s)
	if stillOff := off & offAt(f.url); stillOff != off {
		// The path has moved out of the block that turned the rules off.
		return p.applyAll(u, on&^stillOff, s)
	}
	return f
}

// applyAll is apply once it is known which spelling rules hold at the path.
func (p *Policy) applyAll(u canon.URL, on Set, s setting) form {
	f := form{url: u}
	p.applySite(&f, on, s.source)
	siteRules := f.fired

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
	if on&(pathMoves|queryRules) == 0 {
		return f
	}

	path, query, hasQuery := strings.Cut(target, "?")
	at, moved := p.applyPath(&f, path, on, s)
	query, edited := p.applyQuery(&at, query, on)
	if moved|edited == 0 {
		return f
	}
	if edited&RepairLinks != 0 {
		// The repair may uncover a signature, which any other change would break.
		repaired, _ := at.block.editQuery(u.Query(), RepairLinks, false)
		if p.isSigned(repaired) {
			f.url.Target = u.Path() + "?" + repaired
			return form{url: f.url, fired: siteRules | RepairLinks, badHost: f.badHost}
		}
	}
	f.fired |= moved | edited
	f.url.Target = at.path
	if query != "" || hasQuery && edited == 0 {
		f.url.Target = at.path + "?" + query
	}
	return f
}

// applyPath drops path parameters and settles the path's shape. It sets f.unshaped.
func (p *Policy) applyPath(f *form, path string, on Set, s setting) (place, Set) {
	unshaped, dropped := p.settle(p.locate(path, on), on&^Reshaping)
	if s.keepsShape {
		return unshaped, dropped
	}
	at, reshaped := p.settle(unshaped, on)
	if reshaped != 0 && (unshaped.block.verify || at.block.verify) {
		f.unshaped = unshaped.path
	}
	return at, dropped | reshaped
}

func (p *Policy) applyQuery(at *place, query string, on Set) (string, Set) {
	b := at.block
	hasNoEmptyPair := on&EmptyQuery != 0
	if query == "" || at.exempt || on&b.rules&queryRules == 0 || hasNoEmptyPair && b.leavesQuery(query, on) {
		return query, 0
	}
	// Ignored names stay where they are, also when it is another action's turn.
	return b.editQuery(query, on, p.Active()&IgnoreParams != 0)
}
