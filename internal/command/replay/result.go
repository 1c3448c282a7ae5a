package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Result is what the declared policy would have done, if the origin bore out every change of shape.
type Result struct {
	Requests      int64 `json:"requests"`
	SkippedLines  int64 `json:"skipped_lines"`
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
	KeysBefore     int64            `json:"cache_keys_before"`
	KeysAfter      int64            `json:"cache_keys_after"`
	// Estimated names the fields that hold estimates, since the log outgrew exact counting.
	Estimated    []string          `json:"estimated"`
	Resources    []Resource        `json:"resources"`
	Crawlers     []Crawler         `json:"crawlers"`
	Endless      []Space           `json:"endless"`
	Skipped      []Skip            `json:"skipped"`
	Verification *Verification     `json:"verification,omitempty"`
	Findings     []finding.Finding `json:"findings"`
	Caddyfile    string            `json:"caddyfile"`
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
	r.KeysBefore, r.KeysAfter = p.before.count(), p.after.count()
	r.Resources, r.Crawlers, r.Endless = p.resources.list(&p.before), p.crawlers.list(), p.endless.list()
	r.Skipped, r.Estimated = append([]Skip{}, r.Skipped...), []string{}
	for field, estimated := range map[string]bool{
		"cache_keys_before": p.before.estimated(),
		"cache_keys_after":  p.after.estimated(),
		"resources":         p.before.estimated() || p.resources.top.Lossy(),
		"endless":           p.after.estimated() || p.endless.values.estimated() || p.endless.paths.Lossy() || p.endless.params.Lossy() || p.endless.mixes.Lossy(),
	} {
		if estimated {
			r.Estimated = append(r.Estimated, field)
		}
	}
	slices.Sort(r.Estimated)
	for _, space := range r.Endless {
		p.findings.Add(space.finding(slices.Contains(r.Estimated, "endless")))
	}
	r.Findings = p.findings.All()
	r.Caddyfile = report.Block(p.habits.suggest(p.active, r.Endless))
	return r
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

// Document lays the result out.
func (r *Result) Document(title string) *report.Document {
	d := &report.Document{Title: title, Findings: r.Findings, BlockTitle: "Caddyfile lines that the traffic suggests", Block: r.Caddyfile}
	if r.Caddyfile == report.Block(nil, nil) {
		d.BlockTitle, d.Block = "The traffic suggests no rule beyond those in force", "# nothing to add\n"
	}
	estimate := func(field string, n int64) report.Cell {
		return report.Estimate(n, slices.Contains(r.Estimated, field))
	}
	figure := func(label string, n int64, always bool) {
		if n > 0 || always {
			d.Figures = append(d.Figures, report.Figure{Label: label, Value: fmt.Sprintf("%s (%s)", report.Count(n).Text, report.Share(n, r.Requests).Text)})
		}
	}
	d.Figures = []report.Figure{{Label: "Requests", Value: report.Count(r.Requests).Text}, {Label: "Unreadable lines", Value: report.Count(r.SkippedLines).Text}}
	figure("Would be redirected", r.WouldRedirect, true)
	figure("Would be rewritten", r.WouldRewrite, false)
	figure("Would be rejected", r.WouldReject, false)
	figure("Exempt", r.Exempt, false)
	figure("Reach no handler", r.NotJudged, false)
	figure("Guard suspects", r.GuardSuspects, false)
	if v := r.Verification; v != nil {
		d.Figures = append(d.Figures, report.Figure{Label: "Moves found safe", Value: fmt.Sprintf("%d of %d", v.Safe, v.Moves)})
	}

	redirects := r.ruleChart("Redirects by rule", r.ByRule)
	if r.ShapeMoves > 0 && r.Verification == nil {
		redirects.Note = "With verify on, the server changes a shape only where the origin serves it. --against URL tries the busiest."
	}
	keys := report.Section{Title: "Distinct cache keys", Columns: []string{"", "Keys"}, Chart: true}
	keys.Add(report.Text("before"), estimate("cache_keys_before", r.KeysBefore))
	keys.Add(report.Text("after"), estimate("cache_keys_after", r.KeysAfter))
	if len(r.Estimated) > 0 {
		keys.Note = "A figure with ~ is an estimate, since the log has too many distinct URLs to keep."
	}
	resources := report.Section{Title: "Resources under most spellings", Columns: []string{"Spellings", "Requests", "Resource, other spellings and their referrers"}}
	for _, resource := range r.Resources[:min(10, len(r.Resources))] {
		lines := []string{resource.URL}
		for _, example := range resource.Examples {
			lines = append(lines, "  as "+example)
		}
		for _, referrer := range resource.Referrers {
			lines = append(lines, fmt.Sprintf("  from %s (%d)", referrer.Text, referrer.Count))
		}
		resources.Add(estimate("resources", resource.Spellings), estimate("resources", resource.Requests), report.Text(lines...))
	}
	crawlers := report.Section{Title: "What crawlers spend on duplicates", Columns: []string{"Crawler", "Duplicates", "Requests", "Share", "Bytes"}, Chart: true}
	for _, c := range r.Crawlers[:min(10, len(r.Crawlers))] {
		crawlers.Add(report.Text(c.Name), report.Count(c.Duplicates), report.Count(c.Requests), report.Share(c.Duplicates, c.Requests), report.Bytes(c.DuplicateBytes))
	}
	skipped := report.Section{Title: "The first unreadable lines", Columns: []string{"Line", "Reason"}}
	for _, s := range r.Skipped {
		skipped.Add(report.Text(fmt.Sprint(s.File, ":", s.Line)), report.Text(s.Reason))
	}
	d.Sections = []report.Section{redirects, r.ruleChart("Rewrites by rule", r.RewritesByRule), keys, resources, crawlers, skipped}
	return d
}

func (r *Result) ruleChart(title string, by map[string]int64) report.Section {
	s := report.Section{Title: title, Columns: []string{"Rule", "Requests", "Share"}, Chart: true}
	for _, rule := range slices.SortedFunc(maps.Keys(by), func(a, b string) int { return cmp.Or(cmp.Compare(by[b], by[a]), cmp.Compare(a, b)) }) {
		s.Add(report.Text(rule), report.Count(by[rule]), report.Share(by[rule], r.Requests))
	}
	return s
}
