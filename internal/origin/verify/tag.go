package verify

import (
	"context"
	"hash/maphash"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// TaggedPath returns the other path of its own site that the page at u names as canonical, or "".
func TaggedPath(u canon.URL, head page.Head) string {
	named := weburl.Respell(head.Canonical)
	if head.Canonical.Host == "" || head.Names(u) || !weburl.SameSite(named.Host, u.Host) || named.Query() != "" {
		return ""
	}
	return named.Target
}

// CheckTag asks whether the page at u is a duplicate of the one that its tag
// names. That one must be a page of its own, name itself, and have the same title
// and main text. A tag that fails the test is no conflict: the page just stays.
func (o Origin) CheckTag(ctx context.Context, u canon.URL, rewrite bool) *Verdict {
	q := &inquiry{Origin: o, ctx: ctx}
	return q.conclude(q.checkTag(u, rewrite))
}

func (q *inquiry) checkTag(u canon.URL, rewrite bool) Verdict {
	c := comparison{inquiry: q, Move: Move{From: u, Rewrite: rewrite}, asked: q.get(u)}
	if !c.asked.OK() || !c.asked.IsHTML() || c.asked.Truncated {
		return Verdict{}
	}
	head := c.asked.Head()
	c.To = withPath(u, TaggedPath(u, head))
	if c.To.Target == "" || secret.MayBeIn(c.To.Target) || !q.isCanonical(c.To) {
		return Verdict{}
	}
	q.together(func() { c.target = q.get(c.To) }, func() { c.answer = q.answerFor(u) })
	if q.failure() != 0 || !c.target.OK() || c.target.Truncated || c.answer.Matches(c.asked) || c.answer.Matches(c.target) {
		return Verdict{}
	}
	v := Verdict{
		Basis: Tagged, Tried: c.To.Target, To: c.To.Target, Vary: varyOf(c.asked, c.target),
		targetTitle: head.Title, targetText: mainTextHash(c.target), targetCookies: c.target.CookieNames(),
	}
	if !v.isKnownByTag(c.target) || v.targetText == 0 || v.targetText != mainTextHash(c.asked) ||
		!setsAll(v.targetCookies, c.asked.CookieNames()) || c.isLocalCatchAll() {
		return Verdict{}
	}
	return c.withLinksChecked(v, c.asked)
}

var textSeed = maphash.MakeSeed()

// mainTextHash returns 0 for a page that has no main text, or whose end is not known.
func mainTextHash(r *page.Response) uint64 {
	text := r.Content().MainText
	if text == "" || r.Truncated {
		return 0
	}
	return maphash.String(textSeed, text)
}

// isCanonical reports whether the policy leaves a URL where it is.
func (o Origin) isCanonical(u canon.URL) bool {
	return o.Policy.Decide(rules.Request{Method: o.method(), URL: u}).URL.Target == u.Target
}

// TagAgainstPolicy returns the spelling that a page's own tag names, and the rules
// that would redirect it back to that page. There are none if tag and policy agree.
func TagAgainstPolicy(policy *rules.Policy, served canon.URL, head page.Head) (named canon.URL, fired rules.Set) {
	named = head.Canonical
	if named.Host == "" {
		return named, 0
	}
	back, fired := policy.Canonical(named, rules.Redirects|rules.IgnoreParams)
	own, _ := policy.Canonical(served, rules.Redirects)
	if back.Path() != own.Path() || weburl.HostName(back.Host) != weburl.HostName(own.Host) {
		return named, 0
	}
	return named, fired &^ rules.Scheme
}

// TagAdvice says what to change about a tag that [TagAgainstPolicy] found.
func TagAdvice(fired rules.Set) string {
	const seen = "the page's own rel=canonical names a spelling that the policy redirects, so "
	if fired&rules.HexCase != 0 {
		return seen + "hex_case is suspended on this host: WordPress writes every permalink so, and there the fix is rule hex_case off"
	}
	return seen + "the rule is suspended there: declare the tag's form, or change the tag"
}
