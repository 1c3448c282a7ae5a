// Package report lays out a command's result, for a terminal and as a web page.
// Whatever text it is given stays text in both.
package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
)

// Document is a whole report.
type Document struct {
	Title string
	// Outcome is the result in a sentence or two. The report opens with it.
	Outcome string
	// Examined says what the report is about: files, a site, a policy, a period.
	// The web page opens with it, and a terminal does not show it.
	Examined []Figure
	// Scope is more of Examined, which the figures cannot be read without. A terminal shows it too.
	Scope []Figure
	// Time is when the report was made. The zero value is not shown.
	Time time.Time
	// Partial holds a sentence for each reason why something could not be checked.
	Partial []string
	// Figures are the few numbers that matter most.
	Figures  []Figure
	Sections []Section
	Findings []finding.Finding
	// Advice explains findings by their code. It adds to, and overrides, [finding.AdviceFor].
	Advice map[string]finding.Advice
	// Block is a Caddyfile snippet to copy, under BlockTitle.
	BlockTitle, Block string
	// BlockIsFirst puts the block before the tables and findings in a terminal too, as on the web page.
	BlockIsFirst bool
}

// Figure is a value with its name.
type Figure struct{ Label, Value string }

// Section is a table. One without rows is left out.
type Section struct {
	Title, Note string
	Columns     []string
	Rows        [][]Cell
	// Chart reports that the second column is drawn as bars.
	Chart bool
	// PageOnly keeps a long table out of the terminal. The web page can filter it.
	PageOnly bool
}

// Cell is text, or a number with the way to write it.
type Cell struct {
	Text     string
	Value    float64
	IsNumber bool
}

// Add appends a row.
func (s *Section) Add(cells ...Cell) { s.Rows = append(s.Rows, cells) }

// Text returns a cell of one or more lines.
func Text(lines ...string) Cell {
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = Safe(line)
	}
	return Cell{Text: strings.Join(safe, "\n")}
}

// Count returns a cell for a whole number.
func Count[T int | int64](n T) Cell { return Estimate(int64(n), false) }

// Estimate is [Count], marked with "~" if it is estimated.
func Estimate(n int64, estimated bool) Cell {
	c := Cell{Text: humanize.Comma(n), Value: float64(n), IsNumber: true}
	if estimated {
		c.Text = "~" + c.Text
	}
	return c
}

// Share returns a cell for a percentage.
func Share(part, whole int64) Cell {
	percent := 100 * float64(part) / float64(max(1, whole))
	if percent > 0 && percent < 0.05 {
		return Cell{Text: "<0.1%", Value: percent, IsNumber: true}
	}
	return Cell{Text: fmt.Sprintf("%.1f%%", percent), Value: percent, IsNumber: true}
}

// Bytes returns a cell for a size.
func Bytes(n int64) Cell {
	return Cell{Text: humanize.Bytes(uint64(max(0, n))), Value: float64(n), IsNumber: true}
}

// List writes parts as a sentence has them: "a", "a and b", "a, b and c".
func List(parts []string) string {
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}

// Plural writes a count with its noun, as in "1 page" and "1,200 pages".
func Plural[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Safe writes controls, direction marks and bytes that are not UTF-8 as escapes,
// so that text can neither steer a terminal nor pass for other text.
func Safe(text string) string {
	if isPrintableASCII(text) || !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if isHidden(r) {
			safe.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			safe.WriteRune(r)
		}
		text = text[size:]
	}
	return safe.String()
}

func isHidden(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// SpreadsheetCell returns text for a CSV file, with a quote in front of what a
// spreadsheet would take for a formula.
func SpreadsheetCell(text string) string {
	text = Safe(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// where returns the lines that say what a finding's first case is about.
func where(f *finding.Finding) []string {
	var lines []string
	if place := strings.TrimSpace(f.Place() + " " + f.URL); place != "" {
		lines = append(lines, place)
	}
	if f.Page != "" {
		lines = append(lines, "on "+f.Page)
	}
	return lines
}

// otherCases returns a line for each of a finding's examples, up to a number, and one for the rest.
func otherCases(f *finding.Finding, shown int) []string {
	var lines []string
	for _, e := range f.Examples[:min(shown, len(f.Examples))] {
		switch {
		case e.URL == f.URL:
			lines = append(lines, "on "+e.Page)
		case e.Page == "":
			lines = append(lines, "also "+e.URL)
		default:
			lines = append(lines, "also "+e.URL+" on "+e.Page)
		}
	}
	if more := f.Count - 1 - len(lines); more > 0 && f.URL != "" {
		lines = append(lines, "and "+humanize.Comma(int64(more))+" more")
	}
	return lines
}
