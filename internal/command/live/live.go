// Package live lays out the report of a running server.
package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	return &report.Document{
		Title:   "Since " + r.Since.Format(time.RFC3339),
		Figures: []report.Figure{{Label: "Probes", Value: report.Count(r.Probes).Text}},
		Sections: []report.Section{
			counts("Actions", "Action", r.Requests), counts("Rules", "Rule and action", byRule),
			counts("Conflicts", "Kind", r.Conflicts), counts("Unverified", "Reason", r.Unverified),
			mostFrequent("redirects", r.TopRedirects, r.Estimated), mostFrequent("conflicts", r.TopConflicts, r.Estimated),
			mostFrequent("refusals", r.TopRefusals, r.Estimated),
		},
		BlockTitle: "Routes that would spare the refused pages. Paste those that are real into the guard block",
		Block:      routeLines(r.Routes),
	}
}

func counts(title, label string, by map[string]int64) report.Section {
	s := report.Section{Title: title, Columns: []string{label, "Requests"}}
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
