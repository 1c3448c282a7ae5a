package suspect

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func newJudge(tb testing.TB, routesFile string) *Judge {
	name := filepath.Join(tb.TempDir(), "routes.txt")
	if err := os.WriteFile(name, []byte(routesFile), 0o600); err != nil {
		tb.Fatal(err)
	}
	policy, err := rules.Compile(rules.Config{
		Except: []string{"/raw/*"}, PathRules: rules.PathRules{StripExtension: rules.List{State: rules.On}},
		Guard: &rules.GuardConfig{Routes: []string{"/users/:id/posts", "/docs/*"}, RoutesFile: []string{name}},
	})
	if err != nil {
		tb.Fatal(err)
	}
	j, err := NewJudge(policy)
	if err != nil {
		tb.Fatal(err)
	}
	return j
}

func at(target string) canon.URL {
	return canon.URL{Scheme: "https", Host: "example.com", Target: target}
}

func TestSuspect(t *testing.T) {
	j := newJudge(t, "# pages\r\n/a/b/café.html # old\r\n\r\nhttps://example.com/x/x/x/x/x\r\n")
	for want, targets := range map[string]string{
		"":        "/ /a/b/ /a/b?c=/d/e /gone.html /users/7/posts/ /docs/a/b/c.js /docs/a/a/a /Docs/a/b /a/b/caf%C3%A9 /a/b/caf%c3%a9.html /x/x/x/x/x /raw/a/b/c /.well-known/a/b",
		"depth":   "/a/b/c /users/7/posts/8 /a/b/index.html /raw/../a/b/c",
		"file":    "/gone.js /models/robot.glb /a/GONE.PNG?v=1",
		"repeats": "/docs/a/a/a/a /docs/a/b/a/b/a/b/a/b/c",
	} {
		for target := range strings.FieldsSeq(targets) {
			if got := j.Suspect(at(target)); got != want {
				t.Errorf("%s: got %q, want %q", target, got, want)
			}
		}
	}
}

func TestKnownAndShallowPathsDoNotAllocate(t *testing.T) {
	j := newJudge(t, "/a/b/café")
	for _, target := range []string{"/a/b", "/a/b/caf%C3%A9/", "/users/7/posts?x=1", "/docs/a/b/c/d/e.png"} {
		if n := testing.AllocsPerRun(100, func() { j.Suspect(at(target)) }); n != 0 {
			t.Errorf("%s: %v allocations", target, n)
		}
	}
}

// BenchmarkKnown looks up paths spread over the whole list, and also reports what a path costs to keep.
func BenchmarkKnown(b *testing.B) {
	for _, n := range []int{1000, 1_000_000} {
		var routes strings.Builder
		asked := make([]canon.URL, 1000)
		for i := range n {
			path := fmt.Sprintf("/shop/category-%03d/product-%07d", i%1000, i)
			asked[i*len(asked)/n] = at(path)
			routes.WriteString(path + "\n")
		}
		newJudge(b, "")
		before := testenv.Heap()
		j := newJudge(b, routes.String())
		perPath := float64(testenv.Heap()-before) / float64(n)
		runtime.KeepAlive(&routes)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if j.Suspect(asked[i%len(asked)]) != "" {
					b.Fatal("a known path is a suspect")
				}
			}
			b.ReportMetric(perPath, "B/path")
		})
	}
}
