package audit

// An endless space is a run of addresses that differ only in a date or a number,
// and whose "next" never ends. A long archive looks the same from its first
// pages, so the audit asks for an address far beyond any real one:
//
//   - An archive has no page there, or one without a link that leads further.
//   - An endless space has one, and that shows what its empty pages look like.
//
// Pages that differ from the far one in more than dates and numbers are crawled as
// usual. After a few empty ones in a row, their links are no longer followed.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

const (
	// leastChain is how many links in a row must keep a shape without a month before it is tried.
	leastChain = 6
	// maxSpaces is how many shapes are tried.
	maxSpaces = 200
	// So many empty pages are crawled, in case real ones follow: for a calendar, a year each way.
	emptyMonths, emptyPages = 24, 3

	farYears, farSteps = 48, 1_000_000 // a multiple of 4 years keeps 29 February
	// farthestYear is for a year without a month, which may be the ID of a real page.
	farthestYear = 9000
)

// space is the addresses of one shape that was tried.
type space struct {
	first      *node
	shape      shape
	isCalendar bool

	isEndless bool
	far       canon.URL
	outline   uint64 // of the far page

	emptyInARow int
	sawEmpty    bool
	// The years of the pages that are not empty, or 0.
	firstYear, lastYear int
}

// linkFilter says which of a page's links are worth following.
type linkFilter func(to canon.URL) bool

// filterEndless tries a page's shape if it is due, and returns the filter for its links.
func (a *audit) filterEndless(ctx context.Context, n *node, v *visit) linkFilter {
	own := shapeOf(n.url)
	if n.parent != nil && len(own.numbers) > 0 && shapeOf(n.parent.url).key == own.key {
		n.chain = min(n.parent.chain+1, leastChain)
	}
	isDue := own.hasMonth || n.chain == leastChain
	if a.spaces[own.key] == nil && isDue && n.catchAll == nil && !v.NoFollow && len(a.spaces) < maxSpaces && v.linksTo(own.key) {
		a.trySpace(ctx, n, own)
	}
	s := a.spaces[own.key]
	if s != nil && s.isEndless {
		n.isEmpty = s.notePage(own, v.content.outline)
	}
	if !n.isEmpty {
		return func(canon.URL) bool { return true }
	}
	mayGoOn := s.emptyInARow <= emptyPages || s.isCalendar && s.emptyInARow <= emptyMonths
	return func(to canon.URL) bool {
		linked := shapeOf(to)
		if linked.key == own.key {
			return mayGoOn
		}
		// The days of an empty month are empty too.
		return !s.isCalendar || linked.year < 0
	}
}

func (d *document) linksTo(shapeKey string) bool {
	return slices.ContainsFunc(d.links, func(l link) bool { return l.Kind == page.Anchor && shapeOf(l.to).key == shapeKey })
}

// notePage counts a page of an endless space, and reports whether it is empty.
func (s *space) notePage(own shape, outline uint64) bool {
	if outline == s.outline {
		s.emptyInARow++
		s.sawEmpty = true
		return true
	}
	s.emptyInARow = 0
	if own.year >= 0 {
		year := own.yearIn(own.numbers[own.year])
		s.firstYear, s.lastYear = min(cmp.Or(s.firstYear, year), year), max(s.lastYear, year)
	}
	return false
}

func (a *audit) trySpace(ctx context.Context, n *node, own shape) {
	s := &space{first: n, shape: own, far: n.url}
	moving, step := -1, 0
	if n.chain > 0 {
		moving, step = own.stepFrom(shapeOf(n.parent.url))
	}
	switch thisYear := time.Now().Year(); {
	case own.hasMonth && (n.chain == 0 || moving <= own.year+2):
		year := own.yearIn(own.numbers[own.year])
		s.isCalendar, s.far.Target = true, own.withYear(max(year, thisYear-thisYear%4+year%4)+farYears)
	case moving >= 0 && moving == own.year:
		s.isCalendar, s.far.Target = true, own.withYear(farthestYear)
	case moving >= 0:
		s.far.Target = own.withNumber(moving, own.numbers[moving].value+farSteps*min(step, 1000))
	default:
		return
	}
	a.spaces[own.key] = s
	a.spaceOrder = append(a.spaceOrder, s)
	t := web.Follow(ctx, a.fetch, s.far)
	if t.Err != nil || !t.Response.OK() || !t.Response.IsHTML() || t.End().Target != s.far.Target {
		return
	}
	far := readDocument(t.Response)
	s.outline = far.readContent().outline
	s.isEndless = !far.NoFollow && far.leadsOn(shapeOf(s.far), own)
}

// stepFrom returns the index of the last number that differs from the previous address's, and by how much.
func (s *shape) stepFrom(previous shape) (index, step int) {
	for i, n := range slices.Backward(s.numbers) {
		if difference := n.value - previous.numbers[i].value; difference != 0 && n.value >= 0 {
			return i, max(difference, -difference)
		}
	}
	return -1, 0
}

// leadsOn reports whether the far page links to an address that lies further still from the near one.
func (d *document) leadsOn(far, near shape) bool {
	return slices.ContainsFunc(d.links, func(l link) bool {
		linked := shapeOf(l.to)
		if l.Kind != page.Anchor || linked.key != far.key {
			return false
		}
		// The number that was moved decides, and then any other, as a month does after its year.
		grows := false
		for i, n := range linked.numbers {
			wasMoved := far.numbers[i].value != near.numbers[i].value
			if wasMoved && n.value != far.numbers[i].value {
				return n.value > far.numbers[i].value
			}
			isOtherName := n.value < 0 && linked.target != far.target
			grows = grows || n.value > far.numbers[i].value || isOtherName
		}
		return grows
	})
}

func (a *audit) checkSpaces() {
	for _, s := range a.spaceOrder {
		if !s.isEndless || !s.sawEmpty {
			continue
		}
		what, fix := "number", "leave out the link to the next page on the last one, and answer 404 past it"
		if s.isCalendar {
			what, fix = "date", "stop linking to dates without entries, and answer 404 for them"
		}
		if s.yearPlace() != "" {
			line := a.calendarLine(s.yearPlace())
			fix = "close it in the guard with " + line
			if !slices.Contains(a.Endless.Calendars, line) {
				a.Endless.Calendars = append(a.Endless.Calendars, line)
			}
		}
		a.findings.add(finding.Warning, "endless_space", s.shape.key, s.first.url, s.first.holder(),
			"leads to pages that differ only in a %s, without end: even %.300s answers and links on. The crawl left them early. To end it, %s", what, s.far, fix)
	}
}

// yearPlace returns the pattern or parameter by which the guard finds a calendar's year, or "".
func (s *space) yearPlace() string {
	if !s.isCalendar {
		return ""
	}
	return s.shape.yearPlace()
}

// calendarLine returns the guard's line for a window that holds every page with
// entries, among all the spaces that have their year in one place.
func (a *audit) calendarLine(place string) string {
	back, ahead := 2, 1 // at the least
	thisYear := time.Now().Year()
	for _, s := range a.spaceOrder {
		if s.firstYear != 0 && s.yearPlace() == place {
			back, ahead = max(back, thisYear-s.firstYear), max(ahead, s.lastYear-thisYear)
		}
	}
	return fmt.Sprintf("calendar %s %d %d", place, back, ahead)
}
