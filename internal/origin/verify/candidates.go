package verify

import (
	"slices"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// candidate is one target that a move may have.
type candidate struct {
	Move
	// without holds the rules of the move that this target leaves out.
	without rules.Set
}

// maxShortCuts bounds the partial repairs that are tried for one path.
const maxShortCuts = 3

// candidates lists a move's targets in the order in which they are tried. First come
// all rules, and then all but lowercase_path, so that /pt-BR/ajuda keeps its case and
// still gains its slash. Under repair_links those two are tried for each way to cut the
// path's end, and last for the path uncut.
//
// The shortest cut comes first, since /Yahoo!. more likely means /Yahoo! than /Yahoo. But
// if the path has a page uncut, only copies of that page can hold, and the cleanest comes first.
func (o Origin) candidates(m Move, hasPage bool) []candidate {
	var all []candidate
	add := func(path string, skip, without rules.Set) {
		for _, lowercase := range slices.Compact([]rules.Set{0, m.Rules & rules.LowercasePath}) {
			d := o.Policy.Decide(rules.Request{Method: o.method(), URL: weburl.WithTarget(m.From, path), Skip: m.Skipped | skip | lowercase | rules.Redirects})
			c := candidate{Move: m, without: without | lowercase}
			c.To, c.Rules = weburl.WithTarget(m.To, d.URL.Path()), m.Rules&^c.without
			isNew := !slices.ContainsFunc(all, func(earlier candidate) bool { return earlier.To == c.To })
			if isNew && c.To != m.From {
				all = append(all, c)
			}
		}
	}
	repairs := m.Rules&rules.RepairLinks != 0
	if repairs && !hasPage {
		if m.Rules&(rules.StripExtension|rules.StripIndex) != 0 {
			add(m.From.Target, rules.RepairLinks, rules.RepairLinks) // in /Yahoo!.html the mark is part of the name
		}
		for _, path := range o.shortCuts(m) {
			add(path, rules.RepairLinks, 0)
		}
	}
	all = append(all, candidate{Move: m})
	if m.Rules&(rules.RepairLinks|rules.LowercasePath) != 0 {
		add(m.From.Target, 0, 0)
	}
	if repairs {
		add(m.From.Target, rules.RepairLinks, rules.RepairLinks)
	}
	return all
}

// shortCuts returns the path less one final mark, less two, and so on, short of the whole repair.
func (o Origin) shortCuts(m Move) (cuts []string) {
	path := m.From.Target
	u, _ := o.Policy.Only(rules.RepairLinks).Canonical(m.From, 0)
	repaired := u.Target
	for end := len(repaired); end < len(path); {
		c, next := urlbyte.Next(path, end)
		isInsideCharacter := c&0xC0 == 0x80
		if end > len(repaired) && !isInsideCharacter {
			cuts = append(cuts, path[:end])
		}
		end = next
	}
	slices.Reverse(cuts)
	return cuts[:min(len(cuts), maxShortCuts)]
}
