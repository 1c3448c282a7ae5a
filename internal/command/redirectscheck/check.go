// Package redirectscheck finds the lines of redirects files that do not do what
// they seem to, and the addresses that a site's move would lose. It asks the
// policy itself, so what it proves is what the server will do.
package redirectscheck

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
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
	Requested int `json:"requested"`
	// Old says what becomes of the old site's addresses. It is nil without a list of them.
	Old *Fates `json:"old,omitempty"`
	finding.Coverage
	Findings []finding.Finding `json:"findings"`
}

// Options say what files are checked against. All may be left out.
type Options struct {
	// Site holds the site's other rules.
	Site rules.Config
	// Old holds the addresses that the site had, and New those that it has now.
	Old, New *inventory.List
	// Client reaches the running site. With Old, it needs New or Client.
	Client *web.Client
	// Bar counts the addresses that the client asks about.
	Bar *progress.Bar
}

// check holds what is known of some files.
type check struct {
	Options
	policy   *rules.Policy
	home     canon.URL // where lines without a host are tried
	result   Result
	findings finding.List
	gaps     finding.Gaps
	cycles   map[place]bool // the lines of cycles that have been reported
	// leftOut holds the sources of the lines so far that are left out and shield their paths.
	leftOut *moved.Builder
	// unreached holds the lines that no request meets, for which a reason is yet to be found.
	unreached     []unreached
	moreUnreached int // past those that a report lists

	// The rest is kept only if there is a site or a list to hold the lines against.
	reached     []reached
	targets     []target
	seenTargets map[canon.URL]bool
	firstForced *reached           // the first line with a variable that does not yield
	captured    map[canon.URL]bool // the pages that have been reported as taken away
}

type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprint(p.file, ":", p.line) }

func placeOf(m *rules.Move) place { return place{m.File, m.Line} }

// reached is a line that some request meets.
type reached struct {
	place
	source string
	// overlap is set if the line's target has a variable, and a forced line moves it again.
	overlap *overlap
}

// Files checks files. It is an error if one cannot be read, or if the site cannot be reached at all.
func Files(ctx context.Context, names []string, o Options) (*Result, error) {
	policy, err := rules.Compile(withFiles(o.Site, names))
	if err == nil {
		policy, err = sitepolicy.ReadWithCycles(policy)
	}
	if err != nil {
		return nil, err
	}
	asWritten := moved.Folding{Path: func(path string) string { return strings.TrimRight(path, "/") }, Host: strings.ToLower}
	c := &check{
		Options: o, policy: policy.Declared(), home: canon.URL{Scheme: "https", Host: cmp.Or(o.homeHost(), sitepolicy.Home(policy))},
		cycles: map[place]bool{}, leftOut: moved.NewBuilder(asWritten, 0), seenTargets: map[canon.URL]bool{}, captured: map[canon.URL]bool{},
	}
	for _, name := range names {
		if err := c.read(name); err != nil {
			return nil, err
		}
	}
	c.reportUnreached()
	if err := c.prove(ctx); err != nil {
		return nil, err
	}
	c.result.Coverage, c.result.Findings = c.gaps.Coverage(), c.findings.All()
	return &c.result, nil
}

