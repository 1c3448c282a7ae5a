package compare

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

// WriteJSON writes the summary with a last key, "urls". Those are written one
// by one, since millions would not fit in memory twice.
func (c *Comparison) WriteJSON(out io.Writer, s *Summary) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(s); err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "%s,\n  \"urls\": [", bytes.TrimSuffix(encoded.Bytes(), []byte("\n}\n")))
	encoder.SetIndent("", "")
	separator := ""
	for u := range c.URLs() {
		encoded.Reset()
		if err := encoder.Encode(u); err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\n    %s", separator, bytes.TrimSpace(encoded.Bytes()))
		separator = ","
	}
	fmt.Fprint(w, "\n  ]\n}\n")
	return w.Flush()
}

// WriteCSV writes a row for each URL.
func (c *Comparison) WriteCSV(out io.Writer) error {
	w := csv.NewWriter(out)
	if err := w.Write([]string{"url", "sitemap", "crawl", "hits", "crawler_hits", "ai_hits", "findings"}); err != nil {
		return err
	}
	number := func(n uint32) string { return strconv.FormatUint(uint64(n), 10) }
	for u := range c.URLs() {
		err := w.Write([]string{
			report.SpreadsheetCell(u.URL), strconv.FormatBool(u.Sitemap), strconv.FormatBool(u.Crawl),
			number(u.Hits), number(u.CrawlerHits), number(u.AIHits), strings.Join(u.Findings, " "),
		})
		if err != nil {
			return err
		}
	}
	w.Flush()
	return w.Error()
}

// shownURLs is how many the web page lists.
const shownURLs = 1000

// Document lays the result out. The files are those that were examined.
func (c *Comparison) Document(s *Summary, files []report.Figure) *report.Document {
	d := &report.Document{
		Title: "Comparison of " + c.Base.Host, Examined: files, Findings: s.Findings,
		Figures:  []report.Figure{{Label: "URLs", Value: report.Count(s.Total).Text}},
		Sections: []report.Section{c.overlapSection(s), c.urlSection(s)},
		Advice: map[string]finding.Advice{
			"nothing_shared":    {Title: "The files share no URL"},
			"no_search_crawler": {Title: "The log shows no search crawler"},
			"skipped_line":      {Title: "Lines that could not be read"},
		},
	}
	figure := func(applies bool, label, code string) {
		if applies {
			d.Figures = append(d.Figures, report.Figure{Label: label, Value: report.Count(s.ByCode[code]).Text})
		}
	}
	figure(c.hasCrawl, "Nothing links to", orphan)
	figure(c.hasCrawl && c.hasSitemap, "Linked, not listed", unlisted)
	figure(c.hasLog && c.hasSitemap, "Listed, never crawled", neverCrawled)
	if s.FirstTime != nil {
		d.Scope = append(d.Scope, report.Figure{Label: "Period", Value: s.FirstTime.Format("2006-01-02") + " to " + s.LastTime.Format("2006-01-02")})
	}
	if s.SkippedLines > 0 {
		d.Partial = []string{report.Plural(s.SkippedLines, "line") + " could not be read."}
	}
	return d
}

func (c *Comparison) overlapSection(s *Summary) report.Section {
	section := report.Section{Title: "Where the URLs are found", Columns: []string{"In", "URLs", "Share"}, Chart: true}
	for _, views := range [][3]int{{1, 1, 1}, {1, 1, 0}, {1, 0, 1}, {0, 1, 1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}} {
		var names []string
		for i, name := range []string{"sitemap", "crawl", "log"} {
			if views[i] == 1 {
				names = append(names, name)
			}
		}
		label := strings.Join(names, " + ")
		if len(names) == 1 {
			label += " alone"
		}
		if n := s.overlaps[views[0]][views[1]][views[2]]; n > 0 {
			section.Add(report.Text(label), report.Count(n), report.Share(n, s.Total))
		}
	}
	return section
}

func keepWhere[T string | report.Cell](keeps []bool, all ...T) []T {
	var kept []T
	for i, item := range all {
		if keeps[i] {
			kept = append(kept, item)
		}
	}
	return kept
}

// urlSection lists the URLs with findings first. It has columns only for the views that were given.
func (c *Comparison) urlSection(s *Summary) report.Section {
	isShown := []bool{true, c.hasSitemap, c.hasCrawl, c.hasLog, c.hasLog, c.hasLog, true}
	section := report.Section{Title: "URLs", Columns: keepWhere(isShown, "URL", "Sitemap", "Crawl", "Hits", "Search", "AI", "Findings"), PageOnly: true}
	mark := func(present bool) report.Cell {
		if present {
			return report.Text("yes")
		}
		return report.Text("no")
	}
	for _, withFindings := range []bool{true, false} {
		for u := range c.URLs() {
			if len(section.Rows) == shownURLs {
				break
			}
			if (len(u.Findings) > 0) == withFindings {
				section.Add(keepWhere(isShown, report.Text(u.URL), mark(u.Sitemap), mark(u.Crawl), report.Count(int64(u.Hits)),
					report.Count(int64(u.CrawlerHits)), report.Count(int64(u.AIHits)), report.Text(strings.Join(u.Findings, ", ")))...)
			}
		}
	}
	if s.Total > shownURLs {
		section.Note = fmt.Sprintf("These are %s of %s. --format csv lists them all.", report.Count(shownURLs).Text, report.Count(s.Total).Text)
	}
	return section
}
