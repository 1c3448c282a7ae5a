// Package edge applies a policy to live requests. It knows net/http, and reaches
// Caddy only through [Server].
//
// [Engine.Serve] passes a clean request on. Any other becomes a visit, whose whole
// way is in visit.go, and which goes forward only:
//
//	read    exchange.go  the URL as the client sent it
//	decide  package plan says what to do, or which fact it needs
//	prove   facts.go     cached verdicts and probes; first.go, where the client goes first
//	answer  answer.go    a redirect or a rejection
//	        forward.go   or the origin's response, which watcher.go looks at
//	record  record.go    one count and one log field, at the end
package edge

import (
	"context"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/sitepolicy"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/guard"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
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
	memory    *memory
	allowance hold.Allowance
	prober    *probe.Prober
	// judge and guard are nil without the guard.
	judge    *suspect.Judge
	guard    *guard.Guard
	sitemaps *sitemapReader // nil unless an option names a sitemap on the origin
	log      journal
	stop     context.CancelFunc

	hasShadow bool // whether a rule that moves URLs is in shadow
	// readsEveryPage reports an option that looks at the response to a canonical request.
	readsEveryPage bool
	addsHeaders    bool
	// keptByBrowsers reports a cache_control that lets browsers keep our redirects.
	keptByBrowsers bool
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
		allowance:   hold.Allowance{Memory: &process.Held, Limit: int64(config.HoldSize)},
		hasShadow:   (declared^policy.Active())&^rules.Guard != 0,
		addsHeaders: config.Mode != "shadow" && (config.LinkHeader || config.NoVarySearch),
		judge:       judge, keptByBrowsers: !hasNoStore(config.CacheControl),
	}
	e.readsEveryPage = e.addsHeaders || declared&rules.FollowCanonical != 0 && !e.site(policy.Declared(), policy.Active()&rules.FollowCanonical == 0).Silent
	e.log.init(logger, process.Stats)
	e.prober = probe.New(config.ProbeRate, process.Store.New(int64(config.CacheSize)), time.Duration(config.CacheTTL), process.Stats, e.log.panicked)
	e.memory = &memory{cache: e.prober.Cache, life: e.prober.Life}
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
	watcher := e.newWatcher(w, r)
	x := &watcher.asked
	var result *outcome
	defer func() { e.record(r, result) }()
	if !x.read(e.server, r) {
		return next.ServeHTTP(w, r)
	}
	policy := e.policies.Policy()
	if !e.isClean(policy, r, x) {
		v := e.newVisit(policy, r, x)
		watcher.free()
		result = &v.outcome
		return v.serve(w, next)
	}
	if e.sitemaps != nil {
		e.sitemaps.readIfDue(r, x)
	}
	return watcher.serve(next)
}

// isClean reports whether a request is certain to be passed as it is. It takes no lock and allocates nothing.
func (e *Engine) isClean(policy *rules.Policy, r *http.Request, x *exchange) bool {
	if e.proxyCouldMatter(r) {
		x.readProxy(e, r)
	}
	if e.readsEveryPage || !policy.Declared().Clean(&x.URL) {
		return false
	}
	return e.judge == nil || e.judge.Ignores(&x.URL, pathOf(x.URL.Target), x.Header)
}

// site returns what the planner needs to know of the configuration.
func (e *Engine) site(policy *rules.Policy, inShadow bool) plan.Site {
	return plan.Site{Policy: policy, Guard: e.judge, Silent: inShadow && e.config.Verify != rules.On}
}
