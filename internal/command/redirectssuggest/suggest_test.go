package redirectssuggest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
	"github.com/caddycanonical/caddy-canonical/internal/command/redirectscheck"
)

func list(tb testing.TB, text string, isOld bool) *inventory.List {
	tb.Helper()
	reader := inventory.Reader{List: &inventory.List{}, IsOld: isOld, Notice: func(message string) { tb.Error(message) }}
	if err := reader.Read("list", strings.NewReader(text)); err != nil {
		tb.Fatal(err)
	}
	return reader.List
}

func suggest(tb testing.TB, before, after string) *Result {
	tb.Helper()
	return Suggest(list(tb, before, true), list(tb, after, false))
}

func lines(words string) string { return strings.ReplaceAll(words, " ", "\n") }

// under returns each name in a folder, one a line.
func under(folder, names string) string {
	return folder + strings.ReplaceAll(names, " ", "\n"+folder) + "\n"
}

func TestEachKindOfEvidence(t *testing.T) {
	t.Parallel()
	const names = "apples pears plums figs limes"
	for _, c := range []struct{ name, before, after, source, want string }{
		{"another spelling", "/About.html", "/about/", "/About.html", "sure /about/"},
		{"a name that one page has", "/help/reset-password", lines("/account/reset-password /account/close"), "/help/reset-password", "sure /account/reset-password"},
		{"a common word alone", "/themes/usage", lines("/themes /start/usage"), "/themes/usage", "likely /start/usage"},
		{"a renamed folder among namesakes", under("/shop/", names+" faq"), under("/store/", names+" faq") + "/help/faq", "/shop/faq", "sure /store/faq"},
		{"a deleted page beside its translation", under("/de/old/", names) + under("/en/old/", names), under("/de/new/", "apples pears plums figs") + under("/en/new/", names), "/de/old/limes", "none "},
		{"a page that was there before is another", lines("/v1/set-up /v2/set-up"), "/v2/set-up", "/v1/set-up", "likely /v2/set-up"},
		{"an archive is not the page", "/docs/faq/rate-limits", lines("/docs/help/rate-limits /v1/faq/rate-limits /v2/faq/rate-limits"), "/docs/faq/rate-limits", "sure /docs/help/rate-limits"},
		{"a date and an ID", lines("/blog/2021-11-10-our-audit /p/4711-blue-shirt.html"), lines("/news/our-audit/ /shop/blue-shirt/"), "/p/4711-blue-shirt.html", "sure /shop/blue-shirt/"},
		{"another number is another page", "/notes/release-1-2", "/notes/release-1-3", "/notes/release-1-2", "none "},
		{"a few numbers match by chance", under("/node/", "1 2 3 4 5 6 7 8 9"), under("/blog/page/", "2 3 4"), "/node/3", "none "},
		{"all numbers do not", under("/node/", "1 2 3 4"), under("/item/", "1 2 3 4"), "/node/3", "sure /item/3"},
		{"a title without the site's name", "url,title\n/a,Prices | Acme\n/b,Jobs | Acme", "Address,Title 1\n/x,New Acme: Jobs\n/y,New Acme: Prices", "/a", "sure /y"},
		{"a title and a name made from it", "url,title\n/?p=12,Café am See\n/,Home", lines("/ /cafe-am-see/"), "/?p=12", "sure /cafe-am-see/"},
		{"spellings do not vouch for each other", lines("/men/shoes.html /men/shoes /Men/shoes.html"), lines("/men /women/shoes"), "/men/shoes", "likely /women/shoes"},
		{"nor do they compete", lines("/help/reset-password /Help/reset-password.html"), "/account/reset-password", "/Help/reset-password.html", "sure /account/reset-password"},
		{"a spelling shares its page's title", "url,title\n/a,Prices\n/A.html,\n/b,Jobs", "url,title\n/x,Jobs\n/y,Prices", "/A.html", "sure /y"},
		{"another title makes it another page", "url,title\n/a,Prices\n/A,Jobs", "url,title\n/x,Jobs\n/y,Prices", "/A", "sure /x"},
		{"a page that is not indexable", "/old/long-name", "url,status,indexable\n/,200,yes\n/a,200,yes\n/print/long-name,200,no\n/b/long-name,404,no", "/old/long-name", "none "},
	} {
		pairs := suggest(t, c.before, c.after).Pairs
		i := slices.IndexFunc(pairs, func(p Pair) bool { return p.Source == c.source })
		if i < 0 || fmt.Sprint(pairs[i].Confidence, " ", pairs[i].Target) != c.want {
			t.Errorf("%s: got %+v, want %s", c.name, pairs, c.want)
		}
	}
}

// acting returns the lines of the _redirects file that are no comments, without their notes.
func acting(t *testing.T, r *Result) []string {
	var text strings.Builder
	if err := r.WriteRedirects(&text); err != nil {
		t.Fatal(err)
	}
	var all []string
	for line := range strings.Lines(text.String()) {
		if line[0] != '#' {
			line, _, _ = strings.Cut(line, "  #")
			all = append(all, line)
		}
	}
	return all
}

