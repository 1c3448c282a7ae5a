package verify

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
)

// checkCatchAll gives the basis [SameCatchAll] if a stranger gets a page at u that the
// guard may refuse. A path that looks secret is not asked for, and is taken to get it.
func (q *inquiry) checkCatchAll(u canon.URL) Verdict {
	scope := missing.ExactScopeOf(u)
	catchAll := q.answerIn(scope).CatchAllFor(scope, u.Target)
	if catchAll != nil && (secret.MayBeIn(u.Target) || catchAll.Matches(q.get(u))) {
		return Verdict{Basis: SameCatchAll}
	}
	return Verdict{}
}

// isKnownPage reports whether the target is real even if it gets the catch-all, as an app's root
// does. The guard's routes tell that too, if they take the target and not the asked spelling.
func (c *comparison) isKnownPage() bool {
	if c.Routes != nil && c.Routes(c.To.Target) == route.Exact && c.Routes(c.From.Target) == route.Unknown {
		return true
	}
	return c.To.Target == "/" || c.Policy.IsListed(c.To.Target)
}

// judgeCatchAll judges a move between two spellings that both get the catch-all.
// An app may read the rest of its path as data, so only the slash is safe to change.
func (c *comparison) judgeCatchAll() Verdict {
	if !c.changesOnlySlash() && !c.isKnownPage() {
		return Verdict{Unverified: Status}
	}
	return c.withLinksChecked(Verdict{Basis: SameCatchAll, askedETag: page.BareETag(c.asked.Header)}, c.asked)
}

func (m Move) changesOnlySlash() bool {
	return strings.TrimSuffix(m.From.Target, "/") == strings.TrimSuffix(m.To.Target, "/")
}

// checkSparingTarget judges a move whose target must not be asked for. It allows
// only the slash to change, on a path that gets the catch-all a second time, where
// random names that end as the target does get it too.
func (q *inquiry) checkSparingTarget(m Move) Verdict {
	stays := Verdict{Tried: m.To.Target, Unverified: Secret}
	if !m.changesOnlySlash() {
		return stays
	}
	asked := q.get(m.From)
	likeTarget := q.answerIn(missing.ExactScopeOf(m.To))
	if !asked.OK() || !likeTarget.Matches(asked) || len(shiftedLinks(asked, m.From, m.To)) > 0 {
		return stays
	}
	return Verdict{Basis: SameCatchAll, Tried: m.To.Target, To: m.To.Target, targetCookies: asked.CookieNames()}
}

// isLocalCatchAll asks for a random name beside a page that looks like a shell or
// a login form. The scope's answer misses one that starts deeper in the site, or
// that a deployment has just changed.
func (c *comparison) isLocalCatchAll() bool {
	if !c.target.IsHTML() || !c.target.IsShell() && !c.target.AsksForPassword() {
		return false
	}
	sibling := c.checked(missing.SampleBeside(c.ctx, c.Fetch, c.From))
	return sibling.OK() && page.Compare(c.target, sibling, func() *page.Response { return c.get(c.To) }) != page.Different
}

// sendsMissingNamesTo asks for a random name beside the asked spelling, which redirects. One part
// of a site may answer its missing names so, as a wiki does that sends them to its list of pages.
func (c *comparison) sendsMissingNamesTo(location canon.URL) bool {
	siblingsLocation, redirects := c.checked(missing.SampleBeside(c.ctx, c.Fetch, c.From)).Redirect()
	return redirects && siblingsLocation == location
}
