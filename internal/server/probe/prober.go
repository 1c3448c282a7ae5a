package probe

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
)

// maxBackground bounds the requests whose judgement waits off their path.
const maxBackground = 4096

// Prober answers one handler's questions about its origin, from the cache or by probes.
type Prober struct {
	Cache *cache.Cache
	// Life is how long a sound answer is kept.
	Life time.Duration

	stats      *stats.Stats
	budget     *budget
	onPanic    func(error)
	background chan struct{}
	// sharedAnswers counts the missing answers that are stored apart. The count is the newest one's name.
	sharedAnswers atomic.Uint64
}

// New returns a prober that sends at most rate probes a second. It tells onPanic of a panic in background work.
func New(rate int, c *cache.Cache, life time.Duration, s *stats.Stats, onPanic func(error)) *Prober {
	return &Prober{Cache: c, Life: life, stats: s, budget: newBudget(rate), onPanic: onPanic, background: make(chan struct{}, maxBackground)}
}

// LifeOf returns how long an answer is kept that has this reason to be unverified, or none.
func (p *Prober) LifeOf(reason verify.Unverified) time.Duration {
	switch reason {
	case verify.RateLimited:
		return 0
	case verify.Timeout, verify.Fault:
		return min(cache.FaultLife, p.Life)
	}
	return p.Life
}

// Job finds an answer with the probes that it is given.
type Job func(context.Context, page.Fetch) cache.Result

// JobFor returns the job that puts a question to an origin, whose Fetch and Missing it fills in.
func (p *Prober) JobFor(e Entrance, origin verify.Origin, q verify.Question) Job {
	return func(ctx context.Context, fetch page.Fetch) cache.Result {
		origin.Fetch, origin.Missing = fetch, p.Missing(e, fetch)
		verdict := origin.Ask(ctx, q)
		life := p.LifeOf(verdict.Unverified)
		if q.Kind == verify.KeepsHost && verdict.Unverified == verify.Timeout {
			life = p.Life // or a hanging root would slow every redirect
		}
		return cache.Result{Value: verdict, Stored: verdict.ForCache(), Life: life}
	}
}

// Lookup returns the cached answer or nil, and whether to go on to [Prober.Start].
func (p *Prober) Lookup(key cache.Key) (value cache.Value, start bool) {
	value, due := p.Cache.Get(key)
	if value != nil {
		p.stats.Add(stats.CacheHits)
	}
	return value, value == nil || due
}

// Ask returns the cached answer, and starts the job if there is none or it is due.
func (p *Prober) Ask(e Entrance, key cache.Key, job Job) Pending {
	seen, start := p.Lookup(key)
	if !start {
		return Known(seen)
	}
	return p.Start(e, key, seen, job)
}

// Start runs a job, unless one is under way for the key. Seen is the cached
// answer, if any, which holds while the new one is found.
func (p *Prober) Start(e Entrance, key cache.Key, seen cache.Value, job Job) Pending {
	payer := p.budget.accountOf(key.Host+key.Via, e.Client)
	admit := func() bool { return p.budget.admit(payer) }
	flight := p.Cache.Fill(key, seen, admit, func(ctx context.Context) cache.Result {
		defer p.budget.finish()
		return p.run(ctx, job, p.metered(e.Get, payer))
	})
	if seen != nil {
		return Known(seen)
	}
	p.stats.Add(stats.CacheMisses)
	return Pending{flight: flight}
}

// run gives an empty result for a job that panics.
func (p *Prober) run(ctx context.Context, job Job, fetch page.Fetch) cache.Result {
	var err error
	defer p.reportPanic(&err)
	defer page.Recover(&err)
	return job(ctx, fetch)
}

func (p *Prober) reportPanic(err *error) {
	if *err != nil {
		p.onPanic(*err)
	}
}

// metered returns fetch for one job, whose admission has paid for the first probe.
func (p *Prober) metered(fetch page.Fetch, payer account) page.Fetch {
	var sent atomic.Int32
	return func(ctx context.Context, u canon.URL) (*page.Response, error) {
		isFirst := sent.Add(1) == 1
		if !isFirst {
			if err := p.budget.await(ctx, payer); err != nil {
				return nil, err
			}
		}
		p.stats.Add(stats.Probes)
		return fetch(ctx, u)
	}
}

// Read is a probe for a large file, such as a sitemap. It waits its turn in the rate.
func (p *Prober) Read(ctx context.Context, e Entrance, u canon.URL, limit int) (*page.Response, error) {
	if err := p.budget.await(ctx, p.budget.accountOf(u.Host, e.Client)); err != nil {
		return nil, err
	}
	p.stats.Add(stats.Probes)
	return e.Read(ctx, u, limit)
}

// Later runs work off a request's path. It reports false if too much is waiting already.
func (p *Prober) Later(work func()) bool {
	select {
	case p.background <- struct{}{}:
		go func() {
			var err error
			defer func() { <-p.background }()
			defer p.reportPanic(&err)
			defer page.Recover(&err)
			work()
		}()
		return true
	default:
		return false
	}
}

// Pending is an answer that is known or on its way. The zero value is one that
// the rate did not allow.
type Pending struct {
	value  cache.Value
	flight *cache.Flight
}

// Known returns an answer that needs no waiting.
func Known(value cache.Value) Pending { return Pending{value: value} }

// Peek returns the answer if it has come, and whether it may still come.
func (a Pending) Peek() (value cache.Value, coming bool) {
	if a.flight == nil {
		return a.value, false
	}
	value = a.flight.Value()
	return value, value == nil
}

// Wait returns the answer, or the reason why there is none. A search that has
// already outlasted a client's patience is not waited for afresh.
func (a Pending) Wait(ctx context.Context, clock *patience.Clock) (cache.Value, verify.Unverified) {
	value, coming := a.Peek()
	if value != nil {
		return value, 0
	}
	if !coming {
		return nil, verify.RateLimited
	}
	defer clock.Waited(time.Now())
	timer := time.NewTimer(min(clock.Left(), patience.Limit-time.Since(a.flight.Started)))
	defer timer.Stop()
	select {
	case <-a.flight.Done():
	case <-timer.C:
	case <-ctx.Done():
	}
	if value := a.flight.Value(); value != nil {
		return value, 0
	}
	return nil, verify.Timeout
}
