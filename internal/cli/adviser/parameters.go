package adviser

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Effect is what a parameter does to a page.
type Effect string

// The effects.
const (
	// None means that at least three pages were the same with and without it, cookies included, and none differed.
	None        Effect = "none"
	ChangesPage Effect = "changes_page"
	Unknown     Effect = "unknown"
)

// Parameter is a name that was seen in a query.
type Parameter struct {
	Name string `json:"name"`
	// Seen counts the requests of a log that have it, or else the addresses of a crawl.
	Seen   int64  `json:"seen"`
	Effect Effect `json:"effect"`
}

const (
	// The most seen names are listed, and the first of those are tried, each on a few addresses.
	maxListed, maxStudied, maxUses = 200, 40, 12
	idlePages                      = 3
)

var session = match.MustNames("preset:session")

// parameterStudy holds the arguments that the parameter rules can be given.
type parameterStudy struct {
	// idle leaves out the tracking names, which have a preset.
	idle, defaults, empties, selectors []string
	cases                              []duplicate
}

// use is one address with one of its pairs.
type use struct {
	url  canon.URL
	pair string
}

// nameResult is what the uses of one name showed.
type nameResult struct {
	// same and differ hold the uses whose page is identical without the pair, and those whose page is not.
	same, differ []use
	// selected holds, for each path, a case in which the name alone selects a page that has an address without a query.
	selected []duplicate
}

// studyParameters requests pages with and without each parameter that was seen.
func (t *trial) studyParameters(ctx context.Context) {
	uses, onAssets := map[string][]use{}, map[string]bool{}
	for _, l := range t.Links {
		for pair := range strings.SplitSeq(l.URL.Query(), "&") {
			switch name := match.Name(pair); {
			case name == "" || t.InForce.RulesAt(l.URL.Path()) == 0:
			case l.Kind == Asset:
				onAssets[name] = true
			default:
				uses[name] = append(uses[name], use{l.URL, pair})
			}
		}
	}
	seen := map[string]int64{}
	for name, all := range uses {
		seen[name] = int64(len(all))
	}
	if t.Traffic != nil {
		maps.Copy(seen, t.Traffic.seen())
	}
	t.advice.Parameters = listParameters(seen)
	var studied []*Parameter
	for i, p := range t.advice.Parameters {
		// A stranger's pages say nothing of what a session ID does.
		if len(studied) < maxStudied && !session.Has(p.Name) {
			studied = append(studied, &t.advice.Parameters[i])
		}
	}
	if i := slices.IndexFunc(t.advice.Parameters, func(p Parameter) bool { return session.Has(p.Name) }); i >= 0 && !t.isRemovedAlready(t.advice.Parameters[i].Name+"=x") {
		t.leaveOut("drop_params preset:session", "a crawl cannot show whether visitors without cookies need their session in the address")
	}
	t.bar.Expect(len(studied))
	web.Each(ctx, studied, func(p *Parameter) nameResult { return t.studyName(ctx, p.Name, uses[p.Name]) }, func(p *Parameter, r nameResult) {
		t.bar.Step()
		p.Effect = r.effect(p.Name)
		if p.Effect == None && onAssets[p.Name] && !match.Tracking().Has(p.Name) {
			t.leaveOut(ruleLine(rules.IgnoreParams, p.Name).String(), "scripts or pictures have it too, and caches would keep their old versions")
		} else {
			t.params.add(p, r)
		}
	})
}

// listParameters returns the most seen names first, with no effect known.
func listParameters(seen map[string]int64) []Parameter {
	list := []Parameter{}
	for name, count := range seen {
		list = append(list, Parameter{name, count, Unknown})
	}
	slices.SortFunc(list, func(a, b Parameter) int { return cmp.Or(cmp.Compare(b.Seen, a.Seen), cmp.Compare(a.Name, b.Name)) })
	return list[:min(maxListed, len(list))]
}

