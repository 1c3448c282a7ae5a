package audit

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func wideSample(o *Options, _ *web.Options) { o.Sample = 25 }

// lenient serves the linked pages under any host and query, with or without a slash or .html.
func lenient(links ...string) http.HandlerFunc {
	stem := func(target string) string {
		p, _, _ := strings.Cut(target, "?")
		return strings.TrimSuffix(strings.TrimSuffix(p, "/"), ".html")
	}
	return func(w http.ResponseWriter, r *http.Request) {
		name := stem(r.URL.Path)
		if name != "" && !slices.ContainsFunc(links, func(link string) bool { return stem(link) == name }) {
			http.NotFound(w, r)
			return
		}
		writeHTML(w, "<title>%x</title><main>Page %x</main>%s", name, name, linksTo(links...))
	}
}

// wantBlock checks that the block has some lines and lacks those that start with "no ", and that it harms no link.
func wantBlock(t *testing.T, r *Result, lines ...string) {
	t.Helper()
	var bare []string
	for text := range strings.Lines(r.Caddyfile) {
		text, _, _ = strings.Cut(text, "#")
		bare = append(bare, strings.Fields(text)...)
	}
	for _, line := range lines {
		text, isBarred := strings.CutPrefix(line, "no ")
		if strings.Contains(strings.Join(bare, " "), text) == isBarred {
			t.Errorf("want %s in:\n%s%v", line, r.Caddyfile, r.LeftOut)
		}
	}
	if r.Trial.Redirected+r.Trial.Changed > 0 {
		t.Errorf("%s\n%s", r.Trial.Outcome(), r.Caddyfile)
	}
}

func effects(r *Result) string {
	var all []string
	for _, p := range r.Parameters {
		all = append(all, p.Name+":"+string(p.Effect))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestEachSectionKeepsItsOwnSlash(t *testing.T) {
	t.Parallel()
	r := auditOf(t, lenient("/docs/a/", "/docs/b/", "/docs/c/", "/blog/x", "/blog/y"), wideSample)
	wantBlock(t, r, "www remove", "trailing_slash add", "path /blog/* { trailing_slash remove }")
	want := fmt.Sprintf("Closes %[1]d of %[1]d duplicate addresses, redirects none of your 6 links, and changes no page.", r.Trial.Duplicates)
	if got := r.Document().Outcome; !strings.HasPrefix(got, want) || r.Trial.KeysAfter != 6 {
		t.Errorf("got %s, with %d keys", got, r.Trial.KeysAfter)
	}
}

func TestASiteThatLinksToHTMLFilesGetsItsSitemapsForm(t *testing.T) {
	t.Parallel()
	pages := lenient("/guide.html", "/api.html", "/faq.html")
	r := auditOf(t, pages, wideSample)
	wantBlock(t, r, "no strip_extension")
	if !strings.Contains(fmt.Sprint(r.LeftOut), "strip_extension goes against 3 of your own links") {
		t.Errorf("left out: %v", r.LeftOut)
	}
	wantBlock(t, auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/sitemap.xml" {
			fmt.Fprint(w, home+"/guide.html\n"+home+"/api.html\n"+home+"/faq.html")
			return
		}
		pages(w, r)
	}), wideSample), "listed_form url /sitemap.xml", "no strip_extension")
}

func TestUnsortedLinksAreNeverRedirected(t *testing.T) {
	t.Parallel()
	wantBlock(t, auditOf(t, lenient("/w?z=1&a=1"), wideSample), "no sort_params")
	wantBlock(t, auditOf(t, lenient("/w?z=1&a=1", "/w?a=1&z=1"), wideSample), "rule sort_params rewrite")
	wantBlock(t, auditOf(t, lenient("/w?a=1&z=1"), wideSample), "path /w { sort_params }", "no rewrite")
}

