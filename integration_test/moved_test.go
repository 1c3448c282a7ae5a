package integration

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/sitepolicy"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const movedLines = `/old /new
/older /old 302
/kept /new
/forced /new 301!
/via /kept
/blog/* /news/:splat#top
/away https://example.net/there
/removed / 410
/leafy /leaf
`

func TestMovedPagesAreServedInOneHop(t *testing.T) {
	t.Parallel()
	site := map[string]string{"/": "home", "/new/": "new", "/kept/": "kept", "/forced": "forced", "/news/a/": "a", "/leaf": "leaf"}
	lines := file(t, "_redirects", movedLines)
	s := serve(t, "")
	for _, missing := range []string{"404", "<div id=app></div>"} {
		o := newOrigin(t, withMissing(site, missing))
		s.reload(policy("redirects "+lines, "trailing_slash add", "lowercase_path", "sort_params", "www remove") + o.proxy())
		for range 2 {
			s.expect("/old", 301, "/new/")
			s.expect("//OLD/?b=1&a=2", 301, "/new/?a=2&b=1")
			s.expect("/older", 302, "/new/")
			s.expect("/kept/", 200, "")
			s.expect("/forced", 301, "/new/")
			s.expect("/via", 301, "/kept/")
			s.expect("/blog/a", 301, "/news/a/#top")
			s.expect("/away", 301, "https://example.net/there")
			s.expect("/removed", 410, "")
			s.expect("/leafy", 301, "/leaf")
			s.expect("/old", 301, "/new/", "Cookie: a=b")
			// Where missing is a page, only the client's own response can tell, and that takes a second hop.
			withHost := map[bool]string{true: "http://example.com/new/?a=1", false: "http://example.com/old?a=1"}[missing == "404"]
			equal(t, "with the host", s.send("GET", "www.example.com", "/old?a=1").location(), withHost)
			equal(t, "HEAD", s.send("HEAD", "example.com", "/forced").status, 301)
		}
	}
	equal(t, "counted", s.metric(`caddy_canonical_rule_hits_total{action="redirect",rule="redirects"}`) > 30, true)
}

func TestMovedPagesInTheOtherModesAndAfterAChange(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{"/new": "new", "/kept": "kept", "/newest": "newest"}))
	lines := file(t, "_redirects", movedLines)
	s := serve(t, policy("mode rewrite", "redirects "+lines, "path /forced {\nredirects off\n}")+o.proxy())
	equal(t, "rewritten", s.visit("/old"), "200 new 0")
	equal(t, "yielded", s.visit("/kept"), "200 kept 0")
	s.expect("/forced", 404, "")

	s.reload(policy("mode shadow", "redirects "+lines) + o.proxy())
	o.take()
	s.expect("/kept", 200, "")
	s.expect("/old", 404, "")
	eventually(t, "would redirect", func() bool { return len(s.logged("would redirect")) > 0 })
	equal(t, "lines and probes", fmt.Sprint(len(s.logged("would redirect")), s.logged("would redirect")[0].Location, len(o.probes())), "1/new0")

	s.reload(policy("redirects "+lines) + o.proxy())
	s.expect("/old", 301, "/new")
	o.take()
	s.expect("/old", 301, "/new")
	equal(t, "requests for a cached verdict", len(o.take()), 0)
	write(t, lines, "/old /newest\n")
	eventually(t, "the new list", func() bool { return s.get("/old").location() == "/newest" })
	write(t, lines, "/old\n")
	eventually(t, "a warning", func() bool { return len(s.logged("cannot reload redirects")) == 1 })
	s.expect("/old", 301, "/newest")
}

// The policy's own tests hold its decisions on this file to a slow reference. The server must give the same.
func TestARealRedirectsFileIsServed(t *testing.T) {
	t.Parallel()
	name := must(filepath.Abs(testenv.Data(t, "redirects/_redirects")))
	bare := must(rules.Compile(rules.Config{PathRules: rules.PathRules{Redirects: rules.List{Names: []string{name}}}}))
	reference := must(sitepolicy.Read(bare, func(string) {}))
	s := serve(t, policy("redirects "+name, "probe_rate 100000")+"respond 404")
	moved := 0
	for _, line := range testenv.Lines(t, "redirects/_redirects") {
		words := strings.Fields(line)
		if len(words) < 2 || line[0] == '#' || strings.Contains(words[0], "#") {
			continue
		}
		source := strings.ReplaceAll(words[0], "*", "some/page")
		if source[0] == '/' {
			source = "http://cert-manager.io" + source
		}
		u := must(canon.Parse(source))
		u.Scheme = "http"
		want := reference.Decide(rules.Request{Method: "GET", URL: u})
		got := s.send("GET", u.Host, u.Target)
		equal(t, line, got.location(), want.Location)
		if got.location() != "" {
			moved++
		}
	}
	equal(t, "most lines redirect", moved > 150, true)
}

func TestTheSitemapSaysHowAPageIsSpelt(t *testing.T) {
	t.Parallel()
	const sitemap = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://example.com/About</loc></url><url><loc>https://example.com/docs/</loc></url></urlset>`
	o := newOrigin(t, pages(map[string]string{"/About": "about", "/docs/": "docs", "/docs": "docs", "/sitemap.xml": "-> /pages.xml", "/pages.xml": sitemap}))
	s := serve(t, "")
	for _, source := range []string{file(t, "sitemap.xml", sitemap), "url /sitemap.xml"} {
		s.reload(policy("listed_form "+source, "lowercase_path") + o.proxy())
		eventually(t, "the list is read", func() bool { return s.get("/docs").status == 308 })
		s.expect("/about/", 308, "/About")
		s.expect("/About", 200, "")
		s.expect("/DOCS/index.html", 308, "/docs/")
	}
}

func TestAPagesOwnTagBecomesARedirect(t *testing.T) {
	t.Parallel()
	post := func(tag, text string) string {
		return `<html><head><title>Post</title><link rel="canonical" href="http://example.com` + tag + `"></head><body><nav>` + fmt.Sprint(len(tag)) + `</nav><main>` + text + `</main>`
	}
	const home = "/2024/05/post/"
	site := pages(map[string]string{
		home: post(home, "text"), "/2024/5/post/": post(home, "text"), "/2024/5/post": "-> /2024/5/post/", "/copy/": post(home, "text"),
		"/other/": post(home, "another text"), "/dead/": post("/nowhere/", "text"),
	})
	o := newOrigin(t, compressing(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/copy/" && (r.URL.Query().Has("q") || r.Header.Get("Cookie") == "draft=1") {
			html(w, "%s", post(home, "this client's own text"))
		} else {
			site(w, r)
		}
	}))
	s := serve(t, policy("follow_canonical", "trailing_slash add", "sort_params", "redirects "+file(t, "_redirects", "/linked /copy/"))+o.proxy())
	for range 2 {
		s.expect("/2024/5/post", 308, home)
		// With a query, only the client's own response at the half-way form can tell.
		s.expect("/2024/5/post?b=1&a=2", 308, "/2024/5/post/?a=2&b=1")
		s.expect("/2024/5/post/?a=2&b=1", 308, home+"?a=2&b=1")
		s.expect("/copy/", 308, home, "Accept-Encoding: gzip")
		s.expect("//2024/5/post/", 308, home)
		s.expect("/other/", 200, "")
		s.expect("/dead/", 200, "")
	}
	s.expect("/copy/?q=boots", 200, "")
	s.expect("//copy/?q=boots", 308, "/copy/?q=boots")
	s.expect("/copy/", 200, "", "Cookie: draft=1")
	s.expect("/copy/?page=1", 308, home+"?page=1", "Cookie: a=b")
	s.expect("/linked", 301, home)
	o.take()
	s.expect(home, 200, "")
	equal(t, "probes for a page that names itself", len(o.probes()), 0)

	s.reload(policy("mode rewrite", "follow_canonical") + o.proxy())
	s.expect("/copy/", 200, "")
	equal(t, "rewritten", s.metric(`caddy_canonical_rule_hits_total{action="rewrite",rule="follow_canonical"}`), 1)
	s.reload(policy("mode shadow", "verify on", "follow_canonical") + o.proxy())
	s.expect("/copy/", 200, "")
	eventually(t, "would redirect", func() bool { return len(s.logged("would redirect")) == 1 })
}

func TestTheRemainingShapeRulesAreVerified(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{
		"/caf%C3%A9": "cafe", "/about": "about", "/index.php/about": "about", "/index.php/only": "only", "/wiki/Inc.": "company", "/wiki/Inc": "magazine",
	}))
	s := serve(t, policy("unicode_nfc", "strip_script", "repair_links", "drop_params preset:session", "drop_defaults page=1", "drop_empty")+o.proxy())
	s.expect("/cafe%CC%81", 308, "/caf%C3%A9")
	s.expect("/index.php/about?page=1&q=", 308, "/about")
	s.expect("/index.php/only", 200, "")
	s.expect("/about).", 308, "/about")
	s.expect("/about;jsessionid=A1?a=1&amp;b=2", 308, "/about?a=1&b=2")
	s.expect("/wiki/Inc.", 200, "")
	equal(t, "conflicts over a path that really ends so", s.conflicts("collision", "/wiki/Inc."), 0)
}
