package plan

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// guessable holds the rules whose old spelling anyone could guess from the new one.
const guessable = rules.TrailingSlash | rules.StripIndex | rules.StripExtension

// IsGuessable reports whether the path was reshaped by the slash, index and extension rules alone.
func IsGuessable(fired rules.Set) bool {
	return fired&guessable != 0 && fired&rules.Reshaping&^guessable == 0
}

// planShape proves an answer's change of shape, or takes it back.
func (p *planner) planShape(a Answer) Answer {
	switch {
	case a.Rules&rules.Reshaping == 0 || a.Exempt:
		return p.followTag(a)
	case a.Unshaped != "":
		return p.proveShape(a)
	case a.Action == rules.Redirect && p.guardMayRefuse(a.URL):
		return p.followTag(p.decide(rules.Shape))
	}
	return p.followTag(a) // verify is off, so the rule is taken at its word
}

func (p *planner) proveShape(a Answer) Answer {
	q := p.shapeQuestion(&a)
	verdict := p.known(q)
	if verdict == nil {
		verdict = p.probeShape(q)
	}
	p.report(&q, verdict)
	switch {
	case verdict.Unverified.IsTemporary():
		return p.withoutVerdict(a, verdict)
	case !p.allows(&q, verdict):
		return p.followTag(p.decide(rules.Shape))
	case (p.own == nil || p.wasRespelled) && p.speaks(verdict):
		// A client that gives way to another spelling would be moved from there without going first.
		return p.moveShape(a, &q, verdict)
	}
	kept := p.decide(rules.Shape)
	if p.isGetOrHead() && !kept.leaves() && p.bearsOut(&q, verdict, p.goFirst(rules.Shape)) {
		return p.moveShape(a, &q, verdict)
	}
	p.found.Unverified = verify.OwnResponse
	return kept
}

func (p *planner) shapeQuestion(a *Answer) verify.Question {
	return verify.QuestionOf(&a.Decision, a.Skipped, a.Action == rules.Rewrite && !p.cannotRewrite)
}

// probeShape finds a verdict that is not known. The client goes before the probes
// if it can, and a path that may hold a one-time link is probed only after it has had its page.
func (p *planner) probeShape(q verify.Question) *verify.Verdict {
	kept := p.decide(rules.Shape)
	isSecret := mayHoldSecret(q.From.Target, &kept)
	goesFirst := p.own != nil || p.getsComparablePage() && kept.Action != rules.Redirect
	switch {
	case !goesFirst && isSecret:
		return &verify.Verdict{Unverified: verify.Secret}
	case !goesFirst:
		return p.verdict(q)
	}
	own := p.goFirst(rules.Shape)
	switch reason := whyUnclear(own); {
	case reason != 0:
		return &verify.Verdict{Unverified: reason}
	case !isSecret:
		return p.verdict(q)
	case own.Status != http.StatusOK || p.missing(q.From) == nil:
		return &verify.Verdict{Unverified: verify.Secret} // the link may be waiting, unused, at the other spelling
	}
	// A client that got the catch-all has not reached its link either.
	q.SparesTarget = p.isMissing(q.From, p.withBody(own))
	if q.SparesTarget && p.wasRespelled {
		return &verify.Verdict{Unverified: verify.Secret}
	}
	return p.verdict(q)
}

// mayHoldSecret reports whether probes must not go ahead of the client. A short
// token is only a guess, which is not worth a second hop.
func mayHoldSecret(path string, otherwise *Answer) bool {
	if otherwise.leaves() {
		return secret.In(path)
	}
	return secret.MayBeIn(path)
}

// withoutVerdict answers while the probes fail or are late. The path keeps its shape, unless
// they are late and the client gets 404 there: then the declared form can be no worse.
func (p *planner) withoutVerdict(a Answer, verdict *verify.Verdict) Answer {
	kept := p.decide(rules.Shape)
	kept.IsPersonal = true
	if !verdict.IsLate() || !IsGuessable(a.Rules) || !p.isGetOrHead() || kept.Action == rules.Redirect || p.wasRespelled {
		return kept
	}
	if p.afterErrorRoutes(p.goFirst(rules.Shape)).Status != http.StatusNotFound {
		return kept
	}
	p.gaveWay = true
	if a.Action == rules.Rewrite {
		return a
	}
	return p.redirectForNow(a)
}

// allows is false for a move to the catch-all where the guard would refuse that.
func (p *planner) allows(q *verify.Question, verdict *verify.Verdict) bool {
	if verdict.Basis == verify.SameCatchAll {
		return !p.isSuspect(weburl.WithTarget(q.To, verdict.To))
	}
	return verdict.Allows()
}

func (p *planner) isSuspect(u canon.URL) bool {
	return p.Guard != nil && p.Policy.Active()&rules.Guard != 0 && p.Guard.Suspect(u) != ""
}

// guardMayRefuse reports whether a visitor to u could be refused, in which case
// nobody is sent there on the operator's word alone.
func (p *planner) guardMayRefuse(u canon.URL) bool {
	if !p.isSuspect(u) {
		return false
	}
	verdict := p.verdict(verify.About(verify.IsCatchAll, u))
	return verdict.Allows() || verdict.Unverified != 0
}

// moveShape returns the answer that makes a verdict's move.
func (p *planner) moveShape(a Answer, q *verify.Question, verdict *verify.Verdict) Answer {
	if verdict.Without != 0 {
		a = p.decide(verdict.Without)
	}
	if a.Action == rules.Pass {
		return p.decide(rules.Shape) // the verdict is for a request under other rules
	}
	speaks := p.speaks(verdict)
	a.IsPersonal = !speaks || verdict.Basis == verify.TargetDenied
	goesOnward := p.leadTo(&a, q, verdict, speaks)
	if verdict.TargetNamesOther && !goesOnward {
		return p.followTag(a)
	}
	return a
}

// leadTo makes an answer end where a verdict says. If the origin redirects the target
// for good, a stranger for whom the verdict speaks goes straight on, which is reported.
func (p *planner) leadTo(a *Answer, q *verify.Question, verdict *verify.Verdict, speaks bool) (goesOnward bool) {
	a.Proof, a.From = verdict, q.From.Target
	path := verdict.To
	goesOnward = verdict.Onward != "" && speaks && p.isStranger()
	if goesOnward {
		path = verdict.Onward
	}
	if path != a.URL.Path() {
		p.retarget(a, path)
	}
	return goesOnward
}
