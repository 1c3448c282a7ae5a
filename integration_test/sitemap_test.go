package integration

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

type sitemapResult struct {
	URLs     int
	Files    []string
	Findings findings
}

// urlset puts the first entry on line 2.
func urlset(entries ...string) string {
	return `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">` + "\n<url><loc>" +
		strings.ReplaceAll(strings.Join(entries, "</loc></url>\n<url><loc>")+"</loc></url>\n</urlset>", "</lastmod></loc>", "</lastmod>")
}

func dated(loc, date string) string { return loc + "</loc><lastmod>" + date + "</lastmod>" }

func codesByLine(fs findings) string {
	var list []string
	for _, f := range fs {
		list = append(list, fmt.Sprintf("%02d %s", f.Line, f.Code))
	}
	slices.Sort(list)
	return strings.Join(list, ", ")
}

func TestSitemapCheck(t *testing.T) {
	t.Parallel()
	const site = "https://example.com"
	r := canonicalJSON[sitemapResult](t, 1, "sitemap", "check", file(t, "sitemap.xml", urlset(
		site+"/?a=1&b=2", site+"/x?c=1&d=2", "/relative", "https://example.net/", site+"/a//b", site+"/a/b",
		dated(site+"/c", "31.03.2024"), dated(site+"/d", "2999-01-01"), dated(site+"/e", "2024-03-31T10:00:00+02:00"), site)))
	equal(t, "findings", codesByLine(r.Findings),
		"02 xml_syntax, 03 xml_syntax, 04 not_absolute, 05 wrong_host, 06 not_canonical, 07 duplicate, 08 lastmod_format, 09 lastmod_future")
	contains(t, r.Findings.String(), "write &amp;", "write https://example.com/a/b", "as in 2024-03-31\x20")

	var many []string
	for i := range 50_001 {
		many = append(many, dated(fmt.Sprint(site, "/", i), "2024-03-31"))
	}
	var bomb bytes.Buffer
	z := gzip.NewWriter(&bomb)
	fmt.Fprint(z, "<urlset>", strings.Repeat(" ", 60<<20))
	check(t, z.Close())
	for text, want := range map[string]string{
		urlset(many...): "02 lastmod_uniform, 50002 too_many_urls",
		bomb.String():   "00 too_large, 01 wrong_namespace",
		`<!DOCTYPE urlset [<!ENTITY a "aaaa">]>` + urlset("&a;"): "01 xml_syntax",
		`<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><sitemap><loc>https://example.com/sitemap.xml</loc></sitemap></sitemapindex>`: "01 index_loop",
	} {
		equal(t, "findings", codesByLine(canonicalJSON[sitemapResult](t, 1, "sitemap", "check", file(t, "sitemap.xml", text)).Findings), want)
	}
}

func faultySite(t *testing.T) (o *origin, locs []string) {
	for _, path := range strings.Fields("/good /moved /broken /hidden /soft/gone /copy /private") {
		locs = append(locs, "http://example.com"+path)
	}
	known := pages(map[string]string{
		"/robots.txt": "User-agent: *\nDisallow: /private\nSitemap: http://example.com/map.xml", "/map.xml": urlset(locs...), "/unlisted": urlset(locs[0]),
		"/good": `<link rel=canonical href="/good">`, "/moved": "-> /good", "/hidden": "<meta name=robots content=noindex>", "/copy": `<link rel=canonical href="/good">copy`, "/soft/": "top",
	})
	return newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if equal(t, "host", r.Host, "example.com"); strings.HasPrefix(r.URL.Path, "/soft/") && r.URL.Path != "/soft/" {
			html(w, "Sorry, no %s", r.URL.Path)
			return
		}
		known(w, r)
	}), locs
}

func TestSitemapCheckWithFetch(t *testing.T) {
	t.Parallel()
	o, _ := faultySite(t)
	run := func(code int, args ...string) string {
		return codesByLine(canonicalJSON[sitemapResult](t, code, append([]string{"sitemap", "check", "--connect-to", o.address, "--rate", "1000"}, args...)...).Findings)
	}
	equal(t, "without --fetch", run(0, "http://example.com/robots.txt"), "")
	equal(t, "all", run(1, "--fetch", "http://example.com"), "03 redirects, 04 broken, 05 noindex, 06 soft_404, 07 canonical_mismatch, 08 robots_blocked")
	equal(t, "a sample", run(1, "--sample", "2", "http://example.com/map.xml"), "05 noindex")
	equal(t, "unlisted", run(0, "--fetch", "http://example.com/unlisted"), "00 not_in_robots, 00 wrong_content_type")
	equal(t, "another host is not requested", run(1, "--fetch", file(t, "map.xml", urlset("http://example.com/good", "http://example.net/"))), "03 wrong_host")
}

