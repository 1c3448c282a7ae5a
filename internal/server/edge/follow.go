package edge

import (
	"cmp"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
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
	if p.Action == rules.Redirect || p.verdict != nil {
		return v.followTagOfTarget(p, &q, verdict)
	}
	switch {
	case verdict != nil && v.speaksForClient(verdict):
		return v.planTagged(p, &q, verdict, true)
	case verdict != nil && !verdict.Allows(), v.Method != http.MethodGet:
		return p
	}
	t := &tagTrial{visit: v, question: q, staying: p}
	if verdict != nil {
		t.pending, t.started = probe.Known(verdict), true
	}
	p.trial = t
	return p
}

// followTagOfTarget is for a request that is moved anyway, and so has no response
// of its own to read the tag in. The verdict is the cached one, or nil.
func (v *visit) followTagOfTarget(p plan, q *question, verdict *verify.Verdict) plan {
	if verdict == nil && secret.MayBeIn(q.move.From.Target) {
		return p
	}
	if verdict == nil {
		verdict = v.awaitVerdict(q, v.startProbes(q))
	}
	switch {
	case v.speaksForClient(verdict):
		return v.planTagged(p, q, verdict, true)
	case verdict.Doubt.IsTemporary():
		return v.withoutHalfWayStop(p)
	case !verdict.Allows() || v.isShadow:
		return p
	case p.leaves() && !v.isStranger() || secret.MayBeIn(p.URL.Target):
		return v.withoutHalfWayStop(p)
	}
	own, err := v.repeatAt(p.URL)
	switch {
	case err != nil:
		return v.withoutHalfWayStop(p)
	case verdict.BearsOut(verify.Own{Response: own}, nil):
		return v.planTagged(p, q, verdict, false)
	}
	return p
}

// withoutHalfWayStop serves a request where it is, since the tag of the plan's
// target may move it further. A change of site, or a redirects line, cannot wait.
func (v *visit) withoutHalfWayStop(p plan) plan {
	if p.leaves() || p.Rules&rules.Redirects != 0 {
		return p
	}
	return v.inPlace(v.decide(p.skipped | rules.Shape))
}

// repeatAt asks, as the client, for the page that it is about to be moved to.
func (v *visit) repeatAt(u canon.URL) (*page.Response, error) {
	moved := v.request.Clone(v.ctx)
	moved.Header = v.Header.Clone()
	v.setHost(moved, u.Host)
	return v.repeat(moved, u)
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
	p.dependsOn, p.isPersonal = cmp.Or(p.verdict, p.dependsOn), p.isPersonal || !speaks
	p.verdict, p.from = verdict, q.move.From.Target
	return p
}

// tagTrial holds a page to the end of its head, to see whether it names another path.
// Only a page that does is held further, for its main text.
type tagTrial struct {
	*visit
	question question
	staying  plan

	pending probe.Pending
	// namesOther is set once the head has shown such a tag, and started once the probes have been asked for.
	namesOther, started bool
}

func (t *tagTrial) isWorthHolding(seen *hold.Record) bool {
	return seen.Status == http.StatusOK && page.IsHTML(page.MediaType(seen.Head))
}

func (t *tagTrial) hasEnough(seen *hold.Record) bool {
	if !t.namesOther && !seen.HasWholeHead(t.staying.URL) {
		return false
	}
	if !t.namesOther && !t.readTag(seen.Start(t.staying.URL)) {
		return true
	}
	value, coming := t.pending.Peek()
	verdict, came := value.(*verify.Verdict)
	return !coming && (!came || !verdict.Allows() || t.speaksForClient(verdict))
}

// readTag reports whether a page names another path, and starts the probes if so.
func (t *tagTrial) readTag(r *page.Response) bool {
	t.namesOther = verify.TaggedPath(r.URL, r.Head()) != ""
	if t.namesOther && !t.started {
		t.pending, t.started = t.startProbes(&t.question), true
	}
	return t.namesOther
}

func (t *tagTrial) released(int, http.Header) {}

func (t *tagTrial) conclude(own *ownResponse) (plan, bool) {
	if own.Status != http.StatusOK || !own.IsHTML() || !t.readTag(own.Response) {
		return plan{}, false
	}
	verdict := t.awaitVerdict(&t.question, t.pending)
	t.reportVerdict(&t.question, verdict)
	speaks := t.speaksForClient(verdict)
	if !verdict.BearsOut(verify.Own{Response: own.Response, AgreesWithProbe: speaks}, nil) {
		return plan{}, false
	}
	return t.planTagged(t.staying, &t.question, verdict, speaks), true
}
