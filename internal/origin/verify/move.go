package verify

import (
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Move is a change of shape. Both URLs have the canonical scheme and host, and no query.
type Move struct {
	From, To canon.URL
	// Rewrite reports that the browser's address will stay at From.
	Rewrite bool
	// Rules are the rules that fired, and Skipped those that were left out.
	Rules, Skipped rules.Set
	// SparesTarget forbids a probe of To, where a one-time link may be waiting.
	SparesTarget bool
}

// QuestionOf returns the question about the move in a decision whose Unshaped is set.
func QuestionOf(d *rules.Decision, skipped rules.Set, rewrite bool) Question {
	q := Question{Kind: MayRedirect, Move: moveOf(d, skipped)}
	if rewrite {
		q.Kind, q.Rewrite = MayRewrite, true
	}
	return q
}

func moveOf(d *rules.Decision, skipped rules.Set) Move {
	return Move{From: weburl.WithTarget(d.URL, d.Unshaped), To: weburl.WithTarget(d.URL, d.URL.Path()), Rules: d.Rules, Skipped: skipped}
}

// comparison holds the answers for the two spellings of one move.
type comparison struct {
	*inquiry
	Move
	asked, target *page.Response
	answer        *missing.Answer
	mayGoOnward   bool
}

// checkMove takes the first of a move's candidates that holds. It reports the conflict of the earliest that has one.
func (q *inquiry) checkMove(m Move, mayGoOnward bool) Verdict {
	if m.SparesTarget {
		return q.checkSparingTarget(m)
	}
	c := comparison{inquiry: q, mayGoOnward: mayGoOnward}
	var wanted *page.Response
	q.together(
		func() { wanted = q.get(m.To) },
		func() { c.asked = q.get(m.From) },
		func() { c.answer = q.answerFor(m.From) },
	)
	if q.failure() != 0 {
		return Verdict{Tried: m.To.Target}
	}
	var v Verdict
	for _, candidate := range q.candidates(m, c.asked.OK() && !c.answer.Matches(c.asked)) {
		if v.Allows() || q.failure() != 0 {
			break
		}
		c.Move, c.target = candidate.Move, wanted
		if c.To != m.To {
			c.target = q.get(c.To)
		}
		earlier := v
		v = c.judge()
		v.Without = candidate.without
		if earlier.Conflict != 0 && v.Basis != TargetDenied {
			v.Conflict, v.Advice, v.Unverified = earlier.Conflict, earlier.Advice, 0
		}
	}
	v.Tried = m.To.Target
	return v
}

// method returns one that the policy's rules apply to.
func (o Origin) method() string { return o.Policy.Config().Methods[0] }

// judge gives the verdict, with what is needed to tell whom it holds for.
func (c *comparison) judge() Verdict {
	v := c.judgeStatuses()
	if c.Rules&rules.RepairLinks != 0 && (v.Basis == SameCatchAll || v.Basis == TargetDenied || v.Conflict != 0) {
		return Verdict{} // the path may really end so, which is nobody's mistake
	}
	if !v.Allows() {
		return v
	}
	v.To, v.Vary, v.targetCookies = c.To.Target, varyOf(c.asked, c.target), c.target.CookieNames()
	v.TargetIsErrorPage = c.target.FromErrorRoutes
	if v.Basis == TargetDenied {
		return v
	}
	if c.asked.Status < http.StatusBadRequest && !setsAll(v.targetCookies, c.asked.CookieNames()) {
		return Verdict{Unverified: Status} // a visit to the asked spelling does something of its own
	}
	if c.target.OK() && c.target.IsHTML() {
		head := c.target.Head()
		v.TargetNamesOther = head.Canonical.Host != "" && !head.Names(c.To)
	}
	const smallPage = 16 << 10
	if v.target == nil && c.target.OK() && (len(v.Vary) > 0 || len(c.target.Body) <= smallPage) {
		v.target = page.NewReference(c.target)
	}
	return v
}

const turnOff = "turn the rule off for this path in a path block"

// judgeStatuses is the table in docs/verification.md.
func (c *comparison) judgeStatuses() Verdict {
	from, to := c.From.Target, c.To.Target
	targetIsMissing := c.answer.Matches(c.target)
	location, targetRedirects := c.target.Redirect()
	switch {
	case c.target.Unhandled:
		return Verdict{Unverified: Unhandled}
	case targetRedirects && !targetIsMissing && c.spellsTarget(location) && location.Path() != to:
		return conflict(Loop, "the origin redirects %s to %s, which the policy would send back: declare the origin's form, change the origin, or %s", to, location.Path(), turnOff)
	case c.target.Denied() && !targetIsMissing && c.asked.OK():
		v := conflict(SideDoor, "%s answers %d but %s opens: make the access rule cover both spellings", to, c.target.Status, from)
		v.Basis = TargetDenied
		return v
	case c.answer.Matches(c.asked):
		return c.judgeMissing(targetIsMissing)
	case c.asked.OK():
		return c.judgePage(c.asked, targetIsMissing)
	}
	return c.judgeRedirect(targetIsMissing)
}

// judgeMissing judges a move whose asked spelling gets the missing answer.
func (c *comparison) judgeMissing(targetIsMissing bool) Verdict {
	switch {
	case !targetIsMissing:
		return c.judgeReplacement(AskedMissing)
	case c.asked.OK() && c.target.OK():
		return c.judgeCatchAll()
	case c.target.OK() && c.isKnownPage():
		return c.judgeReplacement(AskedMissing)
	}
	return Verdict{Unverified: Status}
}

// judgeRedirect judges a move whose asked spelling is neither a page nor missing.
func (c *comparison) judgeRedirect(targetIsMissing bool) Verdict {
	location, redirects := c.asked.Redirect()
	isSpelling := redirects && location.Query() == "" &&
		(c.spellsTarget(location) || weburl.SameSite(location.Host, c.From.Host) && weburl.Stem(location) == weburl.Stem(c.From))
	switch {
	case !redirects || targetIsMissing && !c.target.OK():
		return Verdict{Unverified: Status}
	case !isSpelling && c.target.OK() && !targetIsMissing && c.sendsMissingNamesTo(location):
		v := c.judgeReplacement(AskedMissing)
		v.askedLocation = location.Path()
		return v
	case !isSpelling:
		return Verdict{Unverified: Status}
	}
	via := location.Path()
	var v Verdict
	if via != c.To.Target && via != c.From.Target && c.target.OK() {
		// Visitors end at a third spelling today, so that is the page to keep.
		v = c.judgeThirdSpelling(c.get(weburl.WithTarget(c.To, via)), targetIsMissing)
	} else if via != c.From.Target {
		v = c.judgeReplacement(AskedRedirects)
	} else {
		return Verdict{Unverified: Status} // only the scheme or the host changes, which says nothing of the path
	}
	if v.Allows() && v.Basis != SameCatchAll {
		v.Basis, v.askedETag = AskedRedirects, ""
	}
	v.askedLocation, v.askedForGood = via, isPermanent(c.asked.Status)
	return v
}

func (c *comparison) judgeThirdSpelling(third *page.Response, targetIsMissing bool) Verdict {
	location, redirects := third.Redirect()
	switch {
	case !setsAll(c.target.CookieNames(), third.CookieNames()) && third.Status < http.StatusBadRequest:
		return Verdict{Unverified: Status}
	case third.OK() && c.answer.Matches(third) && targetIsMissing:
		return c.judgeCatchAll()
	case c.answer.Matches(third), redirects && location.Path() == c.To.Target:
		return c.judgeReplacement(AskedRedirects)
	case third.OK():
		return c.judgePage(third, targetIsMissing)
	}
	return Verdict{Unverified: Status}
}

// judgeReplacement judges a move that loses no page, since the asked spelling has none.
func (c *comparison) judgeReplacement(basis Basis) Verdict {
	if c.target.Truncated && c.target.Header.Get("Content-Length") == "" {
		return Verdict{Unverified: Unclear} // it may never end
	}
	if c.target.OK() {
		return c.withLinksChecked(Verdict{Basis: basis}, nil)
	}
	if onward := c.onward(); onward != "" {
		return Verdict{Basis: basis, Onward: onward}
	}
	return Verdict{Unverified: Status}
}

// onward returns the canonical path of the page that the target has moved to for good, or "".
func (c *comparison) onward() string {
	location, redirects := c.target.Redirect()
	if !redirects || !isPermanent(c.target.Status) || !c.mayGoOnward || c.Rewrite || len(c.target.CookieNames()) > 0 ||
		weburl.HostName(location.Host) != weburl.HostName(c.To.Host) || strings.Contains(location.Target, "?") || c.spellsTarget(location) {
		return ""
	}
	next := weburl.WithTarget(c.To, weburl.Respell(location).Target)
	d := c.Policy.Decide(rules.Request{Method: c.method(), URL: next, Skip: c.Skipped})
	switch {
	case d.Action != rules.Redirect, d.Rules&rules.Redirects != 0:
		return next.Target
	case d.Unshaped == "":
		return d.URL.Path()
	case secret.MayBeIn(next.Target):
		return next.Target
	}
	if v := c.checkMove(moveOf(&d, c.Skipped), false); v.Allows() && v.Basis != TargetDenied {
		return v.To
	}
	return next.Target
}

func isPermanent(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect
}

// judgePage judges a move away from a page that works today.
func (c *comparison) judgePage(asked *page.Response, targetIsMissing bool) Verdict {
	from, to := asked.URL.Target, c.To.Target
	_, targetRedirects := c.target.Redirect()
	switch {
	case !c.target.OK() && !targetIsMissing && !targetRedirects:
		return Verdict{Unverified: Status}
	case !c.target.OK():
		return conflict(Broken, "%s works but %s answers %d: make the origin serve it, or %s", from, to, c.target.Status, turnOff)
	}
	v := Verdict{Basis: SamePage, target: page.NewReference(c.target), askedETag: page.BareETag(asked.Header)}
	var head page.Head
	if c.target.IsHTML() {
		head = c.target.Head()
	}
	if head.Names(c.To) && !secret.In(from) {
		v.To, v.targetTitle = to, head.Title
	}
	likeness := page.Same
	if !v.isKnownByTag(asked) {
		likeness = v.target.Compare(asked, func() *page.Response { return c.get(c.To) })
	}
	switch {
	case likeness == page.Unclear:
		return Verdict{Unverified: Unclear}
	case likeness == page.Different:
		return conflict(Collision, "%s and %s are different pages: rename one, or %s", from, to, turnOff)
	case head.Names(asked.URL) && (!head.Names(c.To) || head.Canonical.Path() == from):
		return conflict(CanonicalTag, "the page at %s names %s in its own rel=canonical: declare that form, change the tag, or %s", to, from, turnOff)
	case c.isLocalCatchAll():
		local := c.judgeCatchAll()
		local.target = v.target
		return local
	}
	return c.withLinksChecked(v, asked)
}

// spellsTarget reports whether the policy would take a Location to the target's
// path. Ports do not count, since nginx names the one behind the proxy.
func (c *comparison) spellsTarget(location canon.URL) bool {
	if !weburl.SameSite(location.Host, c.To.Host) {
		return false
	}
	location.Target = location.Path()
	folded, _ := c.Policy.Canonical(location, rules.Redirects)
	target, _ := c.Policy.Canonical(c.To, rules.Redirects)
	return location.Target == c.To.Target || folded.Target == target.Target
}
