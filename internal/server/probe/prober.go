package probe

import (
	"context"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
)

// maxBackground bounds the requests whose judgement waits off their path.
const maxBackground = 4096

// Prober answers one handler's questions about its origin, from the cache or by probes.
type Prober struct {
	Cache *cache.Cache
	Stats *stats.Stats
	// Life is how long a sound answer is kept.
	Life time.Duration

	budget     *budget
	background chan struct{}
}

// New returns a prober that sends at most rate probes a second.
func New(rate int, cacheSize int64, life time.Duration, s *stats.Stats) *Prober {
	return &Prober{Cache: cache.New(cacheSize), Stats: s, Life: life, budget: newBudget(rate, s), background: make(chan struct{}, maxBackground)}
}

// Caller is a request that wants answers. It waits at most [Patience] for all of them together.
type Caller struct {
	Entrance
	// Context ends the waiting. If it is nil, the caller takes only cached
	// answers, starts no probe for a missing one, and has Missed set instead.
	Context context.Context
	Missed  bool

	deadline time.Time
}

// Key returns the cache key of a question about a URL's path.
func (c *Caller) Key(kind string, u canon.URL, other string) cache.Key {
	return cache.Key{Kind: kind, Scheme: u.Scheme, Host: u.Host, ProxyHost: c.ProxyHost, Path: u.Path(), Other: other}
}

// Job finds an answer and says how long it lives. With no life it is not kept.
type Job func(context.Context, page.Fetch) (cache.Value, time.Duration)

// Lookup returns the cached answer or nil, and whether to go on to [Prober.Ask].
func (p *Prober) Lookup(key cache.Key) (value cache.Value, ask bool) {
	value, due := p.Cache.Get(key)
	if value != nil {
		p.Stats.Add(stats.CacheHits)
	}
	return value, value == nil || due
}

// Ask runs a job, unless one is under way for the key. A caller who has seen an
// answer keeps it while the new one is found. Without an answer, it says why.
func (p *Prober) Ask(c *Caller, key cache.Key, seen cache.Value, job Job) (cache.Value, verify.Doubt) {
	if seen == nil && c.Context == nil {
		c.Missed = true
		return nil, verify.RateLimited
	}
	entrance := c.Entrance
	flight := p.Cache.Fill(key, seen, p.budget.admit, func(ctx context.Context) (cache.Value, time.Duration) {
		return job(ctx, p.budget.meter(entrance.Get))
	})
	if seen != nil {
		return seen, 0
	}
	if p.Stats.Add(stats.CacheMisses); flight == nil {
		return nil, verify.RateLimited
	}
	if c.deadline.IsZero() {
		c.deadline = time.Now().Add(Patience)
	}
	ctx, cancel := context.WithDeadline(c.Context, c.deadline)
	defer cancel()
	if value := flight.Wait(ctx, Patience); value != nil {
		return value, 0
	}
	return nil, verify.Timeout
}

// Later runs work off a request's path, with a caller that may wait. It reports
// false if too much is waiting already.
func (p *Prober) Later(e Entrance, work func(*Caller)) bool {
	select {
	case p.background <- struct{}{}:
		go func() {
			defer func() { <-p.background }()
			work(&Caller{Entrance: e, Context: context.Background()})
		}()
		return true
	default:
		return false
	}
}
