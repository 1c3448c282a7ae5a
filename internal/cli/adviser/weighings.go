package adviser

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Weighing is a rule that the traffic raises, and whether it speaks for it.
type Weighing struct {
	// Rule is a Caddyfile line, or the rule's name where no direction was found.
	Rule      string `json:"rule"`
	Suggested bool   `json:"suggested"`
	// Basis is "redirects", "pages" or "hits", or else "thin" or "split".
	Basis    string `json:"basis"`
	Evidence string `json:"evidence"`

	lines draft
}

const endingTraits = withSlash | withIndex | withExtension | fixedSlash

var (
	schemeChoice = choice{trait: overHTTP, sides: [2]string{"over HTTP", "over HTTPS"}}
	wwwChoice    = choice{trait: onWWW, pagesCanVeto: true, sides: [2]string{"with www", "without www"}}
	caseChoice   = choice{trait: upperCase, sizesMustAgree: true, pagesCanVeto: true, sides: [2]string{"with capitals", "in lower case"}}
	indexChoice  = choice{trait: withIndex, alongWith: endingTraits, leftOut: withExtension, sides: [2]string{"with index.html", "without index.html"}}
	endingChoice = choice{trait: withExtension, alongWith: endingTraits, leftOut: withIndex, sizesMustAgree: true, pagesCanVeto: true, sides: [2]string{"with .html", "without .html"}}
	slashChoice  = choice{trait: withSlash, leftOut: fixedSlash, pagesCanVeto: true, sides: [2]string{"with a slash", "without a slash"}}
	idChoice     = choice{trait: withSession, sides: [2]string{"with a session ID", "without a session ID"}}
	orderChoice  = choice{trait: unsorted, sides: [2]string{"in two orders of parameters", "with sorted parameters"}}
)

// directions are the values of www and trailing_slash, by the side of their choice.
var directions = [2]string{"add", "remove"}

// Weigh weighs each rule that is not active and that the traffic raises.
func (t *Traffic) Weigh(active rules.Set) []Weighing {
	all := []Weighing{}
	// consider adds a line, unless its rule or another that does the same job is active.
	consider := func(l line, sameJob rules.Set, raised bool, v leaning) {
		if active&(l.rule|sameJob) == 0 && raised {
			l.comment = v.reason
			all = append(all, Weighing{Rule: l.String(), Suggested: v.isClear(), Basis: v.basis, Evidence: v.reason, lines: draft{l}})
		}
	}
	pages := t.paths.pages

	b := schemeChoice.balance(pages)
	consider(ruleLine(rules.Scheme, "https"), 0, b.showsFirstSide() && b.sides[1].alone+b.both > 0, schemeChoice.weighRemoval(b, b.sides[0].alone+b.both))

	// Unlike host, www cannot send another site of the same log to this one.
	b = wwwChoice.balance(pages)
	www := wwwChoice.weigh(b)
	consider(www.line(rules.WWW), rules.Host, b.pairs() > 0, www)

	b = caseChoice.balance(pages)
	consider(ruleLine(rules.LowercasePath), 0, b.pairs() > 0, caseChoice.weighOneWay(b))

	b = indexChoice.balance(pages)
	consider(ruleLine(rules.StripIndex), 0, b.showsFirstSide(), indexChoice.weighRemoval(b, b.sides[0].alone+b.both))

	b = endingChoice.balance(pages)
	consider(ruleLine(rules.StripExtension), 0, b.pairs() > 0, endingChoice.weighOneWay(b))

	b = slashChoice.balance(pages)
	slash := slashChoice.weigh(b)
	consider(slash.line(rules.TrailingSlash), 0, b.pairs() > 0, slash)
	for _, s := range t.sectionsThatDiffer(slash) {
		l := s.line(rules.TrailingSlash)
		l.pattern = s.pattern
		consider(l, 0, b.pairs() > 0, s.leaning)
	}

	// This rule redirects nobody, so the origin cannot undo it, and one request is reason enough.
	tagged := leaning{basis: byHits, reason: report.Plural(t.tagged, "request") + " with tracking parameters"}
	consider(ruleLine(rules.IgnoreParams, "preset:tracking"), rules.DropParams|rules.KeepParams, t.tagged > 0, tagged)

	b = idChoice.balance(pages)
	sessions := idChoice.weighRemoval(b, b.sides[0].alone+b.both)
	sessions.reason += "; only if sessions use cookies"
	consider(ruleLine(rules.DropParams, "preset:session"), rules.KeepParams, b.showsFirstSide(), sessions)

	b = orderChoice.balance(t.queries.pages)
	consider(ruleLine(rules.SortParams), 0, b.pairs() > 0, orderChoice.weighRemoval(b, b.both))
	if last := len(all) - 1; last >= 0 && all[last].lines[0].rule == rules.SortParams {
		all[last].lines = append(all[last].lines, sortsInPlace)
	}
	return all
}

