package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestAPageWithTwoSlashesKeepsThem(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{"/wiki/A//B": "page", "/wiki//dev/null": "device", "/wiki/dev/null": "another", "/docs/a": "a"}))
	s := serve(t, "canonical"+o.proxy())
	for range 2 {
		s.expect("/wiki/A//B", 200, "")
		s.expect("/wiki//dev/null", 200, "")
		s.expect("/docs//a", 308, "/docs/a")
	}
	equal(t, "conflicts", s.conflicts("broken", "/wiki/A//B")+s.conflicts("collision", "/wiki//dev/null"), 2)
	s.expect("/wiki/A//B?action=history", 200, "")
	equal(t, "a sub-request", s.get("/wiki/A//B", subRequest...).body, "page")

	s.reload(policy("path /wiki/* {\nrule merge_slashes off\n}") + o.proxy())
	o.take()
	s.expect("/wiki/A//B?action=history", 200, "")
	s.expect("/docs//a?action=history", 308, "/docs/a?action=history")
	equal(t, "probes", len(o.probes()), 0)
}

func TestTheShortestRepairThatHasAPageWins(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{"/w/Yahoo": "company", "/w/Yahoo!": "portal", "/w/D.C.": "city"}))
	s := serve(t, policy("repair_links")+o.proxy())
	for target, want := range map[string]string{"/w/Yahoo!.": "portal 1", "/w/Yahoo).": "company 1", "/w/D.C.,": "city 1", "/w/D.C.%E2%80%9D)": "city 1", "/w/Yahoo!": "portal 0"} {
		equal(t, target, s.visit(target), "200 "+want)
	}
}

func TestLongFilesNeedOneETagToBeOne(t *testing.T) {
	t.Parallel()
	start := strings.Repeat("0123456789", 120_000)
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		end, found := map[string]string{"/f/x": "a", "/f/x/": "b", "/f/same": "c", "/f/same/": "c"}[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Etag", `"`+end+`"`)
		http.ServeContent(w, r, "file.bin", time.Time{}, strings.NewReader(start+end))
	})
	s := serve(t, addSlash+o.proxy())
	for range 2 {
		equal(t, "its own end", s.expect("/f/x", 200, "").body, start+"a")
		s.get("/f/same")
	}
	s.expect("/f/same", 308, "/f/same/")
	equal(t, "the proxy's complaints", len(s.logged("aborting with incomplete response")), 0)
}

func TestProbesThatAreChallengedMoveNobody(t *testing.T) {
	t.Parallel()
	var challenges atomic.Bool
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if isProbe(r) && challenges.Load() {
			html(w, "Just a moment")
		} else {
			pages(map[string]string{"/docs/b/": "b", "/docs/a": "one", "/docs/a/": "two"})(w, r)
		}
	})
	s := serve(t, addSlash+o.proxy())
	s.expect("/docs/b", 308, "/docs/b/")
	challenges.Store(true)
	for range 3 {
		equal(t, "visit", s.visit("/docs/a"), "200 one 0")
	}
}

func TestARedirectCarriesTheCookieOfTheResponseThatItReplaces(t *testing.T) {
	t.Parallel()
	var session atomic.Int32
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if !isProbe(r) {
			session.Add(1)
		}
		w.Header().Set("Set-Cookie", fmt.Sprint("session=", session.Load()))
		pages(map[string]string{"/a": "a", "/a/": "a"})(w, r)
	})
	s := serve(t, policy("trailing_slash add", "cache_control max-age=60")+o.proxy())
	r := s.expect("/a", 308, "/a/", "Cookie: session=0")
	equal(t, "headers", fmt.Sprint(r.header["Set-Cookie"], r.header["Cache-Control"]), "[session=1] [no-store]")
	r = s.expect("/a", 308, "/a/", "Cookie: session=1")
	equal(t, "from the cache", fmt.Sprint(r.header["Set-Cookie"], r.header["Cache-Control"]), "[] [max-age=60]")
}

func TestASpentRateStillLeadsToThePage(t *testing.T) {
	t.Parallel()
	site := map[string]string{}
	for i := range 40 {
		site[fmt.Sprint("/new/", i, "/")] = "page"
	}
	s := serve(t, policy("redirects "+file(t, "_redirects", "/old/* /new/:splat 301!\n"), "strip_extension", "trailing_slash add", "probe_rate 1")+newOrigin(t, pages(site)).proxy())
	for i := range 40 {
		contains(t, s.visit(fmt.Sprint("/old/", i, ".html")), "200 page")
	}
	equal(t, "Cache-Control", s.expect("/new/99.html", 307, "/new/99/").header.Get("Cache-Control"), "no-store")
}

