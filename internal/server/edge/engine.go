// Package edge applies a policy to live requests. It knows net/http, and reaches
// Caddy only through [Server].
//
// A request goes forward only, and each step has its file:
//
//	read    exchange.go  the URL as the client sent it; a clean one passes here
//	decide  plan.go      what the policy wants, less the rules that are suspended
//	prove   shape.go, moved.go, follow.go, and trial.go where the client goes first
//	answer  answer.go    a redirect or a rejection
//	        forward.go   or the origin's response, with landing.go and the guard watching
//	record  visit.go     one count and one log field, at the end
package edge

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/internal/origin/sitepolicy"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/guard"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/landing"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Engine serves one policy.
type Engine struct {
	policies  *sitepolicy.Source // the policy, with the current contents of its files
	config    rules.Config
	server    Server
	stats     *stats.Stats
	landings  *landing.Table // nil where no rule acts, so that shadow mode changes nothing
	allowance hold.Allowance
	prober    *probe.Prober
	guard     *guard.Guard   // nil without one
	sitemaps  *sitemapReader // nil unless an option names a sitemap on the origin
	log       journal
	stop      context.CancelFunc

	hasShadow bool // whether a rule that moves URLs is in shadow
	// readsEveryPage reports an option that looks at the response to a canonical request.
	readsEveryPage bool
	addsHeaders    bool
	// redirectLife is how long a browser may keep one of our redirects.
	redirectLife time.Duration
	// suspendedUntil is when the last suspension ends, in Unix nanoseconds. It
	// saves the look-up on a site that has no conflict.
	suspendedUntil atomic.Int64
}

// New reads the policy's files and starts to watch them. It sends no request.
func New(policy *rules.Policy, server Server, process *Process, logger *zap.Logger) (*Engine, error) {
	policies, err := sitepolicy.Load(policy, func(message string) { logger.Warn(message) })
	if err != nil {
		return nil, err
	}
	judge, err := suspect.NewJudge(policy)
	if err != nil {
		return nil, err
	}
	config, declared := policy.Config(), policy.Declared().Active()
	ctx, stop := context.WithCancel(context.Background())
	e := &Engine{
		policies: policies, config: config, server: server, stats: process.Stats, stop: stop,
		allowance:    hold.Allowance{Memory: &process.Held, Limit: int64(config.HoldSize)},
		hasShadow:    (declared^policy.Active())&^rules.Guard != 0,
		addsHeaders:  config.Mode != "shadow" && (config.LinkHeader || config.NoVarySearch),
		redirectLife: browserLife(config.CacheControl),
	}
	e.readsEveryPage = e.addsHeaders || declared&rules.FollowCanonical != 0
	e.log.init(logger, process.Stats)
	e.prober = probe.New(config.ProbeRate, process.Store.New(int64(config.CacheSize)), time.Duration(config.CacheTTL), process.Stats, e.log.panicked)
	if policy.Active()&^rules.Guard != 0 {
		e.landings = process.Landings
	}
	go policies.Watch(ctx, func(err error) {
		logger.Warn("cannot reload redirects or listed forms; the last good list stays", zap.Error(err))
	})
	if judge != nil {
		e.guard = guard.New(policy, judge, e.prober, e.allowance, e.log.shellWithoutRoutes)
		go judge.Known.Watch(ctx, func(err error) {
			logger.Warn("cannot reload known paths; the last good list stays", zap.Error(err))
		})
	}
	e.sitemaps = newSitemapReader(ctx, e)
	return e, nil
}

// Close stops watching files and frees the cache. Requests may still be in flight.
func (e *Engine) Close() {
	e.stop()
	e.prober.Cache.Close()
}

// ClearCache forgets every verdict, missing answer and suspension.
func (e *Engine) ClearCache() { e.prober.Cache.Clear() }

// CacheBytes returns the cost of what the cache holds.
func (e *Engine) CacheBytes() int64 { return e.prober.Cache.Bytes() }

// Serve answers a request or hands it on.
func (e *Engine) Serve(w http.ResponseWriter, r *http.Request, next Next) error {
	if r.Pattern != "" {
		if probe.Is(r) {
			return next.ServeHTTP(w, r)
		}
		if pass := e.secondPassOf(r); pass != nil {
			return pass.resume(w, r, next)
		}
	}
	var x exchange
	var result outcome
	defer e.record(r, &x, &result)
	if !x.read(e.server, r) {
		return next.ServeHTTP(w, r)
	}
	policy := e.policies.Policy()
	if !e.isClean(policy, r, &x) {
		v := e.newVisit(policy, r, &x)
		defer func() { result = v.outcome }()
		return v.serve(w, next)
	}
	if e.sitemaps != nil {
		e.sitemaps.readIfDue(r, &x)
	}
	err := next.ServeHTTP(w, r)
	if location := w.Header()["Location"]; len(location) > 0 {
		e.newVisit(policy, r, &x).checkLoop(x.URL, 0, location[0])
	}
	return err
}

// isClean reports whether a request is certain to be passed as it is, unwatched.
// It takes no lock and allocates nothing.
func (e *Engine) isClean(policy *rules.Policy, r *http.Request, x *exchange) bool {
	if e.proxyCouldMatter(r) {
		x.readProxy(e, r)
	}
	if e.readsEveryPage || !policy.Declared().Clean(&x.URL) {
		return false
	}
	path := pathOf(x.URL.Target)
	if e.guard != nil && !e.guard.Ignores(&x.URL, path, x.Header) {
		return false
	}
	return e.landings == nil || e.landings.Find(x.URL.Host, path) == nil
}
