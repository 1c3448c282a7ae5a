package sitepolicy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(name, text string) string {
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		panic(err)
	}
	return name
}

// compile reads the members of a JSON object, in which FILE stands for a file's name.
func compile(options, file string) *rules.Policy {
	var config rules.Config
	if err := json.Unmarshal([]byte("{"+strings.ReplaceAll(options, "FILE", fmt.Sprintf("%q", file))+"}"), &config); err != nil {
		panic(err)
	}
	return must(rules.Compile(config))
}

func withRedirects(t testing.TB, options, lines string) (*rules.Policy, error) {
	name := write(filepath.Join(t.TempDir(), "_redirects"), lines)
	return Read(compile(strings.TrimSuffix(`"redirects": [FILE],`+options, ","), name), func(string) {})
}

func get(address string) rules.Request {
	if strings.HasPrefix(address, "/") {
		address = "https://example.com" + address
	}
	return rules.Request{Method: http.MethodGet, URL: must(canon.Parse(address))}
}

func outcome(d rules.Decision) string {
	switch d.Action {
	case rules.Redirect, rules.Reject:
		return strings.TrimSpace(fmt.Sprint(d.Status, " ", d.Location))
	case rules.Rewrite:
		return "rewrite " + d.URL.Target
	}
	return "pass"
}

// checkOutcomes takes lines of a URL and its outcome.
func checkOutcomes(t *testing.T, policy *rules.Policy, cases string) {
	t.Helper()
	for line := range strings.Lines(cases) {
		address, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		r := get(address)
		d := policy.Decide(r)
		if got := outcome(d); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
		if policy.Clean(&r.URL) && d.Action != rules.Pass {
			t.Errorf("%s is taken for clean", address)
		}
	}
}

