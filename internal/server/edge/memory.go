package edge

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// memory keeps what the watcher has noticed, in the cache beside the verdicts.
type memory struct {
	cache *cache.Cache
	life  time.Duration
	// Most sites never have a suspension, a lost target or a limited client, and are spared the look-ups.
	suspensions, losses, limits horizon
}

// horizon is when the last entry of one kind ends, in Unix nanoseconds.
type horizon struct{ until atomic.Int64 }

func (h *horizon) extend(life time.Duration) { h.until.Store(time.Now().Add(life).UnixNano()) }

func (h *horizon) hasEntries() bool {
	until := h.until.Load()
	return until != 0 && time.Now().UnixNano() <= until
}

// suspension is a loop whose rules are off at the path that the origin insists on.
type suspension struct{ plan.Conflict }

// Size implements [cache.Value].
func (s *suspension) Size() int { return 200 + len(s.From.String()) + len(s.To.String()) }

func suspensionKey(u canon.URL) cache.Key {
	path, _ := canon.All.Target(u.Path())
	return cache.Key{Kind: "suspension", Host: weburl.HostName(u.Host), Path: path}
}

// suspensionAt returns the suspension at a URL's path or nil, and whether it is about to end.
func (m *memory) suspensionAt(u canon.URL) (loop *plan.Conflict, due bool) {
	if !m.suspensions.hasEntries() {
		return nil, false
	}
	value, due := m.cache.Get(suspensionKey(u))
	if s, found := value.(*suspension); found {
		return &s.Conflict, due
	}
	return nil, false
}

func (m *memory) suspendedAt(u canon.URL) rules.Set {
	if loop, _ := m.suspensionAt(u); loop != nil {
		return loop.Rules
	}
	return 0
}

// suspend adds a loop's rules to those that are suspended at its From. The rule scheme never is.
func (m *memory) suspend(loop plan.Conflict) {
	var already rules.Set
	old, due := m.suspensionAt(loop.From)
	if old != nil {
		already = old.Rules
	}
	loop.Rules = already | loop.Rules&^rules.Scheme
	if loop.Rules != already || due {
		loop.From, loop.To = weburl.Clone(loop.From), weburl.Clone(loop.To)
		m.suspensions.extend(m.life)
		m.cache.Put(suspensionKey(loop.From), &suspension{loop}, m.life)
	}
}

// target is an address that verdicts move clients to.
type target struct {
	// wayBack is the latest old spelling that a client may be sent back to, or "".
	wayBack string
	// isOriginsWord reports that a tag or a redirect of the origin's has named the address, and no rule.
	isOriginsWord bool
	// lostTo is the status that showed the page to be gone, at lostAt. It is 0 while the page is there.
	lostTo int
	lostAt time.Time
}

// Size implements [cache.Value].
func (t *target) Size() int { return 64 + len(t.wayBack) }

// leastTargetLife lets a client arrive at a target, however short cache_ttl is.
const leastTargetLife = 10 * time.Second

func targetKey(way *probe.Entrance, u canon.URL) cache.Key {
	key := way.Key("target", u)
	key.Scheme, key.Host = "", weburl.HostName(u.Host) // a proxy may bring the client back with others
	return key
}

func (m *memory) targetAt(way *probe.Entrance, u canon.URL) *target {
	value, _ := m.cache.Get(targetKey(way, u))
	t, _ := value.(*target)
	return t
}

// noteMove remembers the target of an answer that rests on a verdict. It is called for each
// such answer, so that a target stays in the cache for as long as clients are sent there.
//
// The way back is only for a redirect that browsers forget, between two spellings of one
// page, of which anyone could have guessed the old one. So it gives no address away.
func (m *memory) noteMove(way *probe.Entrance, a *plan.Answer, browsersForget bool) {
	proof := a.Proof
	if proof == nil || proof.Basis == verify.TargetDenied || proof.TargetIsErrorPage {
		return
	}
	t := target{isOriginsWord: a.Rules&rules.FollowCanonical != 0 || a.URL.Path() != proof.To}
	if a.Action == rules.Redirect && browsersForget && proof.Basis == verify.SamePage && plan.IsGuessable(a.Rules) {
		t.wayBack = a.From
	}
	key := targetKey(way, a.URL)
	value, due := m.cache.Get(key)
	if old, found := value.(*target); found {
		t.wayBack, t.isOriginsWord = cmp.Or(t.wayBack, old.wayBack), t.isOriginsWord || old.isOriginsWord
		if old.lostTo != 0 || t == *old && !due {
			return
		}
	}
	m.cache.Put(key, &target{wayBack: strings.Clone(t.wayBack), isOriginsWord: t.isOriginsWord}, max(m.life, leastTargetLife))
}

// lose marks a target as gone for one cache life, and returns it so marked.
func (m *memory) lose(way *probe.Entrance, u canon.URL, t *target, status int) *target {
	if t.lostTo != 0 {
		return t
	}
	lost := *t
	lost.lostTo, lost.lostAt = status, time.Now()
	m.losses.extend(m.life)
	m.cache.Put(targetKey(way, u), &lost, m.life)
	return &lost
}

// unlessLost returns a verdict on a path, or the conflict that takes its place while its target is gone.
func (m *memory) unlessLost(way *probe.Entrance, from canon.URL, verdict *verify.Verdict) *verify.Verdict {
	if verdict.To == "" || !m.losses.hasEntries() {
		return verdict
	}
	for _, path := range []string{verdict.To, verdict.Onward} {
		if t := m.targetAt(way, weburl.WithTarget(from, path)); t != nil && t.lostTo != 0 {
			advice := fmt.Sprintf("clients were sent to %s, which has since answered %d: make the origin serve it again, or turn the rule off for this path", path, t.lostTo)
			return &verify.Verdict{Tried: verdict.Tried, Conflict: verify.Broken, Advice: advice}
		}
	}
	return verdict
}

// isFirstWayBack reports true once for each client of a lost target. Another node, a
// cache or the origin may send that client here again, which must not become a loop.
func (m *memory) isFirstWayBack(u canon.URL, t *target, address, agent string) bool {
	client := fmt.Sprintf("%d %s %.200s", t.lostAt.UnixNano(), address, agent)
	return m.cache.Once(cache.Key{Kind: "way back", Host: u.Host, Path: u.Path(), Other: client}, max(m.life, leastTargetLife))
}

// limitLife is how long a client causes no probe after it has been answered 429.
const limitLife = 10 * time.Second

func limitKey(address string) cache.Key { return cache.Key{Kind: "limited", Other: address} }

func (m *memory) noteLimited(address string) {
	if m.cache.Once(limitKey(address), limitLife) {
		m.limits.extend(limitLife)
	}
}

func (m *memory) isLimited(address string) bool {
	if !m.limits.hasEntries() {
		return false
	}
	value, _ := m.cache.Get(limitKey(address))
	return value != nil
}
