package edge

import (
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// suspension records that the origin sends a client from one URL to another
// that some rules would send back.
type suspension struct {
	rules            rules.Set
	served, location canon.URL
}

// Size implements [cache.Value].
func (s *suspension) Size() int { return 160 + len(s.served.String()) + len(s.location.String()) }

func suspensionKey(u canon.URL) cache.Key {
	path, _ := canon.All.Target(u.Path())
	return cache.Key{Kind: "suspension", Host: weburl.HostName(u.Host), Path: path}
}

// suspension returns the suspension at a URL's host and path, or nil.
func (e *Engine) suspension(u canon.URL) *suspension {
	if until := e.suspendedUntil.Load(); until == 0 || time.Now().UnixNano() > until {
		return nil
	}
	value, _ := e.prober.Cache.Get(suspensionKey(u))
	s, _ := value.(*suspension)
	return s
}

// checkLoop suspends the rules that would send the origin's Location back to the URL just served.
func (e *Engine) checkLoop(x *exchange, served canon.URL, header string) {
	location, ok := weburl.Resolve(x.URL, header)
	if !ok || e.policy.Exemption(x.Request) != "" {
		return
	}
	if x.Source != rules.FromClient && location.Host == x.URL.Host {
		location.Host, _, _ = canon.All.Host(location.Scheme, location.Host) // the proxy's spelling is never redirected
	}
	location.Target, _ = canon.Escape.Target(location.Target) // as a client sends it
	key := suspensionKey(location)
	value, due := e.prober.Cache.Get(key)
	var already rules.Set
	if old, ok := value.(*suspension); ok {
		already = old.rules
	}
	fired := e.sendsBack(location, served, already)
	if fired == 0 {
		return
	}
	s := &suspension{rules: already | fired&^rules.Scheme, served: served, location: location}
	if s.rules != already || due {
		e.suspendedUntil.Store(time.Now().Add(e.prober.Life).UnixNano())
		e.prober.Cache.Put(key, s, e.prober.Life)
	}
	// Under host, any other site looks like a spelling of this one. That is a
	// loop only if its requests come here, and is reported when one does.
	if weburl.SameSite(location.Host, served.Host) {
		reported := *s
		reported.rules = fired
		e.reportLoop(&reported)
	}
}

// sendsBack returns the rules that lead from location to served, if any do. A
// request may also keep its shape, and miss the rules that are suspended already.
// Scheme and port do not count: origins name those behind the proxy.
func (e *Engine) sendsBack(location, served canon.URL, suspended rules.Set) rules.Set {
	// An origin that undoes one rule with each redirect is sent back to the start
	// of its chain, and not to the URL just served.
	if e.suspension(served) != nil {
		start, _ := e.policy.Canonical(served, 0)
		if back, fired := e.policy.Canonical(location, 0); fired != 0 && samePlace(back, start) {
			return fired
		}
	}
	shadowed := e.policy.Declared().Active() &^ e.policy.Active()
	for _, skip := range []rules.Set{shadowed, shadowed | rules.Shape, shadowed | suspended, shadowed | suspended | rules.Shape, 0, rules.Shape} {
		if back, fired := e.policy.Declared().Canonical(location, skip); fired != 0 && samePlace(back, served) {
			return fired
		}
	}
	return 0
}

func samePlace(a, b canon.URL) bool {
	return a.Target == b.Target && weburl.HostName(a.Host) == weburl.HostName(b.Host)
}

func (e *Engine) reportLoop(s *suspension) {
	advice := "the origin redirects to an address that the policy would send back, so the rules are suspended there: declare the origin's form, change the origin, or turn the rule off for this path"
	if s.rules == rules.Scheme {
		advice = "the origin redirects to plain HTTP, which scheme sends back: make the origin honour X-Forwarded-Proto"
	}
	e.conflict(verify.Loop, s.location, s.served, s.rules, advice)
}

// conflict counts a request that met a conflict, and logs it once in a cache life.
func (e *Engine) conflict(kind verify.Conflict, from, to canon.URL, fired rules.Set, advice string) {
	e.stats.Conflicted(kind, from, to, fired)
	key := cache.Key{Kind: "logged", Host: weburl.HostName(to.Host), Path: to.Path(), Other: kind.String()}
	if seen, _ := e.prober.Cache.Get(key); seen == nil && e.log.admit(e.log.conflicts) && e.prober.Cache.Once(key, e.prober.Life) {
		e.log.conflict(kind, from, to, fired, advice)
	}
}
