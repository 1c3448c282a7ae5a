package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/origin/learn"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Result is what the policy would have done, if the origin bore out every change of shape.
type Result struct {
	// Policy is "configured", or "suggested" where the logs were replayed under their own advice.
	Policy string `json:"policy"`
	// FirstTime and LastTime are those of the requests that were counted, or nil if none has a time.
	FirstTime *time.Time `json:"first_time"`
	LastTime  *time.Time `json:"last_time"`

	Requests     int64 `json:"requests"`
	SkippedLines int64 `json:"skipped_lines"`
	// OutsidePeriod counts the requests that --since and --until left out, and Undated those without a time.
	OutsidePeriod int64 `json:"outside_period"`
	Undated       int64 `json:"undated"`
	WouldRedirect int64 `json:"would_redirect"`
	WouldRewrite  int64 `json:"would_rewrite"`
	WouldReject   int64 `json:"would_reject"`
	Exempt        int64 `json:"exempt"`
	// NotJudged counts requests that would reach no canonical handler.
	NotJudged     int64 `json:"not_judged"`
	ShapeMoves    int64 `json:"shape_moves"`
	GuardSuspects int64 `json:"guard_suspects"`
	// ByRule counts redirects. One request may count for several rules.
	ByRule         map[string]int64 `json:"by_rule"`
	RewritesByRule map[string]int64 `json:"rewrites_by_rule"`
	// TimeStep is the length of each period in ByTime: "hour", "day", "week" or "month".
	TimeStep   string   `json:"time_step"`
	ByTime     []Period `json:"by_time"`
	ByStatus   []Status `json:"by_status"`
	KeysBefore int64    `json:"cache_keys_before"`
	KeysAfter  int64    `json:"cache_keys_after"`
	// Estimated names the fields that hold estimates, since the log outgrew exact counting.
	Estimated     []string          `json:"estimated"`
	Resources     []Resource        `json:"resources"`
	Crawlers      []Crawler         `json:"crawlers"`
	CrawlerGroups []Crawler         `json:"crawler_groups"`
	Endless       []Space           `json:"endless"`
	Skipped       []Skip            `json:"skipped"`
	Verification  *Verification     `json:"verification,omitempty"`
	Findings      []finding.Finding `json:"findings"`
	Missing       []Missing         `json:"missing"`
	// Weighings say what the logs alone show of each rule.
	Weighings []adviser.Weighing `json:"advice"`
	// Routes are those that the suggested guard block names.
	Routes []learn.Route `json:"routes"`
	*adviser.Advice

	lacksSitemap bool // a guard has a sitemap_url, which only the server reads
}

// Skip is one of the first lines that could not be read.
type Skip struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Result ends the replay.
func (p *Replay) Result() *Result {
	r := &p.result
	r.ByRule, r.RewritesByRule = p.byRule(rules.Redirect), p.byRule(rules.Rewrite)
	r.TimeStep, r.ByTime, r.ByStatus = p.timeline.step(), p.timeline.periods(), p.timeline.byStatus()
	if len(r.ByTime) > 0 {
		r.FirstTime, r.LastTime = &p.timeline.first, &p.timeline.last
	}
	r.KeysBefore, r.KeysAfter = p.before.count(), p.after.count()
	r.Resources, r.Endless = p.resources.list(&p.before), p.endless.list()
	r.Crawlers, r.CrawlerGroups = p.crawlers.list(), p.crawlers.groups()
	r.Skipped, r.Estimated = append([]Skip{}, r.Skipped...), p.estimated()
	for _, space := range r.Endless {
		p.findings.Add(space.finding(slices.Contains(r.Estimated, "endless")))
	}
	if r.Requests == 0 && r.OutsidePeriod > 0 {
		p.findings.Add(finding.Finding{Code: "empty_period", Severity: finding.Warning, Message: "no request falls between --since and --until, which are in UTC unless they name a zone"})
	}
	r.Missing = p.missing.list()
	if len(r.Missing) > 0 {
		p.findings.Add(p.missing.finding(r.Missing))
	}
	p.suggest(r)
	r.Findings = p.findings.All()
	return r
}

// suggest fills in the advice, and the Caddyfile lines that the policy lacks.
func (p *Replay) suggest(r *Result) {
	r.Policy, r.Routes = "configured", []learn.Route{}
	inForce := p.active
	if p.surveyed {
		r.Policy, inForce = "suggested", rules.Spelling
	} else if p.policy != nil {
		for _, f := range p.traffic.Disagreements(p.policy.Config()) {
			p.findings.Add(f)
		}
	}
	r.Weighings, r.Advice = p.traffic.Weigh(inForce), p.tried
	endless := p.endlessness()
	if r.Advice == nil {
		r.Advice = p.traffic.Advise(cmp.Or(p.configured(), spellingOnly), inForce, &endless)
	} else {
		r.AddGuard(&endless)
	}
	r.Routes = append(r.Routes, r.Advice.Routes...)
}

// configured returns the user's policy, or nil if there is none or the requests met several.
func (p *Replay) configured() *rules.Policy {
	if p.surveyed {
		return nil
	}
	return p.policy
}

func (p *Replay) estimated() []string {
	fields := []string{}
	for field, estimated := range map[string]bool{
		"advice":            p.traffic.IsSampled(),
		"missing":           p.missing.top.Lossy(),
		"cache_keys_before": p.before.estimated(),
		"cache_keys_after":  p.after.estimated(),
		"resources":         p.before.estimated() || p.resources.top.Lossy(),
		"endless":           p.after.estimated() || p.endless.estimated(),
	} {
		if estimated {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}

func (p *Replay) byRule(action rules.Action) map[string]int64 {
	by := map[string]int64{}
	for bit, n := range p.hits[action] {
		if n > 0 {
			by[rules.Set(1<<bit).String()] = n
		}
	}
	return by
}
