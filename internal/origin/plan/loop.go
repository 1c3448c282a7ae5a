package plan

import (
	"cmp"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// OriginRedirect is a redirect that the origin has given a client.
type OriginRedirect struct {
	// Served is the URL that the origin got, and Location where it sends the client.
	Served, Location canon.URL
	// Skipped holds the rules that were left out for this request.
	Skipped rules.Set
}

// SendsBack returns the rules that would lead from the redirect's Location back to the URL just
// served, which is a loop. Scheme and port do not count: origins name those behind the proxy.
// The function suspended returns the rules that wait at a URL's path already.
func (o *OriginRedirect) SendsBack(policy *rules.Policy, suspended func(canon.URL) rules.Set) rules.Set {
	// An origin that undoes one rule with each redirect is sent back to the start
	// of its chain, and not to the URL just served.
	if suspended(o.Served) != 0 {
		start, _ := policy.Canonical(o.Served, rules.Redirects)
		if back, fired := policy.Canonical(o.Location, rules.Redirects); fired != 0 && samePlace(back, start) {
			return fired
		}
	}
	// The next request may keep its shape or a part of it, pass a line that yields, or miss the rules that
	// are in shadow, suspended or skipped, as those for the host are under Authorization. Any of these can be the one that loops.
	declared := policy.Declared()
	shadowed := declared.Active() &^ policy.Active()
	waiting := shadowed | suspended(o.Location)
	for _, leftOut := range slices.Compact([]rules.Set{shadowed, shadowed | o.Skipped, waiting, waiting | o.Skipped, waiting | o.Skipped | hostRules, 0}) {
		for _, kept := range slices.Compact([]rules.Set{0, declared.Active() & rules.LowercasePath, declared.Active() & rules.RepairLinks, rules.Shape}) {
			if fired := cmp.Or(o.rulesLeadingBack(declared, leftOut|kept), o.rulesLeadingBack(declared, leftOut|kept|rules.Redirects)); fired != 0 {
				return fired
			}
		}
	}
	return 0
}

// rulesLeadingBack also finds the rules that would take over once the first are
// suspended, as strip_index does from listed_form.
func (o *OriginRedirect) rulesLeadingBack(policy *rules.Policy, skip rules.Set) (all rules.Set) {
	for {
		back, fired := policy.Canonical(o.Location, skip|all)
		if fired&^all == 0 || !samePlace(back, o.Served) {
			return all
		}
		all |= fired
	}
}

func samePlace(a, b canon.URL) bool {
	return a.Target == b.Target && weburl.HostName(a.Host) == weburl.HostName(b.Host)
}
