package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

const trustLoopback = "servers {\ntrusted_proxies static 127.0.0.1/32\n}"

func TestEarlierDirectivesSeeTheRewrittenPath(t *testing.T) {
	t.Parallel()
	public, admin := folder(t, map[string]string{"admin/index.html": "wrong root"}), folder(t, map[string]string{"admin/index.html": "admin"})
	s := serve(t, "", "metrics")
	s.load("http://example.com" + s.site(`log
log_append site main
header Strict-Transport-Security max-age=1
header {
	+X-Once deferred
	defer
}
header +X-Plain once
header /admin/* Content-Security-Policy none
map {path} {area} {
	/admin/ private
	/tool/ private
	default public
}
vars /tool/* owner staff
request_body /upload/* {
	max_size 4
}
root `+public+`
root /admin/* `+admin+`
`+policy("mode rewrite", "trailing_slash add", "methods GET HEAD POST", "path /upload/* {\nverify off\n}", "path /tool/* {\nverify off\n}")+`
respond /tool/ "{area} {vars.owner}"
reverse_proxy /upload/ `+newOrigin(t, func(_ http.ResponseWriter, r *http.Request) { _ = r.ParseForm() }).address+`
file_server`))
	for range 2 {
		r := s.expect("/admin", 200, "")
		equal(t, "root and headers", fmt.Sprint(r.body, r.header["Content-Security-Policy"], r.header["Strict-Transport-Security"], r.header["X-Once"], r.header["X-Plain"]),
			"admin[none] [max-age=1] [deferred] [once]")
	}
	equal(t, "map and vars", s.expect("/tool", 200, "").body, "private staff")
	c := must(dial(s.address))
	defer c.Close()
	fmt.Fprint(c, request("POST", "example.com", "/upload", "Content-Length: 9", "Content-Type: application/x-www-form-urlencoded"), "a=1234567")
	equal(t, "request_body", must(c.read("POST")).status, 413)
	eventually(t, "one line for each request", func() bool { return strings.Count(s.output(), `"site":"main"`) == 4 })
	equal(t, "counted once", s.actions("rewrite"), 4)
}

func TestTheSitesHeadersReachARedirect(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Origin", "1")
		pages(map[string]string{"/a": "a", "/a/": "a"})(w, r)
	})
	s := serve(t, "header {\nStrict-Transport-Security max-age=1\n-Server\n}\nheader Vary Accept-Language\n"+addSlash+o.proxy())
	r := s.expect("/a", 308, "/a/")
	equal(t, "headers", fmt.Sprint(r.header["Strict-Transport-Security"], r.header["Server"], r.header["X-Origin"], r.body), "[max-age=1] [] []")
	contains(t, strings.Join(r.header["Vary"], ", "), "Accept-Language", "Origin", "Sec-Fetch-Mode")

	const warning = "a deferred header directive"
	equal(t, "warnings so far", len(s.logged(warning)), 0)
	s.reload("header >Cache-Control \"public, max-age=31536000\"\ncanonical\nrespond ok")
	s.expect("//a", 308, "/a")
	s.expect("//b", 308, "/b")
	eventually(t, "one warning", func() bool { return len(s.logged(warning)) == 1 })

	for _, fix := range []string{"header ?Cache-Control public", "header {\nCache-Control public\nmatch status 2xx\n}"} {
		s.reload(fix + "\ncanonical\nrespond ok")
		equal(t, fix, s.expect("//a", 308, "/a").header.Get("Cache-Control")+" "+s.get("/a").header.Get("Cache-Control"), "private, no-store public")
	}
}

func TestEveryProxysSchemeHeaderIsRead(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("scheme https", "host example.com", "trust_forwarded_host")+"respond ok", trustLoopback)
	for _, header := range []string{"CloudFront-Forwarded-Proto: %s", "Forwarded: for=192.0.2.7;Proto=%s, for=10.0.0.1;proto=http", `Forwarded: proto="%s"`} {
		s.expect("/", 200, "", fmt.Sprintf(header, "https"))
		s.expect("/"+header[:9]+fmt.Sprint(len(header)), 308, "https://example.com/"+header[:9]+fmt.Sprint(len(header)), fmt.Sprintf(header, "http"))
	}
	s.expect("/", 200, "", "CloudFront-Forwarded-Proto: https", "X-Forwarded-Proto: http")
	s.expect("/", 308, "https://example.com/", "Forwarded: proto=https;host=www.example.com")
	equal(t, "warnings", len(s.logged("scheme https keeps")), 0)
}

