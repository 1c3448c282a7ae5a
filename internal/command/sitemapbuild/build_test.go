package sitemapbuild

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

var site = canon.URL{Scheme: "http", Host: "example.com", Target: "/"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readList adds a list in which "~" stands for the site's address.
func readList(t *testing.T, b *Builder, list string) *Builder {
	t.Helper()
	check(t, b.ReadList(urllist.Reader{Notice: func(string) {}}, "", "list.csv", strings.NewReader(strings.ReplaceAll(list, "~", "http://example.com"))))
	return b
}

// written returns the sitemap, with "~" for the site's address.
func written(t *testing.T, b *Builder) (string, *Result) {
	t.Helper()
	folder := t.TempDir()
	result, err := b.Write(t.Context(), folder)
	check(t, err)
	text, err := os.ReadFile(filepath.Join(folder, entryPoint))
	check(t, err)
	return strings.ReplaceAll(string(text), "http://example.com", "~"), result
}

const export = `Address,Content Type,Status Code,Indexability,Canonical Link Element 1
~/a,text/html,301,Non-Indexable,
~/a/,text/html; charset=utf-8,200,Indexable,
~/gone,text/html,404,Non-Indexable,
~/app.js,application/javascript,200,Indexable,
~/print,text/html,200,Non-Indexable,~/a/
`

func TestOnlyTheRealPagesOfAnExportAreListed(t *testing.T) {
	t.Parallel()
	for list, partial := range map[string]bool{export: false, export + "~/busy,text/html,429,Non-Indexable,\n": true} {
		text, result := written(t, readList(t, New(site, nil), list))
		if result.URLs != 1 || !strings.Contains(text, "<loc>~/a/</loc>") || len(result.Findings) != strings.Count(list, "\n")-2 || result.Partial != partial {
			t.Errorf("got %+v\n%s", result, text)
		}
	}
}

func TestAnOldSitemapsEntriesAreKeptWhole(t *testing.T) {
	t.Parallel()
	const old = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:h="http://www.w3.org/1999/xhtml" xmlns:o="urn:other">
<url><priority>0.8</priority><loc>~/a</loc><lastmod>2024-03-31T14:05:00+02:00</lastmod><changefreq>Daily</changefreq><h:link rel="alternate" hreflang="de" href="~//de"/>
<image:image><image:loc>~/i?a&amp;b</image:loc></image:image><o:x o:y="&quot;"><o:z><![CDATA[<b>]]></o:z></o:x></url></urlset>`
	const want = `<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml" xmlns:image="http://www.google.com/schemas/sitemap-image/1.1">
<url><loc>~/a</loc><lastmod>2024-03-31T14:05:00+02:00</lastmod><changefreq>daily</changefreq><priority>0.8</priority><xhtml:link rel="alternate" hreflang="de" href="~/de"/>` +
		`<image:image><image:loc>~/i?a&amp;b</image:loc></image:image><x xmlns="urn:other" xmlns:a0="urn:other" a0:y="&quot;"><z>&lt;b&gt;</z></x></url>
</urlset>
`
	for _, list := range []string{old, want} {
		if got, _ := written(t, readList(t, New(site, nil), list)); got != want {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestARootAndAListGiveEachPageOnceAndNoOwnershipFile(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	check(t, os.CopyFS(root, fstest.MapFS{
		"index.html": {}, "docs/index.html": {}, "a.html": {},
		"google1a2b3c4d5e6f7a8b.html": {}, "yandex_0a1b2c3d4e5f6a7b.html": {}, "baidu_verify_code-Ab1.html": {}, "pinterest-1a2b3.html": {},
	}))
	b := New(site, nil)
	check(t, b.ReadRoot(root))
	if text, result := written(t, readList(t, b, "/\n~/docs\n/a.html\n/new\n")); result.URLs != 4 {
		t.Errorf("got:\n%s", text)
	}
}

func TestFetchWaitsForABusySiteOrFails(t *testing.T) {
	t.Parallel()
	for retryAfter, recovers := range map[string]bool{"0": true, "3600": false} {
		var wasAsked atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/busy" {
				http.NotFound(w, r)
			} else if !wasAsked.Swap(true) {
				w.Header().Set("Retry-After", retryAfter)
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		b := readList(t, New(site, nil), "/gone\n/busy\n")
		err := b.Fetch(t.Context(), web.New(site, web.Options{ConnectTo: server.Listener.Addr().String(), Rate: 1e6, Timeout: time.Minute}), &progress.Bar{})
		server.Close()
		if !recovers {
			if !strings.Contains(fmt.Sprint(err), "/busy answers 503") {
				t.Errorf("got %v", err)
			}
			continue
		}
		check(t, err)
		if text, result := written(t, b); result.URLs != 1 || !strings.Contains(text, "~/busy") {
			t.Errorf("got:\n%s", text)
		}
	}
}

func TestAnInterruptedRunLeavesTheOldSitemapAndNothingElse(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	check(t, os.CopyFS(folder, fstest.MapFS{entryPoint: {Data: []byte("old")}, ".sitemap-123/sitemap.xml": {}}))
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	_, err := readList(t, New(site, nil), "/a\n").Write(ctx, folder)
	files, _ := os.ReadDir(folder)
	text, _ := os.ReadFile(filepath.Join(folder, entryPoint))
	if !errors.Is(err, errInterrupted) || len(files) != 1 || string(text) != "old" {
		t.Errorf("got %v, %v, %q", err, files, text)
	}
}