func TestMovedPages(t *testing.T) {
	t.Parallel()
	const folding = `"scheme": "https", "host": "example.com", "lowercase_path": true, "strip_extension": true, "strip_index": true, "trailing_slash": "add"`
	for _, c := range []struct{ name, options, lines, cases string }{
		{"a source matches with or without its slash", "", "/old /new\n/dir/ /new 302\n/ /home",
			"/old 301 /new\n/old/ 301 /new\n/dir 302 /new\n/%6Fld// 301 /new\n/Old pass\n/older pass\n/ 301 /home"},
		{"every folded spelling takes one hop", folding, "/Old.html /New.html\n/Blog/* /news/:splat",
			"http://www.example.com/OLD/index.html?a=1 301 https://example.com/new/?a=1\n/old/ 301 /new/\n/BLOG/A.html 301 /news/a/"},
		{"a decomposed source matches composed too", "", "/cafe\u0301 /a\n/e\u0301/* /b", "/caf%C3%A9 301 /a\n/cafe%CC%81 301 /a\n/%C3%A9/x 301 /b"},
		{"the first match wins", "", "/a/* /splat\n/a/b /exact\n/c/d /exact\n/c/:x /placeholder\n/c/* /splat",
			"/a/b 301 /splat\n/c/d 301 /exact\n/c/e 301 /placeholder\n/c/e/f 301 /splat\n/c 301 /splat"},
		{"variables are filled in", "", "/n/:year/:y /b/:y-:year\n/r-* /v:splat\n/i/*.jpg /img/:splat.webp\n/p/:c /p?code=:c\n/wiki/Help:Me /help",
			"/n/2020/x/ 301 /b/x-2020\n/r-1/a/ 301 /v1/a/\n/i/a/b.jpg 301 /img/a/b.webp\n/i/a.png pass\n/p/a&b 301 /p?code=a%26b\n/wiki/Help:Me 301 /help\n/wiki/Helper pass"},
		{"a splat keeps its spelling for another site", folding, "/dl/* https://files.example/:splat", "/dl/A/B.html?z=1 301 https://files.example/A/B.html?z=1"},
		{"a splat cannot choose the host or leave the folder", `"rule": {"merge_slashes": "off", "escape": "off"}`, "/go/* /:splat\n/x* https://a.example/pub/:splat\n/q u=:u /:u",
			"/go//evil.example 301 /evil.example\n/go/\\evil.example 301 /%5Cevil.example\n/x../admin pass\n/q?u=//evil.example 301 /%2F%2Fevil.example"},
		{"a line never moves its own target", "", "/about /about/\n/docs/* /docs/v2/:splat\n/faq/* /faq/\n/s /s?q=all",
			"/about 301 /about/\n/about/ pass\n/docs/a 301 /docs/v2/a\n/docs/v2/a pass\n/faq/x 301 /faq/\n/faq/ pass\n/s 301 /s?q=all\n/s?q=all pass"},
		{"nor its target's canonical form", folding, "/About.html /about\n/a/ /a", "/About.html 301 /about/\n/about/ pass\n/about 308 /about/\n/a/ pass"},
		{"a chain is one hop", "", "/a /b#top\n/b /c 302\n/c /d?own=1\n/x /gone\n/gone 410\n/y/* /c 308",
			"/a?q=1 302 /d?own=1#top\n/c 301 /d?own=1\n/x 410\n/y/z 308 /d?own=1"},
		{"a source may name a host", "", "https://old.example/* https://example.com/o/:splat\nhttps://example.com/o/a /b\nhttp://example.com/* https://example.com/:splat",
			"http://OLD.example:8080/a 301 https://example.com/b\n/z pass\nhttp://example.com/z 301 https://example.com/z\nhttps://other.example/o/a pass"},
		{"an old domain's lines are not the new one's", folding, "https://old.example/a /b\nhttp://www.example.com/c /d\nhttps://www.example.com/* https://example.com/:splat",
			"https://old.example/a 301 https://example.com/b/\n/a/ pass\n/c/ 301 /d/"},
		{"a source may need parameters", "", "/store id=:id /item/:id\n/index.php?view=a&id=1 /one\n/index.php?view=a&id=2 /two",
			"/store?x=1&id=7 301 /item/7?x=1\n/store pass\n/index.php?id=2&view=a 301 /two\n/index.php?id=2 pass"},
		{"lines that cannot be honoured are left out", "", "/a /b 302 Country=nz\n/a#x /c\n/(a|b) /c\n/a /d\n/* /index.html 200", "/a 301 /d\n/z pass"},
		{"a line that is left out shields its paths", "", "/api/v1 /api/v2\n/api/* https://api.example/:splat 200\n/law /x 451\n/mail mailto:a@example.com\n/* /en/:splat 302!",
			"/api/users pass\n/api/v1 301 /api/v2\n/law pass\n/mail pass\n/about 302 /en/about"},
		{"a slash after a splat is no part of it", "", "/x/kubectl_*/ /y#:splat\n/d/*/ /e/:splat/index", "/x/kubectl_get/ 301 /y#get\n/x/kubectl_get 301 /y#get\n/d/a/b/ 301 /e/a/b/index"},
		{"a source under both schemes keeps each to its own", "",
			"http://old.example/a http://new.test/a\nhttps://old.example/a https://new.test/a\nhttp://old.example/only https://new.test/1\nhttp://old.example/* http://new.test/:splat\nhttps://old.example/* https://new.test/:splat",
			"https://old.example/a 301 https://new.test/a\nhttp://old.example/a 301 http://new.test/a\nhttps://old.example/b 301 https://new.test/b\nhttp://old.example/b 301 http://new.test/b\nhttps://old.example/only 301 https://new.test/1"},
		{"an escaped colon or star is text", "", "/CSS/%3Aempty /Web/:empty\n/CSS/%3Afirst /first\n/CSS::after /after\n/%3Aa/* /b/:splat\n/op/%2A /times",
			"/CSS/:empty 301 /Web/:empty\n/CSS/%3Aempty 301 /Web/:empty\n/CSS/:first 301 /first\n/CSS::after 301 /after\n/CSS/color pass\n/:a/x 301 /b/x\n/op/* 301 /times\n/op/x pass"},
		{"an nginx map has no variables", "", "/CSS/:empty /Web/:void;\n/a* /b;", "/CSS/:empty 301 /Web/:void\n/CSS/color pass\n/a* 301 /b\n/ab pass"},
		{"a forced line that names a well-known path applies", `"except": ["/.well-known/own"]`,
			"/* /en/:splat 302!\n/.well-known/webfinger https://a.example/finger 301!\n/.well-known/host-meta* https://a.example/meta:splat 301!\n/.well-known/yields /x\n/.well-known/own /x 301!\n/.well-known/* /x 301!",
			"/.well-known/webfinger?resource=a 301 https://a.example/finger?resource=a\n/.well-known/host-meta.json 301 https://a.example/meta.json\n/.well-known/webfinger?sig=1 pass\n/.well-known/yields pass\n/.well-known/own pass\n/.well-known/acme-challenge/a pass"},
		{"exempt requests stay", `"except": ["/raw/*"]`, "/* https://new.example/:splat", "/raw/a pass\n/.well-known/acme-challenge/a pass\n/a?sig=1 pass"},
		{"a path block turns it off", `"path": [{"patterns": ["/api/*"], "redirects": false}]`, "/:x/old /new", "/api/old pass\n/app/old 301 /new"},
		{"a rewrite serves the target in place", `"mode": "rewrite", "sort_params": true`, "/a /b\n/far https://a.example/\n/gone /x 410",
			"/a?z&y rewrite /b?y&z\n/far pass\n/gone 410"},
		{"other rules still redirect before a rewrite", `"scheme": "https", "rule": {"redirects": "rewrite"}`, "/a /b", "http://example.com/a 308 https://example.com/a\n/a rewrite /b"},
		{"shadow changes nothing", `"mode": "shadow"`, "/a /b", "/a pass"},
		{"a rule in shadow folds no source", `"lowercase_path": true, "rule": {"lowercase_path": "shadow"}`, "/a /b", "/a 301 /b\n/A pass"},
		{"a repaired link finds its line", `"repair_links": true`, "/a /b\n/inc. /c", "/a). 301 /b\n/inc pass\n/inc. 301 /c"},
		{"a folder's error page is taken to yield", "", "/a /en/b\n/en/* /en/404.html 404\n/x/* /404.html 404", "/a 301 /en/b\n/en/c pass\n/x/y 404"},
		{"a cycle that only a request shows is let pass", "", "/a https://example.com/b\n/b /a", "/a pass\n/b pass"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			checkOutcomes(t, must(withRedirects(t, c.options, c.lines)), c.cases)
		})
	}
}

