package adviser

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// candidate is a rule that is worth trying.
type candidate struct {
	// forms are the ways to write it, the best first. A form's first line names it in a report.
	forms []draft
	// exceptions are the arguments that a path block may give the rule, the best first.
	exceptions []string
}

// simple returns a candidate of one line, which a path block can turn off.
func simple(l line) candidate {
	return candidate{forms: []draft{{l}}, exceptions: []string{"off"}}
}

// candidates lists the rules that are not in force and that the evidence gives a reason to try.
// listed_form comes before the other shape rules, since they spare the paths that it lists.
func (t *trial) candidates() []candidate {
	var all []candidate
	inForce := t.InForce.Declared().Active()
	offer := func(applies bool, sameJob rules.Set, c candidate) {
		if applies && inForce&(sameJob|c.forms[0][0].rule) == 0 {
			all = append(all, c)
		}
	}
	www := "remove"
	if strings.HasPrefix(t.Home.Host, "www.") {
		www = "add"
	}
	offer(t.Home.Scheme == "https", 0, candidate{forms: []draft{{ruleLine(rules.Scheme, "https")}}})
	offer(web.WWWTwin(t.Home.Host) != "", rules.Host, candidate{forms: []draft{{ruleLine(rules.WWW, www)}}})

	sitemaps := slices.DeleteFunc(slices.Clone(t.Sitemaps), func(target string) bool { return !report.IsToken(target) })
	offer(len(sitemaps) > 0, 0, simple(ruleLine(rules.ListedForm, append([]string{"url"}, sitemaps...)...)))
	usual, other := t.slashHabit()
	offer(usual != "", 0, candidate{forms: []draft{{ruleLine(rules.TrailingSlash, usual)}}, exceptions: []string{other, "off"}})
	offer(true, 0, simple(ruleLine(rules.StripIndex, "index.html", "index.htm", "index.php")))
	offer(true, 0, simple(ruleLine(rules.StripExtension)))
	offer(len(t.scripts) > 0, 0, simple(ruleLine(rules.StripScript, t.scripts...)))
	offer(true, 0, simple(ruleLine(rules.LowercasePath)))
	offer(t.hasCase(rules.UnicodeNFC.String()), 0, simple(ruleLine(rules.UnicodeNFC)))
	offer(true, 0, simple(ruleLine(rules.RepairLinks)))
	all = append(all, t.parameterCandidates()...)

	follow := simple(ruleLine(rules.FollowCanonical))
	if selectors := t.params.selectors; len(selectors) > 0 && t.InForce.Config().FollowParams.IsZero() {
		withParams := line{option: "follow_params", args: selectors, rule: rules.FollowCanonical}
		follow.forms = slices.Insert(follow.forms, 0, draft{withParams, ruleLine(rules.FollowCanonical)})
		if inForce&rules.FollowCanonical != 0 {
			return append(all, candidate{forms: []draft{{withParams}}})
		}
	}
	offer(true, 0, follow)
	return all
}

// slashHabit returns the value of trailing_slash that most pages have, and the
// other one. Both are empty if no page shows a habit.
func (t *trial) slashHabit() (usual, other string) {
	// Each count is for the slash if it is above 0. A later one only breaks a tie.
	var ownPages, holders, allPages int
	seen := map[string]bool{}
	for _, l := range t.Links {
		p := strings.TrimSuffix(l.URL.Path(), "index.html")
		isPage := l.Kind == Page || l.Kind == CatchAll && l.IsOwn // an app's pages all look like the catch-all
		if !isPage || l.Tag != nil || p == "/" || IsFile(p) || seen[p] {
			continue
		}
		seen[p] = true
		vote := -1
		if strings.HasSuffix(p, "/") {
			vote = 1
		}
		if l.IsOwn {
			ownPages += vote
		}
		holders, allPages = holders+vote*l.Holders, allPages+vote
	}
	switch {
	case len(seen) == 0:
		return "", ""
	case cmp.Or(ownPages, holders, allPages) >= 0:
		return "add", "remove"
	}
	return "remove", "add"
}

