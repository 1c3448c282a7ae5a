package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

type auditResult struct {
	Pages              int
	Stopped, Caddyfile string
	Findings           findings
	Links              map[string]int
	Entrances          []struct {
		Spelling         string
		Tried, Duplicate int
	}
}

func audit(t *testing.T, code int, address string, args ...string) auditResult {
	t.Helper()
	return canonicalJSON[auditResult](t, code, append([]string{"audit", "--connect-to", address, "--rate", "100000"}, args...)...)
}

// plantedSite opens its pages under any spelling, and has each fault once.
func plantedSite(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(path.Clean(strings.ToLower(r.URL.Path)), ".html"), "/index"), "/")
	body, known := map[string]string{
		"": `<a href="/about/"></a><a href="/caf%C3%A9/"></a><a href="/docs/guide/"></a><a href="/list/?a=1&amp;b=2"></a><a href="/shop"></a><a href="/admin/"></a>
			<a href="/chain"></a><a href="/loop"></a><a href="/missing.pdf"></a><a href="/about//"></a><a href="/app/"></a><a href="/app/users/7/"></a><a href="/copy/"></a>
			<a href="\about\"></a><a href="htt&#9;ps://example.net/x"></a><a href="//example.net/"></a><a href="http://example.com/private/x"></a><a href="/away"></a>`,
		"/about": "about us", "/café": "coffee", "/list": "a list", "/admin": "secret", "/docs/guide": `<a href="api">API</a>`, "/docs/guide/api": "the API",
		"/copy": `<link rel="canonical" href="/hop">`, "/orphan": "only in the sitemap",
	}[name]
	switch {
	case r.URL.Path == "/admin/":
		w.WriteHeader(http.StatusForbidden)
	case r.URL.Path == "/shop":
		shop(w, r)
	case strings.HasPrefix(r.URL.Path, "/app/"):
		html(w, `<div id=app></div><a href="more/">more</a>`)
	case known:
		html(w, "%s", body)
	default:
		pages(map[string]string{
			"/robots.txt": "User-agent: *\nDisallow: /private\nSitemap: /map.xml", "/map.xml": urlset("http://example.com/orphan/"),
			"/chain": "-> /hop", "/hop": "-> /about/", "/loop": "-> /pool", "/pool": "-> /loop", "/away": "-> http://example.net/",
		})(w, r)
	}
}