func TestEachMoveHasItsOwnHop(t *testing.T) {
	t.Parallel()
	policy := must(withRedirects(t, `"trailing_slash": "add"`, "/a /b 301!\n\n/b /c 302"))
	r := get("/a?q")
	describe := func() (text string) {
		for _, m := range policy.Moves(r) {
			text += fmt.Sprintln(m.Line, m.Source.Target, m.Canonical.Target, m.Yields, outcome(m.Decision), "from", cmp.Or(m.Decision.Unshaped, "-"))
		}
		return text
	}
	if got, want := describe(), "1 /a?q /a/?q false 301 /b/?q from /b\n3 /b?q /b/?q true 302 /c/?q from /c\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	r.Skip = rules.Shape
	if got, want := describe(), "1 /a?q /a/?q false 301 /b?q from -\n3 /b?q /b/?q true 302 /c?q from -\n"; got != want {
		t.Errorf("without shapes: got\n%swant\n%s", got, want)
	}
	r.Skip = rules.Redirects
	if got := describe(); got != "" {
		t.Errorf("a skipped rule gave %s", got)
	}
}

func TestASubRequestFollowsAMovedPage(t *testing.T) {
	t.Parallel()
	r := get("/logo.gif")
	r.Header = http.Header{"Sec-Fetch-Site": {"same-origin"}, "Sec-Fetch-Mode": {"no-cors"}}
	if got := outcome(must(withRedirects(t, "", "/logo.gif /logo.png")).Decide(r)); got != "301 /logo.png" {
		t.Error(got)
	}
}

func TestABrokenFileNamesItsLineAndFix(t *testing.T) {
	t.Parallel()
	var long strings.Builder
	for i := range 500 {
		fmt.Fprintf(&long, "/p%d /p%d\n", i, i+1)
	}
	for lines, parts := range map[string][]string{
		"/a /b\n/c":                             {"_redirects:2:", "no target"},
		"a /b":                                  {"_redirects:1:", "start it with /"},
		"/a b":                                  {"_redirects:1:", "start it with /"},
		"/a /b 30":                              {"_redirects:1:", "no status"},
		"/a b /c":                               {"_redirects:1:", "%20"},
		"/a /b/:splat":                          {"_redirects:1:", "does not capture"},
		"/caf\xe9 /b":                           {"_redirects:1:", "UTF-8"},
		"/x /a\n/a /b 301!\n/b/ /a 301!":        {"cycle", "_redirects:2)", "_redirects:3)"},
		"/a/* /b/:splat 301!\n/b/:x /a/:x 301!": {"cycle", "_redirects:1)", "_redirects:2)"},
		"/a/* /b/x/:splat\n/b/* /a/y/:splat":    {"cycle", "_redirects:1)", "_redirects:2)"},
		"/a /B 301!\n/b /a 301!":                {"cycle"},
		long.String():                           {"more than 100 lines"},
	} {
		_, err := withRedirects(t, `"lowercase_path": true`, lines)
		for _, part := range parts {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%.40q: got %v, want %q", lines, err, part)
			}
		}
	}
}

