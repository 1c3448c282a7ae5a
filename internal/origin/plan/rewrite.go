package plan

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// rulesThatCannotRewrite finds out whether this request can be rewritten. If not, it returns the
// rules to leave out: the host stays, and ignored parameters stay in any redirect that stands in.
func (p *planner) rulesThatCannotRewrite() rules.Set {
	rewriting := p.Policy.Rewriting()
	if p.IsSubRequest() {
		rewriting |= rules.Spelling
	}
	if rewriting&^rules.IgnoreParams == 0 {
		return 0
	}
	host := p.decide(^(rewriting & hostRules)).URL.Host
	if p.facts.CanRewrite(host) {
		return 0
	}
	p.cannotRewrite, p.found.LostRewrite = true, host != p.URL.Host
	return rewriting & hostRules
}

// isUnsound reports whether an answer is a rewrite that cannot be made. Hiding ignored parameters always can.
func (p *planner) isUnsound(a *Answer) bool {
	return a.Action == rules.Rewrite && a.Rules != rules.IgnoreParams && (p.cannotRewrite || !p.facts.CanRewrite(a.URL.Host))
}

// withoutUnsoundRewrite has the client make the move itself, where the path would change and a
// redirect does no harm. Any other request passes as it came.
func (p *planner) withoutUnsoundRewrite(a Answer) Answer {
	if !p.isUnsound(&a) {
		return a
	}
	p.found.LostRewrite = true
	if a.URL.Path() == p.URL.Path() || !p.isGetOrHead() || p.IsSubRequest() {
		p.gaveWay = false
		return p.asItCame()
	}
	if a.Rules&rules.IgnoreParams != 0 {
		separator := "?"
		if a.URL.Query() != "" {
			separator = "&"
		}
		a.URL.Target += separator + IgnoredPairs(p.Policy, p.URL, p.Skip, a.URL.Query())
		a.Rules &^= rules.IgnoreParams
	}
	return p.redirectForNow(a)
}

// asItCame returns the answer that changes nothing but hides the ignored parameters.
func (p *planner) asItCame() Answer { return p.decide(^rules.IgnoreParams) }

// IgnoredPairs returns the pairs of a URL's query that ignore_params hides, joined
// by "&". It leaves out the names that another query has.
func IgnoredPairs(policy *rules.Policy, asked canon.URL, skipped rules.Set, other string) string {
	upstream, _ := policy.Canonical(asked, skipped|rules.Redirects)
	taken := map[string]bool{"": true}
	for pair := range strings.SplitSeq(upstream.Query()+"&"+other, "&") {
		taken[foldedName(pair)] = true
	}
	withIgnored, _ := policy.Canonical(asked, skipped|rules.Redirects|rules.IgnoreParams)
	withIgnored.Target, _ = canon.Escape.Target(withIgnored.Target)
	var ignored []string
	for pair := range strings.SplitSeq(withIgnored.Query(), "&") {
		if !taken[foldedName(pair)] {
			ignored = append(ignored, pair)
		}
	}
	return strings.Join(ignored, "&")
}

func foldedName(pair string) string { return strings.ToLower(urlbyte.Decode(match.Name(pair))) }
