package audit

import (
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

// Result is the outcome of an audit.
type Result struct {
	URL string `json:"url"`
	// Pages counts the HTML pages that were read.
	Pages int `json:"pages"`
	// Blocked counts the addresses that robots.txt forbids, and Excluded those that the user did.
	Blocked  int `json:"blocked"`
	Excluded int `json:"excluded"`
	finding.Coverage
	// Stopped is the flag whose bound was reached, or "interrupted".
	Stopped   string            `json:"stopped,omitempty"`
	Entrances []Entrance        `json:"entrances"`
	Census    Census            `json:"links"`
	Facets    []Facets          `json:"facets"`
	Findings  []finding.Finding `json:"findings"`
	*adviser.Advice
	// Addresses are in the order in which they were found, if the options ask for them.
	Addresses []Address `json:"-"`

	broken int // the addresses that a link or a sitemap names in vain
}

// Document lays the result out.
func (r *Result) Document() *report.Document {
	d := &report.Document{
		Title: "Audit of " + r.URL, Examined: []report.Figure{{Label: "Crawled from", Value: r.URL}}, Partial: r.Unchecked, Findings: r.Findings,
		Outcome: r.Trial.Outcome(), BlockTitle: "The block. To try it first, add the lines mode shadow and verify on", Block: r.Caddyfile, BlockIsFirst: true,
	}
	spellings, opening := r.entranceTable()
	if r.Caddyfile == report.Block(nil, nil) {
		d.Block = ""
	}
	d.Figures = []report.Figure{
		{Label: "Pages", Value: report.Count(r.Pages).Text},
		{Label: "Kinds of duplicate found", Value: report.Count(opening).Text + " of " + report.Count(len(spellings.Rows)).Text},
	}
	if t := r.Trial; t.Closed > 0 {
		d.Figures = append(d.Figures, report.Figure{Label: "Cache keys, before and after", Value: report.Count(t.KeysBefore).Text + " → " + report.Count(t.KeysAfter).Text})
	}
	addFigure := func(label string, n int) {
		if n > 0 {
			d.Figures = append(d.Figures, report.Figure{Label: label, Value: report.Count(n).Text})
		}
	}
	addFigure("Broken addresses", r.broken)
	addFigure("Forbidden by robots.txt", r.Blocked)
	addFigure("Left out by --exclude", r.Excluded)
	d.Sections = append(r.Sections(), spellings, r.Census.table(), r.addressTable())
	return d
}

// entranceTable also returns how many spellings open a page.
func (r *Result) entranceTable() (table report.Section, opening int) {
	table = report.Section{
		Title: "Other spellings of sampled pages", Chart: true,
		Columns: []string{"Spelling", "Duplicate", "Covered", "Redirected", "Refused", "Other page", "No answer"},
		Note:    "Duplicate: the same page with 200. Covered: the same, but rel=canonical names one address.",
	}
	for _, e := range r.Entrances {
		if e.Duplicate+e.Covered > 0 {
			opening++
		}
		if e.Tried > 0 {
			table.Add(report.Text(e.Spelling), report.Count(e.Duplicate), report.Count(e.Covered), report.Count(e.Redirected),
				report.Count(e.Refused), report.Count(e.OtherPage), report.Count(e.NoAnswer))
		}
	}
	return table, opening
}

func (c Census) table() report.Section {
	table := report.Section{Title: "Links", Columns: []string{"Kind", "Links", "Share"}, Chart: true}
	all := int64(c.Absolute + c.RootRelative + c.ProtocolRelative + c.Relative)
	addRow := func(kind string, n int) { table.Add(report.Text(kind), report.Count(n), report.Share(int64(n), all)) }
	addRow("absolute", c.Absolute)
	addRow("root-relative", c.RootRelative)
	addRow("protocol-relative", c.ProtocolRelative)
	addRow("relative", c.Relative)
	return table
}