func TestAuditFindsPlantedFaultsAndMendsThem(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, plantedSite)
	r := audit(t, 1, o.address, "http://example.com/")
	for code, evidence := range map[string][]string{
		"duplicate_entrance":    strings.Fields("trailing_slash doubled_slash dot_segments over_encoding hex_case host_case default_port trailing_dot www: index_html html_extension path_case tracking_params param_order"),
		"redirect_chain":        {"/chain -> http://example.com/hop -> http://example.com/about/"},
		"redirect_loop":         {"http://example.com/loop http://example.com/ "},
		"redirect_drops_query":  {"/chain?"},
		"side_door":             {"http://example.com/admin http"},
		"catch_all":             {"under /app/"},
		"crawl_trap":            {"more/more/more/"},
		"facet_explosion":       {"brand (18 values)", "18,239 combinations"},
		"link_depends_on_base":  {"/docs/guide/api from", "/docs/api from"},
		"link_parsers_disagree": {`browser (WHATWG) to https://example.net/x`, `crawler (RFC 3986) to http://example.com/\about\`},
		"link_broken":           {"/missing.pdf http://example.com/ answers 404"},
		"link_not_canonical":    {"/about// "},
		"canonical_mismatch":    {"/hop, which redirects"},
	} {
		contains(t, r.Findings.with(code).String(), evidence...)
	}
	equal(t, "broken links", len(r.Findings.with("link_broken")), 1)
	equal(t, "census", fmt.Sprint(r.Links["absolute"], r.Links["protocol_relative"], r.Links["relative"] > 0, r.Links["root_relative"] > 0), "1 1 true true")
	seeded := false
	for _, request := range o.take() {
		seeded = seeded || request.RequestURI == "/orphan/"
		if !strings.Contains(strings.ToLower(request.Host), "example.com") || strings.HasPrefix(request.URL.Path, "/private") {
			t.Errorf("requested %s%s", request.Host, request.RequestURI)
		}
	}
	equal(t, "seeded by the sitemap", seeded, true)

	t.Log(r.Caddyfile)
	// The guard is suggested in shadow, for its owner to name the app's routes first.
	contains(t, r.Caddyfile, "rule guard shadow")
	enforced := strings.NewReplacer("rule guard shadow", "", "guard {", "guard {\nroutes /app/ /app/users/:id").Replace(r.Caddyfile)
	s := serve(t, enforced+o.proxy())
	after := audit(t, 1, s.address, "http://example.com/")
	for _, code := range []string{"duplicate_entrance", "crawl_trap", "catch_all", "facet_explosion", "side_door"} {
		equal(t, "left behind the block", after.Findings.with(code).String(), "")
	}
	s.expect("/app/users/7/", 200, "")
}

func TestAuditAndReplayGiveOneBlockThatDoesWhatItsTrialSays(t *testing.T) {
	t.Parallel()
	links := []string{"/docs/a/", "/docs/b/", "/docs/c/?ref=menu", "/docs/a/?ref=menu", "/docs/b/?ref=menu", "/blog/x", "/blog/{$HOME}:y", "/wiki//null"}
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimSuffix(r.URL.Path, "/")
		if name != "" && !slices.ContainsFunc(links, func(link string) bool { return strings.TrimSuffix(strings.TrimSuffix(link, "?ref=menu"), "/") == name }) {
			http.NotFound(w, r)
			return
		}
		html(w, `<title>%x</title><main>%[1]x</main><a href="%s">link</a>`, name, strings.Join(links, `">link</a><a href="`))
	})
	audited := audit(t, 1, o.address, "http://example.com/")
	log := file(t, "access.log", combinedLog("/docs/a/", "/blog/x", "/wiki//null"))
	replayed := canonicalJSON[auditResult](t, 1, "replay", "--against", "http://example.com/", "--connect-to", o.address, "--rate", "100000", log)
	comments := regexp.MustCompile(` #.*`)
	equal(t, "replay's block", comments.ReplaceAllString(replayed.Caddyfile, ""), comments.ReplaceAllString(audited.Caddyfile, ""))
	contains(t, replayed.Findings.String(), "error broken 0 http://example.com/wiki//null")

	s := serve(t, audited.Caddyfile+o.proxy())
	for _, link := range links {
		s.expect(strings.NewReplacer("{", "%7B", "}", "%7D").Replace(link), 200, "")
	}
	s.expect("/docs/a", 308, "/docs/a/")
	s.expect("/blog/x/", 308, "/blog/x")
}

func TestAuditOfACleanSiteOverTLS(t *testing.T) {
	t.Parallel()
	root := folder(t, map[string]string{"index.html": `<a href="/docs/">docs</a><img src="/a.png">`, "docs/index.html": `<a href="/">home</a>`, "a.png": "picture"})
	s := serve(t, certificate(t)+"canonical {\nhost example.com\ntrailing_slash add\nstrip_index\ndrop_params utm_*\n}\nroot "+root+"\nfile_server")
	r := audit(t, 0, s.address, "--insecure", "https://example.com")
	equal(t, "pages and findings", fmt.Sprint(r.Pages, " ", r.Findings), "2 ")
	for _, e := range r.Entrances {
		equal(t, e.Spelling+" tried", e.Tried > 0, e.Spelling != "hex_case" && e.Spelling != "param_order")
	}
}

func TestAuditOfARealSite(t *testing.T) {
	t.Parallel()
	origin := nginx(t, "root "+testenv.SQLiteDocs(t)+";")
	r := audit(t, 1, origin.address, "--max-pages", "2000", "http://example.com/")
	t.Logf("%d pages, %d findings, %d broken links", r.Pages, len(r.Findings), len(r.Findings.with("link_broken")))
	equal(t, "complete", r.Stopped == "" && r.Pages > 700, true)
	target := regexp.MustCompile(`^http://[^/]+`)
	for _, f := range r.Findings {
		switch answer := origin.get(target.ReplaceAllString(f.URL, "")); f.Code {
		case "link_broken":
			equal(t, f.URL, answer.status, 404)
		case "duplicate_entrance":
			equal(t, f.URL, answer.body, origin.get(target.ReplaceAllString(f.Page, "")).body)
		case "link_not_canonical", "link_parsers_disagree", "canonical_mismatch":
			t.Log(f.Code, f.URL, f.Page, f.Message)
		default:
			t.Errorf("unexpected: %v", f)
		}
	}
}

func TestAuditOfAwkwardServers(t *testing.T) {
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.RequestURI {
		case "/":
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			fmt.Fprint(w, "<a href='/caf\xe9?q=\xe9'></a><a href=/endless></a><a href=/slow></a><a href=/grow></a>")
		case "/caf%C3%A9?q=%E9":
			html(w, "coffee")
		case "/endless":
			for r.Context().Err() == nil {
				html(w, "%s", strings.Repeat("more ", 1000))
			}
		case "/slow":
			<-r.Context().Done()
		default:
			if strings.HasPrefix(r.RequestURI, "/grow") {
				http.Redirect(w, r, r.URL.Path+"n", http.StatusFound)
			} else {
				http.NotFound(w, r)
			}
		}
	})
	r := audit(t, 1, o.address, "--timeout", "3s", "http://example.com/")
	contains(t, r.Findings.String(), "body_too_large 0 http://example.com/endless", "timeout 0 http://example.com/slow", "redirect_loop 0 http://example.com/grow")
	equal(t, "pages and broken links", fmt.Sprint(r.Pages, " ", r.Findings.with("link_broken")), "3 ")
}