func (t *trial) studyName(ctx context.Context, name string, all []use) (r nameResult) {
	const enoughDiffer = 4
	uses := varied(all)
	if i := slices.IndexFunc(uses, func(u use) bool { return u.pair == name+"=2" }); i >= 0 && isPager(name) {
		// The site may never link to its first page by number, but visitors edit the address.
		first := use{weburl.WithTarget(uses[i].url, uses[i].url.Path()+"?"+name+"=1"), name + "=1"}
		uses = slices.Insert(uses, 0, first)
	}
	for _, u := range uses {
		if len(r.differ) == enoughDiffer {
			break
		}
		switch t.effectAt(ctx, u) {
		case None:
			r.same = append(r.same, u)
		case ChangesPage:
			r.differ = append(r.differ, u)
		case Unknown:
		}
	}
	if r.effect(name) == None && !match.Tracking().Has(name) {
		// Before a name is hidden, it must change nothing at any address that has it, or with a value that no link has.
		further := append([]use{withOtherValue(r.same[0])}, all...)
		if i := slices.IndexFunc(further, func(u use) bool { return t.effectAt(ctx, u) == ChangesPage }); i >= 0 {
			r.differ = append(r.differ, further[i])
		}
	}
	if len(r.differ) > 0 {
		r.selected = t.selections(ctx, uses)
	}
	return r
}

// effectAt compares one address with and without its pair.
func (t *trial) effectAt(ctx context.Context, u use) Effect {
	with, without := t.open(ctx, nil, u.url), t.open(ctx, nil, withoutPair(u.url, u.pair))
	switch {
	case with.response == nil || without.response == nil || !with.response.OK() && !without.response.OK():
		return Unknown
	case with.served == without.served && with.hops > 0:
		return Unknown // a redirect may have read the parameter on the way, as one to a login does
	case with.hops != without.hops || !t.isIdentical(ctx, without.response, with.response):
		return ChangesPage
	case !with.response.IsHTML():
		return Unknown // a file's parameter is there for caches, to tell its versions apart
	}
	return None
}

// withOtherValue returns a use whose value is made up.
func withOtherValue(u use) use {
	name, value, _ := strings.Cut(u.pair, "=")
	pair := name + "=" + value + "2"
	return use{WithPair(withoutPair(u.url, u.pair), pair), pair}
}

// effect says what the uses show of a name.
func (r *nameResult) effect(name string) Effect {
	// A pager's first page, or an empty value, says nothing of the other values.
	telling := slices.DeleteFunc(slices.Clone(r.same), func(u use) bool { return isFirstPage(u.pair) || u.pair == name+"=" })
	hasTwoValues := slices.ContainsFunc(telling, func(u use) bool { return u.pair != telling[0].pair })
	switch {
	case len(r.differ) > 0:
		return ChangesPage
	case countPaths(telling) < idlePages:
		return Unknown
	case isSetting(name) && !hasTwoValues:
		return Unknown // the one value may be the default, to which the site falls back for a made-up one too
	}
	return None
}

// selections looks for a pair that selects a page, and tries that pair on each path of the uses.
func (t *trial) selections(ctx context.Context, uses []use) (cases []duplicate) {
	selecting := slices.IndexFunc(uses, func(u use) bool { return t.selectedBy(ctx, u) != nil })
	if selecting < 0 {
		return nil
	}
	for _, u := range uses {
		if c := t.selectedBy(ctx, use{u.url, uses[selecting].pair}); c != nil && !slices.Contains(cases, *c) {
			cases = append(cases, *c)
		}
	}
	return cases
}

// varied chooses uses of which each brings a new value or a new path, those with a new value first.
func varied(all []use) []use {
	var chosen []use
	pairs, paths := map[string]bool{}, map[string]bool{}
	for _, needsNewValue := range []bool{true, false} {
		for _, u := range all {
			isNew := !paths[u.url.Path()] || !pairs[u.pair]
			if needsNewValue {
				isNew = !pairs[u.pair] && len(chosen) < maxUses-idlePages
			}
			if isNew && len(chosen) < maxUses && !secret.MayBeIn(u.url.Target) {
				chosen, pairs[u.pair], paths[u.url.Path()] = append(chosen, u), true, true
			}
		}
	}
	return chosen
}

