package sitemapbuild

import (
	"fmt"
	"io"

	"github.com/caddycanonical/caddy-canonical/internal/cli/compact"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
	"github.com/caddycanonical/caddy-canonical/internal/format/pipeline"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// ReadList adds the URLs of a list. The order is "dmy", "mdy", or "" to go by
// the dates that can be read only one way.
func (b *Builder) ReadList(reader urllist.Reader, order, name string, text io.Reader) error {
	var dates listDates
	reader.ForSite, reader.TakesBareHosts, reader.ReadsCrawl, reader.KeepsEntries, reader.NeedsAllParts = true, true, true, true, true
	read := func(send func(listLine, int)) error {
		reader.Item = func(item urllist.Item) { send(listLine{Item: item}, item.Size()) }
		reader.Skip = func(file string, line int, reason string) {
			send(listLine{urllist.Item{File: file, Line: line}, reason}, 0)
		}
		return reader.Read(name, text)
	}
	if err := pipeline.Run(read, func(l *listLine) { b.addLine(l, &dates) }); err != nil {
		return err
	}
	return dates.settle(order)
}

// listLine is a list's item, or a line that is skipped for a reason.
type listLine struct {
	urllist.Item
	skipReason string
}

func (b *Builder) addLine(l *listLine, dates *listDates) {
	item, s := &l.Item, source{l.URL, l.File, l.Line}
	if l.skipReason != "" {
		b.note(finding.Warning, "not_a_url", s, "is left out: it %s", l.skipReason)
		return
	}
	if !b.admits(s, item.Crawled) {
		return
	}
	e := b.add(s)
	if e == nil {
		return
	}
	if item.Entry != nil && e.details == (compact.Text{}) {
		e.details = b.texts.Add(b.detailsXML(item.Entry))
	}
	if item.Date != "" && !dates.add(e, item) {
		b.note(finding.Warning, "lastmod_format", s, "has no lastmod, since %.80q is no date: write it as in 2024-03-31", item.Date)
	}
}

// admits reports whether a crawler's export leaves room for a page at an address.
func (b *Builder) admits(s source, crawled *urllist.Crawled) bool {
	code, reason := crawled.WhyNoPage()
	isUnknown := crawled != nil && (crawled.NoAnswer || page.IsFault(crawled.Status))
	switch {
	case code == "", isUnknown && b.WillFetch:
		return true
	case isUnknown:
		b.note(finding.Warning, "not_checked", s, "is left out, though it may be a page: the export says that %s. --fetch asks the site", reason)
		b.gaps.Add("the export has no answer or a fault for an address, which is left out")
	default:
		b.note(finding.Info, code, s, "is left out: the export says that %s", reason)
	}
	return false
}

// listDates gives entries the dates of one file. Those such as 03/04/2024 wait
// until the rest of the file has shown whether the day or the month comes first.
type listDates struct {
	sawDayFirst, sawMonthFirst bool
	waiting                    compact.List[waitingDate]
	firstWaiting               urllist.Item
}

type waitingDate struct {
	entry                *entry
	dayFirst, monthFirst date
}

// add reports whether the item's date can be read at all.
func (d *listDates) add(e *entry, item *urllist.Item) bool {
	readings := lastmod.ReadCell(item.Date)
	dayFirst, monthFirst := dateOf(readings.DayFirst), dateOf(readings.MonthFirst)
	if dayFirst.isSet && monthFirst.isSet && dayFirst != monthFirst {
		if d.waiting.Len() == 0 {
			d.firstWaiting = *item
		}
		d.waiting.Append(waitingDate{e, dayFirst, monthFirst})
		return true
	}
	d.sawDayFirst = d.sawDayFirst || dayFirst.isSet && !monthFirst.isSet
	d.sawMonthFirst = d.sawMonthFirst || monthFirst.isSet && !dayFirst.isSet
	only := newer(dayFirst, monthFirst)
	e.modified = newer(e.modified, only)
	return only.isSet
}

func (d *listDates) settle(order string) error {
	if order == "" && d.waiting.Len() > 0 && d.sawDayFirst == d.sawMonthFirst {
		first := d.firstWaiting
		return fmt.Errorf("%s:%d: the date %q is ambiguous, since day or month could come first: pass --date-order dmy or mdy", first.File, first.Line, first.Date)
	}
	dayComesFirst := order == "dmy" || order == "" && d.sawDayFirst
	for i := range d.waiting.Len() {
		w := d.waiting.At(i)
		meant := w.monthFirst
		if dayComesFirst {
			meant = w.dayFirst
		}
		w.entry.modified = newer(w.entry.modified, meant)
	}
	return nil
}