// endlessSite has ten new links on each page, and no fault however far an audit gets.
func endlessSite(w http.ResponseWriter, r *http.Request) {
	var n int
	if _, err := fmt.Sscanf(r.RequestURI, "/page/%d", &n); err != nil || r.Host+r.RequestURI != fmt.Sprint("example.com/page/", n) {
		http.NotFound(w, r)
		return
	}
	for i := range 10 {
		html(w, `<a href="/page/%d">%s</a>`, 10*n+i+1, strings.Repeat("text ", 100))
	}
}

func TestAuditIsBounded(t *testing.T) {
	o := newOrigin(t, endlessSite)
	most := testenv.Scale(3000, 100_000)
	cmd := caddyCommand(t, "canonical", "audit", "--format", "json", "--connect-to", o.address, "--rate", "1e6", "--max-pages", fmt.Sprint(most), "http://example.com/page/0")
	var out strings.Builder
	cmd.Stdout = &out
	peak := peakMB(t, cmd)
	contains(t, out.String(), fmt.Sprintf(`"pages": %d,`, most), `"stopped": "--max-pages"`)
	if t.Logf("%d pages: peak memory %d MB", most, peak); peak > 80+most/1000 && !testenv.Race() {
		t.Error("the audit takes more than 1 kB a page")
	}

	o.take()
	equal(t, "bytes", audit(t, 0, o.address, "--max-bytes", "100kB", "http://example.com/page/0").Stopped, "--max-bytes")
	equal(t, "requests within the bytes", len(o.take()) < 100, true)
	equal(t, "time", audit(t, 0, o.address, "--rate", "10", "--sample", "1", "--max-time", "800ms", "http://example.com/page/0").Stopped, "--max-time")
	equal(t, "requests within the rate", len(o.take()) <= 10, true)
}

func TestAuditReportsOnInterrupt(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, endlessSite)
	var out bytes.Buffer
	cmd := caddyCommand(t, "canonical", "audit", "--format", "json", "--connect-to", o.address, "http://example.com/page/0")
	cmd.Stdout = &out
	check(t, cmd.Start())
	requests := 0
	eventually(t, "a crawl", func() bool { requests += len(o.take()); return requests > 10 })
	check(t, cmd.Process.Signal(os.Interrupt))
	check(t, cmd.Wait())
	var r auditResult
	check(t, json.Unmarshal(out.Bytes(), &r))
	equal(t, "partial report", fmt.Sprint(r.Stopped, " ", r.Pages > 0), "interrupted true")
}
