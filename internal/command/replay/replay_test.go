package replay

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
)

func run(t *testing.T, n int, target func(i int) string) *Result {
	var log strings.Builder
	for i := range n {
		fmt.Fprintf(&log, `192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] "GET %s HTTP/1.1" 200 5 "https://example.net/" "Mozilla/5.0 (compatible; bingbot/2.0)"`+"\n", target(i))
	}
	p := New(sites.Bare(), Options{})
	if err := p.Read("log", strings.NewReader(log.String())); err != nil {
		t.Fatal(err)
	}
	return p.Result()
}

func TestSpellingsCrawlersAndSuggestions(t *testing.T) {
	t.Parallel()
	targets := strings.Fields("/a/ /a// /a// /%61/ /a /b/ /b/index.html /s?x=1&y=2 /s?y=2&x=1 /c/?gclid=1")
	r := run(t, len(targets), func(i int) string { return targets[i] })
	const want = "3 map[merge_slashes:2 unreserved:1] 9 7 [] [{/a/ 3 3 [/a// /%61/] [{https://example.net/ 3}]}] [{bingbot search 10 3 15}]"
	if got := fmt.Sprint(r.WouldRedirect, r.ByRule, r.KeysBefore, r.KeysAfter, r.Estimated, r.Resources, r.Crawlers); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	// One page each is too thin for any rule that redirects.
	if got, want := adviceOf(r), "strip_index: thin, trailing_slash: thin, ignore_params preset:tracking: hits, sort_params: thin"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEndlessSpaces(t *testing.T) {
	t.Parallel()
	r := run(t, 3*300, func(i int) string {
		n := i / 3
		return []string{"/docs" + strings.Repeat("/api", n%20), fmt.Sprint("/day?date=", n), fmt.Sprintf("/shop?brand=%d&size=%d", n/15, n%15)}[i%3]
	})
	var got []string
	for _, s := range r.Endless {
		got = append(got, fmt.Sprint(s.Kind, " ", s.Name, " ", s.Distinct))
	}
	if want := []string{"parameter date 300", "facets /shop 300", "path /docs 16"}; !slices.Equal(got, want) || !strings.Contains(r.Caddyfile, "facets 1 brand size\n") {
		t.Errorf("got %v, want %v\n%s", got, want, r.Caddyfile)
	}
}

func TestALargeCountIsACloseEstimateAndMarked(t *testing.T) {
	t.Parallel()
	const n = maxDistinct + 100_000
	r := run(t, n, func(i int) string { return fmt.Sprint("/", i) })
	if math.Abs(float64(r.KeysBefore)/n-1) > 0.01 || !slices.Contains(r.Estimated, "cache_keys_before") || r.Requests != n {
		t.Errorf("%d of %d keys, estimated: %v", r.KeysBefore, n, r.Estimated)
	}
}

func TestAnErrorPageHasNoDuplicates(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for _, status := range []int{200, 403, 404, 500} {
		fmt.Fprintf(&log, `192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] "GET //%d HTTP/1.1" %[1]d 5`+"\n", status)
	}
	p := New(sites.Bare(), Options{})
	if err := p.Read("log", strings.NewReader(log.String())); err != nil {
		t.Fatal(err)
	}
	if r := p.Result(); r.WouldRedirect != 4 || len(r.Resources) != 1 {
		t.Errorf("%d would be redirected, and the resources are %v", r.WouldRedirect, r.Resources)
	}
}
