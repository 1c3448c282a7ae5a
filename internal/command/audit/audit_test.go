package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

const home = "http://example.com"

// site serves each text as HTML at exactly its target, with "~" standing for the site's address.
type site map[string]string

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, known := s[r.RequestURI]
	if to, redirects := strings.CutPrefix(body, "-> "); redirects {
		http.Redirect(w, r, to, http.StatusMovedPermanently)
	} else if known && r.Host == "example.com" {
		writeHTML(w, "%s", strings.ReplaceAll(body, "~", home))
	} else {
		http.NotFound(w, r)
	}
}

func writeHTML(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, format, args...)
}

func linksTo(targets ...string) (html string) {
	for _, target := range targets {
		html += `<a href="` + target + `">link</a>`
	}
	return html
}

func auditOf(t *testing.T, handler http.Handler, changes ...func(*Options, *web.Options)) *Result {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	o := Options{MaxPages: 1000, MaxBytes: 1 << 30, MaxTime: time.Minute, Sample: 3, ListsAddresses: true, Sites: sites.Bare(), Bar: &progress.Bar{}}
	network := web.Options{ConnectTo: server.Listener.Addr().String(), Rate: 1e6, Timeout: time.Minute}
	for _, change := range changes {
		change(&o, &network)
	}
	r, err := Run(t.Context(), web.New(canon.URL{Scheme: "http", Host: "example.com", Target: "/"}, network), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// found describes the findings of one code.
func found(r *Result, code string) string {
	var text strings.Builder
	for _, f := range r.Findings {
		if f.Code == code {
			fmt.Fprintln(&text, f.Severity, f.URL, f.Message, f.Examples)
		}
	}
	return strings.ReplaceAll(text.String(), home, "")
}

// expect checks that there is one line for each of the parts, and that each part is there.
func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	if strings.Count(text, "\n") != len(parts) || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) }) {
		t.Errorf("want %q, got:\n%s", parts, text)
	}
}

func TestOnlyACanonicalTagThatWorksCoversADuplicate(t *testing.T) {
	t.Parallel()
	for tags, want := range map[string]string{
		`<link rel=canonical href="/a">`:                              "info /a/ ",
		`<link rel=canonical href="/">`:                               "info /a/ ",
		`<link rel=canonical href="/gone">`:                           "names /gone, which answers 404",
		`<link rel=canonical href="http://">`:                         "is no web URL",
		`<link rel=canonical href="/a"><link rel=canonical href="/">`: "is not the only one",
	} {
		r := auditOf(t, site{"/": linksTo("/a"), "/a": tags + "a page", "/a/": tags + "a page"})
		got := found(r, "duplicate_entrance")
		expect(t, got, want)
		if isCovered := strings.HasPrefix(want, "info"); isCovered == strings.HasPrefix(got, "error") {
			t.Errorf("%s: %s", tags, got)
		}
	}
}

func TestCampaignTagsAreIgnoredAndNotDropped(t *testing.T) {
	t.Parallel()
	r := auditOf(t, site{"/": "home", "/?utm_source=audit": "home"})
	if !strings.Contains(r.Caddyfile, "ignore_params preset:tracking") || strings.Contains(r.Caddyfile+found(r, "duplicate_entrance"), "drop_params") {
		t.Errorf("got %s", r.Caddyfile)
	}
}

func TestOnePageAtTwoAddresses(t *testing.T) {
	t.Parallel()
	const hat = "<title>Hat</title><main>A red hat</main>"
	pages := site{
		"/p/12": "<nav>Products</nav>" + hat, "/products/hat": "<nav>Hats</nav>" + hat,
		"/print": hat + `<link rel=canonical href="/p/12">`, "/hidden": hat + "<meta name=robots content=noindex>",
		"/p/13": "<title>Hat</title><main>A blue hat</main>", "/photo/1": "Photo <img src=/1.png>", "/photo/2": "Photo <img src=/2.png>",
		"/app1": "<div id=app></div>", "/app2": "<div id=app></div>",
	}
	pages["/"] = linksTo(slices.Sorted(maps.Keys(pages))...)
	expect(t, found(auditOf(t, pages), "duplicate_content"), "/products/hat shows the same title and text as /p/12: redirect one to the other, or name one in the rel=canonical of both []")
}

func TestRefreshesAndRivalTags(t *testing.T) {
	t.Parallel()
	r := auditOf(t, site{
		"/": linksTo("/old", "/two"), "/old": `<meta http-equiv=refresh content="0; url=/new">`, "/new": "new",
		"/two": `<link rel=canonical href="/two"><link rel=canonical href="/new">`,
	})
	expect(t, found(r, "meta_refresh")+found(r, "canonical_conflict"), "/old answers 200 and redirects with a meta refresh to /new", "/two names both /two and /new")
	if r.Pages != 4 {
		t.Errorf("crawled %d pages", r.Pages)
	}
}

func TestHreflang(t *testing.T) {
	t.Parallel()
	versions := func(pairs ...string) (html string) {
		for pair := range slices.Chunk(pairs, 2) {
			html += fmt.Sprintf(`<link rel=alternate hreflang=%s href="%s">`, pair[0], pair[1])
		}
		return html
	}
	good := versions("en", "~/", "de", "~/über", "x-default", "~/")
	if r := auditOf(t, site{"/": good + "hello", "/%C3%BCber": good + "hallo"}); found(r, "hreflang_mismatch") != "" || r.Partial || r.Pages != 2 {
		t.Errorf("a correct site gives %+v", r)
	}
	r := auditOf(t, site{
		"/":   versions("en-UK", "~/", "de", "~/de", "fr", "/fr", "es", "~/es", "it", "~/it", "nl", "~/nl"),
		"/de": "hallo", "/fr": versions("en", "~/", "fr", "~/fr"), "/es": "-> /de", "/nl": `<link rel=canonical href="/">`,
	})
	expect(t, found(r, "hreflang_mismatch"), "write GB", `"/fr", which is no absolute URL`, "/de is named by hreflang, but does not name /",
		"/es is named by hreflang, but redirects", "/it is named by hreflang, but answers 404", "/nl is named by hreflang, but names /")
}

