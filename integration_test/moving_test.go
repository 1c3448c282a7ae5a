package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

type moveReport struct {
	Old      struct{ Kept, Moved, Gone, Lost int }
	Findings findings
}

// The steps are those of the manual's page on moving a site.
func TestAMoveIsProposedProvedAndServed(t *testing.T) {
	t.Parallel()
	crawl := func(site map[string]string) (address, csv string) {
		home := "<title>Home | Acme</title>"
		for path := range site {
			home += fmt.Sprintf("<a href=%q>link</a>", path)
		}
		site["/"] = home
		o := newOrigin(t, withMissing(site, "<title>Sorry</title>No such page"))
		csv = filepath.Join(t.TempDir(), "crawl.csv")
		canonical(t, "audit", "--rate", "10000", "--csv", csv, "http://"+o.address+"/")
		return o.address, csv
	}
	_, before := crawl(map[string]string{"/p1.html": "<title>Prices | Acme</title>a", "/p2.html": "<title>Summer sale | Acme</title>b", "/team": "<title>Team | Acme</title>c"})
	origin, after := crawl(map[string]string{"/plans": "<title>Prices | Acme</title>a", "/team": "<title>Team | Acme</title>c"})

	proposed := canonicalJSON[struct {
		Pairs []struct{ Source, Target, Confidence string }
	}](t, 0, "redirects", "suggest", "--old", before, "--new", after)
	contains(t, fmt.Sprint(len(proposed.Pairs), proposed.Pairs), "2 [", "{/p1.html /plans sure}", "{/p2.html  none}")

	text := canonical(t, "redirects", "suggest", "--old", before, "--new", after).stdout
	sheet := canonical(t, "redirects", "suggest", "--old", before, "--new", after, "--format", "csv").stdout
	for _, name := range []string{file(t, "_redirects", text), file(t, "map.csv", sheet)} {
		unreviewed := canonicalJSON[moveReport](t, 1, "redirects", "check", name, "--old", before, "--new", after)
		equal(t, name, fmt.Sprint(unreviewed.Old, len(unreviewed.Findings.with("lost"))), "{2 1 0 1} 1")
	}

	reviewed := file(t, "_redirects", strings.Replace(text, "# /p2.html", "/p2.html", 1))
	s := serve(t, policy("redirects "+reviewed)+"reverse_proxy "+origin)
	s.expect("/p1.html", 301, "/plans")
	s.expect("/p2.html", 410, "")
	for _, site := range [][]string{{"--new", after}, {"--against", "http://" + origin}, {"--against", "http://" + s.address}} {
		proved := canonicalJSON[moveReport](t, 0, append([]string{"redirects", "check", reviewed, "--old", before, "--rate", "10000"}, site...)...)
		equal(t, site[1], fmt.Sprint(proved.Old, len(proved.Findings)), "{2 1 1 0} 0")
	}
}

func TestAMovesCommandsSayWhatTheyLack(t *testing.T) {
	t.Parallel()
	list := file(t, "old.txt", "/a\n")
	contains(t, canonical(t, "redirects", "suggest", "--old", list).stderr, "--new")
	contains(t, canonical(t, "redirects", "check", file(t, "_redirects", "/a /b\n"), "--old", list).stderr, "--new", "--against")
	bad := canonical(t, "redirects", "check", file(t, "_redirects", "/a\n/b /c\n/d\n"))
	equal(t, "lines of errors and the exit code", fmt.Sprint(strings.Count(bad.stderr, "\n"), bad.code), "2 2")
}

func TestLinesThatOtherHostsServeAreServed(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{"/llms.txt": "text", "/guide.md": "guide", "/api/users": "users"}))
	lines := file(t, "_redirects", "/*.txt /:splat.md 301\n/llms.md /llms.txt 301\n/a.md /a.txt 301\n/api/* https://api.example/:splat 200\n"+
		"/.well-known/webfinger https://social.example/finger 301!\n/feed /en/feed 301!\n/api/:name /en/ 302!\n")
	s := serve(t, policy("redirects "+lines)+o.proxy())
	s.expect("/llms.txt", 200, "")
	s.expect("/llms.md", 301, "/llms.txt")
	s.expect("/guide.txt", 301, "/guide.md")
	s.expect("/a.md", 404, "")
	s.expect("/a.txt", 404, "")
	s.expect("/api/users", 200, "")
	s.expect("/.well-known/webfinger?resource=a", 301, "https://social.example/finger?resource=a")
	s.expect("/feed", 301, "/en/feed", "Origin: https://app.example")
}
