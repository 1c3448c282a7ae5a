package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestRedirectHeaders(t *testing.T) {
	t.Parallel()
	s := serve(t, "canonical\nrespond ok")
	equal(t, "Cache-Control", s.expect("/a//b", 308, "/a/b").header.Get("Cache-Control"), "private, no-store")
	s.expect("/{env.HOME}", 308, "/%7Benv.HOME%7D")
	s.expect("http://example.com/a//b?x", 308, "/a/b?x")
	equal(t, "OPTIONS *", s.send("OPTIONS", "example.com", "*").status, 200)
	c := must(dial(s.address))
	defer c.Close()
	fmt.Fprint(c, "GET /a//b HTTP/1.0\r\n\r\n")
	equal(t, "no Host", must(c.read("GET")).status, 200)
	s.reload("canonical {\nstatus 307\ncache_control no-store, max-age=0\n}")
	equal(t, "Cache-Control", s.expect("/a//b", 307, "/a/b").header.Get("Cache-Control"), "no-store, max-age=0")
}

func TestRewriteReachesLaterHandlersAndNotTheAccessLog(t *testing.T) {
	t.Parallel()
	root := folder(t, map[string]string{"docs/index.html": "docs", "admin/x": "secret"})
	s := serve(t, "log\ncanonical {\nmode rewrite\nlowercase_path\ntrailing_slash add\n}\nrespond /admin/* 403\nroot "+root+"\nfile_server")
	equal(t, "body", s.expect("/Docs", 200, "").body, "docs")
	s.expect("/x/..//%61dmin/x", 403, "")
	eventually(t, "the access log", func() bool { return len(s.logged("handled request")) >= 2 })
	lines := s.logged("handled request")
	equal(t, "lines, with no probe among them", len(lines), 2)
	equal(t, "logged target", lines[0].Request.URI, "/Docs")
	equal(t, "canonical_rules", fmt.Sprint(lines[0].CanonicalRules), "[lowercase_path trailing_slash]")
}

func TestEarlierRewriteIsNeverRedirectedTo(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, echo)
	s := serve(t, "route {\nrewrite /old* /internal//page\ncanonical"+o.proxy()+"}")
	equal(t, "upstream", s.expect("/old", 200, "").body, "/internal//page")
	s.expect("/old//x", 308, "/old/x")
}

func TestInternalRequestsPass(t *testing.T) {
	t.Parallel()
	root := folder(t, map[string]string{"index.html": `[{{httpInclude "/parts//head.html"}}]`, "parts/head.html": "head"})
	s := serve(t, "canonical {\nhost example.com\nstrip_extension\nverify off\n}\nroot "+root+"\ntemplates\nfile_server")
	equal(t, "body", s.expect("/", 200, "").body, "[head]")
}

func TestTrustedProxies(t *testing.T) {
	t.Parallel()
	const site = "canonical {\nscheme https\nhost example.com\ntrust_forwarded_host\n}\nrespond ok"
	untrusted := serve(t, site)
	for range 3 {
		untrusted.expect("/", 308, "https://example.com/", "X-Forwarded-Proto: https", "X-Forwarded-Host: example.net")
	}
	equal(t, "warnings", strings.Count(untrusted.output(), "trusted_proxies"), 1)

	s := serve(t, site, "servers {\ntrusted_proxies static 127.0.0.1/32\n}")
	s.expect("/", 200, "", "X-Forwarded-Proto: https")
	s.expect("/", 308, "https://example.com/", "X-Forwarded-Proto: http")
	s.expect("/", 308, "https://example.com/", "X-Forwarded-Proto: https", "X-Forwarded-Host: www.example.com")
	equal(t, "the proxy's own spelling", s.send("GET", "EXAMPLE.com.:443", "/", "X-Forwarded-Proto: https").status, 200)
	equal(t, "the proxy's own name", s.send("GET", "backend:8080", "/", "X-Forwarded-Proto: https", "X-Forwarded-Host: example.com").status, 200)
}

func TestResponseHeaders(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/own":
			w.Header().Set("Link", `</elsewhere>; rel="canonical"`)
		case "/old":
			http.Redirect(w, r, "/new?x=1", http.StatusFound)
			return
		case "/data":
			fmt.Fprint(w, "plain")
			return
		}
		html(w, "page")
	})
	s := serve(t, "canonical {\nhost example.com\nlink_header\nno_vary_search\nsort_params\nignore_params ref\n}"+o.proxy())
	r := s.send("GET", "example.com:81", "/a?q=1&ref=x")
	equal(t, "Link", r.header.Get("Link"), `<http://example.com/a?q=1>; rel="canonical"`)
	equal(t, "No-Vary-Search", r.header.Get("No-Vary-Search"), `key-order, params=("ref")`)
	equal(t, "the origin's Link", fmt.Sprint(s.get("/own").header["Link"]), `[</elsewhere>; rel="canonical"]`)
	equal(t, "Link on plain text", s.get("/data").header.Get("Link"), "")
	s.expect("/old?ref=x", 302, "/new?x=1&ref=x")
}

