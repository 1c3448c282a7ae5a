package landing

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddycanonical/caddy-canonical/rules"
)

func TestAWatchLastsAsLongAsTheRedirect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := NewTable()
		table.Add(&Redirect{Host: "a", Path: "/x/", Rules: rules.TrailingSlash, Source: Source{Path: "/x"}, Life: time.Hour})
		table.Add(&Redirect{Host: "a", Path: "/x/", Rules: rules.WWW, FromHost: "www.a"})
		time.Sleep(time.Hour)
		w := table.Find("a", "/x/")
		if w == nil || w.Rules != rules.TrailingSlash|rules.WWW || len(w.Sources()) != 1 || !table.CameFrom(w, "www.a") || table.CameFrom(w, "b") {
			t.Fatalf("got %+v", w)
		}
		if table.Find("b", "/x/") != nil || table.Find("a", "/x") != nil {
			t.Error("another address is watched")
		}
		time.Sleep(2 * slack)
		if table.Find("a", "/x/") != nil {
			t.Error("it outlasts the redirect")
		}
	})
}

func TestAFloodOfSpellingsSparesVerifiedMoves(t *testing.T) {
	table := NewTable()
	table.Add(&Redirect{Host: "a", Path: "/x/", Source: Source{Path: "/x"}, Life: time.Hour})
	for i := range 20 * buckets {
		table.Add(&Redirect{Host: "a", Path: fmt.Sprint("/", i), Life: 2 * time.Hour})
	}
	if table.Find("a", "/x/") == nil {
		t.Error("the move is no longer watched")
	}
}

func TestLongSourcesStayInBounds(t *testing.T) {
	table, long := NewTable(), strings.Repeat("x", 8000)
	for i := range 3000 {
		table.Add(&Redirect{Host: "a", Path: fmt.Sprint("/", i), Source: Source{Path: long}})
	}
	if n := table.sourceBytes.Load(); n > maxSourceBytes || n < maxSourceBytes/2 {
		t.Errorf("%d bytes", n)
	}
	table.Clear()
	if n := table.sourceBytes.Load(); n != 0 {
		t.Errorf("%d bytes are left", n)
	}
}

// BenchmarkFind is the look-up that every clean request pays, beside a map behind the lock that it would need.
func BenchmarkFind(b *testing.B) {
	table, locked := NewTable(), map[[2]string]*Watch{}
	var mu sync.RWMutex
	for i := range 10_000 {
		table.Add(&Redirect{Host: "example.com", Path: fmt.Sprint("/moved/", i), Life: time.Hour})
		locked[[2]string{"example.com", fmt.Sprint("/moved/", i)}] = &Watch{}
	}
	for name, find := range map[string]func() *Watch{
		"table": func() *Watch { return table.Find("example.com", "/blog/hello-world/") },
		"map": func() *Watch {
			mu.RLock()
			defer mu.RUnlock()
			return locked[[2]string{"example.com", "/blog/hello-world/"}]
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					find()
				}
			})
		})
	}
}
