package sites

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// twoSites returns Caddy's JSON for a.example, with the given options, and b.example.
func twoSites(options string) []byte {
	const site = `{"match": [{"host": [%q]}], "terminal": true, "handle": [{"handler": "subroute", "routes": [{"handle": [{"handler": "canonical", %s}]}]}]}`
	return fmt.Appendf(nil, `{"apps": {"http": {"servers": {"s": {"listen": [":443"], "routes": [`+site+","+site+"]}}}}}",
		"a.example", options, "b.example", `"trailing_slash": "add"`)
}

func TestEachURLGetsItsOwnSitesPolicy(t *testing.T) {
	name := filepath.Join(t.TempDir(), `mo"ved.csv`)
	if err := os.WriteFile(name, []byte("/old,/new"), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("MOVED", name)
	s, err := Load(twoSites(`"redirects": ["{env.MOVED}"]`), nil)
	if err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]string{"a.example": "/new", "b.example": "/old/", "c.example": "/old"} {
		if got := s.Canonical(canon.URL{Scheme: "https", Host: host, Target: "//old"}, 0); got.Target != want || got.Host != host {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
	if _, err := s.Home(); err == nil || !strings.Contains(err.Error(), "a.example, b.example") {
		t.Errorf("two sites have one home: %v", err)
	}
}

func TestWhatIsMissingAwayFromTheServerIsNamed(t *testing.T) {
	t.Parallel()
	s, err := Load(twoSites(`"redirects": ["no/such/file"]`), nil)
	if err != nil || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "no/such/file") {
		t.Errorf("a missing file gives %v, %+v", err, s)
	}
	if _, err := Load(twoSites(`"host": "{env.NO_SUCH_VARIABLE}"`), nil); err == nil || !strings.Contains(err.Error(), "NO_SUCH_VARIABLE") {
		t.Errorf("a missing variable gives %v", err)
	}
}