func TestAPageThatNeedsTwoSlashesKeepsThem(t *testing.T) {
	t.Parallel()
	r := auditOf(t, site{"/": linksTo("/wiki//dev/null", "/wiki/A", "/wiki/B"), "/wiki//dev/null": "nothing", "/wiki/A": "a", "/wiki/B": "b"})
	wantBlock(t, r, "path /wiki/dev/null/* { rule merge_slashes off }")
	expect(t, found(r, "conflict")+found(r, "link_not_canonical"), "/wiki//dev/null works but /wiki/dev/null answers 404")
}

func TestOnlyParametersThatChangeNothingAreHidden(t *testing.T) {
	t.Parallel()
	var links []string
	for _, p := range []string{"/a", "/b", "/c"} {
		links = append(links, p+"?ref=menu", p+"?theme=dark", p+"?partner=7", p+"?page=1")
	}
	pages := lenient(append(links, "/a?rare=1")...)
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if partner := r.URL.Query().Get("partner"); partner != "" {
			http.SetCookie(w, &http.Cookie{Name: "partner", Value: partner})
		}
		pages(w, r)
		fmt.Fprintf(w, "<body class=%x>", r.URL.Query().Get("theme"))
	}), wideSample)
	wantBlock(t, r, "ignore_params preset:tracking ref no_vary_search", "drop_defaults page=1 rule drop_defaults rewrite")
	if got := effects(r); got != "page:unknown partner:changes_page rare:unknown ref:none theme:changes_page" {
		t.Errorf("got %s", got)
	}
}

func TestAnEmptySearchIsFoundThroughItsForm(t *testing.T) {
	t.Parallel()
	pages := lenient("/list")
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages(w, r)
		fmt.Fprint(w, `<form action=/list><input name=q></form><form method=post action=/list><input name=password></form>`)
	}))
	wantBlock(t, r, "drop_empty q rule drop_empty rewrite")
	if got := effects(r); got != "q:unknown" {
		t.Errorf("got %s", got)
	}
}

func TestAPageThatCopiesCampaignTagsIntoItsLinksIsStillADuplicate(t *testing.T) {
	t.Parallel()
	pages := lenient("/a", "/b")
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages(w, r)
		fmt.Fprintf(w, `<link rel=alternate href="/print?from=%x">`, r.URL.RawQuery)
	}))
	i := slices.IndexFunc(r.Entrances, func(e Entrance) bool { return e.Spelling == "tracking_params" })
	if e := r.Entrances[i]; e.Tried != 3 || e.Duplicate != 3 {
		t.Errorf("got %+v", e)
	}
}

func TestCopiesUnderAnIdleParameterAreOneFindingAndNoPages(t *testing.T) {
	t.Parallel()
	r := auditOf(t, lenient("/a?ref=x", "/a?ref=y", "/b?ref=x", "/b", "/c?ref=x"))
	expect(t, found(r, "duplicate_content"), "these parameters change nothing: ref")
	var pages []string
	for _, a := range r.Addresses {
		if a.NotIndexable == "" && a.Depth >= 0 {
			pages = append(pages, strings.TrimPrefix(a.URL, home))
		}
	}
	if fmt.Sprint(pages) != "[/ /b /a /c]" {
		t.Errorf("got %v", pages)
	}
}

// wiki has each page at /wiki/NAME and at /run.php?title=NAME, with many views of it.
func wiki(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	name, isShort := strings.CutPrefix(r.URL.Path, "/wiki/")
	if r.URL.Path == "/" || r.URL.Path == "/run.php" {
		name, isShort = query.Get("title"), true
	}
	if !isShort || len(name) > 1 {
		http.NotFound(w, r)
		return
	}
	writeHTML(w, `<title>About %[1]s</title><link rel=canonical href="/wiki/%[1]s"><main>%[1]s %s</main>`, name, query.Get("action")+query.Get("old")+query.Get("limit"))
	for _, other := range strings.Split("abcdef", "") {
		own := "/run.php?title=" + name + "&back=" + other
		fmt.Fprint(w, linksTo("/wiki/"+other, "/run.php?title="+other+"&action=edit", own, own+"&old="+other, own+"&limit="+other))
	}
}