// homeHost returns the site's host, as far as anything names it.
func (o *Options) homeHost() string {
	switch {
	case o.Site.Host != "":
		return o.Site.Host
	case o.Client != nil:
		return o.Client.Site.Host
	}
	for _, list := range []*inventory.List{o.Old, o.New} {
		if list != nil && len(list.Sites()) > 0 {
			return list.Sites()[0]
		}
	}
	return ""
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

func (c *check) read(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	c.leftOut.StartFile(name)
	reader := redirects.Reader{
		Doubt: func(line moved.Line, message string) { c.add("ambiguous", finding.Warning, name, line, message) },
		Line:  func(line moved.Line) error { return c.checkLine(name, line) },
		LeftOut: func(line moved.Line, reason string) {
			c.result.LeftOut++
			c.add("unsupported", finding.Warning, name, line, "the line is left out, since "+reason)
		},
	}
	return reader.Read(name, file)
}

func (c *check) add(code string, severity finding.Severity, file string, line moved.Line, message string) {
	c.findings.Add(finding.Finding{Code: code, Severity: severity, URL: line.Source, File: file, Line: line.Number, Message: message})
}

func (c *check) checkLine(file string, line moved.Line) error {
	examples, err := moved.Examples(line)
	if err != nil {
		_ = c.leftOut.Add(moved.SourceOnly(line)) // a source that cannot be read shields nothing
		return err
	}
	c.result.Rules++
	var r rules.Request
	var chain []rules.Move
	for _, u := range examples {
		r = c.request(u)
		chain = c.policy.Moves(r)
		if len(chain) > 0 && placeOf(&chain[0]) == (place{file, line.Number}) {
			c.checkChain(file, line, chain)
			return nil
		}
		if cycle := c.policy.Cycle(r.URL); cycle != nil {
			c.addCycle(finding.Error, cycle, sitepolicy.DescribeCycle(cycle))
			return nil
		}
	}
	if len(c.unreached) == finding.MaxPerCode {
		c.moreUnreached++
		return nil
	}
	c.unreached = append(c.unreached, unreached{file, line, r, chain})
	return nil
}

// request returns a GET of a URL, or of a bare path on the site.
func (c *check) request(u canon.URL) rules.Request {
	u.Scheme, u.Host = cmp.Or(u.Scheme, c.home.Scheme), cmp.Or(u.Host, c.home.Host)
	return rules.Request{Method: http.MethodGet, URL: u}
}

func (c *check) addCycle(severity finding.Severity, cycle []rules.Move, message string) {
	if slices.ContainsFunc(cycle, func(m rules.Move) bool { return c.cycles[placeOf(&m)] }) {
		return
	}
	for _, m := range cycle {
		c.cycles[placeOf(&m)] = true
	}
	first := cycle[0]
	c.add("cycle", severity, first.File, moved.Line{Number: first.Line, Source: c.show(first.Source)}, message)
}

func (c *check) checkChain(file string, line moved.Line, chain []rules.Move) {
	if c.Old != nil || c.New != nil || c.Client != nil {
		c.reached = append(c.reached, reached{place{file, line.Number}, line.Source, overlapIn(chain)})
		if c.firstForced == nil && !line.Yields && hasVariable(chain[0].Source) {
			c.firstForced = new(c.reached[len(c.reached)-1])
		}
	}
	if to := chain[0].Target; chain[0].LeavesSite() && isOwnMachine(to.Host) && !isOwnMachine(c.home.Host) && !isOwnMachine(chain[0].Source.Host) {
		c.add("broken", finding.Warning, file, line, fmt.Sprintf("the target is at %s, which is each visitor's own machine: write its path alone", to.Host))
	}
	last := chain[len(chain)-1]
	if last.ClosesCycle() {
		cycle := chain[slices.IndexFunc(chain, func(m rules.Move) bool { return m.Source == last.Target }):]
		c.addCycle(finding.Warning, cycle, fmt.Sprintf("these lines lead back to one another (%s). They load, since one yields to a page: "+
			"make sure that it has one, or none of them redirects", places(cycle)))
		return
	}
	if len(chain) > 1 && last.IsErrorPage() {
		chain = chain[:len(chain)-1]
	}
	end := chain[len(chain)-1].Decision
	if len(chain) > 1 {
		ending := "at " + c.show(end.URL)
		if end.Action == rules.Reject {
			ending = fmt.Sprint("in ", end.Status)
		}
		c.add("chain", finding.Info, file, line, fmt.Sprintf("the target has moved again (%s) and ends %s. Visitors get there in one hop; to tidy up, write that end here",
			places(chain[1:]), ending))
	}
	if (c.Client != nil || c.New != nil) && chain[0].Decision.Action == rules.Redirect {
		c.addTarget(file, line, chain)
	}
}

func places(chain []rules.Move) string {
	all := make([]string, len(chain))
	for i := range chain {
		all[i] = placeOf(&chain[i]).String()
	}
	return strings.Join(all, ", ")
}

// show writes a URL as a line would.
func (c *check) show(u canon.URL) string {
	if u.Host == c.home.Host {
		return moved.ShowSamples(u.Target)
	}
	return moved.ShowSamples(u.String())
}

// Document lays the result out.
func (r *Result) Document() *report.Document {
	d := &report.Document{Title: "Redirects", Partial: r.Unchecked, Findings: r.Findings, Figures: []report.Figure{
		{Label: "Rules", Value: report.Count(r.Rules).Text},
		{Label: "Left out", Value: report.Count(r.LeftOut).Text},
	}}
	if r.Requested > 0 {
		d.Figures = append(d.Figures, report.Figure{Label: "Targets requested", Value: report.Count(r.Requested).Text})
	}
	if r.Old != nil {
		d.Sections = []report.Section{r.Old.table()}
	}
	return d
}