func TestSitemapBuildOfALargeList(t *testing.T) {
	t.Parallel()
	var list strings.Builder
	list.WriteString("Export\n\nURL;Last modified\n")
	for i := range 120_000 {
		fmt.Fprintf(&list, "https://example.com/文書/deep/%d?a[]=1&b=100%%;%s\n", i, time.Date(2020, 1, 1+i/100, 0, 0, 0, 0, time.UTC).Format("02/01/2006"))
	}
	input, out := file(t, "urls.csv", list.String()), folder(t, map[string]string{"index.html": shell})
	build := func(input string) []string {
		return []string{"sitemap", "build", "--base", "https://example.com", "--out", out, input}
	}
	r := canonicalJSON[sitemapResult](t, 0, build(input)...)
	equal(t, "result", fmt.Sprint(r.URLs, len(r.Files), len(r.Findings), " ", filepath.Base(r.Files[7])), "120000 8 0 sitemap.xml")
	snapshot := func() (all string) {
		for _, name := range must(filepath.Glob(out + "/*")) {
			text, _ := os.ReadFile(name)
			all += filepath.Base(name) + string(text)
		}
		return all
	}
	first := snapshot()
	contains(t, first, "<sitemap><loc>https://example.com/sitemap-1.xml</loc><lastmod>2021-05-14</lastmod></sitemap>")
	canonicalJSON[sitemapResult](t, 0, build(input)...)
	equal(t, "the same bytes", snapshot() == first, true)
	equal(t, "check", fmt.Sprint(canonicalJSON[sitemapResult](t, 0, "sitemap", "check", out+"/sitemap.xml")), "{120000 [] }")

	s := serve(t, fmt.Sprintf("canonical {\nguard {\nsitemap %[1]s/sitemap.xml\n}\n}\nroot %[1]s\ntry_files {path} /index.html\nfile_server {\nprecompressed gzip\n}", out))
	s.expect("/%E6%96%87%E6%9B%B8/deep/119999", 200, "")
	s.expect("/%E6%96%87%E6%9B%B8/deep/120000", 404, "")
	packed := s.get("/sitemap.xml", "Accept-Encoding: gzip")
	equal(t, "precompressed", packed.header.Get("Content-Encoding")+packed.body, "gzip"+s.get("/sitemap.xml").body)
	s.stop()

	t.Run("schema", func(t *testing.T) {
		for schema, name := range map[string]string{"siteindex.xsd": "sitemap.xml", "sitemap.xsd": "sitemap-3.xml"} {
			o := finish(t, exec.Command(testenv.Program(t, "xmllint"), "--nonet", "--noout", "--schema", testenv.Data(t, "sitemap-xsd/"+schema), filepath.Join(out, name)))
			equal(t, fmt.Sprintf("%.300s", o.stderr), o.code, 0)
		}
	})

	check(t, os.Remove(out+"/sitemap-3.xml.gz"))
	check(t, os.Mkdir(out+"/sitemap-3.xml.gz", 0o755))
	first = snapshot()
	equal(t, "a failing run", canonical(t, build(file(t, "urls.csv", strings.ReplaceAll(list.String(), "deep", "other")))...).code, 2)
	equal(t, "the old sitemap is whole", snapshot() == first, true)
	canonicalJSON[sitemapResult](t, 0, build(file(t, "one.txt", "/only\n"))...)
	equal(t, "old parts", len(must(filepath.Glob(out+"/sitemap-*"))), 0)
}

func TestSitemapBuildOfAStaticSite(t *testing.T) {
	t.Parallel()
	root := folder(t, map[string]string{
		"index.html": "home", "a b&c.html": "page", "syntax.html": "page", "syntax/index.html": "folder", "app.js": "", "404.html": "lost", ".git/x.html": "",
		"hidden.html": `<meta name="ROBOTS" content="noindex">`, "old.html": `<meta http-equiv=refresh content="0; url=/">`,
	})
	check(t, os.Chtimes(root+"/index.html", time.Time{}, time.Date(2021, 2, 3, 4, 5, 6, 0, time.UTC)))
	config := file(t, "Caddyfile", "example.com {\ncanonical {\nstrip_extension\ntrailing_slash add\n}\n}")
	o := canonical(t, "sitemap", "build", "--config", config, "--base", "https://example.com/docs", "--root", root, "--out", root)
	contains(t, o.stdout, "Wrote 4 URLs", "collision", "Sitemap: https://example.com/docs/sitemap.xml\n")
	contains(t, string(must(os.ReadFile(root+"/sitemap.xml"))), "/docs/</loc><lastmod>2021-02-03T04:05:06Z<", "/docs/a%20b&amp;c/<", "/docs/syntax.html<", "/docs/syntax/<")
}

func TestSitemapBuildWithFetchAndDates(t *testing.T) {
	t.Parallel()
	o, locs := faultySite(t)
	out := t.TempDir()
	build := []string{"sitemap", "build", "--base", "http://example.com", "--out", out, "--connect-to", o.address, "--rate", "1000"}
	list := file(t, "list.txt", strings.Join(locs, " 03/04/2024\n"))
	contains(t, canonical(t, append(build, list)...).stderr, `list.txt:1: the date "03/04/2024" is ambiguous`, "--date-order")
	r := canonicalJSON[sitemapResult](t, 0, append(build, "--fetch", "--date-order", "mdy", list)...)
	equal(t, "kept and left out", fmt.Sprint(r.URLs, len(r.Findings)), "1 6")
	contains(t, string(must(os.ReadFile(out+"/sitemap.xml"))), "/good</loc><lastmod>2024-03-04<")
}
