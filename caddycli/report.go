package caddycli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/format/livereport"
)

func reportCommand() *cobra.Command {
	c := newCommand("report", "Prints what a running server has redirected and refused",
		"Prints the counts and the most frequent redirects, conflicts and refusals from a server's admin endpoint.", "text", "json")
	address := c.Flags().String("address", "", "The admin endpoint, if it is not the default or that of --config")
	c.Flags().StringVarP(&c.config, "config", "c", "", "The server's Caddyfile or JSON, for its admin address")
	return c.runs("", func(args []string) (err error) {
		if len(args) > 0 {
			return usageError(c.Command, errors.New("report takes no argument: pass the admin endpoint with --address"))
		}
		var config []byte
		if c.config != "" {
			if config, err = readConfig(c.config); err != nil {
				return err
			}
		}
		admin, err := caddycmd.DetermineAdminAPIAddress(strings.TrimSuffix(strings.TrimPrefix(*address, "http://"), "/"), config, c.config, "")
		if err != nil {
			return err
		}
		response, err := caddycmd.AdminAPIRequest(admin, http.MethodGet, "/canonical/report", nil, nil)
		if err != nil {
			return fmt.Errorf("no report from %s, which must be the admin endpoint of a running Caddy with this module: %w", admin, err)
		}
		defer response.Body.Close()
		var live livereport.Report
		if err := json.NewDecoder(response.Body).Decode(&live); err != nil {
			return fmt.Errorf("%s is no admin endpoint: %w", admin, err)
		}
		return finish(c, live, liveDocument(&live), "")
	})
}

func liveDocument(r *livereport.Report) *report.Document {
	counts := func(title, label string, by map[string]int64) report.Section {
		s := report.Section{Title: title, Columns: []string{label, "Requests"}}
		for _, name := range slices.SortedFunc(maps.Keys(by), func(a, b string) int { return cmp.Or(cmp.Compare(by[b], by[a]), cmp.Compare(a, b)) }) {
			if by[name] > 0 {
				s.Add(report.Text(name), report.Count(by[name]))
			}
		}
		return s
	}
	top := func(title string, lines []livereport.Line) report.Section {
		s := report.Section{Title: title, Columns: []string{"Requests", "Kind", "URL"}}
		for _, l := range lines {
			text := []string{l.URL}
			if l.Location != "" {
				text = append(text, "  -> "+l.Location+" ("+strings.Join(l.Rules, ", ")+")")
			}
			s.Add(report.Estimate(l.Count, r.Estimated), report.Text(l.Kind), report.Text(text...))
		}
		return s
	}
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
			top("Most frequent redirects", r.TopRedirects), top("Most frequent conflicts", r.TopConflicts), top("Most frequent refusals", r.TopRefusals),
		},
	}
}