func TestAParameterThatSelectsAPageIsFollowedAndIsNoFilter(t *testing.T) {
	t.Parallel()
	wantBlock(t, auditOf(t, http.HandlerFunc(wiki), wideSample), "follow_params title follow_canonical", "no facets")
}

func TestAPagerIsNoFilter(t *testing.T) {
	t.Parallel()
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			http.NotFound(w, r)
			return
		}
		writeHTML(w, "<main>%x</main>", r.URL.Query().Encode())
		for name, values := range map[string]string{"brand": "abcd", "size": "sml", "blatt": "234"} {
			for _, value := range values {
				query := r.URL.Query()
				query.Set(name, string(value))
				fmt.Fprint(w, linksTo("/?"+query.Encode()))
			}
		}
	}))
	wantBlock(t, r, "facets 1 brand size }")
}

func TestAnAppsGuardIsInShadow(t *testing.T) {
	t.Parallel()
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeHTML(w, "<div id=app></div><script>start()</script>%s", linksTo("/users/7/", "/users/8/", "/help"))
	}))
	wantBlock(t, r, "rule guard shadow guard {")
}

func TestLinksToUnwrittenPagesAreNoRoutesAndAreNotRefused(t *testing.T) {
	t.Parallel()
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			writeHTML(w, "<main>Welcome</main>%s", linksTo("/wiki/later", "/wiki/ideas/later"))
			return
		}
		writeHTML(w, "<title>%s</title><main>This topic does not exist yet. %s</main>", html.EscapeString(r.URL.Path), strings.Repeat("You may write it. ", 9))
	}))
	wantBlock(t, r, "guard { depth 4 }", "no shadow", "no routes")
}

func TestALoginThatNestsItsOwnAddressIsATrap(t *testing.T) {
	t.Parallel()
	pages := lenient("/a", "/b", "/login")
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages(w, r)
		fmt.Fprint(w, linksTo("/login?next="+url.QueryEscape(r.RequestURI)))
	}))
	expect(t, found(r, "crawl_trap"), "holds the page's own address")
	if wantBlock(t, r, "guard {"); r.Stopped != "" || r.Pages > 10 {
		t.Errorf("%d pages, stopped by %q", r.Pages, r.Stopped)
	}
}

func TestAnAPIIsLeftAlone(t *testing.T) {
	t.Parallel()
	pages := lenient("/a/", "/b/", "/data/v1/Users")
	wantBlock(t, auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/data/v1") {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, "[]")
			return
		}
		pages(w, r)
	})), "except /data/*", "no path /")
}

func TestAWWWHostThatIsAnotherSiteStays(t *testing.T) {
	t.Parallel()
	pages := lenient("/a", "/b")
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "www.") && r.URL.Path == "/" {
			writeHTML(w, "<main>Another shop</main>")
			return
		}
		pages(w, r)
	}))
	wantBlock(t, r, "no www")
}

func TestLinesInForceAreNotSuggested(t *testing.T) {
	t.Parallel()
	policy, _ := rules.Compile(rules.Config{Mode: "shadow", Host: "example.com", PathRules: rules.PathRules{TrailingSlash: "add", DropParams: rules.List{Names: []string{"utm_*"}}}})
	r := auditOf(t, lenient("/a/", "/b/"), func(o *Options, _ *web.Options) { o.Sites = sites.Of(policy) })
	wantBlock(t, r, "strip_extension", "no www", "no trailing_slash", "no ignore_params")
}

func TestPagesMarkedNofollowAreStillTried(t *testing.T) {
	t.Parallel()
	pages := lenient("/a/", "/b/")
	wantBlock(t, auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Robots-Tag", "noindex, nofollow")
		pages(w, r)
		fmt.Fprint(w, `<meta name=robots content=nofollow>`)
	})), "trailing_slash add")
}