// sectionHabit is the slash that the pages of one first folder have.
type sectionHabit struct {
	pattern string
	leaning
}

// sectionsThatDiffer returns the first folders whose slash is clear, and is not the one of the whole site.
func (t *Traffic) sectionsThatDiffer(site leaning) []sectionHabit {
	balances := make([]balance, len(t.sections)+1)
	for _, forms := range t.paths.pages {
		section := slices.MaxFunc(forms, func(a, b form) int { return cmp.Compare(a.section, b.section) }).section
		slashChoice.addPage(&balances[section], forms)
	}
	var habits []sectionHabit
	for _, folder := range slices.Sorted(maps.Keys(t.sections)) {
		b := balances[t.sections[folder]]
		v := slashChoice.weigh(b)
		isException := site.isClear() && v.side != site.side
		isWorthARule := !site.isClear() && b.pairs() > 0
		pattern := literal(folder) + "/*"
		_, err := match.ParsePattern(pattern)
		if v.isClear() && (isException || isWorthARule) && err == nil && folder == weburl.Respell(canon.URL{Target: folder}).Target {
			habits = append(habits, sectionHabit{pattern, v})
		}
	}
	return habits[:min(len(habits), maxPatterns)]
}

// pairs counts the pages that were asked for in both forms. Without any, a rule has nothing to mend.
func (b *balance) pairs() int64 {
	return b.both + b.sides[0].redirects + b.sides[1].redirects + b.sides[0].exclusive + b.sides[1].exclusive
}

func (b *balance) showsFirstSide() bool { return b.pairs() > 0 || b.sides[0].alone > 0 }

// line returns the Caddyfile line of a rule that has two directions.
func (v leaning) line(rule rules.Set) line {
	if !v.isClear() {
		return ruleLine(rule)
	}
	return ruleLine(rule, directions[v.side])
}

// weighOneWay is weigh for a rule that can only take a trait away. Most pages of
// any site lack the trait, so several must be seen in both forms.
func (c *choice) weighOneWay(b balance) leaning {
	v, mended := c.weigh(b), b.both+b.sides[1].redirects
	with := &b.sides[0]
	switch {
	case v.isClear() && v.side == 0:
		v.basis = splitEvidence
	case v.isClear() && mended < enoughPages:
		v.basis = thinEvidence
	case !v.isClear() && b.both >= enoughPages && with.redirects+with.alone+with.exclusive == 0:
		// Nothing but hits speaks for the trait, and no rule could add it.
		v = leaning{1, byPages, fmt.Sprintf("%s answered both %s and %s", report.Plural(b.both, "page"), c.sides[0], c.sides[1])}
	}
	return v
}

// Disagreements warns of a policy's rules that the origin's redirects go against.
func (t *Traffic) Disagreements(config rules.Config) []finding.Finding {
	var findings []finding.Finding
	check := func(rule rules.Set, direction string, c *choice) {
		v := c.weigh(c.balance(t.paths.pages))
		if direction != "" && v.basis == byRedirects && directions[v.side] != direction {
			findings = append(findings, finding.Finding{Code: "origin_disagrees", Severity: finding.Warning,
				Message: fmt.Sprintf("the policy has %s %s, but %s: write %s, or change the origin", rule, direction, v.reason, v.line(rule))})
		}
	}
	check(rules.WWW, config.WWW, &wwwChoice)
	if len(config.Path) == 0 { // or else a block may make the exception
		check(rules.TrailingSlash, config.TrailingSlash, &slashChoice)
	}
	return findings
}
