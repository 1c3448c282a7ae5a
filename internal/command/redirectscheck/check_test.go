package redirectscheck

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func run(t *testing.T, lines string, o Options) *Result {
	t.Helper()
	name := filepath.Join(t.TempDir(), "_redirects")
	if err := os.WriteFile(name, []byte(lines), 0o644); err != nil {
		t.Fatal(err)
	}
	r, err := Files(t.Context(), []string{name}, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// against returns the options for a running site.
func against(t *testing.T, handler http.HandlerFunc) Options {
	origin := httptest.NewServer(handler)
	t.Cleanup(origin.Close)
	u, _ := canon.Parse(origin.URL)
	return Options{Client: web.New(u, web.Options{Rate: 10000, Timeout: time.Minute}), Bar: &progress.Bar{}}
}

func summary(r *Result) string {
	var found []string
	for _, f := range r.Findings {
		found = append(found, fmt.Sprintf("%02d %s", f.Line, f.Code))
	}
	slices.Sort(found)
	return fmt.Sprint(r.Rules, " rules: ", strings.Join(found, ", "))
}

func TestEachFaultIsFoundAtItsLine(t *testing.T) {
	t.Parallel()
	const lines = `/a /b
/b /c
/x /y 301!
/y /x 301!
/A/ /d
/docs/:page /e
/docs/* /f
/docs/one/two /g
/app/* /index.html 200
/same /same
/.well-known/x /h
/app/old /i
/*.txt /:splat.md
/llms.md /llms.txt
/* /404.html 404`
	site := rules.Config{Mode: "shadow", PathRules: rules.PathRules{LowercasePath: rules.On}}
	const want = "14 rules: 01 chain, 03 cycle, 05 shadowed, 08 shadowed, 09 unsupported, 10 shadowed, 11 shadowed, 12 shadowed, 14 cycle"
	r := run(t, lines, Options{Site: site})
	if got := summary(r); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for _, part := range []string{"_redirects:9 is left out, but still takes", "only a forced line applies", "They load, since one yields"} {
		if !strings.Contains(fmt.Sprint(r.Findings), part) {
			t.Errorf("%q is not in %v", part, r.Findings)
		}
	}
}

func TestBrokenTargets(t *testing.T) {
	t.Parallel()
	o := against(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page/", "/bare":
		case "/loop/":
			http.Redirect(w, r, "/loop/", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	const lines = "/a /page\n/b /bare\n/c /missing\n/d /loop\n/e https://other.example/\n/f/* /x/:splat\n/g /x 410\n/h https://example.com/lost\n/i /page/"
	o.Site = rules.Config{Host: "example.com", PathRules: rules.PathRules{TrailingSlash: "add"}}
	r := run(t, lines, o)
	if got, want := summary(r), "9 rules: 03 broken, 04 broken, 08 broken"; got != want || r.Requested != 5 {
		t.Errorf("got %s after %d requests, want %s after 5", got, r.Requested, want)
	}
}
