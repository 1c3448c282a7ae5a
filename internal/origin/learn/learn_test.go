package learn

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
)

func patterns(l *Learner) string {
	routes, _ := l.Routes()
	var all []string
	for _, r := range routes {
		all = append(all, r.Pattern)
	}
	return strings.Join(all, " ")
}

func matcher(t *testing.T, l *Learner) *route.Set {
	set := route.NewSet()
	for text := range strings.FieldsSeq(patterns(l)) {
		parsed, err := route.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		set.Add(parsed[0])
	}
	return set
}

// word returns a different name for each number, with no digit in it.
func word(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, fmt.Sprint(1000+n))
}

func TestAnAppsTrafficWithJunk(t *testing.T) {
	t.Parallel()
	l := New(10_000)
	for i := range 40 {
		for _, path := range []string{
			fmt.Sprintf("/users/%d/posts", i), fmt.Sprintf("/orders/%08x-1b2c-4d5e-8f90-a1b2c3d4e5f6/items/%d/", i, i),
			"/blog/2024/why-" + word(i), "/teams/" + word(i) + "/members", "/@" + word(i) + "/likes", "/settings/team/billing", "/docs/guide",
			"/docs/guide" + strings.Repeat("/api", 2+i), "/shop" + strings.Repeat("/a/b", 2+i),
			"/" + word(i) + "/admin/login.php", "/admin/" + word(i) + ".php", "/.git/refs/heads", "/wp-admin/setup.php",
		} {
			l.Requested(path)
		}
	}
	const want = "/@:name/likes /blog/:id/:name /docs/guide /orders/:id/items/:id /settings/team/billing /teams/:name/members /users/:id/posts"
	if got := patterns(l); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	routes, leftOut := l.Routes()
	if last := routes[len(routes)-1]; last != (Route{"/users/:id/posts", 40, "/users/0/posts"}) || leftOut != 6*40 {
		t.Errorf("got %v, with %d left out", last, leftOut)
	}
}

func TestEveryListedPathIsCovered(t *testing.T) {
	t.Parallel()
	paths := strings.Fields("/ /a/[b]/:c/* /wiki/Go_(game) /.hidden/x /caf%C3%A9/a%2Fb /tiles/1/1/1")
	for i := range 5000 {
		paths = append(paths, "/"+word(i), "/"+word(i%70)+"/"+word(i%300)+"/x"+word(i), "/docs/"+word(i%20)+"/"+word(i%23)+"/x"+word(i))
	}
	for _, room := range []int{100, 100_000} {
		l := New(room)
		for _, path := range paths {
			l.Listed(path)
		}
		set := matcher(t, l)
		if missed := slices.IndexFunc(paths, func(path string) bool { return set.Lookup(path) == route.Unknown }); missed >= 0 {
			t.Errorf("with room for %d, %s is not covered by %s", room, paths[missed], patterns(l))
		}
	}
}

func TestAFloodOfJunkNeitherFillsMemoryNorHidesARoute(t *testing.T) {
	t.Parallel()
	l := New(1000)
	for i := range 100_000 {
		l.Requested("/" + word(i) + "/x/y")
		if i > 50_000 && i%100 == 0 {
			l.Requested(fmt.Sprintf("/users/%d/posts", i))
		}
	}
	if got := patterns(l); l.root.size() > 1003 || got != "/users/:id/posts" {
		t.Errorf("%d nodes give %.200s", l.root.size(), got)
	}
}

func TestHalfOfARealLogCoversTheOtherHalf(t *testing.T) {
	t.Parallel()
	lines := testenv.Lines(t, "access-log/combined.log.gz")
	answered := func(lines []string) (paths []string) {
		for _, line := range lines {
			if fields := strings.Fields(line); len(fields) > 8 && fields[8] == "200" {
				target, _ := canon.All.Target(fields[6])
				paths = append(paths, canon.URL{Target: target}.Path())
			}
		}
		return paths
	}
	l := New(100_000)
	for _, path := range answered(lines[:len(lines)/2]) {
		l.Requested(path)
	}
	set, later, covered := matcher(t, l), answered(lines[len(lines)/2:]), 0
	for _, path := range later {
		if set.Lookup(path) != route.Unknown {
			covered++
		}
	}
	learned := patterns(l)
	t.Logf("%d patterns cover %d of %d: %s", len(strings.Fields(learned)), covered, len(later), learned)
	if 100*covered < 99*len(later) || len(strings.Fields(learned)) >= 50 || strings.Contains(" "+learned, " /:") || strings.Contains(" "+learned, " /*") {
		t.Error("want 99%, from under 50 patterns that start with a literal")
	}
}
