package replay

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

const shownRows = 10

var findingAdvice = map[string]finding.Advice{
	"endless_path": {
		Title: "Paths that grow ever deeper",
		Why:   "A relative link on a catch-all page sends crawlers down addresses that are no pages.",
		Fix:   "Start the link with a slash, and add a guard.",
	},
	"endless_parameter": {
		Title: "A parameter with endless values",
		Why:   "Each value is a URL of its own to crawlers and caches.",
		Fix:   "Ignore it if it does not change the page. Give the guard a calendar if it is a date.",
	},
	"endless_facets": {
		Title: "Filters in every combination",
		Why:   "Crawlers spend their visits, and the origin its time, on mixes that nobody searches for.",
		Fix:   "Give the guard facets.",
	},
	"missing_pages": {
		Title: "Visitors ask for pages that do not exist",
		Why:   "They reach an error, and the links that sent them count for nothing.",
		Fix:   "Go through the list of missing pages: add a line to a redirects file for each that has moved.",
	},
	"origin_disagrees": {
		Title: "The origin redirects the other way",
		Why:   "The rule would wait wherever it meets the origin's redirect.",
		Fix:   "Turn the rule round, or change the origin.",
	},
}

// Document lays the result out. The configuration's name is empty if there was none.
func (r *Result) Document(logs []string, config string) *report.Document {
	d := &report.Document{
		Title:   "Replay of " + baseNames(logs),
		Outcome: r.outcome(),
		Scope:   r.scope(config), Figures: r.figures(), Findings: r.Findings, Advice: findingAdvice,
		BlockTitle: "Caddyfile lines that the traffic suggests", Block: r.Caddyfile, BlockIsFirst: true,
		Sections: []report.Section{
			r.redirectsSection(), r.timeSection(), r.ruleChart("Rewrites by rule", r.RewritesByRule), r.statusSection(), r.keysSection(),
			r.resourcesSection(), r.missingSection(), r.crawlersSection(),
		},
	}
	d.Sections = slices.Concat(d.Sections, r.Sections(), []report.Section{r.skippedSection()})
	if r.Trial != nil {
		d.BlockTitle = "The block. To try it first, add the lines mode shadow and verify on"
	}
	if r.Caddyfile == report.Block(nil, nil) {
		d.BlockTitle, d.Block = "The traffic suggests no rule beyond those in force", "# nothing to add\n"
	}
	if r.lacksSitemap {
		d.Partial = append(d.Partial, "Suspects are not counted for a guard with sitemap_url, since only the server reads that sitemap.")
	}
	return d
}

// baseNames names the logs without their folders, which mean nothing to someone who is sent the report.
func baseNames(logs []string) string {
	const most = 3
	var names []string
	for _, name := range logs {
		if name == "-" {
			name = "standard input"
		}
		names = append(names, filepath.Base(name))
	}
	if len(logs) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(logs)-most)
	}
	return strings.Join(names, ", ")
}

// outcome is the trial's if there was one, and otherwise what the logs show.
func (r *Result) outcome() string {
	if r.Trial != nil {
		return r.Trial.Outcome()
	}
	var duplicates int64
	for _, status := range r.ByStatus {
		duplicates += status.Duplicates
	}
	return fmt.Sprintf("%s of %s asked for a duplicate address. The policy turns %s cache keys into %s.", report.Count(duplicates).Text,
		report.Plural(r.Requests, "request"), r.estimate("cache_keys_before", r.KeysBefore).Text, r.estimate("cache_keys_after", r.KeysAfter).Text)
}

func (r *Result) scope(config string) []report.Figure {
	policy := config
	if r.Policy == "suggested" {
		policy = "the one that the traffic suggests"
		if r.Trial != nil && r.Trial.Stopped == "" {
			policy = "the suggested block"
		} else if !slices.ContainsFunc(r.Weighings, func(w adviser.Weighing) bool { return w.Suggested }) {
			policy = "the spelling rules alone"
		}
	}
	period := "the log has no times"
	if r.FirstTime != nil {
		period = r.FirstTime.Format("2006-01-02 15:04") + " to " + r.LastTime.Format("2006-01-02 15:04") + " UTC"
	} else if r.Requests == 0 {
		period = "no request falls in it"
	}
	return []report.Figure{{Label: "Period", Value: period}, {Label: "Policy", Value: policy}}
}

func (r *Result) figures() []report.Figure {
	figures := []report.Figure{{Label: "Requests", Value: report.Count(r.Requests).Text}}
	share := func(label string, n int64) {
		figures = append(figures, report.Figure{Label: label, Value: fmt.Sprintf("%s (%s)", report.Count(n).Text, report.Share(n, r.Requests).Text)})
	}
	share("Would be redirected", r.WouldRedirect)
	type count struct {
		label string
		n     int64
	}
	for _, c := range []count{
		{"Would be rewritten", r.WouldRewrite}, {"Would be rejected", r.WouldReject}, {"Exempt", r.Exempt},
		{"Reach no handler", r.NotJudged}, {"Guard suspects", r.GuardSuspects},
	} {
		if c.n > 0 {
			share(c.label, c.n)
		}
	}
	for _, c := range []count{{"Unreadable lines", r.SkippedLines}, {"Outside the period", r.OutsidePeriod}} {
		if c.n > 0 {
			figures = append(figures, report.Figure{Label: c.label, Value: report.Count(c.n).Text})
		}
	}
	if v := r.Verification; v != nil {
		figures = append(figures, report.Figure{Label: "Moves found safe", Value: fmt.Sprintf("%d of %d", v.Safe, v.Moves)})
	}
	return figures
}

