package edge

import (
	"sync"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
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

func (j *journal) would(asked canon.URL, d *rules.Decision, verified bool) {
	if !j.admit(j.shadow) {
		return
	}
	fields := []zap.Field{zap.String("url", asked.String())}
	switch d.Action {
	case rules.Redirect:
		fields = append(fields, zap.String("location", d.Location), zap.Int("status", d.Status), zap.Bool("verified", verified))
	case rules.Rewrite:
		fields = append(fields, zap.String("upstream", d.URL.String()), zap.Bool("verified", verified))
	default:
		fields = append(fields, zap.Int("status", d.Status))
	}
	j.logger.Info("would "+d.Action.String(), append(fields, rulesField(d.Rules))...)
}

// wouldGuard leaves out a status of 0.
func (j *journal) wouldGuard(message string, u canon.URL, reason string, status int) {
	if !j.admit(j.shadow) {
		return
	}
	fields := []zap.Field{zap.String("url", u.String()), zap.String("reason", reason), rulesField(rules.Guard)}
	if status != 0 {
		fields = append(fields, zap.Int("status", status))
	}
	j.logger.Info(message, fields...)
}

func (j *journal) conflict(kind verify.Conflict, from, to canon.URL, fired rules.Set, advice string) {
	j.logger.Warn("conflict", zap.Stringer("kind", kind), zap.Stringer("url", from), zap.Stringer("location", to),
		rulesField(fired), zap.String("advice", advice))
}

func (j *journal) panicked(err error) { j.logger.Error("background work failed", zap.Error(err)) }

func (j *journal) shellWithoutRoutes(top canon.URL) {
	j.logger.Warn("the guard knows no routes, so a single-page app's deep links get its refusal: name them with routes, routes_file or sitemap",
		zap.Stringer("url", top))
}

func rulesField(fired rules.Set) zap.Field { return zap.Strings("rules", fired.Names()) }
