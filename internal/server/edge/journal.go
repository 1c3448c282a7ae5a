package edge

import (
	"sync"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// The rate of shadow lines, and apart from it that of conflicts.
const (
	linesPerSecond = 200
	linesInBurst   = 1000
)

// journal writes the handler's log lines at a bounded rate.
type journal struct {
	logger            *zap.Logger
	stats             *stats.Stats
	shadow, conflicts *rate.Limiter

	// Each of these warnings is given once for a configuration.
	untrustedWarning, loopWarning, cacheControlWarning sync.Once
	// rewriteWarnings holds the obstacles to a rewrite that have been named. A configuration has only a few.
	rewriteWarnings sync.Map
	// proxyRedirects watches for a proxy that scheme https sends round in circles.
	proxyRedirects repeatCounter
}

func (j *journal) init(logger *zap.Logger, counts *stats.Stats) {
	j.logger, j.stats = logger, counts
	j.shadow, j.conflicts = rate.NewLimiter(linesPerSecond, linesInBurst), rate.NewLimiter(linesPerSecond, linesInBurst)
}

func (j *journal) admit(limiter *rate.Limiter) bool {
	allowed := limiter.Allow()
	if !allowed {
		j.stats.Add(stats.DroppedLogLines)
	}
	return allowed
}

// would logs an outcome that only a rule in shadow led to.
func (j *journal) would(o *outcome) {
	if !j.admit(j.shadow) {
		return
	}
	fields := []zap.Field{zap.Stringer("url", o.asked)}
	switch o.action {
	case stats.Redirect:
		fields = append(fields, zap.String("location", o.location), zap.Bool("verified", o.isVerified))
	case stats.Rewrite:
		fields = append(fields, zap.Stringer("upstream", o.to), zap.Bool("verified", o.isVerified))
	case stats.Refuse, stats.NoIndex:
		fields = append(fields, zap.String("reason", o.reason))
	}
	if o.status != 0 {
		fields = append(fields, zap.Int("status", o.status))
	}
	j.logger.Info("would "+o.action.String(), append(fields, rulesField(o.fired))...)
}

func (j *journal) conflict(c *plan.Conflict) {
	j.logger.Warn("conflict", zap.Stringer("kind", c.Kind), zap.Stringer("url", c.From), zap.Stringer("location", c.To),
		rulesField(c.Rules), zap.String("advice", c.Advice))
}

func (j *journal) panicked(err error) { j.logger.Error("background work failed", zap.Error(err)) }

func (j *journal) shellWithoutRoutes(top canon.URL) {
	j.logger.Warn("the guard knows no routes, so a single-page app's deep links get its refusal: name them with routes, routes_file or sitemap",
		zap.Stringer("url", top))
}

func rulesField(fired rules.Set) zap.Field { return zap.Strings("rules", fired.Names()) }
