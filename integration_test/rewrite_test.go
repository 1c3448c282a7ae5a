package integration

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

const rewriteWarning = "cannot rewrite"

func TestARewriteBehindAnEditingHandlerBecomesA307(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/auth" {
			echo(w, r)
		}
	})
	directive := policy("mode rewrite", "methods GET HEAD POST", "sort_params", "ignore_params ref", "trailing_slash add", "verify off")
	s := serve(t, "")
	for before, name := range map[string]string{
		"request_header X-A b":                           "request_header",
		"rewrite /never /used":                           "rewrite",
		"try_files {path}":                               "try_files",
		"forward_auth " + o.address + " {\nuri /auth\n}": "forward_auth",
		"templates":                                      "templates",
		"intercept":                                      "intercept",
		"request_body {\nset text\n}":                    "request_body",
		"push":                                           "push",
	} {
		s.reload("route {\n" + before + "\n" + directive + o.proxy() + "}")
		warnings := len(s.logged(rewriteWarning))
		equal(t, name+": Cache-Control", s.expect("/a?b=1&ref=x&a=2", 307, "/a/?a=2&b=1&ref=x").header.Get("Cache-Control"), "no-store")
		equal(t, name+": a query", s.expect("/a/?b=1&ref=x&a=2", 200, "").body, "/a/?b=1&a=2")
		equal(t, name+": a sub-request", s.expect("/a?b=1&a=2", 200, "", subRequest...).body, "/a?b=1&a=2")
		equal(t, name+": a POST", s.send("POST", "example.com", "/a", "Content-Length: 0").body, "/a")
		logged := s.logged(rewriteWarning)
		equal(t, name+": warnings", len(logged), warnings+1)
		contains(t, logged[len(logged)-1].Msg, name, "move canonical ahead of it")
	}
}

func TestARewriteBehindHarmlessHandlersIsMade(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, echo)
	directive := policy("mode rewrite", "sort_params", "trailing_slash add", "verify off")
	const harmless = "vars a b\nmap {path} {c} {\ndefault d\n}\nroot /srv\nheader X-A b\nencode gzip\nrequest_body {\nmax_size 1MB\n}\ntimeouts {\nread_timeout 1m\n}\n" +
		"log_append a b\nbasic_auth " + staffAccount + "\nredir /old /new\nrespond /health ok\n"
	s := serve(t, "")
	for name, sites := range map[string]string{
		"route":                   s.site("route {\n" + harmless + directive + o.proxy() + "}"),
		"beside another handle":   s.site("handle_path /api/* {\nrequest_header X-A b\n}\nhandle {\n" + directive + o.proxy() + "}"),
		"after a route that ends": s.site("route /api/* {\nuri strip_prefix /api" + o.proxy() + "}\nroute {\n" + directive + o.proxy() + "}"),
		"invoke":                  "&(ours) {\n" + directive + "}\n" + s.site(harmless+"invoke ours"+o.proxy()),
		"after another site":      "http://other.example" + s.site("templates") + "http://example.com" + s.site(directive+o.proxy()),
	} {
		s.load(sites)
		equal(t, name, s.expect("/a?b=1&a=2", 200, "", staffLogin).body, "/a/?a=2&b=1")
	}
	equal(t, "warnings", len(s.logged(rewriteWarning)), 0)
}

func TestNoDeferredHeaderAppliesTwice(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("text ", 500)
	o := newOrigin(t, pages(map[string]string{"/account/": "-> /login", "/a": long, "/a/": long}))
	for _, global := range []string{"", "metrics"} {
		s := serve(t, "route {\nheader >Location ^/ /app/\nheader {\n+X-Once a\ndefer\n}\nencode gzip\n"+
			policy("mode rewrite", "trailing_slash add", "path /account {\nverify off\n}")+o.proxy()+"}", global)
		s.expect("/account", 301, "/app/login", "Accept-Encoding: gzip")
		for range 2 { // the first goes ahead of the probes
			r := s.expect("/a", 200, "", "Accept-Encoding: gzip")
			equal(t, "headers and body", fmt.Sprint(r.header["X-Once"], r.header["Content-Encoding"], r.body == long), "[a] [gzip] true")
		}
	}
	s := serve(t, "header {\n+X-Once a\ndefer\n}\n"+policy("mode rewrite", "trailing_slash add")+o.proxy(), "metrics")
	equal(t, "on a site without a host, with metrics", fmt.Sprint(s.get("/a").header["X-Once"]), "[a]")
}

func TestARewrittenBodyArrivesOnce(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path, " ", string(must(io.ReadAll(r.Body))))
	})
	s := serve(t, policy("mode rewrite", "methods POST")+o.proxy())
	c := must(dial(s.address))
	defer c.Close()
	fmt.Fprint(c, request("POST", "example.com", "/a//b", "Content-Length: 4"), "text")
	equal(t, "answer", must(c.read("POST")).body, "/a/b text")
}

func TestAHostRewriteStaysInItsSite(t *testing.T) {
	t.Parallel()
	directive := policy("mode rewrite", "www remove", "verify off", "trailing_slash add")
	const errors = "error /lost/ 404\nhandle_errors {\nrespond \"lost at {host}{uri}\"\n}\n"
	s := serve(t, "")
	ask := func(target string) string {
		r := s.send("GET", "www.example.com", target)
		return fmt.Sprint(r.status, " ", r.body, r.location())
	}

	s.load("http://www.example.com" + s.site(directive+errors+"respond {host}{uri}"))
	equal(t, "a host that no site claims", ask("/a"), "200 example.com/a/")
	equal(t, "its error routes", ask("/lost"), "404 lost at example.com/lost/")

	s.load("http://www.example.com" + s.site(directive+"respond {host}{uri}") + "http://example.com" + s.site("respond other"))
	equal(t, "another site's host", ask("/a/"), "200 www.example.com/a/")
	equal(t, "with a path that changes", ask("/a"), "307 /a/")
	equal(t, "warnings", len(s.logged(rewriteWarning)), 1)

	s.load("http://www.example.com" + s.site(directive+"@www host www.example.com\nbasic_auth @www "+staffAccount+"\nrespond private"))
	equal(t, "a rule that only the old host has", ask("/a/"), "401 ")
}
