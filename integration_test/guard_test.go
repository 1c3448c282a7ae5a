package integration

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	stdhtml "html"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const guardBlock = "canonical {\nguard {\nroutes /users/:id/posts /docs/*\n}\n}\n"

var shell = "<!doctype html><title>App</title><div id=app></div>" + strings.Repeat("<p>the same for every path</p>", 40)

// compressing packs a handler's response as the client asks.
func compressing(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var z io.WriteCloser
		switch r.Header.Get("Accept-Encoding") {
		case "gzip":
			z = gzip.NewWriter(w)
		case "br":
			z = brotli.NewWriter(w)
		case "zstd":
			z = must(zstd.NewWriter(w))
		default:
			next(w, r)
			return
		}
		defer z.Close()
		w.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
		next(packedWriter{w, z}, r)
	}
}

type packedWriter struct {
	http.ResponseWriter
	z io.Writer
}

func (w packedWriter) Write(p []byte) (int, error) { return w.z.Write(p) }

// expectRefusals asks for a junk path in every way that could hide the catch-all.
func (s *server) expectRefusals(target, body string) {
	s.t.Helper()
	validators := s.get("/docs/known").header
	for _, header := range []string{
		"Accept: */*", "Accept-Encoding: gzip", "Accept-Encoding: br", "Accept-Encoding: zstd", "Range: bytes=0-9", "Range: bytes=0-3,8-9",
		"If-None-Match: " + validators.Get("Etag"), "If-Modified-Since: " + validators.Get("Last-Modified"), "Cookie: a=b",
	} {
		r := s.expect(target, 404, "", header)
		contains(s.t, r.body, body)
		equal(s.t, header, r.header.Get("Cache-Control")+r.header.Get("Etag")+r.header.Get("Last-Modified")+r.header.Get("Content-Range"), "no-store")
	}
	equal(s.t, "HEAD", s.send("HEAD", "example.com", target).status, 404)
}

func TestGuardRefusesCatchAlls(t *testing.T) {
	t.Parallel()
	root := folder(t, map[string]string{"index.html": shell, "img/img/img/img/x.png": "picture", "a/b/real.html": shell + "and more"})
	serving := func(body func(r *http.Request) string) func(t *testing.T) string {
		return func(t *testing.T) string {
			return newOrigin(t, compressing(func(w http.ResponseWriter, r *http.Request) {
				if text, err := os.ReadFile(filepath.Join(root, r.URL.Path)); err == nil {
					w.Header().Set("Content-Type", map[string]string{".png": "image/png", ".html": "text/html"}[filepath.Ext(r.URL.Path)])
					_, _ = w.Write(text)
				} else {
					html(w, "%s", body(r))
				}
			})).proxy()
		}
	}
	for name, site := range map[string]func(t *testing.T) string{
		"Caddy": func(*testing.T) string {
			return "root " + root + "\nencode zstd gzip\ntry_files {path} /index.html\nfile_server"
		},
		"handle_errors": func(*testing.T) string {
			return "root " + root + "\nfile_server\nhandle_errors {\nrewrite /index.html\nfile_server {\nstatus 200\n}\n}"
		},
		"nginx": func(t *testing.T) string {
			return "reverse_proxy " + nginx(t, "root "+root+"; try_files $uri /index.html;").address
		},
		"nonce": serving(func(*http.Request) string { return `<script data-x="` + rand.Text() + `"></script>` + shell }),
		"quoted path": serving(func(r *http.Request) string {
			return "<h1>No " + stdhtml.EscapeString(r.URL.Path) + " here</h1>" + shell
		}),
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, guardBlock+site(t))
			s.expectRefusals("/a/b/c", shell)
			s.expectRefusals("/it's/a&b/deep/", shell)
			s.expect("/docs/x/x/x/x", 404, "")
			equal(t, "a missing script", s.expect("/gone.js", 404, "").body, "404 Not Found\n")
			for _, real := range []string{"/", "/shallow", "/two/deep", "/users/7/posts", "/docs/a/b/c", "/img/img/img/img/x.png", "/a/b/real.html"} {
				s.expect(real, 200, "")
			}
			if etag := s.get("/a/b/real.html").header.Get("Etag"); etag != "" {
				s.expect("/a/b/real.html", 304, "", "If-None-Match: "+etag)
				equal(t, "a real range", s.expect("/a/b/real.html", 206, "", "Range: bytes=0-4").body, "<!doc")
			}
		})
	}
}

