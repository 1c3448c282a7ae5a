package sitemapcheck

import (
	"cmp"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/cli/compact"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
)

// Dates count as uniform when this share of at least so many are of one minute.
const uniformPercent, uniformLeast = 90, 10

// dates finds the minute that most dates have, if there is one, by Boyer and
// Moore's vote: each other minute takes one from the leader's margin.
type dates struct {
	minutes compact.List[int64]
	leader  int64
	margin  int
	example listing // of the leader
	text    string
}

func (d *dates) add(l listing, text string, stamp lastmod.Stamp) {
	minute := stamp.Unix() / 60
	d.minutes.Append(minute)
	if d.margin == 0 {
		d.leader, d.example, d.text = minute, l, text
	}
	if minute == d.leader {
		d.margin++
	} else {
		d.margin--
	}
}

func (r *run) checkDate(l listing, e *sitemap.Entry) {
	l.line = cmp.Or(e.LastModLine, e.Line)
	stamp, ok := lastmod.ParseW3C(e.LastMod)
	if !ok {
		r.add(finding.Error, "lastmod_format", l, "lastmod %.80q is no W3C date, or has a time without its zone: write it as in %s", e.LastMod, dateExample(e.LastMod))
		return
	}
	if !lastmod.FitsSchema(e.LastMod, stamp) {
		r.add(finding.Warning, "lastmod_format", l, "lastmod %s is a W3C date, but the schema wants a whole day, or a time with seconds and a real zone: write it as in %s", e.LastMod, dateExample(e.LastMod))
	}
	// Clocks differ a little, and a day begins 14 hours early in some places.
	leeway := time.Hour
	if !stamp.Timed {
		leeway += 14 * time.Hour
	}
	if stamp.After(r.Now.Add(leeway)) {
		r.add(finding.Error, "lastmod_future", l, "lastmod %s is in the future: give the date of the last real change", e.LastMod)
	}
	if !e.Part {
		r.dates.add(l, e.LastMod, stamp)
	}
}

// dateExample returns the date that was meant, if that is clear, in a form that every reader takes.
func dateExample(written string) string {
	readings := lastmod.Read(written)
	meant := readings.DayFirst
	if meant.IsZero() || !meant.Equal(readings.MonthFirst.Time) || !lastmod.FitsSchema(meant.String(), meant) {
		return "2024-03-31 or 2024-03-31T14:05:00+02:00"
	}
	return meant.String()
}

func (r *run) checkUniformDates() {
	d := &r.dates
	same, all := 0, d.minutes.Len()
	for i := range all {
		if *d.minutes.At(i) == d.leader {
			same++
		}
	}
	if all >= uniformLeast && 100*same >= uniformPercent*all {
		r.add(finding.Warning, "lastmod_uniform", d.example, "%d of %d dates are %s, as if it were the time of the build, so search engines will ignore them: give each page its own, or none", same, all, d.text)
	}
}
