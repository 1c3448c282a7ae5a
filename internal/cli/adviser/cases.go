package adviser

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const (
	// slipPages is how many of the sampled pages are also tried with [slips].
	slipPages = 10
	// So many of the crawl's copies are tried, and so many pages whose tag names another.
	maxCopies, maxTagged = 500, 30
)

// duplicate is an address that should lead to a page, and does not today.
type duplicate struct {
	from, to canon.URL
	// spelling names the way in which it was made. It is empty for one that the site or a log showed.
	spelling string
	// opens reports that it opens a copy of the page. Otherwise it is a misspelling: it is missing, or takes several redirects.
	opens bool
	// isTagged reports a copy at another path whose tag names the page.
	isTagged bool
	// onlyIfOpen reports an address that nobody would type, so that it matters only as a copy.
	onlyIfOpen bool
}

// gatherCases requests each address that may be a duplicate, and keeps those that are.
func (t *trial) gatherCases(ctx context.Context) {
	seen := map[canon.URL]bool{}
	possible := slices.DeleteFunc(t.possibleCases(), func(c duplicate) bool {
		isRepeat := seen[c.from]
		seen[c.from] = isRepeat || c.from != c.to
		return isRepeat || c.from == c.to
	})
	policy, _ := t.compile(t.draft)
	t.bar.Expect(len(possible))
	web.Each(ctx, possible, func(c duplicate) standing { return t.standingOf(ctx, policy, c) }, func(c duplicate, s standing) {
		t.bar.Step()
		c.opens = s == opensCopy
		c.isTagged = c.opens && t.isTagged(ctx, c)
		switch {
		case s == opensCopy, s == goesAstray && !c.onlyIfOpen:
			t.cases = append(t.cases, c)
		case s == otherPage && (c.spelling == "www" || c.spelling == "http"):
			// The server verifies a path, but not that a host's twin is the same site.
			t.Links = append(t.Links, Link{URL: c.from, Status: http.StatusOK})
		}
	})
}

func (t *trial) possibleCases() []duplicate {
	cases := slices.Clone(t.params.cases)
	copied, tagged := 0, 0
	for _, l := range t.Links {
		switch {
		case l.CopyOf != nil && copied < maxCopies:
			copied++
			cases = append(cases, duplicate{from: l.URL, to: *l.CopyOf, onlyIfOpen: true})
		case l.Tag != nil && l.URL.Query() == "" && tagged < maxTagged:
			tagged++
			cases = append(cases, duplicate{from: l.URL, to: *l.Tag, onlyIfOpen: true})
		}
	}
	for i, u := range t.Sample {
		for _, s := range Spellings {
			if !s.OfSite || i < SitePages {
				cases = append(cases, duplicate{from: s.Respell(u), to: u, spelling: s.Name, onlyIfOpen: s.Name == "tracking_params" || s.Name == "param_order"})
			}
		}
		for _, s := range copies {
			cases = append(cases, duplicate{from: s.Respell(u), to: u, spelling: s.Name, onlyIfOpen: true})
		}
		if i >= slipPages {
			continue
		}
		for _, s := range slips {
			cases = append(cases, duplicate{from: s.Respell(u), to: u, spelling: s.Name})
		}
		for _, script := range t.scripts {
			cases = append(cases, duplicate{from: weburl.WithTarget(u, "/"+script+u.Target), to: u})
		}
	}
	return cases
}

// standing is what an address gets without the handler.
type standing uint8

const (
	// needsNothing means that it arrives at its page already, or that nothing is known.
	needsNothing standing = iota
	opensCopy
	goesAstray
	otherPage
)

func (t *trial) standingOf(ctx context.Context, policy *rules.Policy, c duplicate) standing {
	got, wanted := t.open(ctx, nil, c.from), t.open(ctx, nil, c.to)
	switch r := got.response; {
	case r == nil || wanted.response == nil || r.Denied():
		return needsNothing
	case wanted.response.Denied() && r.OK() && c.spelling == "":
		return opensCopy // a side door
	case !wanted.response.OK():
		return needsNothing
	case got.served == wanted.served && got.hops <= 1:
		// The handler's redirect for a spelling may come before the origin's own, and make two.
		if c.from.Host != c.to.Host && t.open(ctx, policy, c.from).hops > 1 {
			return goesAstray
		}
		return needsNothing
	case got.hops == 1 && weburl.WithTarget(got.served, got.served.Path()) == weburl.WithTarget(wanted.served, wanted.served.Path()):
		return needsNothing // the site mends this spelling, and what is left is a matter of its query
	case got.served == wanted.served, !r.OK(), len(r.Body) == 0:
		return goesAstray
	case t.showsSame(ctx, wanted.response, r):
		return opensCopy
	case t.CatchAlls.Of(ctx, r) != nil:
		return goesAstray
	}
	if to, isStub := refreshTarget(got.response); isStub && to == c.to {
		return opensCopy
	}
	return otherPage
}

