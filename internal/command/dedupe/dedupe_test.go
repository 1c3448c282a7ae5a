package dedupe

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

func merged(t *testing.T, keep Keep, urls ...string) []string {
	m := NewMerger(Folder{Keep: keep}, false)
	if err := m.Merge(urllist.Reader{}, "list", strings.NewReader(strings.Join(urls, "\n"))); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := m.Write(&out, "list"); err != nil {
		t.Fatal(err)
	}
	return strings.Fields(out.String())
}

func TestEachFlagKeepsOnlyItsOwnDifference(t *testing.T) {
	t.Parallel()
	const first = "https://xn--bcher-kva.example/a/?x=1&y=2"
	others := map[Keep]string{
		{Spelling: true}: "https://xn--bcher-kva.example:443/b/../%61/?x=1&y=2",
		{Fragment: true}: first + "#top",
		{IDN: true}:      "https://bücher.example/a/?x=1&y=2",
		{Tracking: true}: first + "&utm_source=z",
		{Order: true}:    "https://xn--bcher-kva.example/a/?y=2&x=1",
		{Slash: true}:    "https://xn--bcher-kva.example/a?x=1&y=2",
		{Scheme: true}:   "http://xn--bcher-kva.example/a/?x=1&y=2",
	}
	for keep := range others {
		for apart, other := range others {
			want := []string{first}
			if keep == apart {
				want = append(want, other)
			}
			if got := merged(t, keep, first, other); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%+v: got %v, want %v", keep, got, want)
			}
		}
	}
}

func TestOtherResourcesStayApart(t *testing.T) {
	t.Parallel()
	urls := strings.Fields(`https://example.com/a https://example.com/A https://www.example.com/a https://example.com:8443/a https://example.com/a/index.html
		https://example.com/a/b https://example.com/a%2Fb https://example.com/?a=1&a=2 https://example.com/?a=2&a=1 https://example.com/?q=a+b https://example.com/?q=a%2Bb
		https://example.com/?sig=1&utm_source=x https://example.com/?sig=1 https://me@example.com/a`)
	if got := merged(t, Keep{}, urls...); fmt.Sprint(got) != fmt.Sprint(urls) {
		t.Errorf("got %v", got)
	}
}

func TestALongListKeepsItsOrder(t *testing.T) {
	t.Parallel()
	urls := make([]string, 50_000)
	for i := range urls {
		urls[i] = fmt.Sprint("https://example.com/", i)
	}
	if got := merged(t, Keep{}, slices.Concat(urls, urls)...); !slices.Equal(got, urls) {
		t.Errorf("got %d URLs, or another order", len(got))
	}
}

func TestAListIsFoldedAsAPersonWould(t *testing.T) {
	t.Parallel()
	for list, want := range map[string]string{
		"~/#/cart ~/#/orders ~/#!/help ~/#/ ~/#top":                    "~/#/cart ~/#/orders ~/#!/help ~/",
		"http://example.com/a ~/a http://example.com/a":                "~/a",
		"example.com/a http://example.com/a www.example.com/b":         "http://example.com/a https://www.example.com/b",
		"~/cart;jsessionid=A1 ~/cart;jsessionid=B2 ~/cart?PHPSESSID=3": "~/cart",
		"~/map;x=1 ~/map;x=2":                                          "~/map;x=1 ~/map;x=2",
	} {
		whole := strings.NewReplacer("~", "https://example.com").Replace
		if got := merged(t, Keep{}, strings.Fields(whole(list))...); strings.Join(got, " ") != whole(want) {
			t.Errorf("%s: got %v", list, got)
		}
	}
}

// FuzzShortcuts checks that a target which skips the rules comes out as they would leave it.
func FuzzShortcuts(f *testing.F) {
	for _, target := range []string{"a/", "a//b", "?a=1&b=2", "?b=2&a=1", "a;jsessionid=1", "a;b", "?utm_source=x", "%7e?", ".well-known//a", "a?sig=1&b=%7e"} {
		f.Add(target)
	}
	f.Fuzz(func(t *testing.T, target string) {
		target = "/" + target
		folder := Folder{Keep: Keep{Slash: true}}
		shown, path, query := folder.cleanTarget(target)
		wantShown, wantSorted := folder.applyRules(target)
		// The server leaves /.well-known alone, and a list respells it like any other path.
		isWellKnown := strings.Contains(shown, "/.well-known")
		if !isWellKnown && (shown != wantShown || path+query != wantSorted) {
			t.Errorf("%q: got %q and %q, want %q and %q", target, shown, path+query, wantShown, wantSorted)
		}
	})
}
