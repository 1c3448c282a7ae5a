package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// visit is one request that is not clean, from its decision to its answer.
type visit struct {
	engine *Engine
	// request is the one that the next handler gets.
	request *http.Request
	// facts holds the request as it came, and what has been learned for it.
	facts facts
	// nextIsSpent reports that the rest of the chain has been called.
	nextIsSpent bool
	// trial is set while the client goes first.
	trial *trial
	// shadow is nil unless a rule in shadow waits for the origin's response.
	shadow  *shadow
	outcome outcome
}

func (e *Engine) newVisit(policy *rules.Policy, r *http.Request, x *exchange) *visit {
	v := &visit{engine: e, request: r}
	v.facts.init(e, e.site(policy, false), r, x)
	return v
}

// serve is a request's whole way.
func (v *visit) serve(w http.ResponseWriter, next Next) error {
	if v.refuseEndless(w) {
		return nil
	}
	step := v.facts.settle()
	if v.engine.hasShadow && step.Action != rules.Reject {
		v.shadow = v.engine.startShadow(v.request, &v.facts, &step)
		defer v.shadow.finish(&v.outcome)
	}
	if step.Need == plan.OwnResponse {
		var err error
		step, err = v.goFirst(w, next, step.Answer)
		if step.Stands {
			v.facts.report(&step.Findings)
			return err
		}
	}
	v.facts.report(&step.Findings)
	return v.answer(w, next, &step.Answer)
}

// refuseEndless answers a page past facets or calendar under "endless refuse". It
// comes before every probe, so that the origin sees nothing of such a crawl.
func (v *visit) refuseEndless(w http.ResponseWriter) bool {
	e, asked := v.engine, &v.facts.asked
	if e.guard == nil || !e.guard.RefusesEndless() || !asked.isGetOrHead() {
		return false
	}
	u, _ := v.facts.site.Policy.Declared().Canonical(asked.URL, rules.Redirects)
	reason := e.guard.NoIndex(u)
	if reason == "" || !suspect.IsKeptOut(asked.Header, asked.URL.Host) {
		return false
	}
	refusal := outcome{action: stats.Refuse, fired: rules.Guard, asked: asked.URL, reason: reason, status: e.config.Guard.Status, isEndless: true}
	if !v.guardActs() {
		e.recordShadow(v.request.RemoteAddr, refusal)
		return false
	}
	v.outcome = refusal
	e.guard.RefuseEndless(w, asked.Method, asked.URL.Target)
	e.log.checkCacheControl("no-store", w.Header())
	return true
}

func (v *visit) guardActs() bool { return v.facts.site.Policy.Active()&rules.Guard != 0 }

// answer carries out the planner's answer.
func (v *visit) answer(w http.ResponseWriter, next Next, a *plan.Answer) error {
	e, asked := v.engine, &v.facts.asked
	e.memory.noteMove(&v.facts.way, a, !e.keptByBrowsers)
	if a.Action != rules.Redirect && a.Action != rules.Reject {
		return v.forward(v.writerFor(w, a), next, *a)
	}
	v.outcome = outcomeOf(asked.URL, a)
	if own := v.facts.own; own != nil {
		carryCookies(w.Header(), own.Header)
	}
	if a.Action == rules.Reject {
		writeRejection(w, &a.Decision)
		return nil
	}
	cacheControl := e.config.CacheControl
	if a.IsPersonal || v.facts.own != nil && e.keptByBrowsers {
		cacheControl = "no-store"
	}
	if a.Rules&rules.Scheme != 0 {
		e.log.movedToHTTPS(v.request, asked.URL, asked.Source != rules.FromClient)
	}
	writeRedirect(w, a, cacheControl)
	e.log.checkCacheControl(cacheControl, w.Header())
	return nil
}

// carryCookies gives an answer the cookies of the response that it replaces. The
// origin takes them for sent, and may have ended the session that the client had.
func carryCookies(answer, replaced http.Header) {
	if cookies := replaced["Set-Cookie"]; len(cookies) > 0 {
		answer["Set-Cookie"] = cookies
	}
}
