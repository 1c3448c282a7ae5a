package redirectscheck

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func list(t *testing.T, addresses string) *inventory.List {
	t.Helper()
	reader := inventory.Reader{List: &inventory.List{}, Notice: func(message string) { t.Error(message) }}
	if err := reader.Read("list", strings.NewReader(strings.ReplaceAll(addresses, " ", "\n"))); err != nil {
		t.Fatal(err)
	}
	return reader.List
}

// named returns the code and the address of each finding, but for chains and broken targets.
func named(r *Result) string {
	var found []string
	for _, f := range r.Findings {
		if f.Code != "chain" && f.Code != "broken" {
			found = append(found, f.Code+" "+f.URL)
		}
	}
	return strings.Join(found, ", ")
}

// origin serves some pages, and answers all other requests with the given handler.
func origin(pages string, missing http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if i := slices.Index(strings.Fields(pages), r.URL.Path); i >= 0 {
			fmt.Fprintf(w, "<html><title>Page %d</title><p>%s", i, strings.Repeat("text ", i+1))
		} else {
			missing(w, r)
		}
	}
}

func TestAListAndARunningSiteProveTheSame(t *testing.T) {
	t.Parallel()
	const (
		lines = "/a /new/\n/b /missing\n/kept /new/\n/live /new/ 301!\n/sale / 410\n/away https://other.example/\n/via /kept\n/blog/* /posts/:splat\n/typo /new/\n"
		old   = "/ /a /b /c /kept /live /sale /away /via /blog/one /blog/two"
		pages = "/ /new/ /kept /live /posts/one"
		want  = "captures /live, lost /b, lost /c, lost /blog/two, unused /typo"
	)
	sites := map[string]Options{
		"a list": {New: list(t, pages)},
		"404":    against(t, origin(pages, http.NotFound)),
		"a soft 404": against(t, origin(pages, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "<html><title>Sorry</title><p>We cannot find that.")
		})),
		"a redirect to the home page": against(t, origin(pages, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) })),
		"an object store's 403":       against(t, origin(pages, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })),
	}
	for how, o := range sites {
		o.Old = list(t, old)
		r := run(t, lines, o)
		if got := named(r); got != want || *r.Old != (Fates{Kept: 2, Moved: 4, Gone: 1, Elsewhere: 1, Lost: 3}) {
			t.Errorf("%s: got %s, %+v", how, got, *r.Old)
		}
	}
}

func TestAMoveIsProvedUnderTheSitesRules(t *testing.T) {
	t.Parallel()
	site := rules.Config{PathRules: rules.PathRules{LowercasePath: rules.On, StripIndex: rules.List{State: rules.On}}}
	for _, c := range []struct {
		name, lines, old, pages string
		site                    rules.Config
		want                    string
	}{
		{"a spelling needs its rule", "#", "/About /docs/index.html /team", "/about /docs/ /team/", rules.Config{}, "lost /About, lost /docs/index.html"},
		{"and is kept with it", "#", "/About /docs/index.html /team", "/about /docs/ /team/", site, ""},
		{"a new domain's pages count", "/a https://new.example/b 301!\n/c https://new.example/d 301!", "https://old.example/a https://old.example/c", "https://new.example/b",
			rules.Config{}, "lost https://old.example/c"},
		{"a whole domain moves", "/* https://new.example/:splat 301!", "https://old.example/a", "https://new.example/a", rules.Config{}, ""},
		{"even to bare paths", "https://old.example/* https://new.example/:splat 301!", "https://old.example/a", "/a", rules.Config{}, ""},
		{"a staging name makes no difference", "/a /b", "https://example.com/a", "http://localhost:8080/b", rules.Config{}, ""},
		{"an error page is no page", "/* /404.html 404", "/a /b", "/b", rules.Config{}, "lost /a"},
		{"a line must not yield to the home page", "/?p=1 /one 301!\n/?p=2 /two", "/?p=1 /?p=2", "/ /one /two", rules.Config{}, "query_ignored /?p=2"},
		{"a query tells listed pages apart", "#", "/item?id=1&utm_source=a /item?id=2", "/item?id=1", rules.Config{}, "lost /item?id=2"},
		{"the home page replaces few pages", "/start /\n/* /", "/start /a /b /c", "/", rules.Config{}, "sent_home /*"},
		{"a cycle needs a page", "/a /b\n/b /a", "/a", "/", rules.Config{}, "lost /a, cycle /a"},
	} {
		if got := named(run(t, c.lines, Options{Site: c.site, Old: list(t, c.old), New: list(t, c.pages)})); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestASplatThatTakesAnothersTargetsIsAnError(t *testing.T) {
	t.Parallel()
	const lines = "/library/* /reference/stdlib/:splat 301!\n/reference/* /reference/language/:splat 301!\n"
	const pages = "/ /reference/stdlib/os/ /reference/language/types/"
	withSitemap := func(listed string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/sitemap.xml" {
				http.NotFound(w, r)
				return
			}
			fmt.Fprintf(w, `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://example.com%s</loc></url></urlset>`, listed)
		}
	}
	for _, c := range []struct {
		how  string
		o    Options
		want string
	}{
		{"a list", Options{New: list(t, pages)}, "captures /reference/stdlib/os/"},
		{"a site with a sitemap", against(t, origin(pages, withSitemap("/reference/stdlib/os/"))), "captures /reference/stdlib/os/, captures /reference/stdlib/"},
		{"a site without one", against(t, origin(pages, http.NotFound)), "captures /reference/stdlib/, not_checked /library/*"},
		{"a site whose pages did move twice", against(t, origin("/", withSitemap("/reference/language/stdlib/os/"))), ""},
	} {
		if r := run(t, lines, c.o); named(r) != c.want || finding.HasError(r.Findings) != (c.want != "") {
			t.Errorf("%s: got %v", c.how, r.Findings)
		}
	}
}

func TestATargetOnTheVisitorsOwnMachineGetsAWarning(t *testing.T) {
	t.Parallel()
	r := run(t, "/a http://localhost:3000/a\n/b http://127.0.0.1/b\n/c https://other.example/c\n", Options{Site: rules.Config{Host: "example.com"}})
	if len(r.Findings) != 2 || r.Findings[0].Code != "broken" || finding.HasError(r.Findings) {
		t.Errorf("got %v", r.Findings)
	}
}