func TestCredentialsAndGitStayOnTheirHost(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("host git.test")+"respond ok")
	equal(t, "a browser", s.send("GET", "www.git.test", "/a").location(), "http://git.test/a")
	equal(t, "a token", s.send("GET", "www.git.test.", "/api/v1/user", "Authorization: token a").status, 200)
	equal(t, "its path", s.send("GET", "www.git.test", "/api/./v1", "Authorization: token a").location(), "/api/v1")
	equal(t, "a clone", s.send("GET", "www.git.test", "/team/repo.git/info/refs?service=git-upload-pack").status, 200)
	equal(t, "Git", s.send("GET", "www.git.test", "/team/repo.git/HEAD", "User-Agent: git/2.39.5").status, 200)
}

func TestWhatCrawlersAndProxiesSendIsNoLogin(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("www remove", "trailing_slash add")+newOrigin(t, pages(map[string]string{"/a/": "a"})).proxy())
	for name := range strings.FieldsSeq("Amp-Cache-Transform Alt-Used Cf-Warp-Tag-Id Cf-Worker Cf-Ipcity X-Azure-Clientip X-Envoy-Expected-Rq-Timeout-Ms Akamai-Origin-Hop") {
		equal(t, name, s.send("GET", "www.example.com", "/a", name+": 1").location(), "http://example.com/a/")
	}
	equal(t, "a login", s.send("GET", "www.example.com", "/a", "Cf-Access-Jwt-Assertion: 1").location(), "http://example.com/a")
}

func TestAPageAskedForByParametersGoesWhereItsTagSays(t *testing.T) {
	t.Parallel()
	article := func(text string) string {
		return `<head><title>Apple</title><link rel=canonical href="/wiki/Apple"></head><main>` + text + `</main>`
	}
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Cookie") == "draft=1":
			html(w, "%s", article("a draft"))
		case r.URL.Path == "/wiki/Apple" || r.URL.Query().Get("title") == "Apple":
			html(w, "%s", article("a fruit"))
		default:
			http.NotFound(w, r)
		}
	})
	s := serve(t, policy("follow_canonical", "ignore_params ref", "path /index.php {\nfollow_params title\n}")+o.proxy())
	for range 2 {
		equal(t, "Cache-Control", s.expect("/index.php?title=Apple", 308, "/wiki/Apple").header.Get("Cache-Control"), "no-store")
		s.expect("/index.php?ref=a&title=Apple", 308, "/wiki/Apple?ref=a")
		s.expect("/index.php?title=Apple&oldid=3", 200, "")
		s.expect("/index.php?title=Apple", 200, "", "Cookie: draft=1")
		s.expect("/index.php?title=Apple", 200, "", subRequest...)
		s.expect("/other.php?title=Apple", 200, "")
	}
	for _, r := range o.probes() {
		equal(t, "a probe's query", r.URL.RawQuery, "")
	}
	s.reload(policy("mode rewrite", "follow_canonical", "follow_params title") + o.proxy())
	o.take()
	s.expect("/index.php?title=Apple", 200, "")
	equal(t, "requests under mode rewrite", len(o.clients()), 1)
}

func TestARefreshStubBecomesARedirect(t *testing.T) {
	t.Parallel()
	stub := func(tag, refresh string) string {
		return `<html><head><title>moved</title><link rel="canonical" href="` + tag + `"><meta http-equiv="refresh" content="` + refresh + `"></head></html>`
	}
	o := newOrigin(t, pages(map[string]string{
		"/new/": "<title>New</title>text", "/old/": stub("http://example.com/new/", "0; url=http://example.com/new/"), "/slow/": stub("/new/", "5; url=/new/"),
		"/split/": stub("/new/", "0; url=/"), "/dead/": stub("/lost/", "0; url=/lost/"), "/part/": stub("/new/", "0; url=/new/#part"),
	}))
	s := serve(t, policy("follow_canonical", "trailing_slash add")+o.proxy())
	for range 2 {
		s.expect("/old/", 308, "/new/")
		s.expect("/old", 308, "/new/")
		s.expect("/old/", 308, "/new/", "Cookie: a=b")
		for _, stays := range []string{"/slow/", "/split/", "/dead/", "/part/"} {
			s.expect(stays, 200, "")
		}
	}
}
