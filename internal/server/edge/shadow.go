package edge

import (
	"context"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// shadow runs the planner a second time for a request, under the policy that would hold if
// no rule were in shadow. Nothing is held for it: where the planner wants the client's
// own response it gets a copy of the real one, and its probes follow that response.
type shadow struct {
	facts facts
	// step is the planner's last.
	step plan.Step
	// seen is the copy of the origin's response to url, and err is its handler's error.
	seen *hold.Copy
	url  canon.URL
	err  error
}

// startShadow returns nil if what the rules in shadow would do is known at once, and has been logged.
func (e *Engine) startShadow(r *http.Request, enforced *facts, done *plan.Step) *shadow {
	s := &shadow{}
	s.facts.init(e, e.site(enforced.site.Policy.Declared(), true), r, &enforced.asked)
	s.step = s.facts.next()
	if s.step.Need == plan.Nothing && done.Need == plan.Nothing {
		s.record(outcomeOf(s.facts.asked.URL, &done.Answer))
		return nil
	}
	s.facts.keepRequest()
	s.facts.entrance()
	s.facts.ctx = context.Background() // the judgement may outlast the request
	return s
}

// copying keeps as much of the first response from the origin as the planner could ask for.
func (s *shadow) copying(u canon.URL, send handler) handler {
	if s.seen != nil {
		return send
	}
	return func(w http.ResponseWriter) error {
		s.url, s.seen = u, hold.NewCopy(w, s.facts.engine.allowance, s.bytesToCopy)
		s.err = send(s.seen)
		if s.seen.Status == 0 {
			s.seen.Head = w.Header().Clone()
		}
		return s.err
	}
}

// bytesToCopy spares a response whose status and header settle the matter, as most pages' do.
func (s *shadow) bytesToCopy(status int, h http.Header) int {
	if s.step.Need == plan.OwnResponse {
		s.facts.own = &plan.Own{Response: &page.Response{URL: s.url, Status: status, Header: h}, Tag: s.facts.knownTag(s.url, h)}
		s.step = s.facts.next()
	}
	if s.step.Need == plan.Nothing {
		return 0
	}
	return hold.MaxBody
}

// finish logs what the rules in shadow would have changed, given what was done. It does nothing for a nil shadow.
func (s *shadow) finish(done *outcome) {
	if s == nil {
		return
	}
	e, enforced := s.facts.engine, *done
	judge := func() {
		defer s.free()
		s.conclude()
		s.record(enforced)
	}
	switch {
	case s.step.Need == plan.Nothing, s.facts.site.Silent && s.step.Need == plan.OwnResponse:
		judge() // it has no probe to wait for
	case !e.prober.Later(judge):
		s.free()
		e.stats.Unverified(verify.RateLimited)
	}
}

func (s *shadow) free() {
	if s.seen != nil {
		s.seen.Close()
	}
}

// conclude drives the planner to its answer, now that the client has had its response.
func (s *shadow) conclude() {
	f := &s.facts
	for ; s.step.Need != plan.Nothing; s.step = f.next() {
		switch q := &s.step.Question; {
		case s.step.Need != plan.Verdict && s.step.Need != plan.Missing:
			f.own = s.ownResponse()
		case s.step.Need == plan.Verdict && secret.MayBeIn(q.From.Target) && !s.hasHadPage():
			// The client may be on its way to the link right now, by a redirect.
			f.learn(q, &verify.Verdict{Unverified: verify.Secret})
		default:
			f.await(&s.step, f.start(&s.step))
		}
	}
}

// hasHadPage reports a 200 that the planner has seen too, since only it can tell a page from a catch-all.
func (s *shadow) hasHadPage() bool {
	return s.facts.own != nil && s.seen != nil && s.seen.Status == http.StatusOK && s.facts.asked.Method == http.MethodGet
}

// ownResponse has no status if the rules that act have answered the client themselves.
// Shadow mode repeats no request, so it takes a handler's error at its word.
func (s *shadow) ownResponse() *plan.Own {
	if s.seen == nil {
		return &plan.Own{Response: &page.Response{URL: s.facts.asked.URL}, HasBody: true}
	}
	own := s.facts.engine.ownResponse(s.facts.request, &s.seen.Record, s.url, s.err)
	own.GoesToErrorRoutes = false
	if s.facts.site.Policy.Active()&rules.FollowCanonical != 0 && own.Status == http.StatusOK && own.IsHTML() {
		own.Tag = s.facts.rememberTag(s.url, own.Header, own.Head().Canonical)
	}
	return own
}

func (s *shadow) record(done outcome) {
	f := &s.facts
	f.report(&s.step.Findings)
	would := outcomeOf(f.asked.URL, &s.step.Answer)
	if would.action != stats.Pass && would.action != stats.Exempt && (would.action != done.action || would.to != done.to) {
		f.engine.recordShadow(f.request.RemoteAddr, would)
	}
}
