package redirects

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

// warnings returns what is said about a file's lines, each as "number: text".
func warnings(t *testing.T, name, text string) string {
	t.Helper()
	var said []string
	say := func(line moved.Line, message string) { said = append(said, fmt.Sprint(line.Number, ": ", message)) }
	r := Reader{LeftOut: say, Doubt: say, Line: func(line moved.Line) error {
		_, err := moved.Examples(line)
		return err
	}}
	if err := r.Read(name, strings.NewReader(text)); err != nil {
		t.Errorf("%q: %v", text, err)
	}
	return strings.Join(said, "\n")
}

func TestOtherToolsListsAreReadAsThoseToolsReadThem(t *testing.T) {
	t.Parallel()
	const wordpress = "\"/a\",\"/b\",0,302,\"url\",7,\"\",\"active\"\n\"/off\",\"/b\",0,301,\"url\",0,\"\",\"disabled\"\n" +
		"\"^/r/(.*)\",\"/s/$1\",1,301,\"url\",0,\"\",\"active\"\n\"/gone\",\"\",0,410,\"error\",0,\"\",\"active\"\n\"/p\",\"/q\",0,301,\"pass\",0,\"\",\"active\"\n"
	const fromWordPress = "/a /b 302; left out 3; left out 4; /gone  410; left out 6"
	for _, c := range []struct{ how, name, text, want string }{
		{"the entries of an nginx map", "_redirects", "# old\n/old /new;\n\"/a b\"  '/c' ; # why\n~^/r/(.*)$ /s/$1;\n/d\n  https://x.example/$is_args$args;\n/e /f/$arg_id;\n",
			"/old /new 301; /a b /c 301; left out 4; /d https://x.example/ 301; left out 7"},
		{"a whole nginx map", "map.conf", "map $request_uri $new {\r\n\tdefault \"\";\r\n\t/a\t/b; /c /d;\r\n\tinclude more.map;\r\n}\r\n", "/a /b 301; /c /d 301; left out 4"},
		{"WordPress's Redirection", "r.csv", "source,target,regex,code,type,hits,title,status\n" + wordpress, fromWordPress},
		{"that, with a column renamed", "r.csv", "source,target,regex,code,type,hits,title,note\n" + wordpress, fromWordPress},
		{"that, without a header", "r.csv", "/a,/b,0,302\n/r/.+,/s,1,301\n", "/a /b 302; left out 2"},
		{"Yoast", "r.csv", "Origin,Target,Type,Format\n/a,/b,307,plain\n/r/x.,/s,301,regex\n", "/a /b 307; left out 3"},
		{"a status in words", "r.csv", "from,to,status\n/a,/b,in use\n/c,/d,disabled\n", "/a /b 0; left out 3"},
		{"a switch", "r.csv", "from,to,enabled\n/a,/b,TRUE\n/c,/d,FALSE\n", "/a /b 0; left out 3"},
		{"a crawl's status beside the redirect's", "r.csv", "Old URL,Status,New URL,Redirect type\n/a,404,/b,302\n", "/a /b 302"},
		{"a crawler's list of chains", "r.csv", "Address,Redirect URL,Final URL\n/a,/b,/c\n", "/a /c 0"},
		{"titles beside the addresses", "r.csv", "Old Page Title,Old URL,New Title,New URL\nTeam,/a,About,/b\n", "/a /b 0"},
		{"other text under a telling heading", "r.csv", "Source,Target Keyword,Old URL,New URL\nGSC,shoes,/a,/b\n", "/a /b 0"},
		{"Cloudflare's Bulk Redirects", "r.csv",
			"a.example/x,https://b.example/y#top\na.example/q,https://b.example/q,302,TRUE\na.example/d/,https://b.example/e/,,true,,true,true\nc.example,https://b.example/,301,FALSE,FALSE,TRUE,FALSE\n",
			"a.example/x https://b.example/y?#top 301; a.example/q https://b.example/q 302; a.example/d/* https://b.example/e/:splat 301; c.example/* https://b.example/? 301"},
		{"a suggestion that has no target yet", "r.csv", "source,target,status,confidence\n/a,/b,301,sure\n/c,,,likely\n/d,,410,none\n", "/a /b 301; left out 3; /d  410"},
	} {
		if got, err := read(c.name, strings.NewReader(c.text)); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v", c.how, got, err)
		}
	}
}

