package adviser

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// severity orders what a policy may do to a link.
type severity uint8

const (
	harmless severity = iota
	// unproven means that parameters would be hidden from a link that could not be requested.
	unproven
	// contradicted means that the policy declares another form than the link has.
	// The link then gets a redirect, or the server logs a conflict.
	contradicted
	changed
)

// harm is what a policy does to a link, and by which rules.
type harm struct {
	severity severity
	rules    rules.Set
}

const (
	siteRules   = rules.Scheme | rules.Host | rules.WWW
	hidingRules = rules.IgnoreParams | rules.DropDefaults | rules.DropEmpty
)

// request returns what a browser sends for the link. It spares the planner a
// request for a page whose tag is not known to name another.
func (l *Link) request() rules.Request {
	r := rules.Request{Method: http.MethodGet, URL: l.URL}
	if l.Kind == Asset {
		r.Header = http.Header{"Sec-Fetch-Site": {"same-origin"}, "Sec-Fetch-Mode": {"no-cors"}}
	}
	if l.Tag == nil {
		r.Skip = rules.FollowCanonical
	}
	return r
}

// touchedLinks returns the links with which a policy has anything to do.
func (t *trial) touchedLinks(policy *rules.Policy) []*Link {
	return t.linksWhere(func(l *Link) bool {
		mayFollowTag := l.Tag != nil && policy.Active()&rules.FollowCanonical != 0 && l.Tag.Path() != l.URL.Path()
		return mayFollowTag || policy.Decide(l.request()).Rules != 0
	})
}

func (t *trial) harmedLinks(ctx context.Context, policy *rules.Policy) map[*Link]harm {
	harmed := map[*Link]harm{}
	web.Each(ctx, t.touchedLinks(policy), func(l *Link) harm { return t.harmTo(ctx, policy, l) }, func(l *Link, h harm) {
		if h.severity != harmless {
			harmed[l] = h
		}
	})
	return harmed
}

// harmTo asks the site only where the policy's own decision does not settle the matter.
func (t *trial) harmTo(ctx context.Context, policy *rules.Policy, l *Link) harm {
	d := policy.Decide(l.request())
	// repair_links leaves a path alone that has a page of its own, and logs no conflict.
	declaresOther := d.Action == rules.Redirect && d.Rules&^(rules.RepairLinks|policy.Rewriting()) != 0
	isAnswered := l.Status/100 != 3 && l.Status != http.StatusNotFound && l.Status != http.StatusGone
	if declaresOther && isAnswered && !t.mayRedirect(l, d.URL, d.Rules) {
		return harm{contradicted, d.Rules}
	}
	before, after := t.visit(ctx, nil, l.request()), t.visit(ctx, policy, l.request())
	switch {
	case before.response == nil && d.Rules&hidingRules != 0 && len(OwnPairs(d.URL)) < len(OwnPairs(l.URL)):
		return harm{unproven, d.Rules}
	case t.changesPage(ctx, l, before, after):
		return harm{changed, after.rules}
	case l.IsOwn && len(after.conflicts) > 0:
		return harm{contradicted, d.Rules}
	case after.hops > before.hops && (isAnswered || before.hops > 0) && !t.mayRedirect(l, after.served, after.rules):
		return harm{contradicted, after.rules}
	}
	return harm{}
}

// mayRedirect reports whether the site itself has shown that a link is not in its canonical form:
// by its tag, by linking to the other form too, or by the host and scheme of most of its links.
func (t *trial) mayRedirect(l *Link, to canon.URL, fired rules.Set) bool {
	switch {
	case !l.IsOwn, fired&^(siteRules|hidingRules) == 0:
		return true
	case fired&rules.SortParams != 0:
		return false
	}
	// A link that many pages prefer to the address in its tag is in a menu, and each click would cost a redirect.
	holders, isLinked := t.own[to]
	if l.Tag != nil && *l.Tag == to {
		return l.Holders <= max(2, holders)
	}
	return isLinked && fired&rules.FollowCanonical == 0
}

// changesPage reports whether a link that leads to a page today would lead to another, or to none.
func (t *trial) changesPage(ctx context.Context, l *Link, before, after visit) bool {
	switch {
	case after.rules == 0, before.response == nil || !before.response.OK():
		return false
	case after.response == nil:
		return after.isLost
	case after.response.Denied() && l.CopyOf != nil && after.served == *l.CopyOf:
		return false // a side door is shut
	case l.Kind == CatchAll && after.response.OK():
		return false
	case after.rules&rules.IgnoreParams != 0 && slices.ContainsFunc(OwnPairs(l.URL), func(pair string) bool { return slices.Contains(t.params.idle, match.Name(pair)) }):
		return !t.isIdentical(ctx, before.response, after.response)
	}
	if _, isStub := refreshTarget(before.response); isStub && after.rules&rules.FollowCanonical != 0 {
		return false // a browser ends there today too
	}
	if t.showsSame(ctx, before.response, after.response) {
		return false
	}
	// A page whose text differs from one visit to the next is known by its title.
	again, err := t.site.Get(ctx, before.served, 1)
	isUnsteady := err == nil && again.IsHTML() && !t.showsSame(ctx, before.response, again)
	return !isUnsteady || !after.response.OK() || after.response.Head().Title != again.Head().Title
}

// describeHarm gives the reason why a line is left out.
func describeHarm(links []*Link, harmed map[*Link]harm) string {
	worst := slices.MaxFunc(links, func(a, b *Link) int { return cmp.Compare(harmed[a].severity, harmed[b].severity) })
	switch harmed[worst].severity {
	case changed:
		return "would change the page at " + fmt.Sprintf("%.200s", worst.URL)
	case unproven:
		return "could not be tried on " + shown(worst.URL)
	}
	return fmt.Sprintf("goes against %s of your own links, such as %s", report.Count(len(links)).Text, shown(worst.URL))
}

// shown returns a target for a comment or a reason.
func shown(u canon.URL) string {
	if secret.MayBeIn(u.Target) {
		return "an address that looks secret"
	}
	return inComment.Replace(fmt.Sprintf("%.100s", u.Target))
}

// countLinks sends each own link that the finished block touches through the planner.
func (t *trial) countLinks(ctx context.Context) {
	policy, _ := t.compile(t.draft)
	total := t.advice.Trial
	total.Links = len(t.own)
	web.Each(ctx, t.touchedLinks(policy), func(l *Link) severity {
		before, after := t.visit(ctx, nil, l.request()), t.visit(ctx, policy, l.request())
		switch {
		case t.changesPage(ctx, l, before, after):
			return changed
		case after.hops > before.hops && l.IsOwn:
			return contradicted
		}
		return harmless
	}, func(_ *Link, s severity) {
		switch s {
		case changed:
			total.Changed++
		case contradicted:
			total.Redirected++
		}
	})

	keys := map[canon.URL]bool{}
	for _, l := range t.linksWhere(func(l *Link) bool { return l.Kind == Page }) {
		keys[l.URL] = true
	}
	for _, c := range t.cases {
		if c.opens {
			keys[c.from], keys[c.to] = true, true
		}
	}
	total.KeysBefore, total.KeysAfter = len(keys), len(keys)-total.Closed
}
