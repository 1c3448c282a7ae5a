package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// webPage is what the layout is filled with.
type webPage struct {
	*Document
	// Opening holds what was examined and the figures that are words, and Tiles those that are numbers.
	Opening, Tiles []Figure
	Tables         []Section
	Groups         []findingGroup
	Tallies        []severityTally
	Style          template.CSS
	Script         template.JS
	ScriptHash     string
}

// findingGroup holds the findings of one severity and code.
type findingGroup struct {
	finding.Advice
	Severity finding.Severity
	Code     string
	Findings []finding.Finding
	// Count includes the findings that are only counted.
	Count int
}

// ID names the group in a link.
func (g findingGroup) ID() string { return string(g.Severity) + "-" + g.Code }

// Label is the severity as a reader is told it.
func (g findingGroup) Label() string { return severityNouns[g.Severity] }

type severityTally struct {
	Severity finding.Severity
	Text     string
}

var severityNouns = map[finding.Severity]string{finding.Error: "error", finding.Warning: "warning", finding.Info: "note"}

// WriteHTML writes the report as one page that loads nothing.
func (d *Document) WriteHTML(w io.Writer) error {
	filled, err := template.New("").Funcs(template.FuncMap{
		"safe": Safe, "code": withQuietComments, "linked": linked, "breakable": breakable, "peak": peak, "isWide": isWide, "subject": subjectColumn,
		"count":      func(n int) string { return Count(n).Text },
		"where":      func(f finding.Finding) string { return Text(where(&f)...).Text },
		"otherCases": func(f finding.Finding) string { return Text(otherCases(&f, len(f.Examples))...).Text },
		"moreCases":  func(f finding.Finding) string { return Plural(max(f.Count-1, len(f.Examples)), "more case") },
	}).Parse(layout)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(script))
	opening, tiles := d.splitFigures()
	return filled.Execute(w, webPage{
		Opening: opening, Tiles: tiles,
		Document: d, Groups: d.findingGroups(), Tallies: tallies(d.Findings),
		Tables: slices.DeleteFunc(slices.Clone(d.Sections), func(s Section) bool { return len(s.Rows) == 0 }),
		Style:  template.CSS(style), Script: template.JS(script), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	})
}

func (d *Document) splitFigures() (opening, tiles []Figure) {
	const fitsATile = 24
	opening = slices.Clone(d.Examined)
	for _, f := range d.Figures {
		if len(f.Value) <= fitsATile && strings.IndexAny(strings.TrimLeft(f.Value, "~<"), "0123456789") == 0 {
			tiles = append(tiles, f)
		} else {
			opening = append(opening, f)
		}
	}
	return opening, tiles
}

func (d *Document) findingGroups() []findingGroup {
	var groups []findingGroup
	for _, findings := range byKind(d.Findings) {
		g := findingGroup{Severity: findings[0].Severity, Code: findings[0].Code, Findings: findings}
		g.Advice = cmp.Or(d.Advice[g.Code], finding.AdviceFor(g.Code))
		g.Title = cmp.Or(g.Title, strings.ReplaceAll(g.Code, "_", " "))
		for _, f := range findings {
			g.Count += weight(&f)
		}
		groups = append(groups, g)
	}
	return groups
}

// weight is 1, or for a finding that sums up unlisted ones, their number.
func weight(f *finding.Finding) int {
	if f.Place()+f.URL == "" {
		return max(1, f.Count)
	}
	return 1
}

// tallies counts the findings of each severity, the gravest first.
func tallies(findings []finding.Finding) []severityTally {
	counts := countBySeverity(findings)
	var all []severityTally
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Info} {
		if counts[severity] > 0 {
			all = append(all, severityTally{severity, Plural(counts[severity], severityNouns[severity])})
		}
	}
	return all
}

// peak is the value of a chart's longest bar.
func peak(s Section) float64 {
	most := 1.0
	for _, row := range s.Rows {
		most = max(most, row[1].Value)
	}
	return most
}

// isWide reports whether a cell's text may have to wrap.
func isWide(c Cell) bool { return len(c.Text) > 24 }

// subjectColumn returns the first column that has wide cells, or -1. On a phone it gets a line of its own.
func subjectColumn(s Section) int {
	if len(s.Columns) == 2 && s.Rows[0][1].IsNumber {
		return -1 // one number fits beside any text
	}
	for column := range s.Columns {
		if slices.ContainsFunc(s.Rows, func(row []Cell) bool { return isWide(row[column]) }) {
			return column
		}
	}
	return -1
}
