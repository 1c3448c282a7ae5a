package verify

import (
	"hash/maphash"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// TaggedPath returns the path that a canonical tag names, in its plain spelling. It
// returns "" unless that is an address without a query on the site of u.
func TaggedPath(u, tag canon.URL) string {
	named := weburl.Respell(tag)
	if tag.Host == "" || !weburl.SameSite(named.Host, u.Host) || named.Query() != "" {
		return ""
	}
	return named.Target
}

// checkTag asks whether the page at u is a duplicate of the one that its tag
// names. That one must be a page of its own, name itself, and have the same title
// and main text. A tag that fails the test is no conflict: the page just stays.
func (q *inquiry) checkTag(u canon.URL, rewrite bool) Verdict {
	c := comparison{inquiry: q, Move: Move{From: u, Rewrite: rewrite}, asked: q.get(u)}
	if !c.asked.OK() || !c.asked.IsHTML() || c.asked.Truncated {
		return Verdict{}
	}
	head := c.asked.Head()
	c.To = weburl.WithTarget(u, TaggedPath(u, head.Canonical))
	if c.To.Target == "" || head.Names(u) || secret.MayBeIn(c.To.Target) || !q.isCanonical(c.To) {
		return Verdict{}
	}
	q.together(func() { c.target = q.get(c.To) }, func() { c.answer = q.answerFor(u) })
	if q.failure() != 0 || !c.target.OK() || c.target.Truncated || c.answer.Matches(c.asked) || c.answer.Matches(c.target) {
		return Verdict{}
	}
	v := taggedVerdict(c.target)
	v.Vary = varyOf(c.asked, c.target)
	switch {
	case !setsAll(v.targetCookies, c.asked.CookieNames()):
		return Verdict{}
	case head.IsStub && c.isEndOfStub():
		v.Basis = Stub
		return c.withLinksChecked(v, nil)
	case !v.isKnownByTag(c.target) || !v.isKnownByTag(c.asked) || !v.hasTargetText(c.asked) || c.isLocalCatchAll():
		return Verdict{}
	}
	return c.withLinksChecked(v, c.asked)
}

// isEndOfStub reports whether a stub's target is a page that sends nobody further. It need not have a tag.
func (c *comparison) isEndOfStub() bool {
	head := c.target.Head()
	return (head.Canonical.Host == "" || head.Names(c.To)) && !c.target.Document().Refresh
}

// checkOwnTag asks whether the page at u is a page of its own that names itself. The verdict
// speaks for nobody: each client's response must show that it is a duplicate of this page.
func (q *inquiry) checkOwnTag(u canon.URL) Verdict {
	if secret.MayBeIn(u.Target) || !q.isCanonical(u) {
		return Verdict{}
	}
	var target *page.Response
	var answer *missing.Answer
	q.together(func() { target = q.get(u) }, func() { answer = q.answerFor(u) })
	if q.failure() != 0 || !target.OK() || answer.Matches(target) {
		return Verdict{}
	}
	v := taggedVerdict(target)
	if !v.isKnownByTag(target) || v.targetText == 0 {
		return Verdict{}
	}
	v.Vary = forNobody
	return v
}

func taggedVerdict(target *page.Response) Verdict {
	return Verdict{
		Basis: Tagged, Tried: target.URL.Target, To: target.URL.Target, TargetIsErrorPage: target.FromErrorRoutes,
		targetTitle: target.Head().Title, targetText: mainTextHash(target), targetCookies: target.CookieNames(),
	}
}

func (v *Verdict) hasTargetText(r *page.Response) bool {
	return v.targetText != 0 && v.targetText == mainTextHash(r)
}

var textSeed = maphash.MakeSeed()

// mainTextHash returns 0 for a page that has no main text, or whose end is not known.
func mainTextHash(r *page.Response) uint64 {
	text := r.MainText()
	if text == "" || r.Truncated {
		return 0
	}
	return maphash.String(textSeed, text)
}

// isCanonical reports whether the policy leaves a URL where it is.
func (o Origin) isCanonical(u canon.URL) bool {
	return o.Policy.Decide(rules.Request{Method: o.method(), URL: u}).URL.Target == u.Target
}