// selectedBy asks for a path with one pair alone. It returns a case if that page's tag names another path, which shows the same.
func (t *trial) selectedBy(ctx context.Context, u use) *duplicate {
	alone := weburl.WithTarget(u.url, u.url.Path()+"?"+u.pair)
	r, err := t.get(ctx, alone)
	if err != nil || !r.OK() || !r.IsHTML() {
		return nil
	}
	named := verify.TaggedPath(alone, r.Head().Canonical)
	if named == "" || named == alone.Path() {
		return nil
	}
	// A pair that the site ignores leaves the page that the path has anyway.
	if bare := t.open(ctx, nil, weburl.WithTarget(alone, alone.Path())).response; bare != nil && bare.IsHTML() && bare.Head().Title == r.Head().Title {
		return nil
	}
	target, err := t.get(ctx, weburl.WithTarget(alone, named))
	if err != nil || !t.showsSame(ctx, target, r) {
		return nil
	}
	return &duplicate{from: alone, to: target.URL, onlyIfOpen: true}
}

// add notes the rule that could close a parameter's duplicates.
func (s *parameterStudy) add(p *Parameter, r nameResult) {
	for _, u := range r.same {
		s.cases = append(s.cases, duplicate{from: u.url, to: withoutPair(u.url, u.pair), onlyIfOpen: true})
	}
	switch {
	case !report.IsToken(p.Name) || match.Tracking().Has(p.Name):
		return
	case p.Effect == None:
		s.idle = append(s.idle, p.Name)
		return
	case len(r.selected) > 0:
		s.selectors, s.cases = append(s.selectors, p.Name), append(s.cases, r.selected...)
	}
	s.addDefaults(p.Name, r)
}

// addDefaults notes the values that never changed a page. Any but a first page or an empty one must show that on several paths.
func (s *parameterStudy) addDefaults(name string, r nameResult) {
	for _, u := range r.same {
		isOtherPair := func(other use) bool { return other.pair != u.pair }
		value := strings.TrimPrefix(u.pair, name+"=")
		switch {
		case len(slices.DeleteFunc(slices.Clone(r.differ), isOtherPair)) > 0, slices.Contains(s.defaults, u.pair), value == u.pair:
		case value == "" && !slices.Contains(s.empties, name):
			s.empties = append(s.empties, name)
		case isFirstPage(u.pair), report.IsToken(value) && countPaths(slices.DeleteFunc(slices.Clone(r.same), isOtherPair)) >= idlePages:
			s.defaults = append(s.defaults, u.pair)
		}
	}
}

func countPaths(uses []use) int {
	paths := map[string]bool{}
	for _, u := range uses {
		paths[u.url.Path()] = true
	}
	return len(paths)
}

// OwnPairs returns the pairs of a query, apart from those for tracking.
func OwnPairs(u canon.URL) []string {
	return slices.DeleteFunc(strings.Split(u.Query(), "&"), func(pair string) bool { return pair == "" || match.Tracking().Has(match.Name(pair)) })
}

func withoutPair(u canon.URL, pair string) canon.URL {
	return withPairs(u, slices.DeleteFunc(strings.Split(u.Query(), "&"), func(other string) bool { return other == pair }))
}

func withPairs(u canon.URL, pairs []string) canon.URL {
	if len(pairs) == 0 {
		return weburl.WithTarget(u, u.Path())
	}
	return weburl.WithTarget(u, u.Path()+"?"+strings.Join(pairs, "&"))
}

// WithoutIdle returns an address without the parameters that were found to change nothing.
func (a *Advice) WithoutIdle(u canon.URL) canon.URL {
	pairs := strings.Split(u.Query(), "&")
	kept := slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool {
		return slices.ContainsFunc(a.Parameters, func(p Parameter) bool { return p.Effect == None && p.Name == match.Name(pair) })
	})
	if len(kept) == len(pairs) {
		return u
	}
	return withPairs(u, kept)
}
