package sitemapcheck

import (
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

// Result is the outcome of all checks.
type Result struct {
	URLs    int `json:"urls"`
	Fetched int `json:"fetched"`
	finding.Coverage
	Sitemaps []File            `json:"sitemaps"`
	Findings []finding.Finding `json:"findings"`

	fetches bool
}

// File is one sitemap that has entries.
type File struct {
	Name    string `json:"file"`
	Entries int    `json:"entries"`
	IsIndex bool   `json:"index"`
}

// Finish ends the checks, and returns what was found.
func (c *Checker) Finish() *Result {
	c.checkReturns()
	return &Result{
		URLs: c.urls, Fetched: c.fetched, Coverage: c.gaps.Coverage(), Sitemaps: append([]File{}, c.files...),
		Findings: c.findings.All(), fetches: c.Fetch != nil,
	}
}

// Headline returns the result in a few words, with which a terminal's report starts.
func (r *Result) Headline() string {
	headline := report.Plural(r.URLs, "URL")
	if r.fetches {
		headline += ", " + report.Count(r.Fetched).Text + " fetched"
	}
	if len(r.Findings) == 0 {
		headline += ", no findings"
	}
	return headline
}

// Page lays the result out as a web page.
func (r *Result) Page(examined []report.Figure) *report.Document {
	d := &report.Document{Title: "Sitemap check", Examined: examined, Partial: r.Unchecked, Findings: r.Findings}
	d.Figures = []report.Figure{{Label: "URLs", Value: report.Count(r.URLs).Text}, {Label: "Sitemap files", Value: report.Count(len(r.Sitemaps)).Text}}
	if r.fetches {
		d.Figures = append(d.Figures, report.Figure{Label: "Pages fetched", Value: report.Count(r.Fetched).Text})
	}
	files := report.Section{Title: "Sitemap files", Columns: []string{"File", "Entries", "Lists"}}
	for _, f := range r.Sitemaps {
		lists := "pages"
		if f.IsIndex {
			lists = "sitemaps"
		}
		files.Add(report.Text(f.Name), report.Count(f.Entries), report.Text(lists))
	}
	d.Sections = []report.Section{files}
	return d
}
