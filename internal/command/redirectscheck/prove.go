package redirectscheck

import (
	"context"
	"fmt"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Fates counts the old site's addresses by what becomes of them.
type Fates struct {
	Kept  int `json:"kept"`
	Moved int `json:"moved"`
	// Gone counts those that answer 410, and Elsewhere those that are sent to another site.
	Gone      int `json:"gone"`
	Elsewhere int `json:"elsewhere"`
	Lost      int `json:"lost"`
	Unchecked int `json:"unchecked"`
}

func (f *Fates) table() report.Section {
	table := report.Section{Title: "Old addresses"}
	addRow := func(label string, n int) { table.Add(report.Text(label), report.Count(n)) }
	addRow("Still there", f.Kept)
	addRow("Moved to a page", f.Moved)
	addRow("Gone, with 410", f.Gone)
	if f.Elsewhere > 0 {
		addRow("Sent to another site, and not checked", f.Elsewhere)
	}
	if f.Unchecked > 0 {
		addRow("Could not be checked", f.Unchecked)
	}
	addRow("Lost", f.Lost)
	return table
}

// prove holds the lines against the new site, if it is listed or running.
func (c *check) prove(ctx context.Context) error {
	var s site
	var running *runningSite
	switch {
	case c.Client != nil:
		var err error
		running, err = newRunningSite(ctx, c.Client)
		if err != nil {
			return err
		}
		s = running
	case c.New != nil:
		s = listedSite{c.New}
	default:
		return nil
	}
	if c.Old != nil {
		c.followOld(ctx, s)
	}
	c.checkTargets(ctx, s)
	if c.New != nil {
		c.findListedCaptures()
	} else {
		c.findRunningCaptures(ctx, running)
	}
	return ctx.Err()
}

// each is [web.Each] with a progress bar. A list needs neither, and is quicker without.
func each[T, R any](ctx context.Context, c *check, items []T, work func(T) R, take func(T, R)) {
	if c.Client == nil {
		for _, item := range items {
			take(item, work(item))
		}
		return
	}
	c.Bar.Expect(len(items))
	web.Each(ctx, items, work, func(item T, result R) {
		c.Bar.Step()
		take(item, result)
	})
}

// followOld follows each old address to its end, the busiest first, and notes the lines that none meets.
func (c *check) followOld(ctx context.Context, s site) {
	c.result.Old = &Fates{}
	used := map[place]bool{}
	var pages []*inventory.Page
	for _, p := range c.Old.BusiestFirst() {
		for _, m := range c.policy.Moves(c.request(p.URL)) {
			used[placeOf(&m)] = true
		}
		if p.WasServed {
			pages = append(pages, p)
		}
	}
	sentHome := map[place]int{}
	type result struct {
		journey
		isCaptured bool
	}
	each(ctx, c, pages, func(p *inventory.Page) result {
		j := c.travel(ctx, s, p.URL)
		return result{j, c.New == nil && c.takesAway(j.applied) && s.look(ctx, p.URL).hasPage() && p.URL.Query() == ""}
	}, func(p *inventory.Page, r result) {
		c.recordFate(p, &r.journey)
		if r.applied != nil && r.outcome == isPage && r.end.Path() == "/" {
			sentHome[placeOf(&r.applied[0])]++
		}
		if r.isCaptured {
			c.addCapture(r.applied)
		}
	})
	for _, line := range c.reached {
		written := moved.Line{Number: line.line, Source: line.source}
		switch {
		case !used[line.place]:
			c.add("unused", finding.Info, line.file, written, "no old address meets this line: look for a slip in its source, or keep it for links that the list lacks")
		case sentHome[line.place] >= manySentHome:
			c.add("sent_home", finding.Warning, line.file, written, fmt.Sprintf("the line sends %s old addresses to the home page, which search engines take for a missing page: "+
				"redirect each to the page that replaced it, or give it the status 410", report.Count(sentHome[line.place]).Text))
		}
	}
}

// manySentHome is more old addresses than the home page itself is likely to have had.
const manySentHome = 3

func (c *check) recordFate(p *inventory.Page, j *journey) {
	add := func(severity finding.Severity, code, message string) {
		if p.Hits > 0 {
			message = fmt.Sprintf("with %s: %s", report.Plural(p.Hits, "hit"), message)
		}
		c.findings.Add(finding.Finding{Code: code, Severity: severity, URL: p.Address(), File: p.File, Line: p.Line, Message: message})
	}
	isSent := j.applied != nil && j.last().Decision.Action == rules.Redirect
	switch fates := c.result.Old; {
	case j.outcome == isPage && (isSent || j.isRedirected):
		fates.Moved++
	case j.outcome == isPage:
		fates.Kept++
		if j.ignoresQuery && p.IsListed {
			add(finding.Warning, "query_ignored", "the new site lists this path only without the query: if the query chose the page, add a forced line for it")
		}
	case j.outcome == gone && !isSent:
		fates.Gone++
	case j.outcome == elsewhere:
		fates.Elsewhere++
	case j.outcome == unknown:
		fates.Unchecked++
		c.gaps.Add("the site was busy or failed for an old address")
		add(finding.Error, "not_checked", "it "+j.why)
	default:
		fates.Lost++
		add(finding.Error, "lost", c.describe(j)+": redirect it to a page, or give it the status 410")
	}
}
