package known

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// indexedSite serves an index of 25 parts under any host, and counts what is fetched.
type indexedSite struct {
	fetches    map[string]int
	brokenPart string
}

func (s *indexedSite) fetch(target string) (io.ReadCloser, error) {
	s.fetches[target]++
	text := "https://example.com/page" + target
	switch target {
	case s.brokenPart:
		return nil, errors.New("answers 404")
	case "/sitemap.xml":
		text = "<sitemapindex>"
		for i := range 25 {
			text += fmt.Sprintf("<sitemap><loc>https://example.com/part%d</loc></sitemap>", i)
		}
		text += "</sitemapindex>"
	}
	return io.NopCloser(strings.NewReader(text)), nil
}

// withIndexedSite runs a test on a simulated clock. Its function visit is a request that may set a reading going.
func withIndexedSite(t *testing.T, test func(s *Source, site *indexedSite, visit func(host string))) {
	synctest.Test(t, func(t *testing.T) {
		defer func(real time.Time) { started = real }(started)
		started = time.Now()
		s, err := loadGuard(t, rules.GuardConfig{SitemapURL: []string{"/sitemap.xml"}})
		if err != nil {
			t.Fatal(err)
		}
		site := &indexedSite{fetches: map[string]int{}}
		test(s, site, func(host string) {
			if s.Origin.Claim(host) {
				_ = s.Origin.Read(host, time.Hour, site.fetch) // the test looks at what is known afterwards
			}
		})
	})
}

func TestHostsThatGiveOneSitemapShareItsParts(t *testing.T) {
	withIndexedSite(t, func(s *Source, site *indexedSite, visit func(string)) {
		for i := range 60 {
			visit(fmt.Sprint("host", i))
		}
		time.Sleep(strayPause)
		visit("late")
		if site.fetches["/sitemap.xml"] != 3 || site.fetches["/part7"] != 1 || s.Lookup("late", "/page/part7") != route.Exact {
			t.Errorf("fetched %v", site.fetches)
		}
	})
}

func TestAFailedPartIsRetriedAloneAndEverLessOften(t *testing.T) {
	withIndexedSite(t, func(s *Source, site *indexedSite, visit func(string)) {
		site.brokenPart = "/part20"
		visitFor := func(span time.Duration) {
			for start := time.Now(); time.Since(start) < span; time.Sleep(time.Second) {
				visit("example.com")
			}
		}
		visitFor(10 * time.Minute)
		if site.fetches["/part7"] != 1 || site.fetches["/part20"] != 8 || s.Complete("example.com") {
			t.Errorf("fetched %v", site.fetches)
		}
		site.brokenPart = ""
		visitFor(10 * time.Minute)
		if site.fetches["/part7"] != 2 || !s.Complete("example.com") {
			t.Errorf("once it is mended, fetched %v", site.fetches)
		}
	})
}
