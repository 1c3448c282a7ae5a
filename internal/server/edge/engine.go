// Package edge applies a policy to live requests. It knows net/http, and
// reaches Caddy only through [Server].
package edge

import (
	"context"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/guard"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Server is what the engine needs of the server that it runs in.
type Server interface {
	// Original returns the request as the client sent it, before any handler.
	// Handlers that redirect or run scripts read the URL, so a rewrite changes it.
	Original(r *http.Request) (method, requestURI string, u *url.URL)
	// Trusted reports whether the request came from a trusted proxy.
	Trusted(r *http.Request) bool
	// Top returns the top of the routes, and whether there are routes for errors.
	Top(r *http.Request) (top http.Handler, errorRoutes bool)
	// Annotate adds the rules that fired to the request's line in the access log.
	Annotate(r *http.Request, fired rules.Set)
	// HideFromLog keeps the request out of the access log.
	HideFromLog(r *http.Request)
	// IsNotFound reports whether a handler's error stands for a 404.
	IsNotFound(err error) bool
}

// Next is the rest of the handler chain.
type Next func(http.ResponseWriter, *http.Request) error

// Engine serves one policy.
type Engine struct {
	policy *rules.Policy
	shadow *rules.Policy // the declared policy, or nil if it moves no other URL
	config rules.Config
	server Server
	stats  *stats.Stats
	prober *probe.Prober
	guard  *guard.Guard // nil without one
	log    journal
	stop   context.CancelFunc

	addsHeaders bool
	// suspendedUntil is when the last suspension ends, in Unix nanoseconds. It
	// saves the look-up on a site that has no loop.
	suspendedUntil atomic.Int64
}

// New reads the guard's files and starts to watch them. It sends no request.
func New(policy *rules.Policy, server Server, counts *stats.Stats, logger *zap.Logger) (*Engine, error) {
	judge, err := suspect.NewJudge(policy)
	if err != nil {
		return nil, err
	}
	config := policy.Config()
	ctx, stop := context.WithCancel(context.Background())
	e := &Engine{
		policy: policy, config: config, server: server, stats: counts, stop: stop,
		prober:      probe.New(config.ProbeRate, int64(config.CacheSize), time.Duration(config.CacheTTL), counts),
		addsHeaders: config.Mode != "shadow" && (config.LinkHeader || config.NoVarySearch),
	}
	e.log.init(logger, counts)
	if (policy.Declared().Active()^policy.Active())&^rules.Guard != 0 {
		e.shadow = policy.Declared()
	}
	if judge != nil {
		e.guard = guard.New(policy, judge, e.prober)
		if judge.Known.Empty() {
			logger.Warn("the guard knows no routes, so a single-page app's deep links get its refusal: name them with routes, routes_file or sitemap")
		}
		go judge.Known.Watch(ctx, func(err error) {
			logger.Warn("cannot reload known paths; the last good list stays", zap.Error(err))
		})
	}
	return e, nil
}

// Close stops watching files and frees the cache. Requests may still be in flight.
func (e *Engine) Close() {
	e.stop()
	e.prober.Cache.Close()
}

// ClearCache forgets every verdict, catch-all and suspension.
func (e *Engine) ClearCache() { e.prober.Cache.Clear() }

// CacheBytes returns the cost of what the cache holds.
func (e *Engine) CacheBytes() int64 { return e.prober.Cache.Bytes() }

// Serve answers a request or hands it on.
func (e *Engine) Serve(w http.ResponseWriter, r *http.Request, next Next) error {
	if probe.Is(r) {
		e.server.HideFromLog(r)
		return next(w, r)
	}
	var x exchange
	if !e.read(r, &x) {
		e.stats.Request(r.RemoteAddr, stats.Pass, 0)
		return next(w, r)
	}
	if !e.isClean(r, &x) {
		e.readProxy(r, &x)
		return e.decide(w, r, next, &x)
	}
	e.stats.Request(r.RemoteAddr, stats.Pass, 0)
	err := next(w, r)
	if location := w.Header()["Location"]; len(location) > 0 {
		e.readProxy(r, &x)
		e.checkLoop(&x, x.URL, location[0])
	}
	return err
}

func (e *Engine) decide(w http.ResponseWriter, r *http.Request, next Next, x *exchange) error {
	x.rewritten = r.RequestURI != x.requestURI || r.URL.Path != x.original.Path
	var o outcome
	o.Decision = e.policy.Decide(x.Request)
	if o.Action != rules.Pass {
		c := e.caller(r, x)
		c.Context = r.Context()
		e.settle(&c, e.policy, x, &o)
	}
	if e.shadow != nil && o.Action != rules.Reject {
		e.rehearse(r, x, &o.Decision)
	}
	if o.Action != rules.Pass {
		e.server.Annotate(r, o.Rules)
	}
	switch o.Action {
	case rules.Redirect:
		e.redirect(w, r, x, &o)
		return nil
	case rules.Reject:
		e.reject(w, r, &o.Decision)
		return nil
	case rules.Rewrite:
		x.rewrite(r, o.URL)
	}
	return e.forward(w, r, next, x, &o)
}

func (e *Engine) redirect(w http.ResponseWriter, r *http.Request, x *exchange, o *outcome) {
	e.stats.Request(r.RemoteAddr, stats.Redirect, o.Rules)
	e.stats.Redirected(stats.Redirect, x.URL, o.URL, o.Rules)
	values := []string{o.Location, e.config.CacheControl}
	if o.sideDoor {
		values[1] = "no-store" // a signed-in visitor must not keep what anonymous probes decided
	}
	h := w.Header()
	h["Location"], h["Cache-Control"] = values[:1:1], values[1:]
	w.WriteHeader(o.Status)
}

// reject writes its answer, since error routes could turn an error into a page.
func (e *Engine) reject(w http.ResponseWriter, r *http.Request, d *rules.Decision) {
	e.stats.Request(r.RemoteAddr, stats.Reject, d.Rules)
	message := "the Host header is not a host name with a port number"
	if d.Rules == rules.EncodedSlash {
		message = "this site takes no %2F in a path"
	}
	http.Error(w, message, d.Status)
}

// forward hands a request on. One that nobody needs to watch keeps its writer.
func (e *Engine) forward(w http.ResponseWriter, r *http.Request, next Next, x *exchange, o *outcome) error {
	var suspicion, noIndex string
	if e.guard != nil && (x.Method == http.MethodGet || x.Method == http.MethodHead) {
		suspicion, noIndex = e.guard.Suspect(o.URL), e.guard.NoIndex(o.URL)
	}
	if noIndex != "" && !e.markNoIndex(r, o.URL, noIndex) {
		noIndex = ""
	}
	var edits *headerEdits
	if noIndex != "" || e.addsHeaders || o.Rules&rules.IgnoreParams != 0 {
		edits = e.editHeaders(w, x, o, noIndex != "")
		w = edits
	}
	var err error
	if suspicion != "" && len(r.Header["Upgrade"]) == 0 {
		err = e.watch(w, r, next, x, o, suspicion)
	} else {
		e.stats.Request(r.RemoteAddr, stats.Of(&o.Decision), o.Rules)
		err = next(w, r)
	}
	if location := w.Header()["Location"]; len(location) > 0 {
		if edits != nil && edits.location != "" {
			location = []string{edits.location}
		}
		e.checkLoop(x, o.URL, location[0])
	}
	return err
}

// markNoIndex counts an endless page, and reports whether it is to get the header.
func (e *Engine) markNoIndex(r *http.Request, u canon.URL, reason string) bool {
	if e.policy.Active()&rules.Guard != 0 {
		e.stats.Request(r.RemoteAddr, stats.NoIndex, rules.Guard)
		return true
	}
	e.stats.Request(r.RemoteAddr, stats.WouldNoIndex, rules.Guard)
	e.log.wouldGuard("would noindex", u, reason, 0)
	return false
}

// watch runs a suspect's handler under the guard.
func (e *Engine) watch(w http.ResponseWriter, r *http.Request, next Next, x *exchange, o *outcome, reason string) (err error) {
	visit := guard.Visit{Request: r, URL: o.URL, Entrance: e.caller(r, x).Entrance}
	_, visit.ErrorRoutes = e.server.Top(r)
	client, asked := r.RemoteAddr, x.URL
	var watcher guard.Watcher
	if e.policy.Active()&rules.Guard != 0 {
		watcher = e.guard.Enforce(w, visit)
	} else {
		watcher = e.guard.Shadow(w, visit, func() {
			e.stats.Request(client, stats.WouldRefuse, rules.Guard)
			e.stats.Refused(stats.WouldRefuse, asked)
			e.log.wouldGuard("would refuse", asked, reason, e.config.Guard.Status)
		})
	}
	ending := guard.Failed
	defer func() {
		if !watcher.Finish(ending) {
			e.stats.Request(client, stats.Of(&o.Decision), o.Rules)
			return
		}
		err = nil
		e.stats.Request(client, stats.Refuse, rules.Guard)
		e.stats.Refused(stats.Refuse, asked)
		e.server.Annotate(r, o.Rules|rules.Guard)
	}()
	if err = next(watcher, r); err == nil {
		ending = guard.Returned
	} else if e.server.IsNotFound(err) {
		ending = guard.NotFound
	}
	return err
}
