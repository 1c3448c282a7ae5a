package probe

import (
	"context"

	"golang.org/x/time/rate"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
)

// budget keeps a handler's probes to its probe_rate. A job of several probes
// starts only if the first may go at once, and the others wait their turn, so
// that a flood does not leave every job half done.
type budget struct {
	limiter *rate.Limiter
	stats   *stats.Stats
}

// newBudget allows so many probes a second, and in one burst.
func newBudget(perSecond int, s *stats.Stats) *budget {
	return &budget{rate.NewLimiter(rate.Limit(perSecond), perSecond), s}
}

// admit pays for a job's first probe, or reports false.
func (b *budget) admit() bool { return b.limiter.Allow() }

// meter returns fetch for one job that was admitted. It is not safe for concurrent use.
func (b *budget) meter(fetch page.Fetch) page.Fetch {
	paid := true
	return func(ctx context.Context, u canon.URL) (*page.Response, error) {
		if !paid && b.limiter.Wait(ctx) != nil {
			return nil, page.ErrRate
		}
		paid = false
		b.stats.Add(stats.Probes)
		return fetch(ctx, u)
	}
}
