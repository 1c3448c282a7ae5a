// Package redirectscheck finds the lines of redirects files that do not do what
// they seem to, by asking the policy itself about each line's source.
package redirectscheck

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/format/redirects"
	"github.com/caddycanonical/caddy-canonical/internal/origin/sitepolicy"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Result is what the command reports.
type Result struct {
	// Rules is how many lines the server would load, and LeftOut how many it would not.
	Rules   int `json:"rules"`
	LeftOut int `json:"left_out"`
	// Requested is how many distinct targets the site was asked for.
	Requested int               `json:"requested"`
	Findings  []finding.Finding `json:"findings"`
}

// Check holds what is known of some files.
type Check struct {
	policy   *rules.Policy
	home     canon.URL // where lines without a host are tried
	result   Result
	findings finding.List
	cycles   map[place]bool // the lines of cycles that have been reported

	keepsTargets bool
	targets      []target
	seenTargets  map[canon.URL]bool
}

type place struct {
	file string
	line int
}

// Files checks files under a site's other rules. If they are to be checked
// against a running site too, against is its address, and else the zero URL.
func Files(names []string, site rules.Config, against canon.URL) (*Check, error) {
	policy, err := rules.Compile(withFiles(site, names))
	if err == nil {
		policy, err = sitepolicy.ReadWithCycles(policy)
	}
	if err != nil {
		return nil, err
	}
	c := &Check{
		policy: policy.Declared(), home: canon.URL{Scheme: "https", Host: cmp.Or(site.Host, against.Host, sitepolicy.Home(policy))},
		cycles: map[place]bool{}, keepsTargets: against.Host != "", seenTargets: map[canon.URL]bool{},
	}
	for _, name := range names {
		if err := c.read(name); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// withFiles returns a configuration whose only redirects are these files, and in which they redirect.
func withFiles(site rules.Config, names []string) rules.Config {
	site.Mode, site.Methods = "redirect", nil
	site.Redirects = rules.List{Names: names}
	site.Rule = maps.Clone(site.Rule)
	delete(site.Rule, rules.Redirects.String())
	site.Path = slices.Clone(site.Path)
	for i := range site.Path {
		site.Path[i].Redirects.Names = nil
	}
	return site
}

func (c *Check) read(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	reader := redirects.Reader{
		Line: func(line moved.Line) error { return c.checkLine(name, line) },
		LeftOut: func(line moved.Line, reason string) {
			c.result.LeftOut++
			c.add("unsupported", finding.Warning, name, line, "the line is left out, since "+reason)
		},
	}
	return reader.Read(name, file)
}

func (c *Check) add(code string, severity finding.Severity, file string, line moved.Line, message string) {
	c.findings.Add(finding.Finding{Code: code, Severity: severity, URL: line.Source, File: file, Line: line.Number, Message: message})
}

func (c *Check) checkLine(file string, line moved.Line) error {
	examples, err := moved.Examples(line)
	if err != nil {
		return err
	}
	c.result.Rules++
	var r rules.Request
	var chain []rules.Move
	for _, u := range examples {
		u.Scheme, u.Host = cmp.Or(u.Scheme, c.home.Scheme), cmp.Or(u.Host, c.home.Host)
		r = rules.Request{Method: http.MethodGet, URL: u}
		chain = c.policy.Moves(r)
		if len(chain) > 0 && chain[0].File == file && chain[0].Line == line.Number {
			c.checkChain(file, line, chain)
			return nil
		}
		if cycle := c.policy.Cycle(u); cycle != nil {
			c.addCycle(cycle)
			return nil
		}
	}
	c.add("shadowed", finding.Warning, file, line, c.whyNotReached(r, chain))
	return nil
}

func (c *Check) whyNotReached(r rules.Request, chain []rules.Move) string {
	switch {
	case len(chain) > 0:
		return fmt.Sprintf("%s:%d takes this source, and the first match wins: put this line before that one, or remove it", chain[0].File, chain[0].Line)
	case c.policy.Exemption(r) != "":
		return "this source is exempt from all rules (" + c.policy.Exemption(r) + "): redirect it with Caddy's redir"
	case c.policy.RulesAt(r.URL.Path())&rules.Redirects == 0:
		return "a path block turns redirects off for this source: remove the line, or change the block"
	}
	return "the source is the line's own target, which a line never moves: remove the line, or give it another target"
}

func (c *Check) addCycle(cycle []rules.Move) {
	if slices.ContainsFunc(cycle, func(m rules.Move) bool { return c.cycles[place{m.File, m.Line}] }) {
		return
	}
	for _, m := range cycle {
		c.cycles[place{m.File, m.Line}] = true
	}
	first := cycle[0]
	c.add("cycle", finding.Error, first.File, moved.Line{Number: first.Line, Source: c.show(first.Source)}, sitepolicy.DescribeCycle(cycle))
}

func (c *Check) checkChain(file string, line moved.Line, chain []rules.Move) {
	if last := chain[len(chain)-1]; len(chain) > 1 && last.IsErrorPage() {
		chain = chain[:len(chain)-1]
	}
	end := chain[len(chain)-1].Decision
	if len(chain) > 1 {
		var places []string
		for _, m := range chain[1:] {
			places = append(places, fmt.Sprintf("%s:%d", m.File, m.Line))
		}
		ending := "at " + c.show(end.URL)
		if end.Action == rules.Reject {
			ending = fmt.Sprint("in ", end.Status)
		}
		c.add("chain", finding.Info, file, line, fmt.Sprintf("the target has moved again (%s) and ends %s. Visitors get there in one hop; to tidy up, write that end here",
			strings.Join(places, ", "), ending))
	}
	if c.keepsTargets && end.Action == rules.Redirect {
		c.addTarget(file, line, end)
	}
}

// show writes a URL as a line would.
func (c *Check) show(u canon.URL) string {
	if u.Host == c.home.Host {
		return moved.ShowSamples(u.Target)
	}
	return moved.ShowSamples(u.String())
}

// Result returns what has been found so far.
func (c *Check) Result() Result {
	c.result.Findings = c.findings.All()
	return c.result
}

// Document lays the result out.
func (r *Result) Document() *report.Document {
	d := &report.Document{Title: "Redirects", Findings: r.Findings, Figures: []report.Figure{
		{Label: "Rules", Value: report.Count(r.Rules).Text},
		{Label: "Left out", Value: report.Count(r.LeftOut).Text},
	}}
	if r.Requested > 0 {
		d.Figures = append(d.Figures, report.Figure{Label: "Targets requested", Value: report.Count(r.Requested).Text})
	}
	return d
}
