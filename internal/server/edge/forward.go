package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/guard"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// handler is a request on its way to the origin, waiting for its writer.
type handler = func(http.ResponseWriter) error

// takesSecondPass reports whether a request must go through the routes again. Directives
// before ours have judged it by its old address, and the next handler can be called only once.
func (v *visit) takesSecondPass(a *plan.Answer) bool {
	return v.nextIsSpent || a.Rules&^(rules.IgnoreParams|rules.SortParams) != 0
}

// writerFor returns the writer for the origin's response under an answer.
func (v *visit) writerFor(w http.ResponseWriter, a *plan.Answer) http.ResponseWriter {
	if v.takesSecondPass(a) {
		return v.engine.server.StartOver(w)
	}
	return w
}

// forward hands a request on under an answer's URL. The writer comes from writerFor.
func (v *visit) forward(w http.ResponseWriter, next Next, a plan.Answer) error {
	v.outcome = outcomeOf(v.facts.asked.URL, &a)
	again := v.takesSecondPass(&a)
	v.nextIsSpent = true
	if again {
		return v.startSecondPass(w, &a)
	}
	if a.Action == rules.Rewrite {
		rewriteQuery(v.engine.server, v.request, a.URL.Target)
	}
	return v.sendUpstream(w, v.request, next, &a)
}

// sendUpstream calls the rest of the chain. The response comes back through each of
// these that the request needs: the watcher, shadow's copy, the guard, the reading
// of its head, and the header edits.
func (v *visit) sendUpstream(w http.ResponseWriter, r *http.Request, next Next, a *plan.Answer) error {
	e, asked, policy := v.engine, &v.facts.asked, v.facts.site.Policy
	if e.sitemaps != nil {
		upstream := *asked
		upstream.URL = a.URL
		e.sitemaps.readIfDue(r, &upstream)
	}
	send := func(w http.ResponseWriter) error {
		watcher := e.newWatcher(w, r)
		watcher.asked, watcher.upstream = *asked, a
		return watcher.serve(next)
	}
	if v.shadow != nil {
		send = v.shadow.copying(a.URL, send)
	}
	edits := headerEdits{policy: policy, asked: asked.Request, upstream: a, noVarySearch: e.addsHeaders && e.config.NoVarySearch}
	if e.guard != nil && asked.isGetOrHead() {
		edits.noIndex = v.noteEndless(a)
		send = v.guarded(r, a, send)
	}
	send = v.readingHead(a.URL, send)
	if edits.isNeeded() {
		edits.Wrapper = hold.Wrapper{ResponseWriter: w}
		w = new(edits)
	}
	return send(w)
}

// noteEndless counts a page past facets or calendar, and reports whether it is to get noindex.
func (v *visit) noteEndless(a *plan.Answer) bool {
	e, asked := v.engine, &v.facts.asked
	reason := e.guard.NoIndex(a.URL)
	switch {
	case reason == "":
	case v.guardActs():
		v.outcome.noIndex = true
	case !e.guard.RefusesEndless() || !suspect.IsKeptOut(asked.Header, asked.URL.Host):
		e.recordShadow(v.request.RemoteAddr, outcome{action: stats.NoIndex, fired: rules.Guard, asked: a.URL, reason: reason})
	}
	return v.outcome.noIndex
}

// guarded puts a handler under the guard, if the request is a suspect.
func (v *visit) guarded(r *http.Request, a *plan.Answer, send handler) handler {
	e, asked := v.engine, &v.facts.asked
	reason := e.guard.SuspectRequest(a.URL, asked.Header)
	if reason == "" || len(r.Header["Upgrade"]) > 0 {
		return send
	}
	suspected := guard.Visit{
		Request: r, URL: a.URL, Entrance: v.facts.entrance(), Clock: &v.facts.clock, ErrorRoutes: e.server.HasErrorRoutes(r),
		MayRepeat:  v.facts.CanRewrite(asked.URL.Host),
		IsNotFound: func(err error) bool { return e.server.StatusOf(err) == http.StatusNotFound },
	}
	refusal := outcome{action: stats.Refuse, fired: rules.Guard, asked: asked.URL, reason: reason, status: e.config.Guard.Status}
	if !v.guardActs() {
		client := r.RemoteAddr
		return func(w http.ResponseWriter) error {
			return e.guard.Shadow(w, suspected, send, func() { e.recordShadow(client, refusal) })
		}
	}
	return func(w http.ResponseWriter) error {
		refused, err := e.guard.Enforce(w, suspected, send)
		if refused {
			v.outcome.action, v.outcome.fired = stats.Refuse, a.Rules|rules.Guard
			e.log.checkCacheControl("no-store", w.Header())
		}
		return err
	}
}
