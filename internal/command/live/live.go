// Package live lays out the report of a running server.
package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/format/livereport"
)

// Document lays the report out. It ends with the routes to paste, if there are any.
func Document(r *livereport.Report) *report.Document {
	byRule := map[string]int64{}
	for rule, actions := range r.ByRule {
		for action, n := range actions {
			byRule[rule+" "+action] = n
		}
	}
	unverified := counts("Unverified", "Reason", r.Unverified)
	unverified.Note = "These requests kept their path, since the origin did not show that a move was safe."
	return &report.Document{
		Title: "Report of a running server", Outcome: outcome(r), Findings: conflicts(r), Advice: conflictAdvice,
		Scope: []report.Figure{{Label: "Since", Value: r.Since.UTC().Format("2006-01-02 15:04 UTC")}},
		Figures: []report.Figure{
			{Label: "Requests", Value: report.Count(requests(r)).Text}, {Label: "Conflicts", Value: report.Count(sum(r.Conflicts)).Text},
			{Label: "Probes", Value: report.Count(r.Probes).Text},
		},
		Sections: []report.Section{
			counts("Actions", "Action", r.Requests), counts("Rules", "Rule and action", byRule),
			counts("Conflicts", "Kind", r.Conflicts), unverified,
			mostFrequent("redirects", r.TopRedirects, r.Estimated), mostFrequent("conflicts", r.TopConflicts, r.Estimated),
			mostFrequent("refusals", r.TopRefusals, r.Estimated),
		},
		BlockTitle: "Routes that would spare the refused pages. Paste those that are real into the guard block",
		Block:      routeLines(r.Routes),
	}
}

func counts(title, label string, by map[string]int64) report.Section {
	s := report.Section{Title: title, Columns: []string{label, "Requests"}, Chart: true}
	for _, name := range slices.SortedFunc(maps.Keys(by), func(a, b string) int { return cmp.Or(cmp.Compare(by[b], by[a]), cmp.Compare(a, b)) }) {
		if by[name] > 0 {
			s.Add(report.Text(name), report.Count(by[name]))
		}
	}
	return s
}

func mostFrequent(what string, lines []livereport.Line, estimated bool) report.Section {
	s := report.Section{Title: "Most frequent " + what, Columns: []string{"Requests", "Kind", "URL"}}
	for _, l := range lines {
		text := []string{l.URL}
		if l.Location != "" {
			text = append(text, "  -> "+l.Location+" ("+strings.Join(l.Rules, ", ")+")")
		}
		s.Add(report.Estimate(l.Count, estimated), report.Text(l.Kind), report.Text(text...))
	}
	return s
}

// routeLines writes the routes of each host under its name.
func routeLines(routes []livereport.Route) string {
	var text strings.Builder
	for i, route := range routes {
		if i == 0 || route.Host != routes[i-1].Host {
			fmt.Fprintln(&text, "#", report.Safe(cmp.Or(route.Host, "other hosts")))
		}
		fmt.Fprintln(&text, report.Safe(fmt.Sprintf("routes %s # %s, such as %s", route.Pattern, report.Plural(route.Requests, "request"), route.Example)))
	}
	return text.String()
}

func sum(counts map[string]int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}

// requests leaves out the actions that count a request a second time.
func requests(r *livereport.Report) (total int64) {
	for action, n := range r.Requests {
		if action != "noindex" && !strings.HasPrefix(action, "would_") {
			total += n
		}
	}
	return total
}

// outcome says what the handler has done, and in shadow mode what it would have done.
func outcome(r *livereport.Report) string {
	deeds := func(prefix string) string {
		var parts []string
		for _, deed := range [][2]string{{"redirect", "redirected"}, {"rewrite", "rewritten"}, {"reject", "rejected"}, {"refuse", "refused"}} {
			if n := r.Requests[prefix+deed[0]]; n > 0 {
				parts = append(parts, deed[1]+" "+report.Count(n).Text)
			}
		}
		return report.List(parts)
	}
	text := fmt.Sprintf("Of %s, the handler has %s.", report.Plural(requests(r), "request"), cmp.Or(deeds(""), "changed none"))
	if inShadow := deeds("would_"); inShadow != "" {
		text += " While in shadow, rules would have " + inShadow + "."
	}
	return text
}

var conflictAdvice = map[string]finding.Advice{"conflict": {
	Title: "The origin contradicts the policy",
	Why:   "The rule is suspended at these addresses. Visitors keep their page, and its duplicates stay open.",
	Fix:   "Change the origin, or turn the rule off there in a path block. The server's log has advice for each.",
}}

// conflictMeanings says what each kind of conflict means for a visitor, and what to change.
var conflictMeanings = map[string]string{
	"broken":         "the declared form has no page, so visitors keep this one. Serve that form, or turn the rule off here",
	"collision":      "the declared form is another page, so visitors keep this one. Rename one of them",
	"loop":           "the origin insists on this form, so visitors keep it. Declare it, or change the origin",
	"side_door":      "this spelling gets past an access rule, so visitors are sent to the locked one. Mend the access rule",
	"relative_links": "the page would lose its files, so visitors keep this form. Start its links with a slash",
	"canonical_tag":  "the page names this form as canonical, so visitors keep it. Declare it, or change the tag",
}

// conflicts returns one finding for each kind of conflict that has occurred.
func conflicts(r *livereport.Report) []finding.Finding {
	var findings []finding.Finding
	for _, kind := range slices.Sorted(maps.Keys(r.Conflicts)) {
		f := finding.Finding{Code: "conflict", Severity: finding.Warning, Message: kind + ": " + report.Plural(r.Conflicts[kind], "request")}
		if meaning := conflictMeanings[kind]; meaning != "" {
			f.Message += ": " + meaning
		}
		if i := slices.IndexFunc(r.TopConflicts, func(l livereport.Line) bool { return l.Kind == kind }); i >= 0 {
			f.URL = r.TopConflicts[i].URL
		}
		if r.Conflicts[kind] > 0 {
			findings = append(findings, f)
		}
	}
	return findings
}
