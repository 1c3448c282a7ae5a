package plan

import (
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
// The function suspended returns the rules that are suspended at a URL's path already.
func (o *OriginRedirect) SendsBack(policy *rules.Policy, suspended func(canon.URL) rules.Set) rules.Set {
	// An origin that undoes one rule with each redirect is sent back to the start
	// of its chain, and not to the URL just served.
	if suspended(o.Served) != 0 {
		start, _ := policy.Canonical(o.Served, rules.Redirects)
		if back, fired := policy.Canonical(o.Location, rules.Redirects); fired != 0 && samePlace(back, start) {
			return fired
		}
	}
	// The next request may miss any of these groups of rules. They may be in shadow, suspended, skipped
	// as they were for this request, or off under Authorization; a move may be made in part or
	// not at all; and a line may yield. Whichever rules are left can be the ones that loop.
	declared := policy.Declared()
	on := declared.Active()
	groups := []rules.Set{
		on &^ policy.Active(), suspended(o.Location), o.Skipped, on & hostRules,
		on & rules.LowercasePath, on & rules.RepairLinks, rules.Shape, on & rules.Redirects,
	}
	var looping rules.Set
	for _, leftOut := range unions(groups) {
		looping |= o.rulesLeadingBack(declared, leftOut)
	}
	return looping
}

// unions returns each set that any number of the groups make together.
func unions(groups []rules.Set) []rules.Set {
	all := []rules.Set{0}
	for _, group := range groups {
		for _, earlier := range all {
			if union := earlier | group; !slices.Contains(all, union) {
				all = append(all, union)
			}
		}
	}
	return all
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
