package edge

import (
	"context"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// visit is one request that is not clean, from its decision to its answer.
type visit struct {
	*Engine
	exchange
	request *http.Request
	policy  *rules.Policy
	// ctx ends the waiting for probes.
	ctx   context.Context
	clock patience.Clock
	// wasRewritten reports that an earlier handler has changed the target.
	wasRewritten bool
	// skipped holds the rules that are left out of each decision, since they would do harm here.
	skipped rules.Set

	// way is the entrance for probes. Until it is needed, only its Proxy is set.
	way probe.Entrance
	// pristine is the request before later handlers had it, kept where it may be sent again.
	pristine *http.Request
	// nextIsSpent reports that the rest of the chain has been called.
	nextIsSpent bool
	// undone is set when the origin's last response was a redirect that the policy would send back.
	undone *suspension
	// dueSuspension is one for a canonical tag, which this response is to confirm or end.
	dueSuspension *suspension
	// isShadow reports a visit that only finds out what the rules in shadow would have done.
	isShadow bool

	outcome outcome
}

// outcome is what was done with a request. The zero value is a pass.
type outcome struct {
	action stats.Action
	fired  rules.Set
	// to is where a redirect leads.
	to      canon.URL
	noIndex bool
	// isEndless reports a refusal for facets or calendar.
	isEndless bool
}

func (e *Engine) newVisit(policy *rules.Policy, r *http.Request, x *exchange) *visit {
	x.readProxy(e, r)
	return &visit{
		Engine: e, exchange: *x, request: r, policy: policy, ctx: r.Context(),
		wasRewritten: r.RequestURI != x.requestURI || r.URL.Path != x.original.Path,
		way:          probe.Entrance{Proxy: x.proxyOf(r)},
	}
}

func (v *visit) entrance() probe.Entrance {
	if v.way.Routes == nil {
		v.way = v.entranceOf(v.request, v.way.Proxy)
	}
	return v.way
}

func (v *visit) serve(w http.ResponseWriter, next Next) error {
	if v.refuseEndless(w) {
		return nil
	}
	p := v.plan()
	if v.hasShadow && p.Action != rules.Reject {
		return v.carryOutAndShadow(w, next, &p)
	}
	return v.carryOut(w, next, &p)
}

// carryOut answers as a plan says.
func (v *visit) carryOut(w http.ResponseWriter, next Next, p *plan) error {
	switch {
	case p.Action == rules.Redirect:
		v.redirect(w, p)
		return nil
	case p.Action == rules.Reject:
		v.reject(w, &p.Decision)
		return nil
	case p.trial != nil:
		return v.runTrial(w, next, p)
	}
	return v.forward(w, next, p)
}

// refuseEndless answers a page past facets or calendar under "endless refuse". It
// comes before every probe, so that the origin sees nothing of such a crawl.
func (v *visit) refuseEndless(w http.ResponseWriter) bool {
	if v.guard == nil || !v.guard.RefusesEndless() || !v.isGetOrHead() {
		return false
	}
	u, _ := v.policy.Declared().Canonical(v.URL, rules.Redirects)
	reason := v.guard.NoIndex(u)
	if reason == "" || !suspect.IsKeptOut(v.Header, v.URL.Host) {
		return false
	}
	if v.policy.Active()&rules.Guard == 0 {
		v.stats.Request(v.request.RemoteAddr, stats.WouldRefuse, rules.Guard)
		v.log.wouldGuard("would refuse", v.URL, reason, v.config.Guard.Status)
		return false
	}
	v.outcome = outcome{action: stats.Refuse, fired: rules.Guard, isEndless: true}
	v.guard.RefuseEndless(w, v.Method, v.URL.Target)
	v.log.checkCacheControl("no-store", w.Header())
	return true
}

// record is the one place where a request is counted and gets its log field.
func (e *Engine) record(r *http.Request, x *exchange, o *outcome) {
	if o.action == stats.Refuse {
		e.stats.Request(r.RemoteAddr, o.action, rules.Guard)
	} else {
		e.stats.Request(r.RemoteAddr, o.action, o.fired)
	}
	if o.noIndex {
		e.stats.Request(r.RemoteAddr, stats.NoIndex, rules.Guard)
	}
	switch {
	case o.action == stats.Pass || o.action == stats.Exempt:
		return
	case o.action == stats.Redirect:
		e.stats.Redirected(o.action, x.URL, o.to, o.fired)
	case o.action == stats.Refuse && !o.isEndless:
		e.stats.Refused(o.action, x.URL)
	}
	e.server.Annotate(r, o.fired)
}