func TestAnotherToolsPatternIsGivenInOurSpelling(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		`/articles/:n(\d+) /posts/:n`: "/articles/:n /posts/:n",
		`/a/([0-9]+) /b/$1`:           "/a/:part1 /b/:part1",
		`/docs/:path+ /d/:path+`:      "/docs/* /d/:splat",
		`/docs/:path* /d/:path*`:      "/docs/* /d/:splat",
		`^/old/(.*)\.html$ /new/$1`:   "/old/*.html /new/:splat",
		`/old/.* /new`:                "/old/* /new",
		`/old/* /new/$1`:              "/old/* /new/:splat",
		`/old/* /new/*`:               "/old/* /new/:splat",
		`/p/\d+ /new`:                 "write :name for one segment",
		`/blog/{slug} /posts/{slug}`:  "write :name for one segment",
	} {
		if got := warnings(t, "_redirects", line); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if got := warnings(t, "_redirects", "/wiki/Mercury_(planet) /a\n/C++ /b\n/index.* /\n/.* /404.html 404\n/s/:id?x=1 /t/:id\n/$5-deals /d"); got != "" {
		t.Errorf("plain addresses got %q", got)
	}
}

func TestADoubtfulTableGetsAWarning(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Old URL,Status,New URL\n/c,404,/d":                             `2: the row has a target and the status 404, so it does not redirect: if the column "Status"`,
		"Neue URL;Alte URL\n/neu;/alt":                                  `1: the headings are not known, so each row redirects from "Neue URL" to "Alte URL"`,
		"a.example/,https://b.example/,301,FALSE,TRUE":                  "1: the row includes subdomains",
		"a.example/d,https://b.example/,301,,,TRUE\na.example/d/e,/f\n": "2: Cloudflare takes the longest source",
		"Source,Old URL,New URL\n/page,/a,/b":                           `1: several headings could name the source or the target, and each row redirects from the column "Source"`,
		"/CSS/:hover,/hover":                                            "1: :hover is read as a placeholder",
		"/a:,/b":                                                        "1: the source ends in a colon",
		"/blog/[slug],/posts/[slug]":                                    "1: the brackets in the source",
		"/:year/:slug,/posts/:slug\n/a[1],/b":                           "",
		"Our redirects,\n/a,/b\n/sale,/,410\n/p/:id,/q/:id\n/p/x,/y":    "",
	} {
		if got := warnings(t, "t.csv", text); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAConfigurationFileIsNamed(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"# moved\nRedirect 301 /a /b\n":                            ".htaccess",
		"<IfModule mod_rewrite.c>\nRewriteEngine On\n":             ".htaccess",
		"Options -Indexes\nRewriteRule ^a$ /b [R=301,L]\n":         ".htaccess",
		`{"redirects": [{"source": "/a", "destination": "/b"}]}`:   "vercel.json",
		"# site\n[build]\npublish = \"dist\"\n[[redirects]]\n":     "netlify.toml",
		"server {\n  rewrite ^/a$ /b permanent;\n}\n":              "nginx's configuration",
		"example.com {\n\tredir /a /b\n}\n":                        "Caddyfile",
		"module.exports = {\n  async redirects() { return [] }\n}": "next.config.js",
		"<?xml version=\"1.0\"?><configuration>":                   "web.config",
	} {
		if _, err := read("rules", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAllBadLinesAreReportedAtOnce(t *testing.T) {
	t.Parallel()
	for bad, want := range map[int]int{11: 11, 5000: maxMistakes + 1} {
		for name, lines := range map[string]string{"_redirects": "/a /b\n/c\n", "t.csv": "/a,/b\n/c,\n"} {
			_, err := read(name, strings.NewReader(strings.Repeat(lines, bad)))
			if all, _ := errors.AsType[Mistakes](err); len(all) != want || all[want-1].Line != 2*want {
				t.Errorf("%d bad lines in %s: got %d", bad, name, len(all))
			}
		}
	}
}