func TestABusySiteIsCrawledWholeOrTheResultIsPartial(t *testing.T) {
	t.Parallel()
	for retryAfter, wantPages := range map[string]int{"0": 3, "3600": 2} {
		var once sync.Once
		pages := site{"/": linksTo("/a", "/b"), "/a": "a", "/b": "b"}
		r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.RequestURI == "/b" {
				once.Do(func() {
					w.Header().Set("Retry-After", retryAfter)
					w.WriteHeader(http.StatusTooManyRequests)
				})
			}
			pages.ServeHTTP(w, r)
		}))
		if r.Pages != wantPages || r.Partial != (wantPages < 3) || found(r, "link_broken") != "" || r.Partial != (found(r, "not_checked") != "") {
			t.Errorf("Retry-After %s: %+v", retryAfter, r)
		}
	}
}

func TestWhatIsRequested(t *testing.T) {
	t.Parallel()
	pages := site{
		"/robots.txt": "User-agent: *\nDisallow: /a\nUser-agent: Googlebot\nDisallow: /b",
		"/":           linksTo("/a", "/b", "/cart", "/Cart/1", "/cartoon", "/list?sort=up", "/x.pdf"),
	}
	exclude := func(o *Options, _ *web.Options) {
		for _, pattern := range []string{"/cart/*", "*sort=*", "*.pdf", "/:any/never"} {
			exclusion, _ := ParseExclusion(pattern)
			o.Exclude = append(o.Exclude, exclusion)
		}
	}
	for want, change := range map[string]func(*Options, *web.Options){
		"/ /b /cartoon":    func(*Options, *web.Options) {},
		"/ /a /cartoon":    func(_ *Options, n *web.Options) { n.UserAgent = "Mozilla/5.0 (compatible; Googlebot/2.1)" },
		"/ /a /b /cartoon": func(o *Options, _ *web.Options) { o.IgnoreRobots = true },
	} {
		r := auditOf(t, pages, exclude, change)
		var requested []string
		for _, a := range r.Addresses {
			if a.Status != 0 {
				requested = append(requested, strings.TrimPrefix(a.URL, home))
			}
		}
		if got := strings.Join(requested, " "); got != want || r.Excluded != 4 || r.Partial {
			t.Errorf("requested %s, want %s; %d excluded, %v", got, want, r.Excluded, r.Unchecked)
		}
	}
}

func TestAHeaderThatTheSiteEchoesIsInNoReport(t *testing.T) {
	t.Parallel()
	header := http.Header{"Authorization": {"Bearer s3cret+token"}}
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site{"/": linksTo("/gone?key=" + url.QueryEscape(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))}.ServeHTTP(w, r)
	}), func(_ *Options, n *web.Options) { n.Header = header })
	r.Redact(Redactor(header))
	var all strings.Builder
	if err := errors.Join(r.WriteCSV(&all), r.Document().WriteHTML(&all), json.NewEncoder(&all).Encode(r)); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(all.String(), "s3cret") || !strings.Contains(found(r, "link_broken"), "/gone?key=REDACTED") {
		t.Errorf("got %v", r.Findings)
	}
}

func TestTheCSVIsReadBackAsACrawl(t *testing.T) {
	t.Parallel()
	r := auditOf(t, site{
		"/sitemap.xml": "~/deep\n~/orphan", "/": linksTo("/old", "/gone", "/print", "/hidden", "/old"), "/old": "-> /a", "/a": linksTo("/deep", "/gone"),
		"/deep": "<title>Deep &amp;\n wide</title>deep", "/orphan": "<title>=1+1</title>orphan", "/print": `<link rel=canonical href="/a">`, "/hidden": "<meta name=robots content=noindex>",
	})
	var csv strings.Builder
	if err := r.WriteCSV(&csv); err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{
		"/deep,200,text/html,/deep,,yes,,2,1,/a,,Deep & wide", "/orphan,200,text/html,/orphan,,yes,,,0,,,'=1+1", "/gone,404,text/plain,/gone,,no,error,1,2,/ /a,,",
		"/old,301,text/html,/old,,no,redirect,1,1,/,/a,", "/print,200,text/html,/print,/a,no,names another canonical URL,1,1,/,,",
	} {
		if text := strings.ReplaceAll(csv.String(), home, ""); !strings.Contains(text, "\n"+row+"\n") {
			t.Errorf("%s is not in:\n%s", row, text)
		}
	}
	var pages []string
	reader := urllist.Reader{ForSite: true, ReadsCrawl: true, Notice: func(text string) { t.Error(text) }, Item: func(item urllist.Item) {
		if code, _ := item.Crawled.WhyNoPage(); code == "" {
			pages = append(pages, strings.TrimPrefix(item.URL, home))
		}
	}}
	if err := reader.Read("audit.csv", strings.NewReader(csv.String())); err != nil || fmt.Sprint(pages) != "[/ /deep /orphan /a]" {
		t.Errorf("got %v, %v", pages, err)
	}
}

func TestACatchAllThatCannotBeLearnedMakesTheAuditPartial(t *testing.T) {
	t.Parallel()
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" || r.URL.Path == "/robots.txt" || r.URL.Path == "/sitemap.xml" {
			site{"/": "home"}.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	if !r.Partial || !strings.Contains(fmt.Sprint(r.Unchecked), "missing page") {
		t.Errorf("got %v", r.Unchecked)
	}
}
