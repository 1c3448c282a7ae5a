// Package adviser writes the canonical block that audit and replay suggest.
//
// With logs alone it weighs what they show ([Traffic.Advise]). With a site to ask,
// it tries each candidate line with the server's own planner ([Try]):
//
//	parameters.go  finds out which parameters change nothing
//	cases.go       gathers the duplicates and misspellings that a block should close
//	candidates.go  lists the lines that are worth trying
//	links.go       says what a block does to the site's own links
//	exceptions.go  makes path blocks for the sections that differ
//	guard.go       adds the guard
package adviser

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/against"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/learn"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Evidence is what a crawl has shown of a site.
type Evidence struct {
	// Home is the site's root, with the scheme and host that most of its pages have.
	Home  canon.URL
	Links []Link
	// Sample holds the pages that are tried in other spellings.
	Sample []canon.URL
	// Sitemaps holds the targets of the site's sitemaps, and Listed the paths that they list.
	Sitemaps, Listed []string
	CatchAlls        *web.CatchAlls
	Endless          Endless
	// IsPartial reports that the crawl stopped before it had seen every link.
	IsPartial bool
	// InForce is the policy that the site has already.
	InForce *rules.Policy
	// Traffic is what the site's logs show, or nil.
	Traffic *Traffic
}

// Link is an address of the site.
type Link struct {
	URL canon.URL
	// IsOwn reports that a page or a sitemap of the site names it. Others come from a log, a tag or a redirect.
	IsOwn bool
	// Holders counts the pages that link to it.
	Holders int
	// Status is 0 if it was not requested, or gave no answer.
	Status int
	Kind   Kind
	// Tag is what its rel=canonical names, if that is another address. CopyOf is an
	// address that shows the same, or the locked one whose side door this is. Either may be nil.
	Tag, CopyOf *canon.URL
}

// Kind says what is at a link.
type Kind uint8

// The kinds of link.
const (
	// Other is a redirect, an error, a download, or an address that was not requested.
	Other Kind = iota
	Page
	// Asset is loaded by a page, as a picture or a script is.
	Asset
	// CatchAll gets the same 200 as any unknown path.
	CatchAll
)

// Advice is a block with the reasons for it. It is part of a command's JSON.
type Advice struct {
	// Caddyfile holds the lines that the policy in force lacks.
	Caddyfile string `json:"caddyfile"`
	// Trial is nil if there was no site to ask.
	Trial      *Trial      `json:"trial,omitempty"`
	LeftOut    []LeftOut   `json:"left_out"`
	Parameters []Parameter `json:"parameters"`

	// Policy is the one in force together with the block, apart from the guard.
	Policy *rules.Policy `json:"-"`
	// Conflicts are the pages that the default spelling rules would break without the block's path blocks.
	Conflicts []plan.Conflict `json:"-"`
	// Routes are those that the guard block names.
	Routes []learn.Route `json:"-"`

	// finished is the trial that wrote the block, or nil.
	finished *trial
}

// Trial is what the whole block did on the site.
type Trial struct {
	// Links counts the site's own links. The block gives Redirected of them a
	// redirect that they do not have today, and Changed another page.
	Links      int `json:"links"`
	Redirected int `json:"redirected"`
	Changed    int `json:"changed"`
	// Duplicates counts the addresses that open a copy of a page, and Closed those that the block joins with it.
	Duplicates int `json:"duplicates"`
	Closed     int `json:"closed"`
	// Misspellings counts the addresses that reach no page or take several
	// redirects, and Mended those that the block brings to their page in one.
	Misspellings int `json:"misspellings"`
	Mended       int `json:"mended"`
	// KeysBefore counts the pages and duplicates as a cache would, and KeysAfter does so behind the block.
	KeysBefore int `json:"cache_keys_before"`
	KeysAfter  int `json:"cache_keys_after"`
	// Stopped says why the trial was cut short, if it was. The counts are then 0.
	Stopped string `json:"stopped,omitempty"`
}

// LeftOut is a candidate line that is not in the block.
type LeftOut struct {
	Line   string `json:"line"`
	Reason string `json:"reason"`
}

// trial is one run of [Try].
type trial struct {
	*Evidence
	site   *against.Site
	bar    *progress.Bar
	advice Advice
	// own holds the site's own links, each with the number of pages that have it.
	own     map[canon.URL]int
	params  parameterStudy
	scripts []string
	cases   []duplicate
	// draft is the block so far, and harmed the links that it is known to harm.
	draft  draft
	harmed map[*Link]harm
	notes  []string
}

// Try returns the block that closes most duplicates without harm to the site's own
// links. If ctx ends first, its cause is reported and every line is a comment.
func Try(ctx context.Context, site *against.Site, e *Evidence, bar *progress.Bar) *Advice {
	t := &trial{Evidence: e, site: site, bar: bar, own: map[canon.URL]int{}}
	t.advice = Advice{Trial: &Trial{}, LeftOut: []LeftOut{}}
	for _, l := range e.Links {
		if l.IsOwn {
			t.own[l.URL] = l.Holders
		}
	}
	t.exceptAPIs(ctx)
	t.studyParameters(ctx)
	t.fitSpellingRules(ctx)
	t.scripts = t.findScripts(ctx)
	t.gatherCases(ctx)
	candidates := t.candidates()
	bar.Expect(len(candidates))
	for _, c := range candidates {
		t.consider(ctx, c)
		bar.Step()
	}
	t.dropUselessLines(ctx)
	t.countLinks(ctx)
	if ctx.Err() != nil {
		return t.cutShort(context.Cause(ctx), candidates)
	}
	t.advice.Policy, _ = t.compile(t.draft) // each line compiled when it was added
	t.advice.finished, t.notes = t, t.describeGaps(candidates)
	t.advice.AddGuard(&Endless{})
	return &t.advice
}

