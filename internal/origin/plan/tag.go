package plan

import (
	"cmp"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// followTag lets an answer go on to the path that the page's own rel=canonical names.
func (p *planner) followTag(a Answer) Answer {
	if !p.mayFollowTag(&a) {
		return a
	}
	q := verify.About(verify.MayFollowTag, a.URL)
	q.Rewrite = p.Policy.ActionOf(rules.FollowCanonical) == rules.Rewrite && !p.cannotRewrite
	switch {
	case a.Action == rules.Redirect || a.Proof != nil || p.wasRespelled:
		return p.followTagOfTarget(a, q)
	case p.Policy.ActionOf(rules.FollowCanonical) == rules.Redirect && p.Policy.FollowsParams(a.URL.Target):
		return p.followParams(a)
	}
	verdict := p.known(q)
	switch {
	case verdict != nil && !verdict.Allows():
		p.report(&q, verdict)
		return a
	case verdict != nil && p.own == nil && p.speaks(verdict):
		return p.moveToTag(a, &q, verdict)
	case p.Method != http.MethodGet:
		return a
	}
	own := p.goFirst(a.Skipped)
	if named := p.taggedPath(own); named == "" || named == weburl.Respell(a.URL).Path() {
		return a
	}
	verdict = p.verdict(q)
	if !verdict.Allows() || !p.bearsOut(&q, verdict, own) {
		return a
	}
	return p.moveToTag(a, &q, verdict)
}

func (p *planner) mayFollowTag(a *Answer) bool {
	if p.Policy.Active()&^p.Skip&rules.FollowCanonical == 0 || p.Silent || !p.isGetOrHead() || a.Action == rules.Reject {
		return false
	}
	path := a.URL.Path()
	isFile, isPage := p.Policy.IsFile(path)
	redirects := p.Policy.ActionOf(rules.FollowCanonical) == rules.Redirect
	switch {
	case isFile && !isPage, redirects && p.IsSubRequest(), !redirects && a.Action == rules.Redirect:
		return false
	case p.own != nil && !p.gaveWay && a.Action == rules.Redirect:
		return false // the client keeps its response, so nobody goes to this target
	}
	return p.Policy.RulesAt(path)&rules.FollowCanonical != 0 && p.Policy.Exemption(p.Request.Request) == ""
}

// followTagOfTarget is for a request that is moved anyway, and so has no response at
// the address whose tag is in question. A client for which the verdict does not
// speak stops there, and takes a second hop.
func (p *planner) followTagOfTarget(a Answer, q verify.Question) Answer {
	if p.known(q) == nil && secret.MayBeIn(q.From.Target) {
		return a
	}
	verdict := p.verdict(q)
	if p.speaks(verdict) {
		return p.moveToTag(a, &q, verdict)
	}
	a.IsPersonal = a.IsPersonal || verdict.Unverified.IsTemporary()
	return a
}

// followParams sends a page that was asked for by parameters to the path that its tag
// names, without them. No probe has a query, so each client's own response is the proof.
func (p *planner) followParams(a Answer) Answer {
	if p.Method != http.MethodGet {
		return a
	}
	own := p.goFirst(a.Skipped)
	named := p.taggedPath(own)
	if named == "" {
		return a
	}
	q := verify.About(verify.NamesItself, weburl.WithTarget(a.URL, named))
	verdict := p.verdict(q)
	p.report(&q, verdict)
	if !verdict.Allows() || !p.bearsOut(&q, verdict, own) {
		return a
	}
	moved := p.moveToTag(a, &q, verdict)
	moved.URL.Target = named
	if ignored := IgnoredPairs(p.Policy, p.URL, p.Skip, a.URL.Query()); ignored != "" {
		moved.URL.Target += "?" + ignored
	}
	moved.Location, moved.From = Location(p.URL, moved.URL), a.URL.Path()
	return moved
}

// taggedPath returns the path on this site that the tag of the client's own page names, or "".
func (p *planner) taggedPath(own *Own) string {
	mediaType := page.MediaType(own.Header)
	switch {
	case own.Status != http.StatusOK || mediaType != "" && !page.IsHTML(mediaType):
		return ""
	case own.Tag != nil:
		return verify.TaggedPath(own.URL, *own.Tag)
	}
	return verify.TaggedPath(own.URL, p.withBody(own).Head().Canonical)
}

// moveToTag returns the answer that leads to the path that a verdict's tag names.
func (p *planner) moveToTag(a Answer, q *verify.Question, verdict *verify.Verdict) Answer {
	action := p.Policy.ActionOf(rules.FollowCanonical)
	if action == rules.Redirect && a.Action != rules.Redirect {
		a.Decision = p.decide(a.Skipped | rules.IgnoreParams).Decision // ignored parameters stay in the address bar
		a.Status = p.Policy.Config().Status
	}
	a.Action, a.Rules = action, a.Rules|rules.FollowCanonical
	p.retarget(&a, verdict.To)
	a.DependsOn, a.IsPersonal = cmp.Or(a.Proof, a.DependsOn), a.IsPersonal || !p.speaks(verdict)
	a.Proof, a.From = verdict, q.From.Target
	return a
}
