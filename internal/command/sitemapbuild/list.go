package sitemapbuild

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

// undecided is a date such as 03/04/2024, which the rest of its file must settle.
type undecided struct {
	index    int
	item     urllist.Item
	readings lastmod.Readings
}

// ReadList adds the URLs of a list. The order is "dmy", "mdy", or "" to go by
// the dates that can be read only one way.
func (b *Builder) ReadList(reader urllist.Reader, order, name string, source io.Reader) error {
	var open []undecided
	var dayFirst, monthFirst int // the first line that shows each
	reader.ForSite = true
	reader.Skip = func(file string, line int, reason string) {
		b.note(finding.Warning, "not_a_url", entry{file: file, line: line}, "is left out: it %s", reason)
	}
	reader.Item = func(item urllist.Item) {
		e := entry{loc: item.URL, file: item.File, line: item.Line}
		i := b.add(e)
		if i < 0 || item.Date == "" {
			return
		}
		switch r := lastmod.ReadCell(item.Date); {
		case r.DayFirst.IsZero() && r.MonthFirst.IsZero():
			b.note(finding.Warning, "lastmod_format", e, "has no lastmod, since %.80q is no date: write it as in 2024-03-31", item.Date)
		case r.DayFirst.Equal(r.MonthFirst.Time):
			b.date(i, r.DayFirst)
		case r.MonthFirst.IsZero():
			b.date(i, r.DayFirst)
			dayFirst = cmp.Or(dayFirst, item.Line)
		case r.DayFirst.IsZero():
			b.date(i, r.MonthFirst)
			monthFirst = cmp.Or(monthFirst, item.Line)
		default:
			open = append(open, undecided{i, urllist.Item{Date: strings.Clone(item.Date), Line: item.Line}, r})
		}
	}
	if err := reader.Read(name, source); err != nil {
		return err
	}
	if order == "" && len(open) > 0 && (dayFirst == 0) == (monthFirst == 0) {
		return fmt.Errorf("%s:%d: the date %q is ambiguous, since day or month could come first: pass --date-order dmy or mdy", name, open[0].item.Line, open[0].item.Date)
	}
	for _, u := range open {
		if order == "dmy" || order == "" && dayFirst > 0 {
			b.date(u.index, u.readings.DayFirst)
		} else {
			b.date(u.index, u.readings.MonthFirst)
		}
	}
	return nil
}
