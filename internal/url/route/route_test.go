package route

import (
	"fmt"
	"strings"
	"testing"
)

// spellings gives, for the patterns that are meant, the ways in which routers write them.
var spellings = map[string]string{
	"[/u/*]":                       `/u/:id /u/[id] /u/{id} /u/$id /u/<id> /u/<int:id> /u/:user-id /u/:id(\d+) /u/{id:[0-9]{2}} /u/{id<\d+>} /u/[id=integer] /u/{post:slug} /u/{$id} /u/(\d+) /u/:id([^/]+) /u/{a}{b}`,
	"[/u/* /u/]":                   `/u/:id? /u/[[id]] /u/{id?} /u/($id) /u/{-$id} /u/{id:int?} /u/{page=1} /u/:id(\d+)?`,
	"[/u/* /u]":                    `/u(/:id) /u{/:id}`,
	"[/u/**]":                      `/u/* /u/** /u/:rest* /u/[...rest] /u/[[...rest]] /u/{*rest} /u/{**rest} /u/{rest...} /u/{rest:path} /u/{rest:.*} /u/<path:rest> /u/*rest /u/$ /u/(.*) /u/:rest(.*)*`,
	"[/u/*/**]":                    `/u/:rest+`,
	"[/u/**/edit]":                 `/u/[...rest]/edit /u/**/edit /u/<path:p>/edit`,
	"[/@*/posts/*]":                `/@:user/posts/:id /@[user]/posts/[id] /@{user}/posts/{id}`,
	"[/v*/*-*.pdf]":                `/v:version/:from-:to.pdf /v{n}/{from}-{to}.pdf`,
	"[/u/*.* /u/*]":                `/u/:id(.:format) /u/:id{.:ext}`,
	"[/u/edit /u/]":                `/u/edit?`,
	"[/*/u /u]":                    `/:lang?/u (/:lang)/u`,
	"[/%28shop%29/u /u]":           `/(shop)/u`,
	"[/u/]":                        `/u/{$} /u/`,
	"[/Help:Go_(game)/10:30/a$b/]": `/Help:Go_(game)/10:30/a$b/`,
}

func TestEachRoutersSpelling(t *testing.T) {
	t.Parallel()
	for want, routes := range spellings {
		for text := range strings.FieldsSeq(routes) {
			if got, err := Parse(text); fmt.Sprint(got) != want {
				t.Errorf("%s: got %v (%v), want %s", text, got, err, want)
			}
		}
	}
}

func TestARouteThatCouldMatchNothingIsAnError(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"users/:id":                 "starts with a slash",
		"/search?q=:term":           "leave out the query",
		"/#/users/:id":              "or fragment",
		"/a,/b":                     "looks like a list",
		"/a /b":                     "looks like a list",
		"/a\t200":                   "one route a line",
		"/a/../b":                   "dot segment",
		"/users/[id":                "never closes its [",
		"/users/id}":                "never opened",
		"/users/:":                  "without a name",
		"/users/{}":                 "without a name",
		`/users/\d+`:                "regular expression",
		`/users/$id/a$`:             "regular expression",
		"/a/*/b":                    "whole last segment",
		"/docs*":                    "whole last segment",
		"/docs/*.html":              "whole last segment",
		"/**/a/**/b":                "too many parts",
		strings.Repeat("/:a?", 9):   "more than 8 optional",
		strings.Repeat("/a", 1<<13): "longer than",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func setOf(t *testing.T, routes string) *Set {
	set := NewSet()
	for text := range strings.FieldsSeq(routes) {
		patterns, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, pattern := range patterns {
			set.Add(pattern)
		}
	}
	return set
}

func TestLookup(t *testing.T) {
	set := setOf(t, "/Settings/* /@:user/posts/:id /CAFÉ/menu /wiki/[...page]/edit /f/:name.:ext /n/:id/x /n/new/y /star/%2A")
	for want, paths := range map[Match]string{
		Exact:   "/settings /@ann/POSTS/1/ /%40ann/posts/a%2Fb /caf%C3%A9/Menu /wiki/edit /f/a.b /n/new/x /n/new/y /star/*",
		Open:    "/SETTINGS/team/x /wiki/a/b/edit",
		Unknown: "/ /ann/posts/1 /@ann/posts /@ann/posts/1/2 /wiki/a/b /f/ab /n/7/y /n//x /star/a /caf%C3/menu",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := set.Lookup(path); got != want {
				t.Errorf("%s: got %d, want %d", path, got, want)
			}
			if n := testing.AllocsPerRun(5, func() { set.Lookup(path) }); n != 0 {
				t.Errorf("%s: %v allocations", path, n)
			}
		}
	}
}

// FuzzParse checks that a route that loads matches something, and that any segment can be written as a route.
func FuzzParse(f *testing.F) {
	for _, routes := range spellings {
		for text := range strings.FieldsSeq(routes) {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		patterns, _ := Parse(text)
		for _, pattern := range patterns {
			set := NewSet()
			set.Add(pattern)
			if path := strings.ReplaceAll(string(pattern), "*", "x"); set.Lookup(path) == Unknown {
				t.Errorf("%s does not match %s", pattern, path)
			}
		}
		if patterns, err := Parse("/x" + Escape(text[:min(len(text), 1000)])); err != nil || len(patterns) != 1 || !patterns[0].IsLiteral() {
			t.Errorf("escaped, it is read as %v, %v", patterns, err)
		}
	})
}
