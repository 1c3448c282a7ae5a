package edge

import (
	"slices"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/landing"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// suspension records that the origin insists on a location that some rules would
// redirect to the URL that it served. Those rules wait at that location's path.
type suspension struct {
	kind             verify.Conflict // Loop or CanonicalTag
	rules            rules.Set
	served, location canon.URL
	// recheckAt is when a suspension for a tag is to be confirmed by the next page.
	recheckAt time.Time
}

// tagSuspensionLife is how long a suspension for a tag waits for that page. Were
// it to end unconfirmed, each rare visit of a crawler would get the redirect again.
const tagSuspensionLife = 7 * 24 * time.Hour

// Size implements [cache.Value].
func (s *suspension) Size() int { return 200 + len(s.served.String()) + len(s.location.String()) }

// key is that of the location's path, or for hex_case under a tag that of its whole host.
func (s *suspension) key() cache.Key {
	if s.kind == verify.CanonicalTag && s.rules == rules.HexCase {
		return hostSuspensionKey(s.location)
	}
	return suspensionKey(s.location)
}

func hostSuspensionKey(u canon.URL) cache.Key {
	return cache.Key{Kind: "suspension", Host: weburl.HostName(u.Host)}
}

func suspensionKey(u canon.URL) cache.Key {
	key := hostSuspensionKey(u)
	key.Path, _ = canon.All.Target(u.Path())
	return key
}

func (e *Engine) hasSuspensions() bool {
	until := e.suspendedUntil.Load()
	return until != 0 && time.Now().UnixNano() <= until
}

func (e *Engine) suspensionAt(key cache.Key) (s *suspension, due bool) {
	value, due := e.prober.Cache.Get(key)
	s, _ = value.(*suspension)
	return s, due
}

func (e *Engine) suspend(s *suspension) {
	life := e.prober.Life
	if s.kind == verify.CanonicalTag {
		s.recheckAt, life = time.Now().Add(life), max(life, tagSuspensionLife)
	}
	s.served, s.location = cloneURL(s.served), cloneURL(s.location) // they may be small parts of a long page
	until := time.Now().Add(life).UnixNano()
	if until > e.suspendedUntil.Load() {
		e.suspendedUntil.Store(until)
	}
	e.prober.Cache.Put(s.key(), s, life)
}

func cloneURL(u canon.URL) canon.URL {
	return canon.URL{Scheme: u.Scheme, Host: strings.Clone(u.Host), Target: strings.Clone(u.Target)}
}

// suspendedRules returns the rules that wait at the request's path, and reports
// those among them that fired. The others count too, since one may fire only once
// another is taken back, as ignore_params does when a path keeps its shape.
func (v *visit) suspendedRules(fired rules.Set) (suspended rules.Set) {
	if !v.hasSuspensions() {
		return 0
	}
	for _, key := range [...]cache.Key{suspensionKey(v.URL), hostSuspensionKey(v.URL)} {
		s, _ := v.suspensionAt(key)
		if s == nil {
			continue
		}
		suspended |= s.rules
		if s.rules&fired == 0 {
			continue
		}
		v.reportSuspension(s)
		if s.kind == verify.CanonicalTag && time.Now().After(s.recheckAt) {
			v.dueSuspension = s
		}
	}
	return suspended
}

// checkLoop suspends the rules that would send the origin's Location back to the URL just served.
func (v *visit) checkLoop(served canon.URL, skipped rules.Set, header string) {
	base := withTarget(v.URL, served.Target) // the origin wrote a relative Location for the path that it saw
	location, ok := weburl.Resolve(base, header)
	if !ok || v.policy.Exemption(v.Request) != "" {
		return
	}
	if v.Source != rules.FromClient && location.Host == v.URL.Host {
		location.Host, _, _ = canon.All.Host(location.Scheme, location.Host) // the proxy's spelling is never redirected
	}
	location.Target, _ = canon.Escape.Target(location.Target) // as a client sends it
	old, due := v.suspensionAt(suspensionKey(location))
	var already rules.Set
	if old != nil {
		already = old.rules
	}
	fired := v.sendsBack(location, served, already, skipped)
	if fired == 0 {
		return
	}
	v.undone = &suspension{kind: verify.Loop, rules: fired, served: served, location: location}
	if all := already | fired&^rules.Scheme; all != already || due {
		v.suspend(&suspension{kind: verify.Loop, rules: all, served: served, location: location})
	}
	// Under host, any other site looks like a spelling of this one. That is a
	// loop only if its requests come here, and is reported when one does.
	if weburl.SameSite(location.Host, served.Host) {
		v.reportSuspension(v.undone)
	}
}

// sendsBack returns the rules that lead from location to served, if any do. A
// request may also keep its shape, pass a line that yields, and miss the
// rules that are suspended already or were skipped this time.
// Scheme and port do not count: origins name those behind the proxy.
func (v *visit) sendsBack(location, served canon.URL, suspended, skipped rules.Set) rules.Set {
	// An origin that undoes one rule with each redirect is sent back to the start
	// of its chain, and not to the URL just served.
	if earlier, _ := v.suspensionAt(suspensionKey(served)); earlier != nil {
		start, _ := v.policy.Canonical(served, rules.Redirects)
		if back, fired := v.policy.Canonical(location, rules.Redirects); fired != 0 && samePlace(back, start) {
			return fired
		}
	}
	declared := v.policy.Declared()
	shadowed := declared.Active() &^ v.policy.Active()
	for _, leftOut := range slices.Compact([]rules.Set{shadowed, shadowed | suspended, shadowed | suspended | skipped, 0}) {
		for _, skip := range []rules.Set{leftOut, leftOut | rules.Shape, leftOut | rules.Redirects, leftOut | rules.Shape | rules.Redirects} {
			if fired := rulesLeadingBack(declared, location, served, skip); fired != 0 {
				return fired
			}
		}
	}
	return v.movedFrom(location, served)
}

// rulesLeadingBack also finds the rules that would take over once the first are
// suspended, as strip_index does from listed_form.
func rulesLeadingBack(policy *rules.Policy, location, served canon.URL, skip rules.Set) (all rules.Set) {
	for {
		back, fired := policy.Canonical(location, skip|all)
		if fired&^all == 0 || !samePlace(back, served) {
			return all
		}
		all |= fired
	}
}

// movedFrom returns the rules by which a verdict has led clients from location to
// served. The policy alone cannot tell that of a tag, or after it has been reloaded.
func (v *visit) movedFrom(location, served canon.URL) rules.Set {
	if v.landings == nil || !sameHostName(location, served) {
		return 0
	}
	watch := v.landings.Find(served.Host, served.Path())
	if watch == nil || !slices.ContainsFunc(watch.Sources(), func(s landing.Source) bool { return s.Path == location.Path() }) {
		return 0
	}
	return watch.Rules & rules.Reshaping
}

func samePlace(a, b canon.URL) bool { return a.Target == b.Target && sameHostName(a, b) }

// checkTag suspends the rules that would redirect the address that a page's own tag names.
// The watch is on the page's address, and may be nil.
func (v *visit) checkTag(head page.Head, watch *landing.Watch) {
	named, fired := verify.TagAgainstPolicy(v.policy, v.URL, head)
	against := rules.HexCase
	if watch != nil {
		against |= watch.Rules
	}
	if due := v.dueSuspension; due != nil {
		against |= due.rules
		if fired&due.rules == 0 {
			v.prober.Cache.Delete(due.key())
		}
	}
	for _, suspended := range []rules.Set{fired & rules.HexCase, fired & against &^ rules.HexCase} {
		if suspended == 0 || !weburl.SameSite(named.Host, v.URL.Host) {
			continue
		}
		served, _ := v.policy.Canonical(v.URL, rules.Redirects)
		s := &suspension{kind: verify.CanonicalTag, rules: suspended, served: withoutQuery(served), location: named}
		v.suspend(s)
		v.reportSuspension(s)
	}
}

func (e *Engine) reportSuspension(s *suspension) {
	advice := "the origin redirects to an address that the policy would send back, so the rules are suspended there: declare the origin's form, change the origin, or turn the rule off for this path"
	if s.kind == verify.CanonicalTag {
		advice = verify.TagAdvice(s.rules)
	} else if s.rules == rules.Scheme {
		advice = "the origin redirects to plain HTTP, which scheme sends back: make the origin honour X-Forwarded-Proto"
	}
	e.conflict(s.kind, s.location, s.served, s.rules, advice)
}

// conflict counts a request that met a conflict, and logs it once in a cache life.
func (e *Engine) conflict(kind verify.Conflict, from, to canon.URL, fired rules.Set, advice string) {
	e.stats.Conflicted(kind, from, to, fired)
	key := cache.Key{Kind: "logged", Host: weburl.HostName(to.Host), Path: to.Path(), Other: kind.String()}
	if seen, _ := e.prober.Cache.Get(key); seen != nil || !e.log.admit(e.log.conflicts) {
		return
	}
	if e.prober.Cache.Once(key, e.prober.Life) {
		e.log.conflict(kind, from, to, fired, advice)
	}
}
