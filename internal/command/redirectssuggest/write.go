package redirectssuggest

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

// Summary returns the counts in one sentence.
func (r *Result) Summary() string {
	return fmt.Sprintf("Old addresses: %d still there, %d sure, %d likely, %d with no target.", r.Kept, r.Count(Sure), r.Count(Likely), r.Count(None))
}

// source returns the source as a line must write it, so that none of it is read as a pattern.
func (p *Pair) source() string {
	origin, target := splitHost(p.Source)
	return origin + moved.LiteralSource(target)
}

// asTarget returns a page's address as the target of this pair's line.
func (p *Pair) asTarget(address string) string { return moved.LiteralTarget(p.Source, address) }

// line is a line of a _redirects file.
type line struct {
	source, text string
	hits         int
}

// WriteRedirects writes a _redirects file in which only the sure lines act.
// Addresses are respelled, so they hold no space or control character.
func (r *Result) WriteRedirects(out io.Writer) error {
	var lines []line
	splats, written := r.findSplats(), map[*splat]bool{}
	for i := range r.Pairs {
		p := &r.Pairs[i]
		switch s := splats.over(p.Source); {
		case s == nil:
			lines = append(lines, line{p.Source, p.line(), p.Hits})
		case !written[s]:
			written[s] = true
			lines = append(lines, line{s.from + "*", fmt.Sprintf("%s* %s:splat 301  # sure for all %d addresses%s", s.from, s.to, s.lines, hitsNote(s.hits)), s.hits})
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(b.hits, a.hits) })
	longQueriesFirst(lines, func(l line) string { return l.source })
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "# %s\n# Only the sure lines act. To accept another, check its target and remove the # in front.\n", r.Summary())
	for _, l := range lines {
		fmt.Fprintln(w, l.text)
	}
	return w.Flush()
}

func hitsNote(hits int) string {
	if hits == 0 {
		return ""
	}
	return ", " + report.Plural(hits, "hit")
}

func (p *Pair) line() string {
	force := ""
	if p.isForced {
		force = "!"
	}
	note := string(p.Confidence) + hitsNote(p.Hits)
	if p.Reason != "" {
		note += ": " + p.Reason
	}
	if p.Confidence != Sure && len(p.Alternatives) > 0 {
		note += "; see also " + strings.Join(p.Alternatives, " ")
	}
	switch p.Confidence {
	case Sure:
		return fmt.Sprintf("%s %s 301%s  # %s", p.source(), p.asTarget(p.Target), force, note)
	case Likely:
		return fmt.Sprintf("# %s %s 301%s  # %s", p.source(), p.asTarget(p.Target), force, note)
	}
	return fmt.Sprintf("# %s / 410%s  # %s", p.source(), force, note)
}

// WriteCSV writes a table for review, which the redirects option reads. Only a sure
// row has a target, so a likely one does not act until someone copies its suggestion there.
func (r *Result) WriteCSV(w io.Writer) error {
	rows := csv.NewWriter(w)
	// A writer keeps its first error for the end.
	_ = rows.Write([]string{"source", "target", "status", "confidence", "hits", "suggestion", "alternative_1", "alternative_2", "alternative_3", "reason", "old_title", "new_title"})
	pairs := slices.Clone(r.Pairs)
	longQueriesFirst(pairs, func(p Pair) string { return p.Source })
	for _, p := range pairs {
		target, status, suggestion := "", "", p.asTarget(p.Target)
		if p.Confidence == Sure {
			target, status, suggestion = suggestion, "301", ""
		}
		var alternatives [maxAlternatives]string
		for j, address := range p.Alternatives {
			alternatives[j] = p.asTarget(address)
		}
		cells := slices.Concat([]string{p.source(), target, status, string(p.Confidence), strconv.Itoa(p.Hits), suggestion}, alternatives[:], []string{p.Reason, p.oldTitle, p.newTitle})
		for j, cell := range cells {
			cells[j] = report.SpreadsheetCell(cell)
		}
		_ = rows.Write(cells)
	}
	rows.Flush()
	return rows.Error()
}
