package routefile

import (
	"os"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/url/route"
)

func read(text string) (string, error) {
	var patterns []string
	err := Read("f", strings.NewReader(text), func(p route.Pattern) { patterns = append(patterns, string(p)) })
	return strings.Join(patterns, " "), err
}

// The files were written by next build (Next.js 15.5) and react-router routes --json (React Router 7.18).
func TestWhatRealBuildsWrite(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"next-routes-manifest.json": "/ /about /settings/team/members /archive/*/* /blog/* /docs/** /shop/** /users/*/posts/* /help/topics/*/* /legacy/**",
		"react-router-routes.json": "/ /*/pricing/plans/compare /pricing/plans/compare /settings /settings/team/members /settings/billing/invoices/* " +
			"/users/*/posts/*/edit /users/*/posts/*/ /files/** /reports/*/summary.pdf",
	} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := read(string(data)); got != want {
			t.Errorf("%s:\ngot  %s (%v)\nwant %s", name, got, err, want)
		}
	}
}

var files = map[string]string{
	"\ufeff# pages\r\n/a/[id] # one\r\n\r\n  /b\t# two\r\nhttps://example.com/c?d=1\r\n": "/a/* /b /c",
	"{/:lang}/a": "/*/a /a",
	`[{"method":"GET|HEAD","uri":"\/"},{"method":"GET|HEAD","uri":"users\/{user}\/{tab?}"},{"method":"POST","uri":"login"},` +
		`{"method":"GET|HEAD","uri":"admin\/{any?}"},{"method":"GET|HEAD","uri":"{fallbackPlaceholder}"}]`: "/ /users/*/* /users/*/ /admin/**",
	`{"basePath":"/app","i18n":{"locales":["fr"]},"staticRoutes":[{"page":"/a"}],"dynamicRoutes":[{"page":"/[...notFound]"}],"rewrites":[{"source":"/app/r/:x"}]}`: "/app/a /app/fr/a /app/r/*",
	`[{"path":":lang?","children":[{"path":"*"}]},{"path":"a/b/c*d/e"}]`:                                                                                           "/* / /a/b/**",
	`{"routes":[{"pattern":"/u/:id","requests":3}]}`:                                                                                                               "/u/*",
}

func TestFiles(t *testing.T) {
	t.Parallel()
	for text, want := range files {
		if got, err := read(text); got != want || err != nil {
			t.Errorf("%s:\ngot  %s (%v)\nwant %s", text, got, err, want)
		}
	}
}

func TestABadFileNamesItsFault(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"/a\nusers/:id":           `f:2: pattern "users/:id" must be a path`,
		"{\n\"staticRoutes\":[\n": "f: line 3 is not whole JSON",
		`{"name":"a package"}`:    "names no route",
		`[1]`:                     "names no route",
		`[]`:                      "names no route",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range files {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = Read("f", strings.NewReader(text), func(p route.Pattern) {
			if !strings.HasPrefix(string(p), "/") {
				t.Errorf("%q is no path", p)
			}
		})
	})
}