func (t *trial) isTagged(ctx context.Context, c duplicate) bool {
	r, err := t.get(ctx, c.from)
	return err == nil && r.IsHTML() && weburl.Respell(c.from).Path() != weburl.Respell(c.to).Path() && r.Head().Names(c.to)
}

func (t *trial) hasCase(spelling string) bool {
	return slices.ContainsFunc(t.cases, func(c duplicate) bool { return c.spelling == spelling })
}

// closedCase is a case that a policy closes, with the rules that do it.
type closedCase struct {
	duplicate
	rules rules.Set
}

// closedCases returns the cases that end, after one redirect at most, with the origin getting the request for their page.
func (t *trial) closedCases(ctx context.Context, d draft) []closedCase {
	policy, _ := t.compile(d)
	var closed []closedCase
	t.bar.Expect(len(t.cases))
	web.Each(ctx, t.cases, func(c duplicate) rules.Set {
		got, wanted := t.open(ctx, policy, c.from), t.open(ctx, policy, c.to)
		if got.hops > 1 || got.served != wanted.served || got.response == nil {
			return 0
		}
		return got.rules | wanted.rules
	}, func(c duplicate, fired rules.Set) {
		t.bar.Step()
		if fired != 0 && c.isTagged {
			fired |= rules.FollowCanonical // it would close this copy alone, and closes others that no rule foresees
		}
		if fired != 0 {
			closed = append(closed, closedCase{c, fired})
		}
	})
	return closed
}

// dropUselessLines gives each line a comment with what it closes, and drops those that close nothing.
func (t *trial) dropUselessLines(ctx context.Context) {
	closed := t.closedCases(ctx, t.draft)
	var useful rules.Set
	for i, l := range t.draft {
		if !l.isException {
			t.draft[i].comment = describeGain(l, closed)
			if t.draft[i].comment != "" {
				useful |= l.rule
			}
		}
	}
	var kept draft
	for _, l := range t.draft {
		switch {
		case l.isException && (l.rule&^rules.Spelling == 0 || useful&l.rule != 0), !l.isException && l.comment != "":
			kept = append(kept, l)
		case !l.isException:
			t.leaveOut(l.String(), "closes none of the addresses that were tried")
		}
	}
	if len(kept) < len(t.draft) {
		t.draft, closed = kept, t.closedCases(ctx, kept)
	}
	total := t.advice.Trial
	for _, c := range t.cases {
		if c.opens {
			total.Duplicates++
		}
	}
	for _, c := range closed {
		if c.opens {
			total.Closed++
		}
	}
	total.Misspellings, total.Mended = len(t.cases)-total.Duplicates, len(closed)-total.Closed
}

// describeGain says what a line helps to close, or returns "" if that is nothing.
func describeGain(l line, closed []closedCase) string {
	var opening, astray []canon.URL
	for _, c := range closed {
		switch {
		case c.rules&l.rule == 0, l.option == "follow_params" && !match.HasOtherThanTracking(c.from.Query()):
		case c.opens:
			opening = append(opening, c.from)
		default:
			astray = append(astray, c.from)
		}
	}
	example := func(u canon.URL) string {
		if l.rule&siteRules != 0 {
			return u.Scheme + "://" + u.Host + shown(u)
		}
		return shown(u)
	}
	switch {
	case len(opening) > 0:
		return fmt.Sprintf("closes %s, such as %s", report.Plural(len(opening), "duplicate"), example(opening[0]))
	case len(astray) > 0:
		return fmt.Sprintf("mends %s, such as %s", report.Plural(len(astray), "misspelling"), example(astray[0]))
	}
	return ""
}
