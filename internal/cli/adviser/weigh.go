package adviser

import (
	"fmt"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

// choice is a difference between two forms of a page, which a rule would settle.
type choice struct {
	// trait is what the first side has and the second lacks.
	trait traits
	// alongWith are traits that change with it, as the slash does when /a/index.html becomes /a/.
	alongWith traits
	// leftOut are traits of forms that the choice is not about.
	leftOut traits
	// sizesMustAgree reports that the two forms are often different pages.
	sizesMustAgree bool
	// pagesCanVeto reports that the origin's redirects do not decide where most
	// pages have the other form, since those may be another site's or meant so.
	pagesCanVeto bool
	// sides names the forms, as in "with a slash".
	sides [2]string
}

// support is what speaks for one side of a choice. Each figure but hits counts distinct pages.
type support struct {
	redirects int64 // the origin redirects the other form to this one
	alone     int64 // this form is answered, and the other never is
	exclusive int64 // the other form is missing, or another page
	strays    int64 // this form is redirected, and the log does not show where
	busier    int64 // both forms are answered, and this one more often
	hits      int64 // for this form of those pages
}

// balance is the evidence on a choice.
type balance struct {
	sides [2]support
	both  int64 // pages that are answered in both forms
}

func (c *choice) balance(pages map[uint64][]form) (b balance) {
	for _, forms := range pages {
		c.addPage(&b, forms)
	}
	return b
}

// side returns 0 for a form that has the trait, 1 for one that lacks it, and -1 for one that is left out.
func (c *choice) side(f *form) int {
	switch {
	case f.traits&c.leftOut != 0:
		return -1
	case f.traits&c.trait != 0:
		return 0
	}
	return 1
}

// addPage compares only forms that differ in nothing else, so that a redirect
// for one reason is not taken for a redirect for another.
func (c *choice) addPage(b *balance, forms []form) {
	var page balance
	var works, redirects [2]bool
	for i := range forms {
		f, side := &forms[i], c.side(&forms[i])
		if side < 0 {
			continue
		}
		works[side] = works[side] || f.works()
		redirects[side] = redirects[side] || f.onlyRedirects()
		for j := range forms {
			other := &forms[j]
			if c.side(other) == 1-side && (f.traits^other.traits)&^(c.trait|c.alongWith) == 0 && f.works() {
				c.addPair(&page, side, f, other)
			}
		}
	}
	b.both += page.both
	for side := range b.sides {
		total, own := &b.sides[side], &page.sides[side]
		total.redirects += own.redirects
		total.exclusive += own.exclusive
		total.hits += own.hits
		switch {
		case own.hits > page.sides[1-side].hits:
			total.busier++
		case works[side] && !works[1-side]:
			total.alone++
		case redirects[side] && !works[side] && !works[1-side]:
			total.strays++
		}
	}
}

// addPair notes what became of the other form of one that works.
func (c *choice) addPair(page *balance, side int, working, other *form) {
	own := &page.sides[side]
	switch {
	case other.onlyRedirects():
		own.redirects = 1
	case other.outcomes == missing, other.works() && c.sizesMustAgree && !sizesAgree(working.size, other.size):
		own.exclusive = 1
	case other.outcomes&answered != 0 && working.outcomes&answered != 0:
		page.both = 1
		own.hits += int64(working.hits)
	}
}

// sizesAgree allows for a nonce or a time in the page.
func sizesAgree(a, b int32) bool { return a == 0 || b == 0 || max(a, b)-min(a, b) <= max(a, b)/50 }

// The least evidence for a rule.
const (
	enoughPages   = 3 // that the origin redirects, or answers in both forms
	enoughAlone   = 5 // pages that are answered in one form alone
	clearMajority = 4 // to one
)

// The kinds of evidence, from the strongest to the weakest.
const (
	byRedirects = "redirects"
	byPages     = "pages"
	byHits      = "hits"
	// The reasons for no rule.
	thinEvidence  = "thin"
	splitEvidence = "split"
)

// leaning is the side that the evidence speaks for, if its basis is not thin or split.
type leaning struct {
	side          int
	basis, reason string
}

func (v leaning) isClear() bool { return v.basis != thinEvidence && v.basis != splitEvidence }

// weigh finds the form that the site prefers. The origin's redirects decide
// where it has any, then the number of pages in each form, then the hits.
func (c *choice) weigh(b balance) leaning {
	side := 0
	if b.sides[1].leads(&b.sides[0]) {
		side = 1
	}
	winner, loser := &b.sides[side], &b.sides[1-side]
	to, from := c.sides[side], c.sides[1-side]
	pages := fmt.Sprintf("%s answered only %s, %d only %s and %d both ways", report.Plural(winner.alone, "page"), to, loser.alone, from, b.both)
	if winner.redirects > 0 {
		pages += fmt.Sprintf("; the origin redirects %d to the first form", winner.redirects)
	}
	switch {
	case loser.redirects > 0:
		return leaning{side, splitEvidence, c.bothWays(b)}
	case clearMajority*loser.exclusive > winner.alone+b.both:
		return leaning{side, splitEvidence, fmt.Sprintf("for %s the form %s is missing or another page", report.Plural(loser.exclusive, "page"), to)}
	case winner.redirects >= enoughPages && (!c.pagesCanVeto || loser.alone <= winner.alone+b.both):
		return leaning{side, byRedirects, c.redirectsTo(side, b)}
	case winner.strays >= enoughPages && winner.strays > loser.strays+loser.alone && clearMajority*winner.strays > winner.alone:
		return leaning{side, splitEvidence, fmt.Sprintf("the origin redirects %s %s, and the log does not show where", report.Plural(winner.strays, "page"), to)}
	case winner.alone >= enoughAlone && winner.alone >= clearMajority*loser.alone:
		return leaning{side, byPages, pages}
	case winner.alone+loser.alone >= enoughAlone && winner.alone < clearMajority*loser.alone:
		return leaning{side, splitEvidence, pages}
	}
	return c.weighHits(b, pages)
}

// weighHits decides among pages that are answered both ways. Most of them must
// agree, so that one busy feed does not speak for the site.
func (c *choice) weighHits(b balance, pages string) leaning {
	side := 0
	if b.sides[1].hits > b.sides[0].hits {
		side = 1
	}
	winner, loser := &b.sides[side], &b.sides[1-side]
	hits := fmt.Sprintf("%s answered both ways, %s %s and %s %s", report.Plural(b.both, "page"),
		report.Plural(winner.hits, "time"), c.sides[side], report.Count(loser.hits).Text, c.sides[1-side])
	switch {
	case b.both < enoughPages:
		return leaning{side, thinEvidence, pages}
	case loser.redirects > 0, loser.alone > winner.alone, winner.hits < clearMajority*loser.hits, winner.busier < enoughPages, 2*winner.busier <= b.both:
		return leaning{side, splitEvidence, hits}
	}
	return leaning{side, byHits, hits}
}

func (s *support) leads(other *support) bool {
	if s.redirects != other.redirects {
		return s.redirects > other.redirects
	}
	return s.alone > other.alone
}

// weighRemoval is weigh for a trait that no site wants, such as plain HTTP.
// However common it is, only the origin can speak for it.
func (c *choice) weighRemoval(b balance, seen int64) leaning {
	with, without := &b.sides[0], &b.sides[1]
	pages := fmt.Sprintf("%s answered %s", report.Plural(seen, "page"), c.sides[0])
	switch {
	case with.redirects > 0:
		return leaning{1, splitEvidence, c.bothWays(b)}
	case clearMajority*with.exclusive > without.redirects+seen:
		return leaning{1, splitEvidence, fmt.Sprintf("for %s the form %s is missing or another page", report.Plural(with.exclusive, "page"), c.sides[1])}
	case without.redirects >= enoughPages:
		return leaning{1, byRedirects, c.redirectsTo(1, b)}
	case seen >= enoughPages && without.alone+b.both > 0:
		return leaning{1, byPages, pages}
	}
	return leaning{1, thinEvidence, pages}
}

func (c *choice) redirectsTo(side int, b balance) string {
	return fmt.Sprintf("the origin redirects %s to the form %s, and none the other way", report.Plural(b.sides[side].redirects, "page"), c.sides[side])
}

func (c *choice) bothWays(b balance) string {
	return fmt.Sprintf("the origin redirects %s to the form %s, and %d to the form %s",
		report.Plural(b.sides[0].redirects, "page"), c.sides[0], b.sides[1].redirects, c.sides[1])
}
