package dedupe

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

// Write prints the URLs as "table", "list", "csv", "markdown" or "json". The
// table names files only if there are several.
func (m *Merger) Write(out io.Writer, format string) error {
	w := bufio.NewWriterSize(out, 64<<10)
	switch format {
	case "list":
		m.writeList(w)
	case "csv":
		m.writeCSV(w)
	case "markdown":
		m.writeMarkdown(w)
	case "json":
		if err := m.writeJSON(w); err != nil {
			return err
		}
	default:
		m.writeTable(w)
	}
	return w.Flush() // it keeps the first error of any write
}

func writeAll(w *bufio.Writer, texts ...string) {
	for _, text := range texts {
		_, _ = w.WriteString(text)
	}
}

func (m *Merger) writeList(w *bufio.Writer) {
	for e := range m.Entries() {
		writeAll(w, report.Safe(e.URL), "\n")
		for _, s := range e.Spellings {
			writeAll(w, "\t", report.Safe(s.URL), "\n")
		}
	}
}

// writeJSON writes one entry at a time, so that a long list is never in memory twice.
func (m *Merger) writeJSON(w *bufio.Writer) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("    ", "  ")
	writeAll(w, "{\n  \"urls\": [")
	separator := "\n    "
	for e := range m.Entries() {
		if err := encoder.Encode(e); err != nil {
			return err
		}
		writeAll(w, separator, strings.TrimSpace(text.String()))
		text.Reset()
		separator = ",\n    "
	}
	encoder.SetIndent("", "  ")
	err := encoder.Encode(m.Summary)
	writeAll(w, "\n  ],", strings.TrimPrefix(text.String(), "{"))
	return err
}

// place says where an entry first stands, with its file if there are several.
func (m *Merger) place(file string, line int) string {
	if len(m.files) > 1 {
		return report.Safe(file) + ":" + strconv.Itoa(line)
	}
	return strconv.Itoa(line)
}

// appendSums appends an entry's sums in the order of their columns.
func (m *Merger) appendSums(cells []string, e *Entry) []string {
	for _, name := range m.SumColumns {
		cells = append(cells, formatSum(e.Sums[name]))
	}
	return cells
}

// tableWidths returns the room that each column before the URL needs.
func (m *Merger) tableWidths(headings []string) []int {
	widths := make([]int, len(headings))
	widen := func(column int, text string) { widths[column] = max(widths[column], len(text)) }
	for column, heading := range headings {
		widen(column, heading)
	}
	widen(0, strconv.Itoa(m.Read))
	lastLines := make([]int, len(m.files))
	for _, t := range []*tally{&m.urls, &m.spellings} {
		for n := range t.records.Len() {
			r := t.records.At(n)
			lastLines[r.file] = max(lastLines[r.file], r.line)
		}
		for i := range t.sums.Len() {
			widen(1+i%len(m.SumColumns), formatSum(rounded(*t.sums.At(i))))
		}
	}
	for file, line := range lastLines {
		widen(len(widths)-1, m.place(m.files[file], line))
	}
	return widths
}

func (m *Merger) writeTable(w *bufio.Writer) {
	cells := []string{"COUNT"}
	for _, name := range m.SumColumns {
		cells = append(cells, report.Safe(strings.ToUpper(name)))
	}
	cells = append(cells, "FIRST LINE")
	widths := m.tableWidths(cells)
	blanks := strings.Repeat(" ", slices.Max(widths))
	writeCells := func(url string) {
		for column, cell := range cells {
			writeAll(w, blanks[:widths[column]-len(cell)], cell, "  ")
		}
		writeAll(w, url, "\n")
	}
	writeEntry := func(e *Entry, indent string) {
		cells = append(cells[:0], strconv.Itoa(e.Count))
		cells = append(m.appendSums(cells, e), m.place(e.File, e.FirstLine))
		writeCells(indent + report.Safe(e.URL))
	}
	writeCells("URL")
	for e := range m.Entries() {
		writeEntry(&e, "")
		for _, s := range e.Spellings {
			writeEntry(&s, "  as ")
		}
	}
}

// writeCSV gives each spelling a row of its own, so that the counts add up.
func (m *Merger) writeCSV(w *bufio.Writer) {
	rows := csv.NewWriter(w)
	defer rows.Flush()
	header := []string{"url", "count", "first_line", "file"}
	if m.wantsSpellings {
		header = append(header, "spelling")
	}
	for _, name := range m.SumColumns {
		header = append(header, report.SpreadsheetCell(name))
	}
	_ = rows.Write(header)
	writeRow := func(url string, e *Entry) {
		cells := []string{report.SpreadsheetCell(url), strconv.Itoa(e.Count), strconv.Itoa(e.FirstLine), report.SpreadsheetCell(e.File)}
		if m.wantsSpellings {
			cells = append(cells, report.SpreadsheetCell(e.URL))
		}
		_ = rows.Write(m.appendSums(cells, e))
	}
	for e := range m.Entries() {
		if !m.wantsSpellings {
			writeRow(e.URL, &e)
		}
		for _, s := range e.Spellings {
			writeRow(e.URL, &s)
		}
	}
}

// markdownCode returns a code span, which holds anything but a run of backticks as long as its fence.
func markdownCode(text string) string {
	fence, pad := "`", ""
	for strings.Contains(text, fence) {
		fence, pad = fence+fence, " "
	}
	return fence + pad + strings.ReplaceAll(report.Safe(text), "|", `\|`) + pad + fence
}

func (m *Merger) writeMarkdown(w *bufio.Writer) {
	writeCells := func(cells []string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }
	header := []string{"URL", "Count", "First line"}
	for _, name := range m.SumColumns {
		header = append(header, markdownCode(name))
	}
	writeCells(header)
	writeCells(append([]string{"---"}, slices.Repeat([]string{"---:"}, len(header)-1)...))
	writeEntry := func(e *Entry, prefix string) {
		place := m.place(e.File, e.FirstLine)
		if len(m.files) > 1 {
			place = markdownCode(place)
		}
		writeCells(m.appendSums([]string{prefix + markdownCode(e.URL), strconv.Itoa(e.Count), place}, e))
	}
	for e := range m.Entries() {
		writeEntry(&e, "")
		for _, s := range e.Spellings {
			writeEntry(&s, "as ")
		}
	}
}
