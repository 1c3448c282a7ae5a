package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
)

const (
	// maxPadding keeps one long cell from pushing a whole column aside.
	maxPadding = 60
	// shownPerCode is how many findings of a code a terminal gets.
	shownPerCode = 20
	// examplesInTerminal is how many of a finding's examples a terminal gets.
	examplesInTerminal = 3
)

// WriteText writes the report for a terminal.
func (d *Document) WriteText(out io.Writer) error {
	w := bufio.NewWriter(out)
	fmt.Fprintln(w, Safe(d.Title))
	if d.Outcome != "" {
		fmt.Fprintf(w, "\n%s\n\n", Safe(d.Outcome))
	}
	var figures Section
	for _, f := range slices.Concat(d.Scope, d.Figures) {
		figures.Add(Text(f.Label), Text(f.Value))
	}
	figures.writeTable(w)
	for _, reason := range d.Partial {
		fmt.Fprintf(w, "  Partial: %s\n", Safe(reason))
	}
	if d.BlockIsFirst {
		d.writeBlock(w)
	}
	for _, s := range d.Sections {
		if len(s.Rows) > 0 && !s.PageOnly {
			fmt.Fprintf(w, "\n%s\n", Safe(s.Title))
			s.writeTable(w)
			if s.Note != "" {
				fmt.Fprintf(w, "  %s\n", Safe(s.Note))
			}
		}
	}
	writeFindings(w, d.Findings)
	if !d.BlockIsFirst {
		d.writeBlock(w)
	}
	return w.Flush()
}

func (d *Document) writeBlock(w *bufio.Writer) {
	if d.Block != "" {
		fmt.Fprintf(w, "\n%s\n\n%s", d.BlockTitle, d.Block)
	}
}

func (s *Section) writeTable(w *bufio.Writer) {
	if len(s.Rows) == 0 {
		return
	}
	rows := s.Rows
	if s.Columns != nil {
		head := make([]Cell, len(s.Columns))
		for i, name := range s.Columns {
			head[i] = Cell{Text: name, IsNumber: rows[0][i].IsNumber}
		}
		rows = append([][]Cell{head}, rows...)
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = min(maxPadding, max(widths[i], utf8.RuneCountInString(cell.Text)))
		}
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			width := widths[i]
			if !cell.IsNumber {
				width = -width
			}
			indent := "\n" + strings.Repeat(" ", utf8.RuneCountInString(line)+2)
			line += fmt.Sprintf("  %*s", width, strings.ReplaceAll(cell.Text, "\n", indent))
		}
		fmt.Fprintln(w, strings.TrimRight(line, " "))
	}
}

func writeFindings(w *bufio.Writer, findings []finding.Finding) {
	if len(findings) > 0 {
		fmt.Fprintf(w, "\nFindings: %s\n", tally(findings))
	}
	for _, group := range byKind(findings) {
		hidden := 0
		for i, f := range group {
			// A finding without a place sums up others, so it is always shown.
			if i >= shownPerCode && f.Place()+f.URL != "" {
				hidden++
				continue
			}
			fmt.Fprintf(w, "\n  %s %s: %s\n", f.Severity, f.Code, Safe(f.Message))
			for _, line := range append(where(&f), otherCases(&f, examplesInTerminal)...) {
				fmt.Fprintf(w, "    %s\n", Safe(line))
			}
		}
		if hidden > 0 {
			fmt.Fprintf(w, "\n  --format json lists %d more of %s\n", hidden, group[0].Code)
		}
	}
}

// byKind splits findings into those of one severity and code, the gravest first.
func byKind(findings []finding.Finding) [][]finding.Finding {
	var groups [][]finding.Finding
	sorted := slices.Clone(findings)
	finding.Sort(sorted)
	for i, f := range sorted {
		if i == 0 || f.Code != sorted[i-1].Code || f.Severity != sorted[i-1].Severity {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
	}
	return groups
}

func tally(findings []finding.Finding) string {
	counts := countBySeverity(findings)
	return Plural(counts[finding.Error], "error") + ", " + Plural(counts[finding.Warning], "warning") + ", " + Plural(counts[finding.Info], "note")
}

func countBySeverity(findings []finding.Finding) map[finding.Severity]int {
	counts := map[finding.Severity]int{}
	for i := range findings {
		counts[findings[i].Severity] += weight(&findings[i])
	}
	return counts
}
