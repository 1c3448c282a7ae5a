package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func combinedLog(targets ...string) string {
	var log strings.Builder
	for _, target := range targets {
		fmt.Fprintf(&log, `192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] "GET %s HTTP/1.1" 200 5 "https://example.net/" "Googlebot/2.1"`+"\n", target)
	}
	return log.String()
}

func TestReplayAgainstASite(t *testing.T) {
	o := newOrigin(t, pages(map[string]string{"/safe": "one", "/safe/": "one", "/leaf": "one", "/loop": "one", "/loop/": "-> /loop"}))
	config := file(t, "Caddyfile", "example.com {\ncanonical {\nmode shadow\ntrailing_slash add\n}\n}")
	log := file(t, "access.log", combinedLog("/safe", "/leaf?a=1", "/leaf", "/loop", "/safe/")+"junk\n")
	r := canonicalJSON[replayResult](t, 1, "replay", "--config", config, "--against", "http://example.com", "--connect-to", o.address, "--rate", "1000", log)
	equal(t, "counts", fmt.Sprint(r.Requests, r.WouldRedirect, r.SkippedLines, r.Skipped, len(r.Findings)), "5 4 1 [{6}] 2")
	contains(t, r.Findings.String(), "error broken 0 http://example.com/leaf", "2 requests", "error loop 0 http://example.com/loop")

	cmd := caddyCommand(t, "canonical", "replay", "-")
	cmd.Stdin = strings.NewReader(combinedLog("/a//b", "/c?utm_source=x"))
	contains(t, finish(t, cmd).stdout, "1 (50.0%)", "merge_slashes", "ignore_params preset:tracking")
}

// driver shows the report on a phone's width, and sorts its first table.
const driver = `<iframe src="/report" width="375" height="700"></iframe><script>onload = () => {
	const page = frames[0].document, first = () => page.querySelector("tbody td").textContent;
	const before = first();
	page.querySelectorAll("th button")[1].click();
	document.body.append(["sorted", before, first(), "fits", page.documentElement.scrollWidth <= 375, "images", page.images.length,
		"bars", page.querySelectorAll("rect").length > 0, "text", page.body.textContent.includes("<img/src=x"),
		frames[0].getComputedStyle(page.body).backgroundColor].join(" "));
}</script>`

func TestHTMLReport(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	log := file(t, "access.log", combinedLog("/a//b", "/c//d", "/./e", `//<img/src=x>/\xc2\x9b31m`+strings.Repeat("long", 80)))
	o := canonical(t, "replay", "--html", page, log)
	contains(t, o.stdout, `\u009b31m`)
	site := newOrigin(t, pages(map[string]string{"/": driver, "/report": string(must(os.ReadFile(page)))}))
	contains(t, testenv.DumpDOM(t, "http://"+site.address), "sorted merge_slashes dot_segments fits true images 0 bars true text true rgb(246, 247, 249)")
	contains(t, testenv.DumpDOM(t, "http://"+site.address, "--blink-settings=preferredColorScheme=0"), "rgb(18, 21, 27)")
}

func TestLiveReport(t *testing.T) {
	s := serve(t, "")
	sites := fmt.Sprintf("http://example.com%[1]s {\ncanonical\n}\nhttp://example.net%[1]s {\ncanonical {\nsort_params\n}\n}", port(s.address))
	for range 2 {
		s.load(sites)
		s.expect("/a//b?token=private", 308, "/a/b?token=private")
		equal(t, "the second site", s.send("GET", "example.net", "/?b=1&a=1").status, 308)
	}
	equal(t, "after a reload", s.actions("redirect"), 4)
	status, body := s.adminCall("GET", "/canonical/report", "")
	equal(t, "query values", fmt.Sprint(status, strings.Contains(body, "private")), "200 false")
	contains(t, body, `"url":"http://example.com/a//b?token"`, `"merge_slashes":{"redirect":2}`)
	status, _ = s.adminCall("GET", "/canonical/cache", "")
	equal(t, "GET of the cache", status, 405)
	contains(t, canonical(t, "report", "--address", s.admin).stdout, "http://example.com/a/b?token (merge_slashes)")
	page := filepath.Join(t.TempDir(), "report.html")
	canonical(t, "report", "--address", s.admin, "--html", page)
	contains(t, string(must(os.ReadFile(page))), "the handler has redirected 4.", "Most frequent redirects")
	equal(t, "JSON", canonicalJSON[struct{ Requests map[string]int }](t, 0, "report", "--config", s.config).Requests["redirect"], 4)
}

func TestProgressIsDrawnOnATerminalAlone(t *testing.T) {
	log := file(t, "access.log", combinedLog("/a//b"))
	equal(t, "standard error in a pipe", canonical(t, "replay", log).stderr, "")
	terminal := finish(t, exec.Command(testenv.Program(t, "script"), "-qec", binary+" canonical replay "+log, "/dev/null"))
	contains(t, terminal.stdout, " bytes\x1b[K", "\r\x1b[KReplay of")
}
