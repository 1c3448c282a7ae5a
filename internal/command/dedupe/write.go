package dedupe

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

// Write prints the URLs as "table", "list", "csv" or "markdown". The table
// names files only if there are several.
func (r *Result) Write(out io.Writer, format string) error {
	w := bufio.NewWriterSize(out, 64<<10)
	switch format {
	case "list":
		r.writeList(w)
	case "csv":
		r.writeCSV(w)
	case "markdown":
		r.writeMarkdown(w)
	default:
		r.writeTable(w)
	}
	return w.Flush() // it keeps the first error of any write
}

func (r *Result) writeList(w *bufio.Writer) {
	for i := range r.URLs {
		_, _ = w.WriteString(report.Safe(r.URLs[i].URL))
		_ = w.WriteByte('\n')
		for _, s := range r.URLs[i].Spellings {
			fmt.Fprintf(w, "\t%s\n", report.Safe(s.URL))
		}
	}
}

// places returns the writer of a first line, and the most room that one takes.
func (r *Result) places() (place func(file string, line int) string, width int) {
	several, file, line := false, 0, 0
	for i := range r.URLs {
		e := &r.URLs[i]
		several, file, line = several || e.File != r.URLs[0].File, max(file, len(e.File)), max(line, e.FirstLine)
		for _, s := range e.Spellings {
			several, file, line = several || s.File != e.File, max(file, len(s.File)), max(line, s.FirstLine)
		}
	}
	if width = len(strconv.Itoa(line)); !several {
		return func(_ string, line int) string { return strconv.Itoa(line) }, width
	}
	return func(file string, line int) string { return report.Safe(file) + ":" + strconv.Itoa(line) }, file + 1 + width
}

func (r *Result) writeTable(w *bufio.Writer) {
	place, placeWidth := r.places()
	widths := [2]int{max(len("COUNT"), len(strconv.Itoa(r.Read))), max(len("FIRST LINE"), placeWidth)}
	blanks := strings.Repeat(" ", max(widths[0], widths[1]))
	row := func(count, place, url string) {
		for _, text := range [...]string{blanks[:max(0, widths[0]-len(count))], count, "  ", blanks[:max(0, widths[1]-len(place))], place, "  ", url, "\n"} {
			_, _ = w.WriteString(text)
		}
	}
	row("COUNT", "FIRST LINE", "URL")
	for i := range r.URLs {
		e := &r.URLs[i]
		row(strconv.Itoa(e.Count), place(e.File, e.FirstLine), report.Safe(e.URL))
		for _, s := range e.Spellings {
			row(strconv.Itoa(s.Count), place(s.File, s.FirstLine), "  as "+report.Safe(s.URL))
		}
	}
}

func (r *Result) hasSpellings() bool { return len(r.URLs) > 0 && r.URLs[0].Spellings != nil }

// writeCSV gives each spelling a row of its own, so that the counts add up.
func (r *Result) writeCSV(w *bufio.Writer) {
	rows := csv.NewWriter(w)
	defer rows.Flush()
	header := []string{"url", "count", "first_line", "file", "spelling"}
	if !r.hasSpellings() {
		header = header[:4]
	}
	_ = rows.Write(header)
	for _, e := range r.URLs {
		if e.Spellings == nil {
			_ = rows.Write([]string{cell(e.URL), strconv.Itoa(e.Count), strconv.Itoa(e.FirstLine), cell(e.File)})
		}
		for _, s := range e.Spellings {
			_ = rows.Write([]string{cell(e.URL), strconv.Itoa(s.Count), strconv.Itoa(s.FirstLine), cell(s.File), cell(s.URL)})
		}
	}
}

// cell keeps a spreadsheet from taking text for a formula.
func cell(text string) string {
	if text = report.Safe(text); strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

var inCode = strings.NewReplacer("|", `\|`)

func (r *Result) writeMarkdown(w *bufio.Writer) {
	place, _ := r.places()
	// A code span holds anything but a run of backticks as long as its fence.
	code := func(text string) string {
		fence, pad := "`", ""
		for strings.Contains(text, fence) {
			fence, pad = fence+fence, " "
		}
		return fence + pad + inCode.Replace(report.Safe(text)) + pad + fence
	}
	where := func(file string, line int) string {
		if text := place(file, line); strings.Contains(text, ":") {
			return code(text)
		}
		return strconv.Itoa(line)
	}
	fmt.Fprint(w, "| URL | Count | First line |\n| --- | ---: | ---: |\n")
	for _, e := range r.URLs {
		fmt.Fprintf(w, "| %s | %d | %s |\n", code(e.URL), e.Count, where(e.File, e.FirstLine))
		for _, s := range e.Spellings {
			fmt.Fprintf(w, "| as %s | %d | %s |\n", code(s.URL), s.Count, where(s.File, s.FirstLine))
		}
	}
}