func TestAFilePastTheLimitIsRefusedUnread(t *testing.T) {
	t.Parallel()
	name := write(filepath.Join(t.TempDir(), "_redirects"), "/a /b\n")
	if err := os.Truncate(name, 257<<20); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(compile(`"redirects": [FILE]`, name), nil); err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Error(err)
	}
}

func TestAMissAllocatesNothing(t *testing.T) {
	policy := must(withRedirects(t, `"host": "example.com", "lowercase_path": true, "strip_index": true, "trailing_slash": "add"`,
		"/a /b\n/docs/:x/old/* /c\n/docs/a/?id=1 /d\nhttps://example.com/x /y\n/*.gif /img\n/docs/* /app.html 200\n/docs/a /e"))
	for _, address := range []string{"/", "/docs/a/", "/docs/a/?id=2", "/docs/%C3%A9/new/b.png"} {
		r := get(address)
		found := false
		allocations := testing.AllocsPerRun(100, func() {
			found = !policy.Clean(&r.URL) || policy.Moves(r) != nil || policy.Decide(r).Action != rules.Pass
		})
		if allocations != 0 || found {
			t.Errorf("%s: %v allocations, found %v", address, allocations, found)
		}
	}
}

// slowHop is one redirect as Netlify's documentation describes it: the first line that matches.
func slowHop(lines [][]string, u canon.URL) (next canon.URL, fragment, status string, found bool) {
	for _, fields := range lines {
		asked := u.Target
		if !strings.HasPrefix(fields[0], "/") {
			asked = u.String()
		}
		prefix, isSplat := strings.CutSuffix(fields[0], "*")
		splat, under := strings.CutPrefix(asked, prefix)
		if !under {
			splat = ""
		}
		if (!isSplat || !under) && strings.TrimSuffix(asked, "/") != strings.TrimSuffix(prefix, "/") {
			continue
		}
		target, fragment, _ := strings.Cut(strings.ReplaceAll(fields[1], ":splat", splat), "#")
		if strings.HasPrefix(target, "/") {
			target = "https://" + u.Host + target
		}
		return must(canon.Parse(target)), fragment, strings.TrimSuffix(append(fields, "301")[2], "!"), true
	}
	return u, "", "", false
}

func TestEveryLineOfARealFileEndsWhereItsHostSendsIt(t *testing.T) {
	t.Parallel()
	const name = "redirects/_redirects"
	policy := must(Read(compile(`"redirects": [FILE]`, testenv.Data(t, name)), func(string) {}))
	var lines [][]string
	for _, line := range testenv.Lines(t, name) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0][0] != '#' {
			lines = append(lines, fields)
		}
	}
	chains := 0
	for _, fields := range lines {
		for _, splat := range []string{"", "a/b.html", "c/"} {
			address := strings.ReplaceAll(fields[0], "*", splat)
			if address[0] == '/' {
				address = "https://cert-manager.io" + address
			}
			r := get(address)
			end, wantFragment, wantStatus, hops := r.URL, "", "301", 0
			for ; strings.Contains(end.Host, "-manager.") && !strings.HasSuffix(end.Host, ".app") && hops < 20; hops++ {
				next, fragment, status, found := slowHop(lines, end)
				if !found {
					break
				}
				end, wantFragment, wantStatus = next, cmp.Or(fragment, wantFragment), max(status, wantStatus)
			}
			d := policy.Decide(r)
			_, fragment, _ := strings.Cut(d.Location, "#")
			if d.URL != end || fragment != wantFragment || fmt.Sprint(d.Status) != wantStatus {
				t.Errorf("%s: got %s, want %s %s#%s", address, outcome(d), wantStatus, end, wantFragment)
			}
			if hops > 1 {
				chains++
			}
		}
	}
	if len(lines) < 190 || chains < 50 {
		t.Errorf("%d lines and %d chains were tried", len(lines), chains)
	}
}