func TestShadowLogs(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{"/a/": "a", "/a": "a", "/leaf": "leaf"}))
	s := serve(t, "canonical {\nmode shadow\ntrailing_slash add\nignore_params ref\nencoded_slash reject\n}"+o.proxy())
	for _, target := range []string{"/a", "/a/?ref=1", "/a%2Fb/"} {
		s.get(target)
	}
	equal(t, "probes", len(o.probes()), 0)
	line := s.logged("would redirect")[0]
	equal(t, "line", fmt.Sprint(line.Level, " ", line.Logger, " ", line.URL, " ", line.Location, " ", line.Status, line.Rules, line.Verified),
		"info http.handlers.canonical http://example.com/a /a/ 308 [trailing_slash] false")
	equal(t, "would rewrite and reject", len(s.logged("would rewrite"))+len(s.logged("would reject")), 2)

	s.reload("canonical {\nmode shadow\nverify on\ntrailing_slash add\n}" + o.proxy())
	s.expect("/leaf", 200, "")
	s.expect("/a", 200, "")
	eventually(t, "verdicts off the request's path", func() bool {
		return s.conflicts("broken", "/leaf") == 1 && slices.ContainsFunc(s.logged("would redirect"), func(l logLine) bool { return l.Verified })
	})
	equal(t, "would_redirect", s.actions("would_redirect"), 2)
}

func TestOriginThatUndoesARule(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/shop" && !r.URL.Query().Has("sid"):
			http.Redirect(w, r, "/shop?sid=1", http.StatusFound)
		case r.URL.Path == "/www" && r.Host != "www.example.com":
			http.Redirect(w, r, "http://www.example.com/www", http.StatusFound)
		default:
			html(w, "page")
		}
	})
	const policy = "drop_params sid\nwww remove\n}"
	s := serve(t, "canonical {\n"+policy+o.proxy())
	for _, target := range []string{"/shop?sid=1", "/shop", "/www"} {
		last, _, hops := s.follow(target)
		if last.body != "page" || hops > 2 {
			t.Errorf("%s: %d after %d hops", target, last.status, hops)
		}
	}
	equal(t, "conflicts logged", len(s.logged("conflict")), 2)
	s.expect("/other?sid=1", 308, "/other")

	kept := serve(t, "canonical {\nignore_params sid\ntrailing_slash add\n}\nrespond /shop/ 404"+o.proxy())
	last, end, hops := kept.follow("/shop")
	equal(t, "on a path that keeps its shape", fmt.Sprint(last.body, end, hops), "page/shop?sid=11")

	shadow := serve(t, "canonical {\nmode shadow\n"+policy+o.proxy())
	shadow.get("/shop")
	eventually(t, "the conflict in shadow", func() bool { return shadow.conflicts("loop", "/shop?sid=1") == 1 })
}

func TestFailedReloadKeepsTheOldPolicy(t *testing.T) {
	t.Parallel()
	s := serve(t, "canonical {\nsort_params\n}\nrespond ok")
	for site, message := range map[string]string{
		"canonical {\ntrailing_slash yes\n}":               "add or remove",
		"canonical {\nguard {\nsitemap /no/such.xml\n}\n}": "/no/such.xml",
	} {
		_, body := s.adminCall("POST", "/load", s.caddyfile(s.site(site)))
		contains(t, body, "error", message)
		s.expect("/?b&a", 308, "/?a&b")
	}
}

func TestCachesSeeOneForm(t *testing.T) {
	t.Parallel()
	spellings := []string{
		"/docs/a~b/?x=1&y=2", "/docs/a~b?x=1&y=2", "/docs//a~b/?x=1&y=2", "//docs/a~b/?x=1&y=2", "/docs/./a~b/?x=1&y=2",
		"/docs/z/../a~b/?x=1&y=2", "/docs/a%7Eb/?x=1&y=2", "/docs/a%7eb/?x=1&y=2", "/%64ocs/a~b/?x=1&y=2", "/docs/a~b/index.html?x=1&y=2",
		"/docs/a~b/?y=2&x=1", "/docs/a~b/?x=1&&y=2", "/docs/a~b/?x=1&y=2&", "/docs/a~b/?x=%31&y=2", "/docs/a~b/?x=1&y=2&utm_source=a",
		"/docs/a~b/?utm_medium=b&y=2&x=1", "/Docs/A~B/?x=1&y=2", "/docs/a~b//?x=1&y=2", "/docs/a~b/.?x=1&y=2", "/docs/a~b/?gclid=1&x=1&y=2",
	}
	const policy = "canonical {\ntrailing_slash add\nstrip_index\nlowercase_path\nsort_params\nverify off\n%s preset:tracking\n}\nreverse_proxy %s"
	for _, place := range []string{"in front", "behind"} {
		t.Run(place, func(t *testing.T) {
			o := newOrigin(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Cache-Control", "public, max-age=600")
				html(w, "page")
			})
			var entry *process
			if place == "in front" {
				entry = varnish(t, serve(t, fmt.Sprintf(policy, "drop_params", o.address)).address)
			} else {
				entry = serve(t, fmt.Sprintf(policy, "ignore_params", varnish(t, o.address).address)).process
			}
			o.take()
			for _, target := range slices.Backward(spellings) {
				r := entry.get(target)
				if r.status == 308 {
					r = entry.get(r.location())
				}
				equal(t, target, r.body, "page")
			}
			equal(t, "fetches", len(o.take()), 1)
			equal(t, "the clean URL", entry.get(spellings[0]).status, 200)
		})
	}
}
