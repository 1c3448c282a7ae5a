package sitemapcheck

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
)

// whole writes out what the tests abbreviate.
var whole = strings.NewReplacer("~", "http://example.com", "NS", `xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"`).Replace

// urlset puts the first entry on line 2.
func urlset(entries ...string) string {
	return `<urlset NS xmlns:xhtml="http://www.w3.org/1999/xhtml" xmlns:image="http://www.google.com/schemas/sitemap-image/1.1" ` +
		`xmlns:video="http://www.google.com/schemas/sitemap-video/1.1" xmlns:news="http://www.google.com/schemas/sitemap-news/0.9">` +
		"\n<url>" + strings.Join(entries, "</url>\n<url>") + "</url></urlset>"
}

func index(locs ...string) string {
	return "<sitemapindex NS>\n<sitemap><loc>" + strings.Join(locs, "</loc></sitemap>\n<sitemap><loc>") + "</loc></sitemap></sitemapindex>"
}

func save(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "sitemap.xml")
	if err := os.WriteFile(name, []byte(whole(text)), 0o644); err != nil {
		t.Fatal(err)
	}
	return name
}

// outcome returns each finding's line and code, and "partial" if the result is.
func outcome(ctx context.Context, t *testing.T, c *Checker, sources ...string) string {
	t.Helper()
	c.Now = time.Now()
	for _, source := range sources {
		if err := c.Check(ctx, source); err != nil {
			t.Fatal(err)
		}
	}
	r := c.Finish()
	var lines []string
	for _, f := range r.Findings {
		lines = append(lines, fmt.Sprint(f.Line, " ", f.Code))
	}
	slices.Sort(lines)
	if r.Partial {
		lines = append(lines, "partial")
	}
	return strings.Join(lines, ", ")
}

func versions(pairs ...string) (xml string) {
	for pair := range slices.Chunk(pairs, 2) {
		xml += fmt.Sprintf(`<xhtml:link rel="alternate" hreflang="%s" href="%s"/>`, pair[0], pair[1])
	}
	return xml
}