func TestALoopThroughAProxyIsNotSilent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ global, header, warning string }{
		"a trusted proxy that names no scheme":  {trustLoopback, "X-Forwarded-For: 192.0.2.7", "scheme https keeps"},
		"a trusted proxy that always says http": {trustLoopback, "X-Forwarded-Proto: http", "scheme https keeps"},
		"an unlisted proxy":                     {"", "Via: 1.1 cdn", "scheme https keeps"},
		"an unlisted CloudFront":                {"", "CloudFront-Forwarded-Proto: https", "ignoring X-Forwarded-Proto"},
	} {
		s := serve(t, policy("scheme https")+"respond ok", c.global)
		for range 5 {
			s.expect("/", 308, "https://example.com/", c.header)
		}
		equal(t, name, len(s.logged(c.warning)), 1)
	}
}

func TestAHealthCheckByAddressPassesUnderExcept(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("scheme https", "host example.com", "except /healthz")+"respond ok")
	equal(t, "by address", s.send("GET", "10.0.0.5:8080", "/healthz").status, 200)
	equal(t, "another path", s.send("GET", "10.0.0.5:8080", "/").location(), "https://example.com/")
	s.expect("/healthz", 308, "https://example.com/healthz")
}

func TestLinkHeaderNeverContradictsTheTag(t *testing.T) {
	t.Parallel()
	tagged := func(path string) string {
		return "<html><head>" + strings.Repeat("<meta name=a content=b>", 2000) + `<link rel=canonical href="` + path + `"></head><body>page`
	}
	o := newOrigin(t, compressing(pages(map[string]string{"/same": tagged("/same"), "/other": tagged("/elsewhere"), "/none": "<p>page"})))
	s := serve(t, policy("host example.com", "link_header")+o.proxy())
	for _, encoding := range []string{"identity", "gzip", "br", "zstd"} {
		for path, want := range map[string]string{"/same": `<http://example.com/same>; rel="canonical"`, "/none": `<http://example.com/none>; rel="canonical"`, "/other": ""} {
			r := s.expect(path, 200, "", "Accept-Encoding: "+encoding)
			equal(t, path+" "+encoding, r.header.Get("Link"), want)
			equal(t, "whole", strings.HasSuffix(r.body, "page"), true)
		}
	}
}

// The recipe's rewrite gives a PURGE the key that the GET had.
func TestPurgeFindsTheSortedKey(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, echo)
	s := serve(t, policy("mode rewrite", "methods GET HEAD PURGE", "sort_params")+o.proxy())
	equal(t, "purged", s.send("PURGE", "example.com", "/a?b=1&a=2").body, s.get("/a?b=1&a=2").body)
	equal(t, "key", s.get("/a?b=1&a=2").body, "/a?a=2&b=1")
}

// Chromium keeps the redirect of a navigation. It must not replay that to the page's
// own fetch, whose result a service worker may cache, nor to another site's.
func TestABrowsersKeptRedirectSparesItsOtherRequests(t *testing.T) {
	t.Parallel()
	const own = `<body><iframe src="/docs/index.html" onload="fetch('/docs/index.html').then(r =>
		document.body.append('framed ' + frames[0].location.pathname + ', redirected ' + r.redirected))"></iframe>`
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		pages(map[string]string{"/": own, "/docs/": "docs", "/docs/index.html": "docs"})(w, r)
	})
	s := serve(t, policy("strip_index")+o.proxy())
	contains(t, testenv.DumpDOM(t, "http://"+s.address+"/"), "framed /docs/, redirected false")

	other := newOrigin(t, func(w http.ResponseWriter, _ *http.Request) {
		html(w, `<body><iframe src="http://%[1]s/docs/index.html" onload="fetch('http://%[1]s/docs/index.html').then(r =>
			document.body.append('fetched ' + r.status), e => document.body.append('failed'))"></iframe>`, s.address)
	})
	contains(t, testenv.DumpDOM(t, "http://"+other.address+"/"), "fetched 200")
}