// findScripts returns the scripts that may serve the whole site: index.php and
// the first few others that the site names at its top level, if they give the home page.
func (t *trial) findScripts(ctx context.Context) []string {
	const most = 6
	names, namesScript := []string{"index.php"}, false
	for _, l := range t.Links {
		namesScript = namesScript || strings.Contains(l.URL.Path(), ".php")
		name := firstFolder(l.URL.Path())[1:]
		if path.Ext(name) == ".php" && report.IsToken(name) && !slices.Contains(names, name) && len(names) < most {
			names = append(names, name)
		}
	}
	home := t.open(ctx, nil, t.Home).response
	return slices.DeleteFunc(names, func(name string) bool {
		got := t.open(ctx, nil, weburl.WithTarget(t.Home, "/"+name))
		r := got.response
		// strip_index redirects /index.php on any site, so a redirect alone does not show a script.
		return got.hops > 0 && !namesScript || home == nil || r == nil || !r.OK() || t.CatchAlls.Of(ctx, r) != nil || !t.showsSame(ctx, home, r)
	})
}

// parameterCandidates hides parameters and never redirects them away, since a page's scripts may read them.
func (t *trial) parameterCandidates() []candidate {
	var all []candidate
	inForce, config := t.InForce.Declared().Active(), t.InForce.Config()

	ignore := candidate{exceptions: []string{"off"}}
	var presets []string
	if !t.isRemovedAlready("utm_source=x") {
		presets = []string{"preset:tracking"}
	}
	idle := slices.DeleteFunc(slices.Clone(t.params.idle), func(name string) bool { return t.isRemovedAlready(name + "=x") })
	for _, names := range slices.CompactFunc([][]string{slices.Concat(presets, idle), presets}, slices.Equal) {
		if len(names) > 0 {
			ignore.forms = append(ignore.forms, ignoring(config, names))
		}
	}
	if len(ignore.forms) > 0 {
		all = append(all, ignore)
	}

	const why = "only the origin loses them, since a page's scripts may read them"
	for _, l := range []line{ruleLine(rules.DropDefaults, t.params.defaults...), ruleLine(rules.DropEmpty, t.params.empties...)} {
		if len(l.args) > 0 && inForce&l.rule == 0 {
			all = append(all, candidate{forms: []draft{{l, actionLine(l.rule, "rewrite", why)}}, exceptions: []string{"off"}})
		}
	}
	if inForce&rules.SortParams != 0 {
		return all
	}
	if c, applies := t.sortCandidate(); applies {
		all = append(all, c)
	}
	return all
}

// ignoring returns the lines that add names to a configuration's ignore_params.
func ignoring(config rules.Config, names []string) draft {
	lines := draft{ruleLine(rules.IgnoreParams, slices.Concat(config.IgnoreParams.Names, names)...)}
	if !config.NoVarySearch {
		lines = append(lines, line{option: "no_vary_search", rule: rules.IgnoreParams, comment: "tells caches that these change nothing", isException: true})
	}
	return lines
}

// isRemovedAlready reports whether the policy in force keeps a pair from the origin.
func (t *trial) isRemovedAlready(pair string) bool {
	u, _ := t.InForce.Declared().Canonical(WithPair(t.Home, pair), 0)
	return u.Query() == ""
}

var sortsInPlace = actionLine(rules.SortParams, "rewrite", "your links and forms keep their own order")

// sortCandidate redirects only where the site's own links are sorted. The server does not
// verify this rule, and the links behind a login may have any order.
func (t *trial) sortCandidate() (c candidate, applies bool) {
	several := t.linksWhere(func(l *Link) bool { return l.Kind != Asset && len(OwnPairs(l.URL)) > 1 })
	var scoped draft
	for _, pattern := range t.patternsFor(several) {
		l := ruleLine(rules.SortParams)
		l.pattern = pattern
		scoped = append(scoped, l)
	}
	if len(scoped) > 0 && len(scoped) <= fewPatterns {
		c.forms = []draft{scoped}
	}
	// Our own shuffled requests are no reason to rewrite the site's links.
	if hasTwoOrders(several) || t.Traffic != nil && orderChoice.balance(t.Traffic.queries.pages).both > 0 {
		c.forms = append(c.forms, draft{ruleLine(rules.SortParams), sortsInPlace})
	}
	if len(c.forms) == 0 && len(several) > 0 {
		t.leaveOut(rules.SortParams.String(), "no page was seen with its parameters in two orders")
	}
	return c, len(c.forms) > 0
}

// hasTwoOrders reports whether two links differ only in the order of their parameters.
func hasTwoOrders(links []*Link) bool {
	queries := map[uint64]string{}
	for _, l := range links {
		key, _ := describeQuery(l.URL)
		if other, seen := queries[key]; seen && other != l.URL.Query() {
			return true
		}
		queries[key] = l.URL.Query()
	}
	return false
}
