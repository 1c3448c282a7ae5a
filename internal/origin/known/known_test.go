package known

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func loadGuard(t *testing.T, guard rules.GuardConfig) (*Source, error) {
	on := rules.List{State: rules.On}
	policy, err := rules.Compile(rules.Config{Guard: &guard, PathRules: rules.PathRules{StripIndex: on, StripExtension: on, TrailingSlash: "add"}})
	if err != nil {
		t.Fatal(err)
	}
	return Load(policy)
}

func TestARouteHoldsAsWrittenAndInThePolicysShape(t *testing.T) {
	t.Parallel()
	s, err := loadGuard(t, rules.GuardConfig{Routes: []string{"/u/[id]/about.html", "/@:user/index.html", "/a//%62/{tab?}", "/docs/[...slug]"}})
	if err != nil {
		t.Fatal(err)
	}
	for want, paths := range map[route.Match]string{
		route.Exact:   "/u/7/about.html /u/7/about/ /@ann/index.html /@ann/ /a/b /a/b/c/ /docs/",
		route.Open:    "/docs/a/b/",
		route.Unknown: "/u/7/ /ann/ /a/b/c/d/",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := s.Lookup("example.com", path); got != want {
				t.Errorf("%s: got %d, want %d", path, got, want)
			}
		}
	}
}

func TestABadFileFailsWithItsLine(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "routes.txt")
	if err := os.WriteFile(name, []byte("/a\n/search?q=:term\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := loadGuard(t, rules.GuardConfig{RoutesFile: []string{name}}); err == nil || !strings.Contains(err.Error(), "routes.txt:2: ") {
		t.Errorf("got %v", err)
	}
}

func TestHostsPastTheLimitGetNoList(t *testing.T) {
	t.Parallel()
	s, err := loadGuard(t, rules.GuardConfig{SitemapURL: []string{"/sitemap.txt"}})
	if err != nil {
		t.Fatal(err)
	}
	for i := range maxHosts + 10 {
		host := fmt.Sprint("tenant", i)
		fetch := func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("/of/" + host)), nil }
		if s.Origin.Claim(host) {
			if err := s.Origin.Read(host, time.Hour, fetch); err != nil {
				t.Fatal(err)
			}
		}
		if s.Complete(host) != (i < maxHosts) {
			t.Fatalf("%s: complete is %v", host, s.Complete(host))
		}
	}
	if s.Lookup("tenant1", "/of/tenant1") != route.Exact || s.Lookup("tenant1", "/of/tenant2") != route.Unknown {
		t.Error("each host must have its own list")
	}
}

func TestAPrefixGoesBeforeTheRoutesOfAFile(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "routes.json")
	const manifest = `{"staticRoutes": [{"page": "/"}], "rewrites": [{"source": "/:nextInternalLocale(en|fr)/old/:id/view"}]}`
	if err := os.WriteFile(name, []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := loadGuard(t, rules.GuardConfig{RoutesFile: []string{name}, RoutesPrefix: "/app/"})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]route.Match{"/app": route.Exact, "/app/fr/old/7/view": route.Exact, "/app/old/7/view": route.Exact, "/old/7/view": route.Unknown} {
		if got := s.Lookup("example.com", path); got != want {
			t.Errorf("%s: got %d, want %d", path, got, want)
		}
	}
}
