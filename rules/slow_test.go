package rules_test

import (
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// slowClean is the reference for Clean: it applies every rule, and sees whether any fired.
func slowClean(p *rules.Policy, u canon.URL) bool {
	return p.Decide(rules.Request{Method: "GET", URL: u}) == rules.Decision{URL: u}
}

func withSomeLists(tb testing.TB, config string) *rules.Policy {
	p, err := compile(tb, fromJSON(tb, config)).WithLists(lists{paths: []string{"/About", "/blog/"}, lines: []string{"/old /new", "/news/* /n"}})
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// Clean may doubt a canonical URL, which only costs time, but must do so seldom.
func TestCleanAgreesWithItsReferenceOnRealLinks(t *testing.T) {
	t.Parallel()
	for _, config := range []string{"{}", fullPolicy, everyRule} {
		p := withSomeLists(t, config)
		canonical, doubted := 0, 0
		for _, link := range testenv.URLs(t) {
			u, err := canon.Parse(link)
			if err != nil {
				continue
			}
			u.Scheme, u.Host = "https", "example.com"
			form, _ := p.Canonical(u, 0)
			for _, u := range []canon.URL{u, form} {
				quick, slow := p.Clean(&u), slowClean(p, u)
				if quick && !slow {
					t.Fatalf("%s is taken for clean", u)
				}
				if slow {
					canonical++
				}
				if slow && !quick {
					doubted++
				}
			}
		}
		if canonical < 50_000 || doubted > canonical/100 {
			t.Errorf("%.40s: %d of %d canonical URLs are doubted", config, doubted, canonical)
		}
	}
}

// BenchmarkClean compares the quick test with its reference.
func BenchmarkClean(b *testing.B) {
	for _, policy := range [][2]string{{"bare", "{}"}, {"full", fullPolicy}, {"every", everyRule}} {
		p := withSomeLists(b, policy[1])
		for _, target := range []string{"/docs/guide/?page=2", "/assets/app.3f9a2c.js", "/blog/2024/how-we-made-the-site-faster/", "/docs/%E4%B8%AD%E6%96%87/"} {
			u := get(b, "https://example.com"+target).URL
			name := policy[0] + strings.ReplaceAll(target[:min(len(target), 12)], "/", "_")
			b.Run("quick/"+name, func(b *testing.B) {
				for b.Loop() {
					if !p.Clean(&u) {
						b.Fatal("not clean")
					}
				}
			})
			b.Run("slow/"+name, func(b *testing.B) {
				for b.Loop() {
					slowClean(p, u)
				}
			})
		}
	}
}