func TestTheTrialKeepsOffWhatIsForbiddenOrLooksSecret(t *testing.T) {
	t.Parallel()
	const token = "Zq8xK2mP9vL4nR7tW1yB5cD3"
	pages := lenient("/a/", "/b/", "/c/", "/private/x", "/cart/y?ref=1", "/confirm/"+token)
	var mu sync.Mutex
	var asked []string
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, strings.ToLower(path.Clean(r.URL.Path)))
		if r.URL.Path == "/robots.txt" {
			fmt.Fprint(w, "User-agent: *\nDisallow: /private")
			return
		}
		pages(w, r)
	}), wideSample, func(o *Options, _ *web.Options) {
		exclusion, _ := ParseExclusion("/cart/*")
		o.Exclude = []Exclusion{exclusion}
	})
	all := strings.Join(asked, " ")
	if strings.Count(all, strings.ToLower(token)) != 1 || strings.Contains(all, "/private") || strings.Contains(all, "/cart") {
		t.Errorf("asked for %s", all)
	}
	if wantBlock(t, r, "trailing_slash add", "/private/x"); strings.Contains(r.Caddyfile, token) {
		t.Errorf("the block gives the token away:\n%s", r.Caddyfile)
	}
}

func TestATrialThatIsCutShortGivesOnlyComments(t *testing.T) {
	t.Parallel()
	r := auditOf(t, lenient("/a/", "/b/"), func(o *Options, _ *web.Options) { o.MaxBytes = 2000 })
	wantBlock(t, r, "canonical { }")
	if !strings.Contains(r.Caddyfile, "cut short (--max-bytes)") || !strings.Contains(r.Caddyfile, "# trailing_slash add\n") || *r.Trial != (adviser.Trial{Stopped: "--max-bytes"}) {
		t.Errorf("got %+v\n%s", r.Trial, r.Caddyfile)
	}
}

func TestAParameterThatOnlyLooksIdleIsNotHidden(t *testing.T) {
	t.Parallel()
	links := []string{"/last?rarely=1"}
	for _, p := range []string{"/a", "/b", "/c"} {
		for _, pair := range []string{"v=3", "download=1", "currency=eur", "shape=round", "PHPSESSID=1", "ref=menu"} {
			links = append(links, p+"?"+pair)
		}
	}
	for i := range 2 * 12 {
		links = slices.Insert(links, 0, fmt.Sprintf("/p%d?rarely=1", i))
	}
	pages := lenient(links...)
	r := auditOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Has("download") {
			w.Header().Set("Content-Disposition", "attachment")
		}
		pages(w, r)
		fmt.Fprint(w, `<script src="/app.js?v=3"></script>`)
		if query.Get("currency") == "usd" || query.Has("shape") && query.Get("shape") != "round" || r.URL.Path == "/last" && query.Has("rarely") {
			fmt.Fprint(w, "<p>Something else")
		}
	}), wideSample)
	wantBlock(t, r, "ignore_params preset:tracking ref no_vary_search", "currency=eur", "shape=round")
	if got := effects(r); got != "PHPSESSID:unknown currency:unknown download:changes_page rarely:changes_page ref:none shape:changes_page v:none" {
		t.Errorf("got %s", got)
	}
	if left := fmt.Sprint(r.LeftOut); !strings.Contains(left, "ignore_params v scripts") || !strings.Contains(left, "drop_params preset:session") {
		t.Errorf("left out: %s", left)
	}
}

func TestALineThatIsLeftOutNamesAllItsPaths(t *testing.T) {
	t.Parallel()
	r := auditOf(t, lenient("/a?x=1&y=1", "/b?y=1&x=1"), wideSample)
	if left := fmt.Sprint(r.LeftOut); !strings.Contains(left, "path /a /b { sort_params }") {
		t.Errorf("left out: %s", left)
	}
}