// AddGuard writes the block of a finished trial again, with what logs show of endless spaces and routes.
func (a *Advice) AddGuard(logged *Endless) {
	t := a.finished
	if t == nil {
		return
	}
	t.Endless.HasTrap, t.Endless.Routes = t.Endless.HasTrap || logged.HasTrap, logged.Routes
	t.Endless.Filters = append(t.Endless.Filters, logged.Filters...)
	g := t.guard()
	a.Caddyfile, a.Routes = t.draft.caddyfile(t.notes, g), g.routes
}

// consider adds the first of a candidate's forms that harms no link, with the path blocks that it needs for that.
func (t *trial) consider(ctx context.Context, c candidate) {
	for _, form := range c.forms {
		fitted, reason := t.fit(ctx, form, c.exceptions)
		if reason == "" {
			t.draft = fitted
			return
		}
		t.leaveOut(form.name(), reason)
	}
}

func (t *trial) leaveOut(line, reason string) {
	t.advice.LeftOut = append(t.advice.LeftOut, LeftOut{line, reason})
}

// describeGaps returns the comments that open the block: what the trial did not reach.
func (t *trial) describeGaps(tried []candidate) []string {
	var notes []string
	if t.IsPartial && len(t.draft) > 0 {
		notes = append(notes, fmt.Sprintf("# The crawl was cut short, so this was tried on %s only.", report.Plural(t.advice.Trial.Links, "link")))
	}
	if t.Traffic == nil {
		return notes
	}
	for _, w := range t.Traffic.Weigh(t.InForce.Declared().Active()) {
		wasTried := slices.ContainsFunc(tried, func(c candidate) bool { return c.forms[0][0].rule == w.lines[0].rule })
		if w.Suggested && !wasTried {
			notes = append(notes, fmt.Sprintf("# %s # not tried: %s", w.Rule, w.Evidence))
			t.leaveOut(w.Rule, "the log speaks for it, but it could not be tried on this site")
		}
	}
	return notes
}

// cutShort returns advice that changes nothing, since a line counts as tried only once the whole block is.
func (t *trial) cutShort(cause error, candidates []candidate) *Advice {
	advice := &Advice{Trial: &Trial{Stopped: cause.Error()}, LeftOut: []LeftOut{}, Parameters: t.advice.Parameters}
	notes := []string{fmt.Sprintf("# The trial was cut short (%.200s), so these lines are untried.", inComment.Replace(cause.Error()))}
	for _, c := range candidates {
		text := c.forms[0][0].String()
		notes = append(notes, "# "+text)
		advice.LeftOut = append(advice.LeftOut, LeftOut{text, "the trial was cut short"})
	}
	advice.Policy, _ = t.compile(nil)
	advice.Caddyfile = draft{}.caddyfile(notes, guard{})
	return advice
}

// Outcome says in a sentence or two what the block does.
func (t *Trial) Outcome() string {
	if t.Stopped != "" {
		return fmt.Sprintf("The trial was cut short (%s), so no line of the block is tried.", t.Stopped)
	}
	number := func(n int) string { return report.Count(n).Text }
	closes := fmt.Sprintf("Closes %s of %s duplicate addresses", number(t.Closed), number(t.Duplicates))
	if t.Duplicates == 0 {
		closes = "Finds no duplicate address to close"
	}
	redirects, changes := "none", "no page"
	if t.Redirected > 0 {
		redirects = number(t.Redirected)
	}
	if t.Changed > 0 {
		changes = report.Plural(t.Changed, "page")
	}
	outcome := fmt.Sprintf("%s, redirects %s of your %s, and changes %s.", closes, redirects, report.Plural(t.Links, "link"), changes)
	if t.Mended > 0 {
		outcome += fmt.Sprintf(" It also brings %s of %s mistyped addresses to their page.", number(t.Mended), number(t.Misspellings))
	}
	return outcome
}

// Sections lays out the parameters and the lines that were left out.
func (a *Advice) Sections() []report.Section {
	const shown = 30
	effects := map[Effect]string{None: "changes nothing", ChangesPage: "changes the page"}
	parameters := report.Section{Title: "Parameters", Columns: []string{"Name", "Seen", "Effect"}}
	for _, p := range a.Parameters[:min(shown, len(a.Parameters))] {
		parameters.Add(report.Text(p.Name), report.Count(p.Seen), report.Text(cmp.Or(effects[p.Effect], string(p.Effect))))
	}
	parameters.Note = "One that changes nothing only splits your cache."
	if a.Trial == nil {
		parameters.Note = "A log does not show what a parameter does. --against URL finds out."
	}
	leftOut := report.Section{Title: "Lines left out", Columns: []string{"Line", "Reason"}}
	for _, l := range a.LeftOut {
		leftOut.Add(report.Text(l.Line), report.Text(l.Reason))
	}
	return []report.Section{parameters, leftOut}
}
