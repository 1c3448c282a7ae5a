package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed sort.js
	script string
)

// WriteHTML writes the report as one page that loads nothing.
func (d *Document) WriteHTML(w io.Writer) error {
	findings := Section{Title: "Findings", Note: tally(d.Findings), Columns: []string{"Severity", "Code", "What to change", "Where"}}
	for _, f := range d.Findings {
		findings.Add(Text(string(f.Severity)), Text(f.Code), Text(f.Message), Text(where(&f, 3)...))
	}
	hash := sha256.Sum256([]byte(script))
	page, err := template.New("").Funcs(template.FuncMap{"safe": Safe, "peak": peak}).Parse(layout)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		*Document
		Tables     []Section
		Style      template.CSS
		Script     template.JS
		ScriptHash string
	}{d, append(slices.Clip(d.Sections), findings), template.CSS(style), template.JS(script), base64.StdEncoding.EncodeToString(hash[:])})
}

// peak is the value of a chart's longest bar.
func peak(s Section) float64 {
	most := 1.0
	for _, row := range s.Rows {
		most = max(most, row[1].Value)
	}
	return most
}
