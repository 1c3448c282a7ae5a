package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func TestDedupeSumsAnAnalyticsExport(t *testing.T) {
	t.Parallel()
	export := file(t, "analytics.csv", "# Pages and screens\nPage path,Views\n/,90\n/t/,\"1,040\"\n/t,7\n")
	args := []string{"dedupe", "--base", "https://example.com", "--sum", "Views", export}
	o := canonical(t, args...)
	equal(t, "exit code", o.code, 2)
	contains(t, o.stderr, `analytics.csv:4: cannot tell whether "1,040"`, "--decimal point")
	type result struct {
		URLs []struct {
			URL  string
			Sums map[string]float64
		}
	}
	equal(t, "sums", fmt.Sprint(canonicalJSON[result](t, 0, append(args, "--decimal", "point")...)), "{[{https://example.com/ map[Views:90]} {https://example.com/t/ map[Views:1047]}]}")
}

// siteWithCalendar has two pages and every month, for those who send its token.
func siteWithCalendar(w http.ResponseWriter, r *http.Request) {
	month, err := time.Parse("/events/2006/01", r.RequestURI)
	switch {
	case r.Header.Get("X-Token") != "open-sesame" || r.UserAgent() != "tester":
		http.NotFound(w, r)
	case err == nil:
		html(w, `%s <a href="%s">next</a>`, month.Format("January 2006"), month.AddDate(0, 1, 0).Format("/events/2006/01"))
	default:
		pages(map[string]string{"/": time.Now().Format(`<a href="/events/2006/01">events</a>`) + `<a href="/about">about</a><a href="/logout">out</a>`, "/about": "about us"})(w, r)
	}
}

func TestAuditClosesACalendarAndFeedsSitemapBuild(t *testing.T) {
	t.Parallel()
	o, dir := newOrigin(t, siteWithCalendar), t.TempDir()
	csv, page := filepath.Join(dir, "audit.csv"), filepath.Join(dir, "audit.html")
	flags := []string{"--header", "X-Token: open-sesame", "--user-agent", "tester", "--exclude", "/logout", "--csv", csv, "--html", page, "http://example.com/"}
	r := audit(t, 1, o.address, flags...) // the site takes any spelling of its host
	contains(t, r.Findings.with("endless_space").String(), "calendar /events/:year/* 2 1")
	for _, request := range o.take() {
		equal(t, "the token goes to "+request.Host, request.Header.Get("X-Token") != "", !strings.HasPrefix(request.Host, "www."))
		equal(t, "an excluded request", request.URL.Path == "/logout", false)
	}
	equal(t, "the token in a report", strings.Contains(string(must(os.ReadFile(page)))+string(must(os.ReadFile(csv))), "sesame"), false)
	equal(t, "real pages", canonicalJSON[sitemapResult](t, 0, "sitemap", "build", "--base", "http://example.com", "--out", dir, csv).URLs, 2)

	after := audit(t, 0, serve(t, r.Caddyfile+o.proxy()).address, flags...)
	equal(t, "behind the block", after.Stopped+after.Findings.with("endless_space").String(), "")
}

func TestABusySiteKeepsItsOldSitemap(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/busy" {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		pages(map[string]string{"/good": "good"})(w, r)
	})
	out := folder(t, map[string]string{"sitemap.xml": "old"})
	run := canonical(t, "sitemap", "build", "--fetch", "--connect-to", o.address, "--base", "http://example.com", "--out", out, file(t, "list.txt", "/good\n/busy\n"))
	contains(t, run.stderr, "/busy answers 429")
	equal(t, "exit code, files and sitemap", fmt.Sprint(run.code, len(must(os.ReadDir(out))), string(must(os.ReadFile(out+"/sitemap.xml")))), "2 1old")
}

func TestSitemapCheckReportsOnInterrupt(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, http.NotFound)
	var locs []string
	for i := range 1000 {
		locs = append(locs, fmt.Sprint("http://example.com/", i))
	}
	var out bytes.Buffer
	cmd := caddyCommand(t, "canonical", "sitemap", "check", "--fetch", "--format", "json", "--connect-to", o.address, file(t, "map.xml", urlset(locs...)))
	cmd.Stdout = &out
	check(t, cmd.Start())
	requests := 0
	eventually(t, "requests", func() bool { requests += len(o.take()); return requests > 10 })
	check(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait() // it has findings
	var r struct {
		Fetched  int
		Partial  bool
		Findings findings
	}
	check(t, json.Unmarshal(out.Bytes(), &r))
	equal(t, "a partial report", r.Partial && r.Fetched > 0 && r.Fetched < 1000 && len(r.Findings.with("broken")) == r.Fetched, true)
}

// filterDriver shows a report on a phone's width, unfolds its findings and filters them.
const filterDriver = `<iframe src="/report" width="375" height="700"></iframe><script>onload = () => {
	const page = frames[0].document, shown = () => [...page.querySelectorAll(".cases li")].filter(item => item.offsetHeight).length;
	const said = ["folded", shown()];
	page.querySelector("#error-not_canonical .more button").click();
	said.push("unfolded", shown(), "fits", page.documentElement.scrollWidth <= 375);
	const filter = page.querySelector("#findings input");
	filter.value = "ITEM-17. canonical";
	filter.dispatchEvent(new Event("input"));
	said.push("filtered", shown(), "schemes", [...new Set([...page.querySelectorAll(".cases a")].map(a => a.protocol))]);
	document.body.append(said.join(" "));
}</script>`

func TestSitemapCheckWritesAPageThatFilters(t *testing.T) {
	t.Parallel()
	locs := []string{"javascript:alert(1)"}
	for i := range 300 {
		locs = append(locs, fmt.Sprintf("https://example.com//%s/item-%d.html", strings.Repeat("long", 30), i))
	}
	sitemap, page := file(t, "map.xml", urlset(locs...)), filepath.Join(t.TempDir(), "report.html")
	equal(t, "a page over its input", canonical(t, "sitemap", "check", "--html", sitemap, sitemap).code, 2)
	equal(t, "exit code", canonical(t, "sitemap", "check", "--html", page, sitemap).code, 1)
	site := newOrigin(t, pages(map[string]string{"/": filterDriver, "/report": string(must(os.ReadFile(page)))}))
	contains(t, testenv.DumpDOM(t, "http://"+site.address), "folded 6 unfolded 301 fits true filtered 1 schemes https:<")
}
