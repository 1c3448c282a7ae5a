package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

type logsResult struct {
	Requests      int
	SkippedLines  int       `json:"skipped_lines"`
	WouldRedirect int       `json:"would_redirect"`
	FirstTime     time.Time `json:"first_time"`
	Caddyfile     string
}

// Caddy writes both logs itself. A proxy that cannot dial also logs each request as an error.
func TestReplayReadsCaddysOwnLogs(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"json", "console"} {
		dir, address := t.TempDir(), freeAddress()
		name := filepath.Join(dir, "caddy.log")
		config := fmt.Sprintf("{\nadmin off\nauto_https off\nlog {\noutput file %s\nformat %s\n}\n}\nhttp://%s {\nbind 127.0.0.1\nlog\nreverse_proxy %s\n}", name, format, port(address), freeAddress())
		s := launch(t, caddyCommand(t, "run", "--config", file(t, "Caddyfile", config)), address)
		equal(t, "status", s.send("GET", "example.com", "/a//b").status, http.StatusBadGateway)
		var logged []byte
		for range 100 {
			logged = must(os.ReadFile(name))
			if strings.Contains(string(logged), "http.log.access") && strings.HasSuffix(string(logged), "\n") {
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
		contains(t, string(logged), "http.log.error")
		rolled := file(t, "caddy.log.zst", string(must(zstd.NewWriter(nil)).EncodeAll(logged, nil)))
		r := canonicalJSON[logsResult](t, 0, "replay", rolled)
		equal(t, format, fmt.Sprint(r.Requests, r.WouldRedirect, time.Since(r.FirstTime).Abs() < time.Hour), "1 1 true")
	}
}

func TestReplayOfStandardInputWithAFormatAndAPeriod(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for i := range 4 {
		fmt.Fprintf(&log, "2026-03-0%[1]dT10:00:00Z;301;/p%[1]d\n2026-03-0%[1]dT10:00:01Z;200;/p%[1]d/\n", i+1)
	}
	cmd := caddyCommand(t, "canonical", "replay", "--log-format", "$time_iso8601;$status;$request_uri", "--since", "2026-03-02", "-")
	cmd.Stdin = strings.NewReader(log.String())
	contains(t, finish(t, cmd).stdout, "2026-03-02 10:00 to 2026-03-04 10:00 UTC", "3 (50.0%)", "trailing_slash add # the origin redirects 3 pages")

	unknown := canonical(t, "replay", file(t, "odd.log", log.String()))
	equal(t, "exit code", unknown.code, 2)
	contains(t, unknown.stderr, "--log-format", "2026-03-01T10:00:00Z;301;/p1")
}

func TestLearnedRoutesSpareAnAppsPages(t *testing.T) {
	t.Parallel()
	root := folder(t, map[string]string{"index.html": shell})
	site := func(options string) string {
		return fmt.Sprintf("canonical {\n%s\n}\nroot %s\ntry_files {path} /index.html\nfile_server", options, root)
	}
	targets := []string{"/users/1/posts", "/users/2/posts", "/users/3/posts", "/old/admin/login"}

	s := serve(t, site("rule guard shadow\nguard"))
	var report string
	for range 50 { // the catch-all is learned meanwhile
		for _, target := range targets[:3] {
			s.expect(target, 200, "")
		}
		report = canonical(t, "report", "--address", s.admin).stdout
		if strings.Contains(report, "\nroutes ") {
			break
		}
	}
	contains(t, report, "\nroutes /users/:id/posts # ")

	learned := canonical(t, "routes", file(t, "access.log", combinedLog(targets...))).stdout
	s = serve(t, site("guard {\nroutes_file "+file(t, "routes.txt", learned)+"\n}"))
	s.expect("/old/admin/login", 404, "")
	s.expect("/Users/99/posts", 200, "")
}

func TestCompareCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	listed := file(t, "sitemap.txt", "https://example.com/a/\nhttps://example.com/b/\n")
	crawl := file(t, "crawl.csv", "url;status\n/a;200\n/c;200\n")
	log := file(t, "access.log", combinedLog("/a//", "/a/?utm_source=x"))
	o := canonical(t, "compare", "--sitemap", listed, "--crawl", crawl, "--log", log, "--format", "csv", "--html", dir+"/compare.html")
	equal(t, "exit code and rows", fmt.Sprint(o.code, " ", o.stdout), `0 url,sitemap,crawl,hits,crawler_hits,ai_hits,findings
https://example.com/a/,true,true,2,2,0,
https://example.com/b/,true,false,0,0,0,orphan never_crawled
https://example.com/c,false,true,0,0,0,unlisted
`)
	contains(t, string(must(os.ReadFile(dir+"/compare.html"))), "https://example.com/c", "never_crawled")
	contains(t, canonical(t, "compare", "--sitemap", listed).stderr, "at least two")
	contains(t, canonical(t, "compare", "--sitemap", listed, "--crawl", crawl, "--csv", crawl).stderr, "is also an input")
}