func TestRulesBeyondTheSchema(t *testing.T) {
	t.Parallel()
	const a, b = "<loc>~/a</loc>", "<loc>~/b</loc>"
	const video = "<video:video><video:thumbnail_loc>~/t</video:thumbnail_loc><video:title>T</video:title><video:description>D</video:description>"
	both := versions("en", "~/a", "de", "~/b")
	for text, want := range map[string]string{
		urlset(a+both, b+both):               "",
		urlset(a+both, b):                    "2 hreflang_mismatch",
		urlset(a + both):                     "partial",
		urlset(a + versions("en-UK", "~/a")): "2 hreflang_mismatch",
		urlset(a + versions("en", "/a")):     "2 hreflang_mismatch",
		urlset(a+"<image:image><image:loc>/i.png</image:loc></image:image>", b+"<image:image/>"):                                                                                              "2 extension, 3 extension",
		urlset(a + video + "<video:player_loc>~/p</video:player_loc></video:video>"):                                                                                                          "",
		urlset(a + video + "<video:duration>0</video:duration></video:video>"):                                                                                                                "2 extension, 2 extension",
		urlset(a + "<news:news><news:publication><news:name>N</news:name></news:publication><news:publication_date>2024-03-31</news:publication_date><news:title>T</news:title></news:news>"): "2 extension",
		"<urlset NS><url>" + a + "<image:image><image:loc>~/i</image:loc></image:image></url></urlset>":                                                                                       "1 xml_syntax",
		`<?xml version="1.0" encoding="ISO-8859-1"?>` + urlset(a):                                                                                                                             "1 wrong_encoding",
		urlset(a, a, "<loc>~/a/</loc>"): "3 duplicate, 4 duplicate",
		urlset(a, "<loc>~/b</lo"):       "3 xml_syntax, partial",
		index("~/missing.xml"):          "2 missing_part, partial",
	} {
		if got := outcome(t.Context(), t, &Checker{}, save(t, text)); got != want {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
	if got := outcome(t.Context(), t, &Checker{}, save(t, urlset(a+both)), save(t, urlset(b+both))); got != "" {
		t.Errorf("one sitemap for each language: %s", got)
	}
}

// checkerOf returns a checker that reaches a site with the given texts, and has any other path handled.
func checkerOf(t *testing.T, texts map[string]string, other http.HandlerFunc) *Checker {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, known := texts[r.URL.Path]
		if !known {
			other(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		if strings.HasSuffix(r.URL.Path, ".xml") {
			w.Header().Set("Content-Type", "application/xml")
		}
		fmt.Fprint(w, whole(text))
	}))
	t.Cleanup(server.Close)
	return &Checker{Web: web.Options{ConnectTo: server.Listener.Addr().String(), Rate: 1e6, Timeout: time.Minute}}
}

func TestWhereASitemapIsServed(t *testing.T) {
	t.Parallel()
	texts := map[string]string{
		"/blog/map.xml": urlset("<loc>~/blog/a</loc>", "<loc>~/shop/b</loc>"), "/named/map.xml": urlset("<loc>~/shop/b</loc>"), "/robots.txt": "Sitemap: ~/named/map.xml",
		"/top.xml": index("~/inner.xml"), "/inner.xml": index("~/blog/map.xml"), "/away.xml": index("http://example.net/map.xml"),
	}
	for path, want := range map[string]string{
		"/blog/map.xml": "3 outside_folder", "/named/map.xml": "", "/": "", "/top.xml": "2 nested_index, 3 outside_folder", "/away.xml": "0 not_checked, 2 wrong_host, partial",
	} {
		if got := outcome(t.Context(), t, checkerOf(t, texts, http.NotFound), whole("~"+path)); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func sitemapOf(paths ...string) string {
	for i, path := range paths {
		paths[i] = "<loc>~" + path + "</loc>"
	}
	return urlset(paths...)
}

func TestWhatFetchedPagesSay(t *testing.T) {
	t.Parallel()
	c := checkerOf(t, map[string]string{
		"/robots.txt": "Sitemap: ~/map.xml", "/map.xml": sitemapOf("/refresh", "/two", "/header", "/other-bot", "/busy", "/en", "/de"),
		"/refresh": `<meta http-equiv="refresh" content="0;url=/en">`, "/two": `<link rel=canonical href=/two><link rel=canonical href=/en>`,
		"/en": `<link rel=alternate hreflang=en href="~/en"><link rel=alternate hreflang=de href="~/de">`, "/de": "hallo",
	}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/header":
			w.Header().Set("Link", "</en>; rel=canonical")
			fmt.Fprint(w, "<link rel=canonical href=/header>")
		case "/other-bot":
			w.Header().Set("X-Robots-Tag", "otherbot: nofollow, noindex")
		case "/busy":
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			http.NotFound(w, r)
		}
	})
	c.Fetch = &Fetching{Bar: &progress.Bar{}}
	const want = "2 redirects, 3 canonical_conflict, 4 canonical_conflict, 6 not_checked, 7 hreflang_mismatch, partial"
	if got := outcome(t.Context(), t, c, whole("~/")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestARedirectIsJudgedByItsEnd(t *testing.T) {
	t.Parallel()
	moves := map[string]string{"/moved": "/via", "/via": "/page", "/lost": "/missing", "/loop": "/loop", "/away": "https://other.example/"}
	c := checkerOf(t, map[string]string{"/robots.txt": "Sitemap: ~/map.xml", "/map.xml": sitemapOf("/moved", "/lost", "/loop", "/away"), "/page": "a page"},
		func(w http.ResponseWriter, r *http.Request) {
			if to := moves[r.URL.Path]; to != "" {
				http.Redirect(w, r, to, http.StatusMovedPermanently)
			} else {
				http.NotFound(w, r)
			}
		})
	c.Fetch = &Fetching{Bar: &progress.Bar{}}
	if got := outcome(t.Context(), t, c, whole("~/")); got != "0 moved, 2 redirects, 3 broken, 4 broken, 5 redirects" {
		t.Errorf("got %s", got)
	}
	for _, part := range []string{"/page, which is a page", "/missing, which answers 404", "redirects check FILE --old"} {
		if all := fmt.Sprint(c.findings.All()); !strings.Contains(all, part) {
			t.Errorf("%q is not in %s", part, all)
		}
	}
}

func TestAnInterruptedCheckGivesWhatItFound(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	c := checkerOf(t, map[string]string{"/robots.txt": "Sitemap: ~/map.xml", "/map.xml": sitemapOf("/a//b")}, func(http.ResponseWriter, *http.Request) { interrupt() })
	c.Fetch = &Fetching{Bar: &progress.Bar{}}
	if got := outcome(ctx, t, c, whole("~/")); got != "2 not_canonical, partial" {
		t.Errorf("got %s", got)
	}
}

func TestACatchAllThatCannotBeLearnedMakesTheResultPartial(t *testing.T) {
	t.Parallel()
	c := checkerOf(t, map[string]string{"/robots.txt": "Sitemap: ~/map.xml", "/map.xml": sitemapOf("/a"), "/a": "a page"}, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
	})
	c.Fetch = &Fetching{Bar: &progress.Bar{}}
	if got := outcome(t.Context(), t, c, whole("~/")); got != "partial" {
		t.Errorf("got %q", got)
	}
}