func (r *Result) estimate(field string, n int64) report.Cell {
	return report.Estimate(n, slices.Contains(r.Estimated, field))
}

func (r *Result) redirectsSection() report.Section {
	s := r.ruleChart("Redirects by rule", r.ByRule)
	if r.ShapeMoves > 0 && r.Verification == nil {
		s.Note = "With verify on, the server changes a shape only where the origin serves it. --against URL tries the busiest."
	}
	return s
}

func (r *Result) ruleChart(title string, by map[string]int64) report.Section {
	s := report.Section{Title: title, Columns: []string{"Rule", "Requests", "Share"}, Chart: true}
	for _, rule := range slices.SortedFunc(maps.Keys(by), func(a, b string) int { return cmp.Or(cmp.Compare(by[b], by[a]), cmp.Compare(a, b)) }) {
		s.Add(report.Text(rule), report.Count(by[rule]), report.Share(by[rule], r.Requests))
	}
	return s
}

func (r *Result) timeSection() report.Section {
	s := report.Section{
		Title: "Duplicates by " + r.TimeStep, Columns: []string{"From (UTC)", "Served", "Redirected", "Duplicates", "Requests", "Share"}, Chart: true,
		Note: "Served and Redirected are what the server did with requests that the policy redirects. Once it is live, Served falls.",
	}
	layout := "2006-01-02"
	if r.TimeStep == "hour" {
		layout += " 15:04"
	}
	for _, p := range r.ByTime {
		s.Add(report.Text(p.Start.Format(layout)), report.Count(p.Served), report.Count(p.Redirected),
			report.Count(p.Duplicates), report.Count(p.Requests), report.Share(p.Duplicates, p.Requests))
	}
	return s
}

func (r *Result) statusSection() report.Section {
	s := report.Section{Title: "Duplicates by status", Columns: []string{"Status", "Duplicates", "Requests", "Share"}, Chart: true}
	for _, status := range r.ByStatus {
		if status.Duplicates > 0 {
			s.Add(report.Text(strconv.Itoa(status.Status)), report.Count(status.Duplicates), report.Count(status.Requests), report.Share(status.Duplicates, status.Requests))
		}
	}
	return s
}

func (r *Result) keysSection() report.Section {
	s := report.Section{Title: "Distinct cache keys", Columns: []string{"", "Keys"}, Chart: true}
	s.Add(report.Text("before"), r.estimate("cache_keys_before", r.KeysBefore))
	s.Add(report.Text("after"), r.estimate("cache_keys_after", r.KeysAfter))
	if slices.ContainsFunc(r.Estimated, func(field string) bool { return field != "advice" }) {
		s.Note = "A figure with ~ is an estimate, since the log has too many distinct URLs to keep."
	}
	return s
}

func (r *Result) resourcesSection() report.Section {
	s := report.Section{Title: "Resources under most spellings", Columns: []string{"Spellings", "Requests", "Resource, other spellings and their referrers"}}
	for _, resource := range r.Resources[:min(shownRows, len(r.Resources))] {
		lines := []string{resource.URL}
		for _, example := range resource.Examples {
			lines = append(lines, "  as "+example)
		}
		for _, referrer := range resource.Referrers {
			lines = append(lines, fmt.Sprintf("  from %s (%d)", referrer.Text, referrer.Count))
		}
		s.Add(r.estimate("resources", resource.Spellings), r.estimate("resources", resource.Requests), report.Text(lines...))
	}
	return s
}

func (r *Result) crawlersSection() report.Section {
	s := report.Section{Title: "What crawlers spend on duplicates", Columns: []string{"Crawler", "Duplicates", "Requests", "Share", "Bytes", "Group"}, Chart: true}
	for _, c := range r.Crawlers[:min(shownRows, len(r.Crawlers))] {
		s.Add(report.Text(c.Name), report.Count(c.Duplicates), report.Count(c.Requests), report.Share(c.Duplicates, c.Requests), report.Bytes(c.DuplicateBytes), report.Text(string(c.Group)))
	}
	var sums []string
	for _, g := range r.CrawlerGroups {
		sums = append(sums, fmt.Sprintf("%s %s of %s", g.Name, report.Count(g.Duplicates).Text, report.Count(g.Requests).Text))
	}
	s.Note = "By group: " + strings.Join(sums, ", ") + "."
	return s
}

func (r *Result) missingSection() report.Section {
	s := report.Section{Title: "Missing pages", Columns: []string{"Requests", "Address", "Most often linked from"}}
	for _, m := range r.Missing[:min(listed, len(r.Missing))] {
		s.Add(r.estimate("missing", m.Hits), report.Text(m.URL), report.Text(m.Referrer))
	}
	return s
}

func (r *Result) skippedSection() report.Section {
	s := report.Section{Title: "The first unreadable lines", Columns: []string{"Line", "Reason"}}
	for _, skip := range r.Skipped {
		s.Add(report.Text(fmt.Sprint(skip.File, ":", skip.Line)), report.Text(skip.Reason))
	}
	return s
}
