package plan

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// respelling holds the spelling rules that an origin may disagree with. A wiki has
// a page at /wiki/A//B, and WordPress writes each permalink's escapes in lower case.
const respelling = rules.MergeSlashes | rules.HexCase

// respellingThatFails returns the rules of respelling that must not change this path, if any,
// and whether a conflict shows that for every client. Otherwise only this client's own response does.
// No probe goes first for these rules, since nearly every such move is safe.
func (p *planner) respellingThatFails(a *Answer) (failed rules.Set, isConflict bool) {
	if a.Rules&(respelling|rules.Redirects) == 0 || !p.verifies(p.URL.Path()) {
		return 0, false
	}
	respelled := p.decide(rules.Shape | rules.Redirects)
	_, changed := canon.Rules(respelled.Rules & respelling).Target(p.URL.Path())
	if changed == 0 {
		return 0, false
	}
	asked, _ := canon.Escape.Target(p.URL.Path())
	q := verify.Question{Kind: verify.MayRespell, Move: verify.Move{
		From: weburl.WithTarget(respelled.URL, asked), To: weburl.WithTarget(respelled.URL, respelled.URL.Path()), Rules: rules.Set(changed),
	}}
	verdict := p.known(q)
	if verdict != nil && verdict.Conflict != 0 {
		p.report(&q, verdict)
		if !verdict.Allows() {
			return q.Rules, true
		}
	}
	goesFirst := p.getsComparablePage() && !respelled.leaves() && !p.IsSubRequest() && (verdict == nil || !p.speaks(verdict))
	if p.own != nil {
		goesFirst = p.own.URL.Path() != q.To.Target // a later stage may have sent it, rewritten
	}
	if goesFirst && !p.givesWayToRespelling(&q) {
		return q.Rules, false
	}
	p.wasRespelled = goesFirst
	if verdict != nil && verdict.Allows() {
		p.respellingProof = verdict
	}
	return 0, false
}

// withRespellingProof makes an answer rest on the verdict that let its path be respelled, if one did.
func (p *planner) withRespellingProof(a Answer) Answer {
	proof := p.respellingProof
	switch {
	case proof == nil:
		return a
	case a.Proof == nil && a.URL.Path() == proof.To:
		a.Proof = proof
	case a.DependsOn == nil:
		a.DependsOn = proof
	}
	a.IsPersonal = a.IsPersonal || proof.Basis == verify.TargetDenied
	return a
}

// givesWayToRespelling reports whether the client's own response is missing, a redirect
// to the target, a side door or the target's page. Only the last two take probes.
func (p *planner) givesWayToRespelling(q *verify.Question) bool {
	own := p.afterErrorRoutes(p.goFirst(q.Rules | rules.Shape))
	if reason := whyUnclear(own); reason != 0 {
		p.found.Unverified = reason
		return false
	}
	if p.isMissing(q.From, own) || p.redirectsTo(own, q.To) {
		p.gaveWay = true
		return true
	}
	if own.Status != http.StatusOK {
		return false // only a page can be the target's, or a side door
	}
	verdict := p.verdict(*q)
	if verdict.Allows() && p.bearsOut(q, verdict, own) {
		return true
	}
	p.found.Unverified = whyUnmoved(verdict)
	return false
}

// isMissing reports whether the client's own response is the answer that missing names near u get.
func (p *planner) isMissing(u canon.URL, own *Own) bool {
	if own.Missing() || own.Unhandled {
		return true
	}
	answer := p.missing(u)
	if !answer.CouldMatch(own.Status, own.Header) {
		return false
	}
	if own.OK() {
		own = p.withBody(own)
	}
	return answer.Matches(own.Response)
}

// redirectsTo reports whether the origin sends the client where the policy would take a target.
func (p *planner) redirectsTo(own *Own, target canon.URL) bool {
	location, redirects := own.Redirect()
	return redirects && weburl.SameSite(location.Host, own.URL.Host) && location.Path() == target.Target && p.keepsQuery(location)
}

// whyUnmoved says why a verdict has not moved a client that went first. It returns 0 for a conflict.
func whyUnmoved(verdict *verify.Verdict) verify.Unverified {
	if verdict.Allows() {
		return verify.OwnResponse
	}
	return verdict.Unverified
}
