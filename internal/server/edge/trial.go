package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// trial is a move that the client's own response must bear out. The client goes
// first, and its response is held. Only if the trial concludes in favour of the
// move does that response give way. Otherwise the client gets it as it is.
type trial interface {
	// isWorthHolding reports whether a response that has come so far could still give way.
	isWorthHolding(seen *hold.Record) bool
	// hasEnough reports whether the trial can conclude without the rest of the body.
	hasEnough(seen *hold.Record) bool
	// conclude returns the plan that the response gives way to, if it does. It may wait for probes.
	conclude(own *ownResponse) (p plan, givesWay bool)
	// released is called in place of conclude when the response has gone to the client.
	released(status int, header http.Header)
}

// ownResponse is what the client's own request got.
type ownResponse struct {
	*page.Response
	// goesToErrorRoutes reports a handler's error, which routes outside may turn into any page.
	goesToErrorRoutes bool
}

// runTrial forwards the request under a plan, and lets its trial judge the response.
func (v *visit) runTrial(w http.ResponseWriter, next Next, p *plan) error {
	v.keepPristine()
	var better plan
	var concluded, givesWay bool
	held := hold.New(w, v.allowance, &v.clock, func(h *hold.Response) hold.Choice {
		switch {
		case !p.trial.isWorthHolding(&h.Record):
			return hold.Release
		case !h.Full && !p.trial.hasEnough(&h.Record):
			return hold.Keep
		}
		h.StopClock() // concluding may wait, and counts that itself
		better, givesWay = p.trial.conclude(v.ownResponse(&h.Record, p.URL, nil))
		concluded = true
		if givesWay {
			return hold.Drop
		}
		return hold.Release
	})
	defer held.Close()
	err := held.Run(func(w http.ResponseWriter) error { return v.forward(w, next, p) })
	switch {
	case concluded:
	case held.Sent():
		p.trial.released(held.Status, held.Head)
	default:
		better, givesWay = p.trial.conclude(v.ownResponse(&held.Record, p.URL, err))
	}
	if !givesWay {
		return err
	}
	held.Discard()
	held.Close()
	return v.carryOut(w, next, &better)
}

// keepPristine copies the request before later handlers change it.
func (v *visit) keepPristine() {
	if v.pristine == nil {
		v.pristine = v.request.Clone(v.request.Context())
		v.Header = v.pristine.Header
	}
}

// ownResponse turns what a handler wrote, or else its error, into the answer for a URL.
func (v *visit) ownResponse(seen *hold.Record, u canon.URL, err error) *ownResponse {
	if err == nil || seen.Status != 0 {
		return &ownResponse{Response: seen.Page(u)}
	}
	r := &page.Response{URL: u, Status: v.server.StatusOf(err), Header: seen.Head}
	return &ownResponse{Response: r, goesToErrorRoutes: v.server.HasErrorRoutes(v.request)}
}

// isBorneOut reports whether a client's own response agrees with a verdict. The missing answer may be nil.
func (v *visit) isBorneOut(verdict *verify.Verdict, own *ownResponse, speaks bool, answer *missing.Answer) bool {
	seen := verify.Own{
		Response: own.Response, HasQuery: v.hasQuery(), AgreesWithProbe: speaks,
		Bodiless: v.Method == http.MethodHead || own.Status == http.StatusNotModified || own.Status == http.StatusPartialContent,
	}
	if own.goesToErrorRoutes && !speaks && !v.isShadow {
		whole, err := v.repeat(v.pristine, own.URL)
		if err != nil {
			return false
		}
		seen.Response, seen.Bodiless = whole, false
	}
	if location, redirects := seen.Redirect(); redirects {
		seen.KeepsQuery = v.upstreamQuery(location) == v.upstreamQuery(v.URL)
	}
	return verdict.BearsOut(seen, answer)
}

// upstreamQuery returns the query that the origin gets in the end for a URL.
func (v *visit) upstreamQuery(u canon.URL) string {
	u, _ = v.policy.Canonical(weburl.Respell(u), v.skipped|rules.Redirects)
	return u.Query()
}

// missingAnswer returns the missing answer for a URL if it is known, and has it learned if not.
func (v *visit) missingAnswer(u canon.URL) *missing.Answer {
	value, _ := v.prober.Section(v.entrance(), missing.ScopeOf(u)).Peek()
	return probe.SectionOf(value).Answer
}