func TestGuardFollowsPrefixesDeploymentsAndUsers(t *testing.T) {
	t.Parallel()
	var version atomic.Int32
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		switch first, _, _ := strings.Cut(r.URL.Path[1:], "/"); {
		case first == "api":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"items":[]}`)
		case first == "app" && r.Header.Get("Cookie") == "user=1":
			html(w, "%s<p>your orders", shell)
		case first == "app":
			html(w, "%s<p>%s", shell, []string{"old build", "the new one"}[version.Load()])
		case r.URL.Path == "/real/deep/page":
			html(w, "real")
		default:
			http.NotFound(w, r)
		}
	})
	s := serve(t, "canonical {\ntrailing_slash add\nguard {\nstatus 410\n}\n}"+o.proxy())
	s.expect("/app/a/b", 410, "")
	eventually(t, "the warning about routes", func() bool { return strings.Contains(s.output(), "single-page app") })
	s.expect("/app/a/b/", 200, "", "Cookie: user=1")
	s.expect("/app/a/b/", 410, "", "Cookie: stranger=1")
	s.expect("/api/v1/items/", 200, "")
	s.expect("/real/deep/page", 200, "")
	s.expect("/other/deep/page", 404, "")
	version.Store(1)
	eventually(t, "the new shell refused", func() bool { r := s.get("/app/a/c/"); return r.status == 410 && strings.Contains(r.body, "new one") })
}

func TestGuardInShadowOnlyLogs(t *testing.T) {
	t.Parallel()
	site := "root " + folder(t, map[string]string{"index.html": shell}) + "\ntry_files {path} /index.html\nfile_server"
	for _, policy := range []string{"mode shadow", "rule guard shadow"} {
		s := serve(t, "canonical {\n"+policy+"\nguard {\nfacets 0 size\n}\n}\n"+site)
		r := s.expect("/a/b/c?size=1", 200, "")
		equal(t, "untouched", fmt.Sprint(r.body == shell, r.header.Get("Etag") != "", r.header["X-Robots-Tag"]), "true true []")
		eventually(t, "would refuse", func() bool { return len(s.logged("would refuse")) == 1 })
	}
}

func TestKnownPathsAreReloaded(t *testing.T) {
	t.Parallel()
	sitemap := func(path string) string {
		return `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://example.com` + path + "</loc></url></urlset>"
	}
	root := folder(t, map[string]string{"index.html": shell, "sitemap.xml": sitemap("/a/%62/one/index.html"), "routes.txt": "# comment\r\n/r/:id/x\r\n"})
	s := serve(t, fmt.Sprintf("canonical {\nstrip_index\nguard {\nsitemap %[1]s/sitemap.xml\nroutes_file %[1]s/routes.txt\n}\n}\nroot %[1]s\ntry_files {path} /index.html\nfile_server", root))
	s.expect("/a/b/one/", 200, "")
	s.expect("/r/1/x", 200, "")
	s.expect("/a/b/two", 404, "")
	write(t, root+"/sitemap.xml", sitemap("/a/b/two"))
	eventually(t, "the new list", func() bool { return s.get("/a/b/two").status == 200 })
	s.expect("/a/b/one/", 404, "")
	write(t, root+"/sitemap.xml", "<urlset>\n<url><loc>")
	eventually(t, "a warning", func() bool { return len(s.logged("cannot reload known paths")) == 1 })
	s.expect("/a/b/two", 200, "")
	contains(t, finish(t, caddyCommand(t, "validate", "--config", s.config)).stderr, "sitemap.xml:2")
}

func TestGuardWarnsWhenItRefusesAShellAndKnowsNoPath(t *testing.T) {
	t.Parallel()
	app := newOrigin(t, func(w http.ResponseWriter, _ *http.Request) { html(w, "%s", shell) })
	cms := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		html(w, "%s", cmp.Or(map[string]string{"/": "home"}[r.URL.Path], "nothing found"))
	})
	s := serve(t, "")
	warnings := func() int { return len(s.logged("the guard knows no routes")) }
	for options, origin := range map[string]*origin{"": cms, "routes /x/y/z": app, "routes /:id": app} {
		s.reload("canonical {\nguard {\n" + options + "\n}\n}" + origin.proxy())
		s.expect("/a/b/c", 404, "")
	}
	for i, options := range []string{"", "routes_file " + file(t, "routes.txt", "")} {
		s.reload("canonical {\nguard {\n" + options + "\n}\n}" + app.proxy())
		s.expect("/a/b/c", 404, "")
		eventually(t, "the warning", func() bool { return warnings() > i })
	}
	equal(t, "warnings", warnings(), 2)
}