func TestASplatReplacesLinesOnlyIfItSaysTheSame(t *testing.T) {
	t.Parallel()
	const names = "apples pears plums figs limes a/dates"
	before, after := under("/shop/", names), under("/store/", names)
	if got := acting(t, suggest(t, before, after)); !slices.Equal(got, []string{"/shop/* /store/:splat 301"}) {
		t.Errorf("got %q", got)
	}
	for how, r := range map[string]*Result{
		"a live page":         suggest(t, before, after+"/Shop/cart"),
		"the folder's page":   suggest(t, before, after+"/shop"),
		"a deleted page":      suggest(t, before+"/shop/quinces", after),
		"another destination": suggest(t, before+"/shop/opening-hours", after+"/about/opening-hours"),
	} {
		if got := acting(t, r); len(got) < 6 || strings.Contains(fmt.Sprint(got), "*") {
			t.Errorf("with %s: got %q", how, got)
		}
	}
}

func TestALineWithAQueryStandsAboveItsBarePath(t *testing.T) {
	t.Parallel()
	got := acting(t, suggest(t, lines("/index.php /index.php?page=opening-hours"), lines("/ /opening-hours")))
	if want := []string{"/index.php?page=opening-hours /opening-hours 301", "/index.php / 301"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestALogPutsTheBusiestFirst(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for _, request := range []string{
		"/a/quiet-page 200", "/a/busy-page 200", "/a/busy-page/?utm_source=x 304", "/a/busy-page?ref=mail 200", "/a/lost-link 404", "/a/lost-link 404", "/wp-login.php 404", "/app.css 200",
	} {
		target, status, _ := strings.Cut(request, " ")
		fmt.Fprintf(&log, `192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET %s HTTP/1.1" %s 9 "-" "-"`+"\n", target, status)
	}
	var got []string
	for _, p := range suggest(t, log.String(), under("/b/", "quiet-page busy-page lost-link")).Pairs {
		got = append(got, fmt.Sprint(p.Source, " ", p.Hits))
	}
	if want := []string{"/a/busy-page 3", "/a/lost-link 2", "/a/quiet-page 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsWrittenIsReadBackAsItWasMeant(t *testing.T) {
	t.Parallel()
	const odd = ":first-child,a\n:empty\nstar*s-here\nprice-in-$\nmy page é\nf(x|y)\n"
	before := "url\ttitle\n/?p=1\t=cmd|' /C calc'!A0\n/\tHome\n/css/deleted\t\n" + strings.ReplaceAll("/css/"+odd, "\n", "\t\n/css/") + "more-pages\t\n"
	after := "url\ttitle\n/one\t=cmd|' /C calc'!A0\n/\tHome\n" + strings.ReplaceAll("/web/"+odd, "\n", "\t\n/web/") + "more-pages\t\n"
	r := suggest(t, before, after)
	var text, sheet strings.Builder
	if r.WriteRedirects(&text) != nil || r.WriteCSV(&sheet) != nil || strings.Contains(sheet.String(), ",=cmd") {
		t.Fatalf("got %s", &sheet)
	}
	for name, written := range map[string]string{"_redirects": text.String(), "map.csv": sheet.String()} {
		name = filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(name, []byte(written), 0o644); err != nil {
			t.Fatal(err)
		}
		proof, err := redirectscheck.Files(t.Context(), []string{name}, redirectscheck.Options{Old: list(t, before, true), New: list(t, after, false)})
		if err != nil || *proof.Old != (redirectscheck.Fates{Kept: 1, Moved: 8, Lost: 1}) {
			t.Errorf("got %+v, %v from\n%s", proof, err, written)
		}
	}
}

// BenchmarkSuggest pairs 100,000 addresses with titles, of which a third keep
// their name, a third change a word of it and of the title, and a third are deleted.
func BenchmarkSuggest(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 0))
	common := rand.NewZipf(random, 1.1, 10, 20_000)
	word := func() string {
		var letters []byte
		for n := common.Uint64() + 400; n > 0; n /= 20 {
			letters = append(letters, "bcdfghklmnprstvwxyzj"[n%20], "aeiou"[n%5])
		}
		return string(letters)
	}
	before, after := [][]string{{"url", "title"}}, [][]string{{"url", "title"}}
	row := func(folder string, words []string) []string {
		return []string{folder + "/" + strings.Join(words, "-"), strings.Join(words, " ") + " | Acme"}
	}
	for i := range 100_000 {
		folder, words := word(), []string{word(), word(), word(), word(), word()}
		before = append(before, row("/blog/"+folder, words))
		for j := range []int{0, 1, len(words)}[i%3] {
			words[j] = word()
		}
		after = append(after, row("/posts/"+folder, words))
	}
	oldText, newText := table(b, before), table(b, after)
	for b.Loop() {
		r := suggest(b, oldText, newText)
		b.ReportMetric(float64(r.Count(Sure)), "sure")
		b.ReportMetric(float64(r.Count(Likely)), "likely")
	}
}
