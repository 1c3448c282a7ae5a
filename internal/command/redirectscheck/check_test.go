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
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func check(t *testing.T, lines string, site rules.Config, against canon.URL) *Check {
	t.Helper()
	name := filepath.Join(t.TempDir(), "_redirects")
	if err := os.WriteFile(name, []byte(lines), 0o644); err != nil {
		t.Fatal(err)
	}
	c, err := Files([]string{name}, site, against)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func summary(r Result) string {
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
/x /y
/y /x
/A/ /d
/docs/:page /e
/docs/* /f
/docs/one/two /g
/* /index.html 200
/same /same
/.well-known/x /h
/* /404.html 404`
	site := rules.Config{Mode: "shadow", PathRules: rules.PathRules{LowercasePath: rules.On}}
	const want = "11 rules: 01 chain, 03 cycle, 05 shadowed, 08 shadowed, 09 unsupported, 10 shadowed, 11 shadowed"
	if got := summary(check(t, lines, site, canon.URL{}).Result()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestBrokenTargets(t *testing.T) {
	t.Parallel()
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page/", "/bare":
		case "/loop/":
			http.Redirect(w, r, "/loop/", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))
	defer origin.Close()
	u, _ := canon.Parse(origin.URL)
	const lines = "/a /page\n/b /bare\n/c /missing\n/d /loop\n/e https://other.example/\n/f/* /x/:splat\n/g /x 410\n/h https://example.com/lost\n/i /page/"
	c := check(t, lines, rules.Config{Host: "example.com", PathRules: rules.PathRules{TrailingSlash: "add"}}, u)
	if err := c.Against(t.Context(), web.New(u, web.Options{Rate: 1000, Timeout: time.Minute})); err != nil {
		t.Fatal(err)
	}
	if got, want := summary(c.Result()), "9 rules: 03 broken, 04 broken, 08 broken"; got != want || c.Result().Requested != 5 {
		t.Errorf("got %s after %d requests, want %s after 5", got, c.Result().Requested, want)
	}
}
