package adviser

import (
	"fmt"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func TestANarrowPathBlockComesFirstAndKeepsTheWiderOnesLines(t *testing.T) {
	t.Parallel()
	at := func(pattern string, l line) line {
		l.pattern = pattern
		return l
	}
	d := draft{
		ruleLine(rules.TrailingSlash, "add"), ruleLine(rules.LowercasePath),
		at("/blog/*", ruleLine(rules.TrailingSlash, "remove")), at("/news/*", ruleLine(rules.TrailingSlash, "remove")),
		at("/blog/Tags/*", ruleLine(rules.LowercasePath, "off")),
	}
	const want = "canonical {\n\ttrailing_slash add\n\tlowercase_path\n" +
		"\tpath /blog/Tags/* {\n\t\tlowercase_path off\n\t\ttrailing_slash remove\n\t}\n\tpath /blog/* /news/* {\n\t\ttrailing_slash remove\n\t}\n}\n"
	if got := d.caddyfile(nil, guard{}); got != want {
		t.Errorf("got\n%s", got)
	}
	bare, _ := rules.Compile(rules.Config{})
	policy, err := d.compile(bare)
	if err != nil {
		t.Fatal(err)
	}
	for from, to := range map[string]string{"/A": "/a/", "/blog/A/": "/blog/a", "/blog/Tags/Go/": "/blog/Tags/Go"} {
		if got, _ := policy.Canonical(canon.URL{Scheme: "https", Host: "example.com", Target: from}, 0); got.Target != to {
			t.Errorf("%s becomes %s, want %s", from, got.Target, to)
		}
	}
}

func TestAPatternMatchesItsPathAndMeansNothingElse(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/:id", "/a/*", "/[id]", "/%7B$HOME%7D", "/Go_(game)", "/C++", "/a%2Fb", "/a%20b", "/100%25"} {
		text := literal(path)
		patterns, err := match.ParsePatterns([]string{text})
		if err != nil || !patterns.Match(path) || patterns.Match("/other") || patterns.Match("/a/b") {
			t.Errorf("%s gives %s: %v", path, text, err)
		}
	}
}

func TestAFolderIsTakenWholeWhereHalfItsPagesNeedIt(t *testing.T) {
	t.Parallel()
	all := []string{"/a/1", "/a/2", "/a/3", "/b/1", "/b/2", "/b/3", "/b/4", "/b/5", "/c"}
	if got := fmt.Sprint(cover("", []string{"/a/1", "/a/2", "/b/1", "/b/2", "/c"}, all, 2)); got != "[/a/* /b/1 /b/2 /c]" {
		t.Errorf("got %s", got)
	}
}