// Each handler waits for the client to have what it sent, so anything held back for good would hang.
func TestGuardLetsStreamsPass(t *testing.T) {
	t.Parallel()
	received := make(chan struct{})
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		switch filepath.Base(r.URL.Path) {
		case "events", "page", "like-shell":
			mediaType, start := "text/html", "first piece of data."
			if strings.HasSuffix(r.URL.Path, "events") {
				mediaType = "text/event-stream"
			} else if strings.HasSuffix(r.URL.Path, "shell") {
				start = shell[:20]
			}
			w.Header().Set("Content-Type", mediaType)
			fmt.Fprint(w, start)
			_ = http.NewResponseController(w).Flush()
			<-received
		case "socket":
			c, _, _ := http.NewResponseController(w).Hijack()
			defer c.Close()
			fmt.Fprint(c, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			_, _ = io.Copy(c, c)
		case "hints":
			w.Header().Set("Link", "</a.css>; rel=preload")
			w.WriteHeader(http.StatusEarlyHints)
			w.Header().Set("Trailer", "Sum")
			html(w, "real")
			w.Header().Set("Sum", "42")
		case "big.zip":
			http.ServeContent(w, r, "big.zip", time.Unix(1e9, 0), strings.NewReader(strings.Repeat("z", 8<<20)))
		default:
			html(w, "%s", shell)
		}
	})
	s := serve(t, guardBlock+o.proxy())
	s.expect("/a/b/junk", 404, "")
	for _, name := range []string{"events", "page", "like-shell"} {
		response := must(http.Get("http://" + s.address + "/a/b/" + name))
		_, err := io.ReadFull(response.Body, make([]byte, 20))
		equal(t, name, fmt.Sprint(response.StatusCode, err), "200 <nil>")
		received <- struct{}{}
		response.Body.Close()
	}
	c := must(dial(s.address))
	defer c.Close()
	equal(t, "early hints", must(c.send("GET", "example.com", "/a/b/hints", "TE: trailers")).status, 103)
	r := must(c.read("GET"))
	equal(t, "body and trailer", r.body+r.trailer.Get("Sum"), "real42")
	equal(t, "upgrade", must(c.send("GET", "example.com", "/a/b/socket", "Connection: Upgrade", "Upgrade: websocket")).status, 101)
	fmt.Fprint(c, "ping\n")
	equal(t, "echo", must(bufio.NewReader(c.in).ReadString('\n')), "ping\n")
	equal(t, "download", len(s.expect("/a/b/big.zip", 200, "").body), 8<<20)
	equal(t, "range", s.expect("/a/b/big.zip", 206, "", "Range: bytes=5-7").body, "zzz")
}

func TestGuardOnARealSite(t *testing.T) {
	root, names := sqlitePages(t)
	template := string(must(os.ReadFile(root + "/about.html")))
	head := template[:strings.LastIndex(template, "</script>")]
	o := newOrigin(t, compressing(func(w http.ResponseWriter, r *http.Request) {
		if text, err := os.ReadFile(filepath.Join(root, strings.TrimPrefix(r.URL.Path, "/pub/sqlite/v3"))); err == nil {
			html(w, "%s", text)
		} else {
			html(w, "%s</script></div><h1>Page Not Found</h1><p>There is no %s here.</body></html>", head, stdhtml.EscapeString(r.URL.Path))
		}
	}))
	s := serve(t, "canonical {\nguard\n}"+o.proxy())
	var wronglyRefused, junk, junkRefused int
	for i, name := range names {
		encoding := "Accept-Encoding: " + []string{"identity", "gzip", "zstd"}[i%3]
		if r := s.get("/pub/sqlite/v3/"+name, encoding); r.status != 200 || r.body != string(must(os.ReadFile(root+"/"+name))) {
			wronglyRefused++
		}
		for _, path := range []string{"/pub/sqlite/v3/c3ref/x/" + name, "/pub/sqlite/v3/" + name + "/more/", "/" + strings.ToLower(rand.Text()) + "/a/" + name} {
			junk++
			if s.get(path, encoding).status == 404 {
				junkRefused++
			}
		}
	}
	t.Logf("false refusals: %d of %d; junk refused: %d of %d", wronglyRefused, len(names), junkRefused, junk)
	if wronglyRefused > 0 || 1000*junkRefused < 999*junk {
		t.Error("the targets are 0 and 99.9%")
	}
}
