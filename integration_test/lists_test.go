package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

type dedupeResult struct {
	URLs []struct {
		URL       string
		Count     int
		FirstLine int `json:"first_line"`
	}
	Skipped []struct {
		Line   int
		Reason string
	}
}

func TestDedupe(t *testing.T) {
	t.Parallel()
	list := file(t, "=list.txt", "https://example.com/t/\nhttps://example.com/t\nhttps://Example.com/t/?utm_source=x\nhttp://example.com/t/\n\nmailto:a@example.com\nhttps://other.example/T?a=1|2\n")
	r := canonicalJSON[dedupeResult](t, 0, "dedupe", list)
	equal(t, "result", fmt.Sprint(r), "{[{https://example.com/t/ 4 1} {https://other.example/T?a=1|2 1 7}] [{6 is not an http or https URL}]}")
	equal(t, "flags", len(canonicalJSON[dedupeResult](t, 0, "dedupe", "--keep-slash", "--keep-scheme", "--keep-tracking", list).URLs), 5)

	config := file(t, "Caddyfile", "example.com {\ncanonical {\nscheme https\nhost www.example.com\ntrailing_slash remove\ndrop_params utm_*\n}\n}")
	o := canonical(t, "dedupe", "--config", config, "--format", "list", list)
	equal(t, "declared", o.stdout, "https://www.example.com/t\nhttps://other.example/T?a=1|2\n")
	contains(t, o.stderr, "list.txt:6")
	contains(t, canonical(t, "dedupe", list, file(t, "empty.csv", "URL,Clicks\n")).stderr, "empty.csv holds no URL")

	for format, want := range map[string]string{
		"table":    "    1           4    as http://example.com/t/\n",
		"csv":      "https://example.com/t/,1,4,'=list.txt,http://example.com/t/\n",
		"markdown": "| `https://other.example/T?a=1\\|2` | 1 | 7 |\n",
	} {
		cmd := caddyCommand(t, "canonical", "dedupe", "--spellings", "--format", format, "=list.txt")
		cmd.Dir = filepath.Dir(list)
		contains(t, finish(t, cmd).stdout, want)
	}
}

func TestPublicBookmarksAndSitemaps(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"bookmarks/chromium_nested.htm": "18 0 11", "bookmarks/firefox_nested.htm": "21 3 12",
		"bookmarks/internet_explorer_11_nested.htm": "27 0 10", "bookmarks/safari_folded.htm": "3 0 8",
	} {
		r, read := canonicalJSON[dedupeResult](t, 0, "dedupe", testenv.Data(t, name)), 0
		for _, u := range r.URLs {
			read += u.Count
		}
		equal(t, name+": links, skipped, first line", fmt.Sprint(read, len(r.Skipped), r.URLs[0].FirstLine), want)
	}
	for name, want := range map[string]struct {
		urls int
		code string
	}{
		"sitemaps/obsidian-projects/sitemap.xml": {41, ""}, "sitemaps/crane/sitemap.xml": {109, "not_absolute"}, "sitemaps/aegisub/sitemap.xml": {0, "missing_part"},
		"crawler-commons/sitemaps/atom.xml": {1, ""}, "crawler-commons/sitemaps/sitemap.ns.xml": {2, ""}, "crawler-commons/sitemaps/sitemap-with-bom.txt": {2, ""},
		"crawler-commons/sitemaps/xmlSitemap.gz": {5, ""}, "crawler-commons/sitemaps/sitemap.txt.gz": {5, ""},
		"crawler-commons/sitemaps/extension/sitemap-images.xml": {1, ""}, "crawler-commons/sitemaps/sitemap.badns.xml": {2, "wrong_namespace"},
	} {
		r := canonicalJSON[sitemapResult](t, min(1, len(want.code)), "sitemap", "check", testenv.Data(t, name))
		if r.URLs != want.urls || want.code == "" && len(r.Findings) > 0 || !strings.Contains(r.Findings.String(), want.code) {
			t.Errorf("%s: %d URLs, want %v\n%.500s", name, r.URLs, want, r.Findings)
		}
	}
}
