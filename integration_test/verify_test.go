package integration

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const addSlash = "canonical {\ntrailing_slash add\n}"

func TestVerdictTable(t *testing.T) {
	t.Parallel()
	const gallery = `<img src="pic.png">`
	o := newOrigin(t, pages(map[string]string{
		"/same": "one", "/same/": "one", "/missing/": "one", "/gone": "410", "/gone/": "one", "/moved": "-> /moved/", "/moved/": "one",
		"/clash": "one", "/clash/": "two", "/loop": "one", "/loop/": "-> /loop", "/leaf": "one", "/away": "one", "/away/": "-> /login",
		"/admin": "secret", "/admin/": "403", "/a/gallery": gallery, "/a/gallery/": gallery, "/a/pic.png": "picture", "/down": "one", "/down/": "503",
	}))
	s := serve(t, addSlash+o.proxy())
	for range 2 {
		for _, path := range []string{"/same", "/missing", "/gone", "/moved"} {
			s.expect(path+"?q=1", 308, path+"/?q=1")
		}
		for path, kind := range map[string]string{"/clash": "collision", "/loop": "loop", "/leaf": "broken", "/away": "broken", "/a/gallery": "relative_links"} {
			s.expect(path, 200, "")
			equal(t, kind+" logged once", s.conflicts(kind, path), 1)
		}
		equal(t, "side door", s.expect("/admin", 308, "/admin/").header.Get("Cache-Control"), "no-store")
		equal(t, "side_door logged once", s.conflicts("side_door", "/admin"), 1)
	}
	s.expect("/down", 200, "")
	s.expect("/nothing", 404, "")
	s.expect("//leaf?", 308, "/leaf")
	equal(t, "faults", s.metric(`caddy_canonical_unverified_total{reason="fault"}`), 1)
	equal(t, "collisions", s.metric(`caddy_canonical_conflicts_total{kind="collision"}`), 2)

	s.reload(addSlash)
	s.expect("/unhandled", 200, "")
	equal(t, "unhandled", s.metric(`caddy_canonical_unverified_total{reason="unhandled"}`), 1)
}

func TestAccessRuleOfCaddyCoversBothSpellings(t *testing.T) {
	t.Parallel()
	s := serve(t, addSlash+"\nrespond /admin/* 403\nrespond open")
	last, _, _ := s.follow("/admin")
	equal(t, "status", last.status, 403)
}

func TestRewriteKeepsAPageInItsDirectory(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{"/guide": "-> /guide/", "/guide/": `<a href="api">api</a>`}))
	s := serve(t, "canonical {\nmode rewrite\ntrailing_slash add\n}"+o.proxy())
	s.expect("/guide", 301, "/guide/")
	equal(t, "conflict", s.conflicts("relative_links", "/guide"), 1)
}

func TestProbesAreAnonymousAndSpareSecrets(t *testing.T) {
	t.Parallel()
	var used sync.Map
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(strings.TrimSuffix(r.URL.Path, "/")+r.URL.RawQuery, true); again && strings.HasPrefix(r.URL.Path, "/once") {
			w.WriteHeader(http.StatusGone)
		}
		html(w, "<p nonce=%s>at %s, %s", rand.Text(), r.URL.Path, time.Now().Format(time.RFC3339Nano))
	})
	s := serve(t, addSlash+o.proxy())
	for _, link := range []string{"/once/3f2b8c1e-9a47-4d60-b1c5-0e7f6a2d9b34", "/once/a81fK20dLq93mZx7Pw45"} {
		s.send("HEAD", "example.com", link+"?unused")
		s.get(link + "?other")
		equal(t, "probes before the link's own GET", len(o.probes()), 0)
		last, _, _ := s.follow(link)
		equal(t, link, last.status, 200)
		o.take()
	}

	s.expect("/page?token=private", 308, "/page/?token=private", "Cookie: a=private", "Authorization: Bearer private", "X-Custom: private", "Accept-Language: private")
	probes := o.probes()
	equal(t, "some probes", len(probes) > 0, true)
	for _, r := range probes {
		equal(t, "headers", fmt.Sprint(slices.Sorted(maps.Keys(r.Header))), "[Accept Accept-Encoding Cache-Control User-Agent Via X-Forwarded-For X-Forwarded-Host X-Forwarded-Proto]")
		equal(t, "client and query", r.Header.Get("X-Forwarded-For")+r.URL.RawQuery, "192.0.2.1")
	}
	s.expect("/page", 308, "/page/", "User-Agent: caddy-canonical-probe")
}

func TestConcurrentRequestsShareOneVerification(t *testing.T) {
	site := pages(map[string]string{"/a": "page", "/a/": "page"})
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) { time.Sleep(50 * time.Millisecond); site(w, r) })
	s := serve(t, addSlash+o.proxy())
	conns := make([]*conn, 1000)
	for i := range conns {
		conns[i] = must(dial(s.address))
		defer conns[i].Close()
	}
	var clients sync.WaitGroup
	for _, c := range conns {
		clients.Go(func() { contains(t, "200 308", fmt.Sprint(must(c.send("GET", "example.com", "/a")).status)) })
	}
	clients.Wait()
	// On a busy machine a client's patience may run out, and it is served.
	equal(t, "redirects and time-outs", s.actions("redirect")+s.metric(`caddy_canonical_unverified_total{reason="timeout"}`), len(conns))
	eventually(t, "the verdict", func() bool { return s.get("/a").status == 308 })
	equal(t, "probes: two spellings and two missing names", len(o.probes()), 4)
	s.expect("/a", 308, "/a/")
	equal(t, "requests for a cached verdict", len(o.take()), 0)

	status, _ := s.adminCall("DELETE", "/canonical/cache", "")
	s.expect("/a", 308, "/a/")
	equal(t, "after DELETE", fmt.Sprint(status, len(o.probes())), "200 4")
}

func TestVerdictIsRefreshedWithoutWaiting(t *testing.T) {
	var changed atomic.Bool
	held := make(chan struct{})
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if changed.Load() && r.URL.Path == "/a/" {
			<-held
			http.NotFound(w, r)
		} else if !strings.HasPrefix(r.URL.Path+"/", "/a/") {
			http.NotFound(w, r)
		}
	})
	s := serve(t, "canonical {\ntrailing_slash add\ncache_ttl 2s\n}"+o.proxy())
	s.expect("/a", 308, "/a/")
	o.take()
	changed.Store(true)
	eventually(t, "a refresh", func() bool { s.expect("/a", 308, "/a/"); return len(o.probes()) > 0 })
	s.expect("/a", 308, "/a/")
	close(held)
	eventually(t, "the new verdict", func() bool { return s.get("/a").status == 200 })
}

func TestFaultyOriginLeavesTheShape(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/slow/":
			<-r.Context().Done()
		case "/reset/":
			html(w, "half")
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		case "/endless/":
			for r.Context().Err() == nil {
				html(w, "%s", strings.Repeat("more ", 1000))
			}
		default:
			html(w, "page")
		}
	})
	s := serve(t, addSlash+"\nabort /abort/\nreverse_proxy /dead/ "+freeAddress()+o.proxy())
	for _, path := range []string{"/slow", "/reset", "/endless", "/abort", "/dead"} {
		equal(t, path, s.expect(path, 200, "").body, "page")
	}
	equal(t, "time-outs", s.metric(`caddy_canonical_unverified_total{reason="timeout"}`), 1)
}
