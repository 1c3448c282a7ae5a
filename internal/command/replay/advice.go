package replay

import (
	"fmt"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Advice is a rule that the traffic raises, and whether it speaks for it.
type Advice struct {
	// Rule is a Caddyfile line, or the rule's name where no direction was found.
	Rule      string `json:"rule"`
	Suggested bool   `json:"suggested"`
	// Basis is "redirects", "pages" or "hits", or else "thin" or "split".
	Basis    string `json:"basis"`
	Evidence string `json:"evidence"`

	configure func(*rules.Config)
}

const endingTraits = withSlash | withIndex | withExtension | fixedSlash

var (
	schemeChoice = choice{trait: overHTTP, sides: [2]string{"over HTTP", "over HTTPS"}}
	wwwChoice    = choice{trait: onWWW, pagesCanVeto: true, sides: [2]string{"with www", "without www"}}
	caseChoice   = choice{trait: upperCase, sizesMustAgree: true, pagesCanVeto: true, sides: [2]string{"with capitals", "in lower case"}}
	indexChoice  = choice{trait: withIndex, alongWith: endingTraits, leftOut: withExtension, sides: [2]string{"with index.html", "without index.html"}}
	endingChoice = choice{trait: withExtension, alongWith: endingTraits, leftOut: withIndex, sizesMustAgree: true, pagesCanVeto: true, sides: [2]string{"with .html", "without .html"}}
	slashChoice  = choice{trait: withSlash, leftOut: fixedSlash, sides: [2]string{"with a slash", "without a slash"}}
	idChoice     = choice{trait: withSession, sides: [2]string{"with a session ID", "without a session ID"}}
	orderChoice  = choice{trait: unsorted, sides: [2]string{"in two orders of parameters", "with sorted parameters"}}
)

// directions are the values of www and trailing_slash, by the side of their choice.
var directions = [2]string{"add", "remove"}

// advise weighs each rule that is not active and that the traffic raises.
func (ev *evidence) advise(active rules.Set) []Advice {
	all := []Advice{}
	consider := func(rule rules.Set, raised bool, v verdict, line string, configure func(*rules.Config)) {
		if active&rule == 0 && raised {
			all = append(all, Advice{Rule: line, Suggested: v.isClear(), Basis: v.basis, Evidence: v.reason, configure: configure})
		}
	}
	pages, on := ev.paths.pages, rules.List{State: rules.On}

	b := schemeChoice.balance(pages)
	consider(rules.Scheme, b.showsFirstSide() && b.sides[1].alone+b.both > 0, schemeChoice.weighRemoval(b, b.sides[0].alone+b.both),
		"scheme https", func(c *rules.Config) { c.Scheme = "https" })

	// Unlike host, www cannot send another site of the same log to this one.
	b = wwwChoice.balance(pages)
	www := wwwChoice.weigh(b)
	consider(rules.Host|rules.WWW, b.pairs() > 0, www, www.line("www"), func(c *rules.Config) { c.WWW = directions[www.side] })

	b = caseChoice.balance(pages)
	consider(rules.LowercasePath, b.pairs() > 0, caseChoice.weighOneWay(b), "lowercase_path", func(c *rules.Config) { c.LowercasePath = rules.On })

	b = indexChoice.balance(pages)
	consider(rules.StripIndex, b.showsFirstSide(), indexChoice.weighRemoval(b, b.sides[0].alone+b.both), "strip_index", func(c *rules.Config) { c.StripIndex = on })

	b = endingChoice.balance(pages)
	consider(rules.StripExtension, b.pairs() > 0, endingChoice.weighOneWay(b), "strip_extension", func(c *rules.Config) { c.StripExtension = on })

	b = slashChoice.balance(pages)
	slash := slashChoice.weigh(b)
	consider(rules.TrailingSlash, b.pairs() > 0, slash, slash.line("trailing_slash"), func(c *rules.Config) { c.TrailingSlash = directions[slash.side] })

	// This rule redirects nobody, so the origin cannot undo it, and one request is reason enough.
	tagged := verdict{basis: byHits, reason: report.Plural(ev.tagged, "request") + " with tracking parameters"}
	consider(rules.IgnoreParams|rules.DropParams|rules.KeepParams, ev.tagged > 0, tagged,
		"ignore_params preset:tracking", func(c *rules.Config) { c.IgnoreParams = rules.List{Names: []string{"preset:tracking"}} })

	b = idChoice.balance(pages)
	sessions := idChoice.weighRemoval(b, b.sides[0].alone+b.both)
	sessions.reason += "; only if sessions use cookies"
	consider(rules.DropParams|rules.KeepParams, b.showsFirstSide(), sessions,
		"drop_params preset:session", func(c *rules.Config) { c.DropParams = rules.List{Names: []string{"preset:session"}} })

	b = orderChoice.balance(ev.queries.pages)
	consider(rules.SortParams, b.pairs() > 0, orderChoice.weighRemoval(b, b.both), "sort_params", func(c *rules.Config) { c.SortParams = rules.On })
	return all
}

// pairs counts the pages that were asked for in both forms. Without any, a rule has nothing to mend.
func (b *balance) pairs() int64 {
	return b.both + b.sides[0].redirects + b.sides[1].redirects + b.sides[0].exclusive + b.sides[1].exclusive
}

func (b *balance) showsFirstSide() bool { return b.pairs() > 0 || b.sides[0].alone > 0 }

// line returns the Caddyfile line of a rule that has two directions.
func (v verdict) line(rule string) string {
	if !v.isClear() {
		return rule
	}
	return rule + " " + directions[v.side]
}

// weighOneWay is weigh for a rule that can only take a trait away. Most pages of
// any site lack the trait, so several must be seen in both forms.
func (c *choice) weighOneWay(b balance) verdict {
	v, mended := c.weigh(b), b.both+b.sides[1].redirects
	with := &b.sides[0]
	switch {
	case v.isClear() && v.side == 0:
		v.basis = splitEvidence
	case v.isClear() && mended < enoughPages:
		v.basis = thinEvidence
	case !v.isClear() && b.both >= enoughPages && with.redirects+with.alone+with.exclusive == 0:
		// Nothing but hits speaks for the trait, and no rule could add it.
		v = verdict{1, byPages, fmt.Sprintf("%s answered both %s and %s", report.Plural(b.both, "page"), c.sides[0], c.sides[1])}
	}
	return v
}

// disagreements warns of a policy's rules that the origin's redirects go against.
func (ev *evidence) disagreements(config rules.Config) []finding.Finding {
	var findings []finding.Finding
	check := func(rule, direction string, c *choice) {
		v := c.weigh(c.balance(ev.paths.pages))
		if direction != "" && v.basis == byRedirects && directions[v.side] != direction {
			findings = append(findings, finding.Finding{Code: "origin_disagrees", Severity: finding.Warning,
				Message: fmt.Sprintf("the policy has %s %s, but %s: write %s, or change the origin", rule, direction, v.reason, v.line(rule))})
		}
	}
	check("www", config.WWW, &wwwChoice)
	if len(config.Path) == 0 { // or else a block may make the exception
		check("trailing_slash", config.TrailingSlash, &slashChoice)
	}
	return findings
}
