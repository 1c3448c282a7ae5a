// Package guard refuses the 200 that a catch-all gives to a path that does not exist.
package guard

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const (
	// A response that is not the catch-all may be a new deployment's, so the
	// catch-all is checked again, but no more often than this.
	recheckEvery = time.Second
	// recheckNone is the same for a scope that had no catch-all.
	recheckNone = 30 * time.Second
)

// Guard is a [Judge] that can ask the origin.
type Guard struct {
	*suspect.Judge
	policy      *rules.Policy
	prober      *probe.Prober
	newSegments *rate.Limiter
}

// New returns a guard that spends at most a quarter of the probe rate on first
// segments that it has not seen.
func New(policy *rules.Policy, j *suspect.Judge, prober *probe.Prober) *Guard {
	perSecond := max(1, policy.Config().ProbeRate/4)
	return &Guard{Judge: j, policy: policy.Declared(), prober: prober, newSegments: rate.NewLimiter(rate.Limit(perSecond), perSecond)}
}

// lesson is the cached answer for one scope.
type lesson struct {
	catchAll *missing.CatchAll
	// asSite reports that the segment has the site's catch-all, which is kept once.
	asSite  bool
	checked atomic.Int64 // Unix nanoseconds
}

// Size implements [cache.Value].
func (l *lesson) Size() int { return 32 + l.catchAll.Size() }

// catchAll returns the catch-all that holds for a URL, or nil. With doubted, it
// has old answers checked again in the background.
func (g *Guard) catchAll(c *probe.Caller, u canon.URL, doubted bool) *missing.CatchAll {
	path := u.Path()
	scope := missing.Scope{Base: u, Slash: strings.HasSuffix(path, "/")}
	scope.Base.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	scope.Base.Target = ""
	var site *missing.CatchAll
	if l := g.lesson(c, scope, nil, doubted); l != nil {
		site = l.catchAll
	}
	first, rest := match.NextSegment(path)
	if len(rest) <= 1 || first == "" || urlbyte.IsDotSegment(first) || secret.In(urlbyte.Decode(first)) {
		return site
	}
	scope.Base.Target = path[:1+len(first)]
	if l := g.lesson(c, scope, site, doubted); l != nil && !l.asSite {
		return l.catchAll
	}
	return site
}

func (g *Guard) lesson(c *probe.Caller, scope missing.Scope, site *missing.CatchAll, doubted bool) *lesson {
	key := c.Key("catch-all", scope.Base, "")
	if scope.Slash {
		key.Other = "/"
	}
	value, ask := g.prober.Lookup(key)
	old, _ := value.(*lesson)
	if old == nil && scope.Base.Target != "" && c.Context != nil && !g.newSegments.Allow() {
		return nil
	}
	if !ask && (!doubted || !old.claimRecheck()) {
		return old
	}
	value, _ = g.prober.Ask(c, key, value, func(ctx context.Context, fetch page.Fetch) (cache.Value, time.Duration) {
		return g.learn(ctx, fetch, scope, site, old)
	})
	l, _ := value.(*lesson)
	return l
}

func (l *lesson) claimRecheck() bool {
	every := recheckEvery
	if l.catchAll == nil && !l.asSite {
		every = recheckNone
	}
	last, now := l.checked.Load(), time.Now().UnixNano()
	return now-last >= int64(every) && l.checked.CompareAndSwap(last, now)
}

func (g *Guard) learn(ctx context.Context, fetch page.Fetch, scope missing.Scope, site *missing.CatchAll, old *lesson) (cache.Value, time.Duration) {
	expected := []*missing.CatchAll{site}
	if old != nil {
		expected = append(expected, old.catchAll)
	}
	l := &lesson{}
	found, err := scope.Learn(ctx, fetch, expected...)
	l.checked.Store(time.Now().UnixNano())
	switch {
	case errors.Is(err, page.ErrRate):
		l.asSite = true
		return l, 0
	case err != nil && old != nil:
		l.catchAll, l.asSite = old.catchAll, old.asSite
		fallthrough
	case err != nil:
		return l, min(cache.FaultLife, g.prober.Life)
	case found != nil && found == site:
		l.asSite = true
	default:
		l.catchAll = found
	}
	return l, g.prober.Life
}

// answer is whether an anonymous GET of a path gets the catch-all.
type answer struct{ isCatchAll bool }

// Size implements [cache.Value].
func (*answer) Size() int { return 8 }

// MayRefuse reports whether a visitor to the URL could be refused, in which case
// no other shape of it is redirected there.
func (g *Guard) MayRefuse(c *probe.Caller, u canon.URL) bool {
	if g.Suspect(u) == "" {
		return false
	}
	catchAll := g.catchAll(c, u, false)
	if catchAll == nil {
		return false
	}
	a := g.askAnonymously(c, u, catchAll)
	return a == nil || a.isCatchAll
}

// askAnonymously returns nil if no probe could tell.
func (g *Guard) askAnonymously(c *probe.Caller, u canon.URL, catchAll *missing.CatchAll) *answer {
	if u.Target = u.Path(); secret.In(urlbyte.Decode(u.Target)) {
		return nil
	}
	key := c.Key("is catch-all", u, "")
	value, ask := g.prober.Lookup(key)
	if ask {
		value, _ = g.prober.Ask(c, key, value, func(ctx context.Context, fetch page.Fetch) (cache.Value, time.Duration) {
			r, err := fetch(ctx, u)
			if err != nil || page.IsFault(r.Status) {
				return &answer{}, min(cache.FaultLife, g.prober.Life)
			}
			return &answer{catchAll.Matches(r)}, g.prober.Life
		})
	}
	a, _ := value.(*answer)
	return a
}
