package audit

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// calendar serves every month at the address that a time layout gives, with links to its neighbours and its days.
func calendar(layout, dayLayout string, heading func(time.Time) string) http.HandlerFunc {
	now := time.Date(time.Now().Year(), 6, 1, 0, 0, 0, 0, time.UTC)
	return func(w http.ResponseWriter, r *http.Request) {
		if day, err := time.Parse(dayLayout, r.RequestURI); err == nil {
			writeHTML(w, "Nothing on %s", day.Format("Monday 2 January 2006"))
			return
		}
		month, err := time.Parse(layout, r.RequestURI)
		if err != nil {
			site{"/": linksTo(now.Format(layout)), "/party": "a party"}.ServeHTTP(w, r)
			return
		}
		writeHTML(w, "<h1>%s</h1>", heading(month))
		for _, other := range []time.Time{month.AddDate(0, -1, 0), month.AddDate(0, 1, 0)} {
			writeHTML(w, `<a href="%s">%s</a>`, other.Format(layout), strings.Fields(heading(other))[0])
		}
		for day := month; dayLayout != "" && day.Month() == month.Month(); day = day.AddDate(0, 0, 1) {
			writeHTML(w, `<a href="%s">%d</a>`, day.Format(dayLayout), day.Day())
		}
		if month.Equal(now.AddDate(0, 5, 0)) {
			writeHTML(w, `<a href="/party">Party</a>`)
		}
	}
}

func TestACalendarIsLeftEarlyAndClosed(t *testing.T) {
	t.Parallel()
	english := func(month time.Time) string { return month.Format("January 2006") }
	german := func(month time.Time) string {
		return fmt.Sprint(strings.Fields("Jänner Februar März April Mai Juni Juli August September Oktober November Dezember")[month.Month()-1], " ", month.Year())
	}
	for _, c := range []struct {
		handler http.Handler
		line    string
	}{
		{calendar("/events/2006/01/", "/events/2006/01/02/", english), "calendar /events/:year/* 2 1"},
		{calendar("/termine/2006-01", "", german), "calendar /termine/:year/* 2 1"},
		{calendar("/e/2006/January", "", english), "calendar /e/:year/* 2 1"},
		{calendar("/cal?m=1&year=2006", "", english), "calendar year 2 1"},
		{calendar("/?m=200601", "", german), "calendar m 2 1"},
	} {
		r := auditOf(t, c.handler)
		expect(t, found(r, "endless_space"), c.line)
		foundParty := strings.Contains(fmt.Sprint(r.Addresses), "/party 200")
		if r.Pages > 80 || r.Partial || !foundParty || !strings.Contains(r.Caddyfile, "\t"+c.line+"\n") {
			t.Errorf("%s: %d pages, %v, party %v\n%s", c.line, r.Pages, r.Unchecked, foundParty, r.Caddyfile)
		}
	}
}

// archive serves so many pages of one post each, which differ only in their numbers.
// Past them, beyond says what a page holds, or that there is none.
func archive(pages int, beyond func(n int) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var n int
		is := func(format string) bool {
			_, err := fmt.Sscanf(r.RequestURI, format, &n)
			return err == nil && r.RequestURI == fmt.Sprintf(format, n) && r.Host == "example.com"
		}
		switch {
		case is("/post/%d") && n <= pages:
			writeHTML(w, "Post %d", n)
		case is("/blog?page=%d") && n <= pages:
			writeHTML(w, `Page %d <a href="/post/%[1]d">Post %[1]d</a>`, n)
			if n < pages || strings.Contains(beyond(n), "next") {
				writeHTML(w, `<a href="/blog?page=%d">next</a>`, n+1)
			}
		case is("/blog?page=%d") && beyond(n) != "":
			writeHTML(w, "%s", beyond(n))
		default:
			site{"/": linksTo("/blog?page=1")}.ServeHTTP(w, r)
		}
	}
}

func TestALongArchiveIsCrawledToItsEnd(t *testing.T) {
	t.Parallel()
	const pages = 120
	for what, beyond := range map[string]func(int) string{
		"404":            func(int) string { return "" },
		"an empty page":  func(n int) string { return fmt.Sprintf(`Page %d <a href="/blog?page=%d">back</a>`, n, n-1) },
		"the last again": func(int) string { return `Page 120 <a href="/post/120">Post 120</a>` },
	} {
		r := auditOf(t, archive(pages, beyond))
		if r.Pages != 1+2*pages || r.Partial || found(r, "endless_space") != "" {
			t.Errorf("with %s beyond: %d pages, %v", what, r.Pages, r.Findings)
		}
	}
}

func TestAPagerWithoutEndIsLeftAfterItsLastRealPage(t *testing.T) {
	t.Parallel()
	for _, pages := range []int{0, 60} {
		r := auditOf(t, archive(pages, func(n int) string { return fmt.Sprintf(`Page %d <a href="/blog?page=%d">next</a>`, n, n+1) }))
		expect(t, found(r, "endless_space"), "differ only in a number")
		if empty := r.Pages - 1 - 2*pages; empty < 0 || empty > 12 || r.Partial || strings.Contains(r.Caddyfile, "calendar") {
			t.Errorf("with %d real pages: crawled %d\n%s", pages, r.Pages, r.Caddyfile)
		}
	}
}

func TestTheWindowOfACalendarHoldsItsOldEntries(t *testing.T) {
	t.Parallel()
	const layout = "/events/2006/01/"
	months := calendar(layout, "", func(month time.Time) string { return month.Format("January 2006") })
	oldest := time.Now().Year() - 6
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		months(w, r)
		if month, err := time.Parse(layout, r.RequestURI); err == nil && month.Year() >= oldest && month.Year() < time.Now().Year() && month.Month()%3 == 0 {
			writeHTML(w, "<p>The quarterly meeting</p>")
		}
	}))
	expect(t, found(r, "endless_space"), "calendar /events/:year/* 6 1")
}
