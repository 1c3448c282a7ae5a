package edge

import (
	"context"
	"net/http"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// planShape proves a plan's change of shape, or takes it back.
func (v *visit) planShape(p plan) plan {
	switch {
	case p.Rules&rules.Reshaping == 0 || p.Exempt:
		return v.followTag(p)
	case p.Action == rules.Rewrite && v.wasRewritten:
		return v.keepShape()
	case p.Unshaped == "": // verify is off, so the rule is taken at its word
		if p.Action == rules.Redirect && v.guardActs() && v.guard.MayRefuse(v.ctx, &v.clock, v.entrance(), p.URL) {
			return v.keepShape()
		}
		return v.followTag(p)
	}
	q := shapeQuestion(&p)
	verdict := v.cachedVerdict(&q)
	if verdict == nil {
		unshaped := v.decide(rules.Shape)
		isSecret := mayHoldSecret(q.move.From.Target, &unshaped)
		if v.getsComparablePage() && !unshaped.leaves() && (unshaped.Action != rules.Redirect || isSecret) {
			return v.clientFirst(&shapeTrial{visit: v, question: q, moved: p, isSecret: isSecret})
		}
		if isSecret {
			v.stats.Unverified(verify.Secret)
			return unshaped
		}
		verdict = v.awaitVerdict(&q, v.startProbes(&q))
	}
	v.reportVerdict(&q, verdict)
	return v.planWithVerdict(p, &q, verdict)
}

// mayHoldSecret reports whether probes must not go ahead of the client. A short
// token is only a guess, which is not worth a second hop.
func mayHoldSecret(path string, otherwise *plan) bool {
	if otherwise.leaves() {
		return secret.In(path)
	}
	return secret.MayBeIn(path)
}

func (v *visit) guardActs() bool { return v.guard != nil && v.policy.Active()&rules.Guard != 0 }

func (v *visit) keepShape() plan { return v.followTag(v.decide(rules.Shape)) }

// clientFirst returns the plan that sends the client's own request in the shape it came in, under a trial.
func (v *visit) clientFirst(t trial) plan {
	p := v.inPlace(v.decide(rules.Shape | rules.Redirects))
	p.trial = t
	return p
}

// planWithVerdict says what a verdict means for this client.
func (v *visit) planWithVerdict(p plan, q *question, verdict *verify.Verdict) plan {
	switch {
	case verdict.Doubt.IsTemporary():
		return v.inPlace(v.decide(rules.Shape))
	case !v.allows(q, verdict):
		return v.keepShape()
	case v.speaksForClient(verdict):
		return v.planMove(p, q, verdict, true)
	}
	unshaped := v.decide(rules.Shape)
	if v.isGetOrHead() && !unshaped.leaves() {
		return v.clientFirst(&shapeTrial{visit: v, question: *q, moved: p, pending: probe.Known(verdict), started: true, reported: true})
	}
	if v.isStranger() && v.isBorneOutAtNewHost(q, verdict) {
		return v.planMove(p, q, verdict, false)
	}
	v.stats.Unverified(verify.OwnResponse)
	return unshaped
}

// allows is false for a move to the catch-all where the guard would refuse that.
func (v *visit) allows(q *question, verdict *verify.Verdict) bool {
	if verdict.Basis == verify.SameCatchAll && v.guardActs() {
		return v.guard.Suspect(withTarget(q.move.To, verdict.To)) == ""
	}
	return verdict.Allows()
}

// isBorneOutAtNewHost stands in for the own response of a client that changes scheme
// or host, and so has none. A stranger's request holds nothing that a probe's
// does not, so it can be sent ahead, and the client is spared a second hop.
func (v *visit) isBorneOutAtNewHost(q *question, verdict *verify.Verdict) bool {
	if !v.isGetOrHead() {
		return false
	}
	if v.isShadow {
		return true // shadow mode repeats no client's request, and a stranger's is most likely borne out
	}
	moved := v.request.Clone(v.ctx)
	v.setHost(moved, q.move.From.Host)
	own, err := v.repeat(moved, q.move.From)
	return err == nil && verdict.BearsOut(verify.Own{Response: own, KeepsQuery: true}, v.missingAnswer(q.move.From)) &&
		!v.couldLosePage(q, verdict, moved, own)
}

// couldLosePage looks at the target for a client whose pages may differ from the
// probe's, although its own page here does not. That is needed only where missing
// is no plain 404, since a landing that gets one of those is rescued.
func (v *visit) couldLosePage(q *question, verdict *verify.Verdict, client *http.Request, own *page.Response) bool {
	answer := v.missingAnswer(q.move.From)
	hasPage := (own.OK() || own.Status == http.StatusNotModified) && !answer.Matches(own)
	if !hasPage || answer.IsPlain() || v.isShadow || verdict.Basis == verify.SameCatchAll || verdict.Basis == verify.Gone {
		return false
	}
	target, err := v.repeat(client, withTarget(q.move.To, verdict.To))
	return err != nil || !target.OK() || answer.Matches(target)
}

// repeat sends a client's request again as a plain GET, within its patience.
func (v *visit) repeat(r *http.Request, u canon.URL) (*page.Response, error) {
	ctx, cancel := context.WithTimeout(v.ctx, v.clock.Left())
	defer cancel()
	defer v.clock.Waited(time.Now())
	return v.entrance().Repeat(ctx, r, u)
}

// planMove returns the plan that makes a verdict's move. Speaks tells whether the
// verdict speaks for the client, or the client's own response bore it out.
func (v *visit) planMove(p plan, q *question, verdict *verify.Verdict, speaks bool) plan {
	if verdict.Without != 0 {
		p = v.decide(verdict.Without)
	}
	if p.URL.Path() != verdict.To {
		return v.keepShape()
	}
	p.verdict, p.from = verdict, q.move.From.Target
	p.isPersonal = !speaks || verdict.Basis == verify.TargetDenied
	if verdict.Onward != "" && speaks && v.isStranger() {
		v.retarget(&p, verdict.Onward)
		return p
	}
	if verdict.TargetNamesOther {
		return v.followTag(p)
	}
	return p
}
