package integration

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
)

// serveWithPlugins starts the manual's recipe on a binary that scripts/with-plugins has built, after some edits to its site.
func serveWithPlugins(t *testing.T, o *origin, edits ...string) *server {
	t.Helper()
	s := &server{t: t, process: &process{address: freeAddress()}, admin: freeAddress(), binary: os.Getenv("CANONICAL_TEST_PLUGINS")}
	if s.binary == "" {
		t.Skip("CANONICAL_TEST_PLUGINS does not name a binary from scripts/with-plugins")
	}
	global, site, _ := strings.Cut(recipeBlocks(t, "With cache-handler and a rate limit", "text")[0], "\n}\n\n")
	s.global = strings.TrimPrefix(global, "{\n")
	s.start(s.site(strings.NewReplacer(edits...).Replace(recipeSite(site, o.address))))
	return s
}

func cacheable(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=600")
		handler(w, r)
	}
}

func TestPluginCacheKeepsManySpellingsUnderOneKey(t *testing.T) {
	t.Parallel()
	spellings := []string{
		"/docs?a=1&b=2", "/docs/?b=2&a=1", "/docs//?a=1&b=2", "/%64ocs/?a=1&b=2", "/./docs/?a=1&&b=2", "/docs/?a=1&b=2&utm_source=x", "/docs?gclid=1&b=2&a=1",
	}
	for _, mode := range []string{"redirect", "rewrite"} {
		o := newOrigin(t, cacheable(pages(map[string]string{"/docs": "docs", "/docs/": "docs"})))
		s := serveWithPlugins(t, o, "sort_params", "sort_params\nmode "+mode)
		key := func(r reply) string {
			_, rest, _ := strings.Cut(r.header.Get("Cache-Status"), "key=")
			name, _, _ := strings.Cut(rest, ";")
			return name
		}
		canonical := key(s.get("/docs/?a=1&b=2"))
		contains(t, canonical, "/docs/?a=1&b=2")
		for _, target := range spellings {
			last, _, _ := s.follow(target)
			equal(t, mode+" "+target, last.body+" "+key(last), "docs "+canonical)
		}
		equal(t, mode+": fetches for clients", len(o.clients()), 1)
	}
}

func TestPluginCacheStoresNoRedirectOrRefusal(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, cacheable(withMissing(map[string]string{"/docs": "docs", "/docs/": "docs"}, shell)))
	// Here the cache stands in front, where it gets our answers.
	s := serveWithPlugins(t, o)
	s.global = "order cache before canonical\norder rate_limit after canonical"
	s.reload(policy("trailing_slash add", "guard") + "cache {\nttl 10m\n}" + o.proxy())
	for range 3 {
		s.expect("/docs?q=1", 308, "/docs/?q=1")
		s.expect("/a/b/c/", 404, "")
	}
	equal(t, "answers that came from the handler", fmt.Sprint(s.actions("redirect"), s.actions("refuse")), "3 3")
}

func TestPluginCacheStoresNoProbesAnswer(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"redirect", "shadow"} {
		o := newOrigin(t, cacheable(func(w http.ResponseWriter, r *http.Request) {
			if isProbe(r) {
				http.NotFound(w, r)
			} else {
				pages(map[string]string{"/docs": "for insiders", "/docs/": "for insiders"})(w, r)
			}
		}))
		s := serveWithPlugins(t, o, "sort_params", "verify on\nmode "+mode)
		s.expect("/docs", 200, "")
		var probes []*http.Request
		eventually(t, "the probe of the target", func() bool {
			probes = append(probes, o.probes()...)
			return slices.ContainsFunc(probes, func(r *http.Request) bool { return r.URL.Path == "/docs/" }) && s.goroutines("internal/server/probe") == 0
		})
		equal(t, mode, s.expect("/docs/", 200, "").body, "for insiders")
	}
}

func TestPluginRateLimitEndsAClientsProbes(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{"/": "home", "/a/": "a"}))
	s := serveWithPlugins(t, o, "events 1000", "events 3")
	s.expect("/a", 308, "/a/") // its probes do not count
	s.expect("/", 200, "")
	s.expect("/", 200, "")
	s.expect("/", 429, "")
	o.take()
	for i := range 20 {
		s.expect(fmt.Sprint("/new", i, "?q=1"), 429, "")
	}
	equal(t, "requests at the origin", len(o.take()), 0)
}
