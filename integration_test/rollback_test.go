package integration

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// switching is an origin whose pages a test can replace, as a deployment does.
type switching struct{ current atomic.Value }

func (s *switching) deploy(site map[string]string) { s.current.Store(pages(site)) }

func (s *switching) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.current.Load().(http.HandlerFunc)(w, r)
}

// afterMoves returns a server that has moved each of some paths, before an origin that is then rolled back.
func afterMoves(t *testing.T, options string, before, after map[string]string, paths ...string) *server {
	t.Helper()
	var site switching
	site.deploy(before)
	s := serve(t, policy(options)+newOrigin(t, site.ServeHTTP).proxy())
	for _, path := range paths {
		s.get(path)
	}
	equal(t, "moves before the deployment", s.actions("redirect")+s.actions("rewrite"), len(paths))
	site.deploy(after)
	return s
}

func TestARollbackSendsEachClientBackOnce(t *testing.T) {
	t.Parallel()
	s := afterMoves(t, "trailing_slash add", map[string]string{"/page": "page", "/page/": "page"}, map[string]string{"/page": "old page"}, "/page")
	s.expect("/page/?id=1", 404, "")
	s.expect("/page", 308, "/page/")
	back := s.expect("/page/?utm_source=a", 307, "/page?utm_source=a")
	equal(t, "the way back", fmt.Sprint(back.header["Cache-Control"], back.body), "[no-store]")
	equal(t, "the old spelling", s.visit("/page"), "200 old page 0")
	equal(t, "conflict", s.conflicts("broken", "/page"), 1)
	s.expect("/page/", 307, "/page", "User-Agent: another client, which was on its way")
	s.expect("/page/", 404, "")
}

func TestOnlyAGuessableSpellingIsTheWayBack(t *testing.T) {
	t.Parallel()
	const share = "/share/3f2b8c1e-9a47-4d60-b1c5-0e7f6a2d9b34"
	post := `<head><title>Post</title><link rel=canonical href="/posts/7"></head><main>private text</main>`
	both := map[string]string{"/page": "page", "/page/": "page"}
	for name, c := range map[string]struct {
		options       string
		before, after map[string]string
		from, target  string
		status        int
	}{
		"a page that is taken down":     {"trailing_slash add", both, map[string]string{"/page": "page", "/page/": "410"}, "/page", "/page/", 410},
		"a redirect that browsers keep": {"trailing_slash add\ncache_control max-age=60", both, map[string]string{"/page": "page"}, "/page", "/page/", 404},
		"a rewrite":                     {"trailing_slash add\nmode rewrite", both, map[string]string{"/page": "page"}, "/page", "/page/", 404},
		"capitals":                      {"lowercase_path", map[string]string{"/PaGe": "page", "/page": "page"}, map[string]string{"/PaGe": "page"}, "/PaGe", "/page", 404},
		"a link that is shared":         {"follow_canonical", map[string]string{share: post, "/posts/7": post}, map[string]string{share: post}, share, "/posts/7", 404},
	} {
		t.Run(name, func(t *testing.T) {
			s := afterMoves(t, c.options, c.before, c.after, c.from)
			s.expect(c.target, c.status, "")
			s.expect(c.from, 200, "") // the verdict has ended all the same
		})
	}
}

func TestARollbackOfFilesSendsClientsBack(t *testing.T) {
	t.Parallel()
	root := folder(t, map[string]string{"about.htm": "about", "about.html": "about", "404.html": "not found"})
	s := serve(t, policy("strip_extension")+"root "+root+"\ntry_files {path} {path}.htm\nfile_server\nhandle_errors {\nrewrite /404.html\nfile_server\n}")
	s.expect("/about.html", 308, "/about")
	check(t, os.Remove(root+"/about.htm"))
	equal(t, "visit", s.visit("/about.html"), "200 about 2")
}

func TestAHalfDoneDeploymentLosesNoPage(t *testing.T) {
	t.Parallel()
	older := newOrigin(t, pages(map[string]string{"/page": "page"}))
	newer := newOrigin(t, pages(map[string]string{"/page": "page", "/page/": "page"}))
	s := serve(t, policy("trailing_slash add", "cache_ttl 20ms")+"reverse_proxy "+older.address+" "+newer.address)
	for range 200 {
		contains(t, s.visit("/page"), "200 page")
	}
	equal(t, "some were redirected", s.actions("redirect") > 0, true)
}

// slashedUntil serves /page<n> for each n, and the same with a slash until it is rolled back.
func slashedUntil(rolledBack *atomic.Bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/page") || rolledBack.Load() && strings.HasSuffix(r.URL.Path, "/") {
			http.NotFound(w, r)
			return
		}
		html(w, "page")
	}
}

func TestARollbackOfManyPagesLosesNone(t *testing.T) {
	t.Parallel()
	var rolledBack atomic.Bool
	// The cache holds only some of the moves, so that it must evict.
	count := testenv.Scale(1500, 30_000)
	s := serve(t, policy("trailing_slash add", "probe_rate 1000000", fmt.Sprint("cache_size ", count*1000))+newOrigin(t, slashedUntil(&rolledBack)).proxy())
	for i := range count {
		s.expect(fmt.Sprint("/page", i), 308, fmt.Sprint("/page", i, "/"))
	}
	rolledBack.Store(true)
	for i := count - 1; i >= 0; i-- {
		contains(t, s.visit(fmt.Sprint("/page", i)), "200 page")
	}
}

// A node that has not made a move cannot know the way back. The manual gives this test's figure as a limit.
func TestARollbackWithTwoNodesNeverLoops(t *testing.T) {
	t.Parallel()
	var rolledBack atomic.Bool
	o := newOrigin(t, slashedUntil(&rolledBack))
	nodes := []*server{serve(t, addSlash+o.proxy()), serve(t, addSlash+o.proxy())}
	for _, balancing := range []string{"random", "round_robin", "client_ip_hash"} {
		for _, node := range nodes {
			node.adminCall("DELETE", "/canonical/cache", "")
		}
		rolledBack.Store(false)
		front := serve(t, fmt.Sprintf("reverse_proxy %s %s {\nlb_policy %s\n}", nodes[0].address, nodes[1].address, balancing))
		const count, visits = 20, 20
		for i := range count {
			nodes[i%2].expect(fmt.Sprint("/page", i), 308, fmt.Sprint("/page", i, "/"))
		}
		rolledBack.Store(true)
		lost := 0
		for i := range count * visits {
			end := front.visit(fmt.Sprint("/page", i/visits), fmt.Sprint("User-Agent: visitor ", i))
			equal(t, balancing+": a loop", end == "a loop", false)
			if !strings.HasPrefix(end, "200") {
				lost++
			}
		}
		t.Logf("%s: %d of %d visits end in 404", balancing, lost, count*visits)
		equal(t, "lost where each client keeps its node", balancing == "client_ip_hash" && lost > 0, false)
	}
}
