package edge

import (
	"context"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/guard"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// handler is a request on its way to the origin, waiting for its writer.
type handler = func(http.ResponseWriter) error

// forward hands a request on under the plan's URL.
func (v *visit) forward(w http.ResponseWriter, next Next, p *plan) error {
	v.outcome = outcome{action: stats.Of(&p.Decision), fired: p.Rules}
	// Directives that ran before us, such as header and root, chose by the old path.
	changesPath := !v.wasRewritten && urlbyte.Decode(p.URL.Path()) != urlbyte.Decode(v.URL.Path())
	if v.nextIsSpent || changesPath {
		return v.watched(v.server.StartOver(w), p, func(w http.ResponseWriter) error { return v.reenter(w, p, v.URL.Host, false) })
	}
	return v.watched(w, p, func(w http.ResponseWriter) error {
		v.nextIsSpent = true
		v.rewriteTarget(p.URL.Target)
		return v.sendUpstream(w, v.request, next, p)
	})
}

// rewriteTarget makes every later handler see another target. What an earlier
// handler has changed stays as that handler made it.
func (v *visit) rewriteTarget(target string) {
	r := v.request
	switch {
	case target == v.URL.Target:
	case !v.wasRewritten:
		setTarget(r.URL, target)
		setTarget(v.original, target)
		r.RequestURI = target
	case r.URL.RawQuery == v.original.RawQuery:
		setQuery(r.URL, target)
		setQuery(v.original, target)
		r.RequestURI = r.URL.RequestURI()
	}
}

// secondPass is a client's request on its second way through the routes.
type secondPass struct {
	visit   *visit
	plan    *plan
	resumed bool
	// outer is the pass of another handler that this one is part of, or nil.
	outer *secondPass
}

type secondPassKey struct{}

// secondPassMark is kept in Request.Pattern, so that other requests are spared the look-up in their context.
const secondPassMark = "caddy-canonical second pass"

// reenter serves the request from the top of the routes, under the plan's target
// and a host. The rest of the chain cannot be called twice, since Caddy skips the
// handle blocks that a request has been through.
func (v *visit) reenter(w http.ResponseWriter, p *plan, host string, quiet bool) error {
	v.keepPristine()
	v.nextIsSpent = true
	ctx := v.request.Context()
	outer, _ := ctx.Value(secondPassKey{}).(*secondPass)
	pass := &secondPass{visit: v, plan: p, outer: outer}
	second := v.pristine.Clone(context.WithValue(ctx, secondPassKey{}, pass))
	second.Method, second.Pattern, second.RequestURI = v.Method, secondPassMark, p.URL.Target
	setTarget(second.URL, p.URL.Target)
	setTarget(v.original, p.URL.Target) // error routes start from it
	if host != v.URL.Host {
		v.setHost(second, host)
	}
	return v.server.Reenter(w, v.request, second, quiet)
}

// secondPassOf returns the pass that this engine began for a request, or nil.
func (e *Engine) secondPassOf(r *http.Request) *secondPass {
	pass, _ := r.Context().Value(secondPassKey{}).(*secondPass)
	for pass != nil && pass.visit.Engine != e {
		pass = pass.outer
	}
	return pass
}

// resume goes on where the first pass left off.
func (pass *secondPass) resume(w http.ResponseWriter, r *http.Request, next Next) error {
	if pass.resumed {
		return next.ServeHTTP(w, r) // another handler has sent the request round once more
	}
	pass.resumed = true
	v := pass.visit
	undo := v.server.Rejoin(v.request, r)
	defer undo()
	return v.sendUpstream(w, r, next, pass.plan)
}

// sendUpstream calls the rest of the chain, through the guard and the header
// edits. A request that needs neither keeps its writer.
func (v *visit) sendUpstream(w http.ResponseWriter, r *http.Request, next Next, p *plan) error {
	if p.URL.Host != v.URL.Host {
		v.setHost(r, p.URL.Host)
	}
	if v.sitemaps != nil {
		x := v.exchange
		x.URL = p.URL
		v.sitemaps.readIfDue(r, &x)
	}
	var suspicion, endless string
	if v.guard != nil && v.isGetOrHead() {
		suspicion, endless = v.guard.SuspectRequest(p.URL, v.Header), v.guard.NoIndex(p.URL)
	}
	noIndex := endless != "" && v.noteEndless(p.URL, endless)

	send := func(w http.ResponseWriter) error { return next.ServeHTTP(w, r) }
	if suspicion != "" && len(r.Header["Upgrade"]) == 0 {
		send = v.guarded(r, p, suspicion, send)
	}
	if v.addsHeaders && v.config.LinkHeader {
		send = v.withLinkHeader(p, send)
	}
	edits := headerEdits{visit: v, plan: p, noIndex: noIndex}
	if edits.isNeeded() {
		w = edits.wrap(w)
	}
	v.undone = nil
	err := send(w)
	if location := edits.originLocation(w.Header()); location != "" {
		v.checkLoop(p.URL, p.skipped, location)
	}
	return err
}

// noteEndless counts a page past facets or calendar, and reports whether it is to get noindex.
func (v *visit) noteEndless(u canon.URL, reason string) bool {
	if v.guardActs() {
		v.outcome.noIndex = true
		return true
	}
	if !v.guard.RefusesEndless() || !suspect.IsKeptOut(v.Header, v.URL.Host) {
		v.stats.Request(v.request.RemoteAddr, stats.WouldNoIndex, rules.Guard)
		v.log.wouldGuard("would noindex", u, reason, 0)
	}
	return false
}

// guarded puts a suspect's handler under the guard.
func (v *visit) guarded(r *http.Request, p *plan, reason string, send handler) handler {
	visit := guard.Visit{
		Request: r, URL: p.URL, Entrance: v.entrance(), Clock: &v.clock, ErrorRoutes: v.server.HasErrorRoutes(r),
		IsNotFound: func(err error) bool { return v.server.StatusOf(err) == http.StatusNotFound },
	}
	if !v.guardActs() {
		client := r.RemoteAddr
		return func(w http.ResponseWriter) error {
			return v.guard.Shadow(w, visit, send, func() {
				v.stats.Request(client, stats.WouldRefuse, rules.Guard)
				v.stats.Refused(stats.WouldRefuse, v.URL)
				v.log.wouldGuard("would refuse", v.URL, reason, v.config.Guard.Status)
			})
		}
	}
	return func(w http.ResponseWriter) error {
		refused, err := v.guard.Enforce(w, visit, send)
		if refused {
			v.outcome.action, v.outcome.fired = stats.Refuse, p.Rules|rules.Guard
			v.log.checkCacheControl("no-store", w.Header())
		}
		return err
	}
}
