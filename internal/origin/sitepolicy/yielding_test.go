package sitepolicy

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/rules"
)

// serve answers as the server does. It takes the lines in order until one yields
// to a page, and keeps the shape of a path that has a page only in that shape.
func serve(policy *rules.Policy, r rules.Request, pages []string) rules.Decision {
	withoutLines := r
	withoutLines.Skip |= rules.Redirects
	decision := policy.Decide(withoutLines)
	for _, m := range policy.Moves(r) {
		if m.Yields && (slices.Contains(pages, m.Source.Path()) || slices.Contains(pages, m.Canonical.Path())) {
			break
		}
		decision = m.Decision
	}
	if slices.Contains(pages, decision.Unshaped) && !slices.Contains(pages, decision.URL.Path()) {
		r.Skip |= rules.Shape
		return serve(policy, r, pages)
	}
	return decision
}

func TestAPageEndsACycleOfLinesThatYield(t *testing.T) {
	t.Parallel()
	policy := must(withRedirects(t, "", "/*.txt /:splat.md 301\n/llms.md /llms.txt 301"))
	for pages, want := range map[string]string{
		"/llms.txt": "pass, 301 /llms.txt", "/llms.md": "301 /llms.md, pass", "/llms.txt /llms.md": "pass, pass", "": "pass, pass",
	} {
		there := strings.Fields(pages)
		if got := outcome(serve(policy, get("/llms.txt"), there)) + ", " + outcome(serve(policy, get("/llms.md"), there)); got != want {
			t.Errorf("with the pages %q: got %s, want %s", pages, got, want)
		}
	}
	checkOutcomes(t, policy, "/llms.txt pass\n/guide.txt 301 /guide.md")
}

func TestNoChoiceOfPagesMakesAClientLoop(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "_redirects")
	paths := []string{"/a", "/a/", "/b", "/b/", "/c", "/d/"}
	random := rand.New(rand.NewPCG(1, 0))
	draw := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 400 {
		var lines strings.Builder
		for range 4 {
			fmt.Fprintln(&lines, draw(paths...), draw(paths...), draw("301", "301!"))
		}
		policy, err := Read(compile(`"redirects": [FILE]`+draw("", `, "trailing_slash": "add"`), write(name, lines.String())), func(string) {})
		if err != nil {
			continue // a cycle of forced lines
		}
		for range 100 {
			pages, r := []string{draw(paths...), draw(paths...)}[:random.IntN(3)], get(draw(paths...))
			for hops := 0; ; hops++ {
				d := serve(policy, r, pages)
				if d.Action != rules.Redirect {
					break
				}
				if hops == 5 {
					t.Fatalf("with the pages %q, a client loops through %s under\n%s", pages, r.URL.Target, &lines)
				}
				r.URL = d.URL
			}
		}
	}
}

func TestOnlyAForcedExactLineMovesACrossOriginRequest(t *testing.T) {
	t.Parallel()
	policy := must(withRedirects(t, "", "/feed.json /api/feed 301!\n/yields /b\n/api/old/* /api/:splat 301!"))
	origin := http.Header{"Origin": {"https://app.example"}}
	for _, c := range []struct {
		method, target string
		header         http.Header
		want           string
	}{
		{"GET", "/feed.json", origin, "301 /api/feed"},
		{"GET", "/yields", origin, "pass"},
		{"GET", "/api/old/a", origin, "pass"},
		{"GET", "/feed.json?sig=1", origin, "pass"},
		{"POST", "/feed.json", origin, "pass"},
		{"GET", "/feed.json", http.Header{"Origin": origin["Origin"], "Upgrade": {"websocket"}}, "pass"},
	} {
		r := get(c.target)
		r.Method, r.Header = c.method, c.header
		if got := outcome(policy.Decide(r)); got != c.want {
			t.Errorf("%s %s with %v: got %s, want %s", c.method, c.target, c.header, got, c.want)
		}
	}
}

func TestAReloadSaysWhatIsNewlyWrong(t *testing.T) {
	t.Parallel()
	name := write(filepath.Join(t.TempDir(), "moved.csv"), "Neu;Alt\n/a;/b\n")
	var notices []string
	source := must(Load(compile(`"redirects": [FILE]`, name), func(message string) { notices = append(notices, message) }))
	for _, text := range []string{"Neu;Alt\n/a;/c\n", "from;to\n"} {
		write(name, text)
		source.publishFiles(must(source.readFiles(func(string) {})))
	}
	if len(notices) != 2 || !strings.Contains(notices[0], `from "Neu" to "Alt"`) || !strings.Contains(notices[1], "has no redirect any more") {
		t.Errorf("got %q", notices)
	}
}
