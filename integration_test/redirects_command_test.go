package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

type redirectsReport struct {
	Rules    int
	Findings findings
}

func TestRedirectsCheck(t *testing.T) {
	t.Parallel()
	lines := file(t, "_redirects", "/a /b\n/b /page\n/A /lost\n/* /index.html 200\n")
	alone := canonicalJSON[redirectsReport](t, 0, "redirects", "check", lines)
	equal(t, "without a policy", fmt.Sprint(alone.Rules, len(alone.Findings.with("chain")), len(alone.Findings.with("unsupported")), len(alone.Findings)), "3 1 1 2")

	site := newOrigin(t, pages(map[string]string{"/page": "a page"}))
	against := canonicalJSON[redirectsReport](t, 1, "redirects", "check", lines, "--against", "http://"+site.address, "--rate", "1000")
	equal(t, "broken", fmt.Sprint(len(against.Findings.with("broken")), " ", against.Findings[0].URL), "1 /A")

	// The file that the server would refuse is the one that most needs checking.
	cyclic := file(t, "moved.csv", "from;to\r\n/x;/Y\r\n/y;/x\r\n")
	config := file(t, "Caddyfile", "example.com {\ncanonical {\nlowercase_path\nredirects "+cyclic+"\n}\n}")
	contains(t, canonicalJSON[redirectsReport](t, 1, "redirects", "check", "-c", config, cyclic).Findings.String(), "error cycle", "moved.csv:2", "moved.csv:3")

	bad := canonical(t, "redirects", "check", file(t, "_redirects", "/a /b\n/c\n"))
	equal(t, "a broken file's exit code", bad.code, 2)
	contains(t, bad.stderr, "_redirects:2", "no target")
	equal(t, "a site that is down", canonical(t, "redirects", "check", lines, "--against", "http://"+freeAddress()).code, 2)
}

func TestExplainAndReplayKnowTheFiles(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"_redirects": "/old /new#top 302\n/gone /x 410\n", "list.txt": "/About\n"})
	config := file(t, "Caddyfile", fmt.Sprintf("example.com {\ncanonical {\nmode shadow\ntrailing_slash add\nredirects %s\nlisted_form %s\n}\n}",
		filepath.Join(dir, "_redirects"), filepath.Join(dir, "list.txt")))
	contains(t, canonical(t, "explain", "-c", config, "/old?a").stdout, "redirect with 302, Location: /new/?a#top", "_redirects:1")
	var log strings.Builder
	for _, target := range []string{"/old", "/old/", "/gone", "/about", "/About"} {
		fmt.Fprintf(&log, `192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET %s HTTP/1.1" 200 9 "-" "-"`+"\n", target)
	}
	replayed := canonicalJSON[struct {
		Redirects  int            `json:"would_redirect"`
		Rejections int            `json:"would_reject"`
		Moves      int            `json:"shape_moves"`
		ByRule     map[string]int `json:"by_rule"`
	}](t, 0, "replay", "-c", config, file(t, "access.log", log.String()))
	equal(t, "replay", fmt.Sprint(replayed.Redirects, replayed.Rejections, replayed.Moves, replayed.ByRule["redirects"], replayed.ByRule["listed_form"]), "3 1 3 2 1")
}

func TestOptionsTakeTheEnvironment(t *testing.T) {
	t.Parallel()
	address := freeAddress()
	caddyfile := file(t, "Caddyfile", fmt.Sprintf("{\nadmin off\nauto_https off\npersist_config off\n}\n%s {\nbind 127.0.0.1\ncanonical {\nhost {env.SITE}\ncache_ttl 1d\n}\n}", port(address)))
	adapted := finish(t, caddyCommand(t, "adapt", "--config", caddyfile)).stdout
	contains(t, adapted, `"host":"{env.SITE}"`)
	config := file(t, "caddy.json", adapted)
	contains(t, finish(t, caddyCommand(t, "validate", "--config", config)).stderr, "set the environment variable SITE")

	run, explain := caddyCommand(t, "run", "--config", config), caddyCommand(t, "canonical", "explain", "-c", caddyfile, "http://old.example/a")
	run.Env, explain.Env = append(run.Env, "SITE=example.net"), append(explain.Env, "SITE=example.net")
	equal(t, "the server", launch(t, run, address).send("GET", "old.example", "/a").location(), "http://example.net/a")
	contains(t, finish(t, explain).stdout, "Location: http://example.net/a")
}

func TestVersionNamesThisModuleAndCaddy(t *testing.T) {
	t.Parallel()
	var build struct {
		Caddy string `json:"caddy_version"`
	}
	check(t, json.Unmarshal([]byte(readDoc("xcaddy.json")), &build))
	contains(t, canonical(t, "version").stdout, "caddy-canonical ", "Caddy "+build.Caddy)
}

// Chromium refuses to show a cached response that came through a redirect, and
// fetches an image twice if its parameters are redirected into order.
func TestChromiumsSubRequestsAreNotRedirected(t *testing.T) {
	t.Parallel()
	const page = `<title>Home</title><img src="/image?url=a&w=64&q=75">
		<script>fetch("/index.html").then(r => document.title = "redirected: " + r.redirected)</script>`
	site := newOrigin(t, func(w http.ResponseWriter, _ *http.Request) { html(w, "%s", page) })
	s := serve(t, "canonical {\nstrip_index\nsort_params\nkeep_params q\nverify off\n}"+site.proxy())
	contains(t, testenv.DumpDOM(t, "http://"+s.address+"/"), "<title>redirected: false")
	var targets string
	for _, r := range site.take() {
		targets += r.RequestURI + " "
	}
	contains(t, targets, "/ ", "/index.html ", "/image?q=75&url=a&w=64 ")
	equal(t, "redirects", s.actions("redirect"), 0)
}
