package edge

import (
	"context"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
)

// secondPass is a client's request on its second way through the routes. A rewrite is a
// redirect that the server follows for the client, so every access rule judges the new address.
type secondPass struct {
	visit   *visit
	answer  *plan.Answer
	resumed bool
	// outer is the pass of another handler that this one is part of, or nil.
	outer *secondPass
}

type secondPassKey struct{}

// secondPassMark is kept in Request.Pattern, so that other requests are spared the look-up in their context.
const secondPassMark = "caddy-canonical second pass"

// startSecondPass serves the request as it came from the top of the routes, under an answer's URL.
func (v *visit) startSecondPass(w http.ResponseWriter, a *plan.Answer) error {
	first, asked := v.facts.request, &v.facts.asked
	outer, _ := first.Context().Value(secondPassKey{}).(*secondPass)
	pass := &secondPass{visit: v, answer: a, outer: outer}
	second := first.Clone(context.WithValue(first.Context(), secondPassKey{}, pass))
	second.Pattern, second.RequestURI = secondPassMark, a.URL.Target
	setTarget(second.URL, a.URL.Target)
	if a.URL.Host != asked.URL.Host {
		asked.setHost(second, a.URL.Host)
	}
	return v.engine.server.Reenter(w, first, second)
}

// secondPassOf returns the pass that this engine began for a request, or nil.
func (e *Engine) secondPassOf(r *http.Request) *secondPass {
	pass, _ := r.Context().Value(secondPassKey{}).(*secondPass)
	for pass != nil && pass.visit.engine != e {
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
	undo := v.engine.server.Rejoin(v.request, r)
	defer undo()
	return v.sendUpstream(w, r, next, pass.answer)
}
