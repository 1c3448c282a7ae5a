package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
)

// goFirst sends the client's own request to the origin, and holds the response until the
// planner has an answer. If that answer stands, the client has had the response, and the
// error is its handler's. Otherwise nothing has been sent, and w is as it was.
func (v *visit) goFirst(w http.ResponseWriter, next Next, first plan.Answer) (plan.Step, error) {
	v.facts.keepRequest()
	before := w.Header().Clone()
	t := &trial{facts: &v.facts, url: first.URL, step: plan.Step{Need: plan.OwnResponse}}
	v.trial = t
	held := hold.New(v.writerFor(w, &first), v.engine.allowance, &v.facts.clock, t.judge)
	defer held.Close()
	err := held.Run(func(w http.ResponseWriter) error { return v.forward(w, next, first) })
	v.trial = nil
	switch {
	case t.step.Need == plan.Nothing:
	case held.Sent():
		return plan.Step{Answer: plan.Answer{Stands: true}, Findings: plan.Findings{Unverified: verify.Timeout}}, err
	default:
		t.conclude(v.engine.ownResponse(v.request, &held.Record, first.URL, err))
	}
	if t.step.Stands {
		return t.step, err
	}
	held.Discard(before)
	return t.step, nil
}

// trial shows the planner a client's own response while that is being written.
type trial struct {
	facts *facts
	url   canon.URL
	// tag is what the page's rel=canonical names. It is nil unless the head has been read.
	tag *canon.URL
	// step is the planner's last, and pending holds the probes that it waits for.
	step    plan.Step
	pending probe.Pending
}

// judge holds a response for as long as the planner needs a fact. It waits for none,
// unless the response is too long to hold.
func (t *trial) judge(held *hold.Response) hold.Choice {
	switch {
	case held.Full:
		held.StopClock()
		t.conclude(&plan.Own{Response: held.Page(t.url), HasBody: true})
	case t.step.Need == plan.OwnResponse:
		t.facts.own = &plan.Own{Response: &page.Response{URL: t.url, Status: held.Status, Header: held.Head}, Tag: t.tag}
		t.advance()
	}
	for t.waitsForProbes() {
		if _, coming := t.pending.Peek(); coming {
			return hold.Keep
		}
		t.facts.await(&t.step, t.pending)
		t.advance()
	}
	switch {
	case t.step.Need != plan.Nothing:
		return hold.Keep
	case t.step.Stands:
		return hold.Release
	}
	t.facts.own.Header = held.Head.Clone() // the client's is about to be cleared
	return hold.Drop
}

func (t *trial) waitsForProbes() bool {
	return t.step.Need == plan.Verdict || t.step.Need == plan.Missing
}

// advance runs the planner, and starts the probes that it asks for.
func (t *trial) advance() {
	t.step = t.facts.next()
	if t.waitsForProbes() {
		t.pending = t.facts.start(&t.step)
	}
}

// conclude has the planner answer, now that no more of the response is to come.
func (t *trial) conclude(own *plan.Own) {
	own.Tag, t.facts.own = t.tag, own
	if t.waitsForProbes() {
		t.facts.await(&t.step, t.pending)
	}
	t.step = t.facts.settle()
}

// ownResponse turns what a handler wrote, or else its error, into the answer for a URL.
func (e *Engine) ownResponse(r *http.Request, seen *hold.Record, u canon.URL, err error) *plan.Own {
	if err == nil || seen.Status != 0 {
		return &plan.Own{Response: seen.Page(u), HasBody: true}
	}
	failed := &page.Response{URL: u, Status: e.server.StatusOf(err), Header: seen.Head}
	return &plan.Own{Response: failed, HasBody: true, GoesToErrorRoutes: e.server.HasErrorRoutes(r)}
}
