package audit

import (
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

// Result is the outcome of an audit.
type Result struct {
	URL string `json:"url"`
	// Pages counts the HTML pages that were read.
	Pages int `json:"pages"`
	// Blocked counts the addresses that robots.txt forbids.
	Blocked int  `json:"blocked"`
	Partial bool `json:"partial"`
	// Stopped is the flag whose bound was reached, or "interrupted".
	Stopped   string            `json:"stopped,omitempty"`
	Entrances []Entrance        `json:"entrances"`
	Census    Census            `json:"links"`
	Facets    []Facets          `json:"facets"`
	Findings  []finding.Finding `json:"findings"`
	Caddyfile string            `json:"caddyfile"`
}

// Document lays the result out.
func (r *Result) Document() *report.Document {
	d := &report.Document{Title: "Audit of " + r.URL, Findings: r.Findings, BlockTitle: "A block that mends it. Try it with mode shadow first.", Block: r.Caddyfile}
	doors := report.Section{Title: "Other spellings of sampled pages", Chart: true,
		Columns: []string{"Spelling", "Duplicate", "Covered", "Redirected", "Refused", "Other page", "No answer"},
		Note:    "Duplicate: the same page with 200. Covered: the same, but rel=canonical names one address."}
	open := 0
	for _, e := range r.Entrances {
		if open += min(1, e.Duplicate+e.Covered); e.Tried > 0 {
			doors.Add(report.Text(e.Spelling), report.Count(e.Duplicate), report.Count(e.Covered), report.Count(e.Redirected),
				report.Count(e.Refused), report.Count(e.OtherPage), report.Count(e.NoAnswer))
		}
	}
	if open == 0 && r.Caddyfile == report.Block(nil, nil) {
		d.Block = ""
	}
	d.Figures = []report.Figure{
		{Label: "Pages", Value: report.Count(r.Pages).Text},
		{Label: "Spellings that open a page", Value: report.Count(open).Text + " of " + report.Count(len(doors.Rows)).Text},
	}
	if r.Blocked > 0 {
		d.Figures = append(d.Figures, report.Figure{Label: "Forbidden by robots.txt", Value: report.Count(r.Blocked).Text})
	}
	if r.Partial {
		d.Figures = append(d.Figures, report.Figure{Label: "Partial report", Value: r.Stopped})
	}
	c := r.Census
	census := report.Section{Title: "Links", Columns: []string{"Kind", "Links", "Share"}, Chart: true}
	for i, n := range []int{c.Absolute, c.RootRelative, c.ProtocolRelative, c.Relative} {
		kind := []string{"absolute", "root-relative", "protocol-relative", "relative"}[i]
		census.Add(report.Text(kind), report.Count(n), report.Share(int64(n), int64(c.Absolute+c.RootRelative+c.ProtocolRelative+c.Relative)))
	}
	d.Sections = []report.Section{doors, census}
	return d
}
