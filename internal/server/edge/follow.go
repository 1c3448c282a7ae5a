package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// followTag lets a plan go on to the path that the page's own rel=canonical names, under follow_canonical.
func (v *visit) followTag(p plan) plan {
	if v.policy.Active()&^v.skipped&rules.FollowCanonical == 0 || !v.mayFollowTag(&p) {
		return p
	}
	q := question{kind: mayFollowTag, move: verify.Move{From: withoutQuery(p.URL)}}
	q.move.Rewrite = v.policy.ActionOf(rules.FollowCanonical) == rules.Rewrite
	verdict := v.cachedVerdict(&q)
	// A request that is moved anyway has no response of its own to read the tag in.
	isMoved := p.Action == rules.Redirect || p.verdict != nil
	if verdict == nil && isMoved && !secret.MayBeIn(q.move.From.Target) {
		verdict = v.awaitVerdict(&q, v.startProbes(&q))
	}
	switch {
	case verdict != nil && v.speaksForClient(verdict):
		return v.planTagged(p, &q, verdict, true)
	case verdict != nil && !verdict.Allows(), isMoved, v.Method != http.MethodGet:
		return p
	}
	p.trial = &tagTrial{visit: v, question: q, staying: p, verdict: verdict}
	return p
}

func (v *visit) mayFollowTag(p *plan) bool {
	path := p.URL.Path()
	isFile, isPage := v.policy.IsFile(path)
	redirects := v.policy.ActionOf(rules.FollowCanonical) == rules.Redirect
	switch {
	case !v.isGetOrHead() || p.Action == rules.Reject || isFile && !isPage:
		return false
	case redirects && v.IsSubRequest(), !redirects && (v.wasRewritten || p.Action == rules.Redirect):
		return false
	case v.isShadow && v.config.Verify != rules.On:
		return false
	}
	return v.policy.RulesAt(path)&rules.FollowCanonical != 0 && v.policy.Exemption(v.Request) == ""
}

// planTagged returns the plan that leads to the path that a verdict's tag names.
func (v *visit) planTagged(p plan, q *question, verdict *verify.Verdict, speaks bool) plan {
	action := v.policy.ActionOf(rules.FollowCanonical)
	if action == rules.Redirect && p.Action != rules.Redirect {
		p.Decision = v.decide(p.skipped | rules.IgnoreParams).Decision // ignored parameters stay in the address bar
		p.Status = v.config.Status
	}
	p.Action, p.Rules, p.trial = action, p.Rules|rules.FollowCanonical, nil
	v.retarget(&p, verdict.To)
	p.dependsOn, p.isPersonal = p.verdict, p.isPersonal || !speaks
	p.verdict, p.from = verdict, q.move.From.Target
	return p
}

// tagTrial holds a page to the end of its head, to see whether it names another path.
type tagTrial struct {
	*visit
	question question
	staying  plan
	verdict  *verify.Verdict // nil until probes have been sent
}

func (t *tagTrial) isWorthHolding(seen *hold.Record) bool {
	return seen.Status == http.StatusOK && page.IsHTML(page.MediaType(seen.Head))
}

func (t *tagTrial) hasEnough(seen *hold.Record) bool { return seen.HasWholeHead(t.staying.URL) }

func (t *tagTrial) released(int, http.Header) {}

func (t *tagTrial) conclude(own *ownResponse) (plan, bool) {
	if own.Status != http.StatusOK || !own.IsHTML() || verify.TaggedPath(own.URL, own.Head()) == "" {
		return plan{}, false
	}
	verdict := t.verdict
	if verdict == nil {
		verdict = t.awaitVerdict(&t.question, t.startProbes(&t.question))
		t.reportVerdict(&t.question, verdict)
	}
	speaks := t.speaksForClient(verdict)
	if !verdict.BearsOut(verify.Own{Response: own.Response}, nil) {
		return plan{}, false
	}
	return t.planTagged(t.staying, &t.question, verdict, speaks), true
}
