package weburl

import (
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// The cases are those of RFC 3986 section 5.4.
func TestResolve(t *testing.T) {
	base := canon.URL{Scheme: "http", Host: "a", Target: "/b/c/d;p?q"}
	for reference, want := range map[string]string{
		"g": "http://a/b/c/g", "./g": "http://a/b/c/g", "/g": "http://a/g", "//g": "http://g/", "?y": "http://a/b/c/d;p?y",
		"#s": "http://a/b/c/d;p?q", ";x": "http://a/b/c/;x", ".": "http://a/b/c/", "../..": "http://a/", "../../../g": "http://a/g",
		"g?y/../x": "http://a/b/c/g?y/../x", "g;x=1/../y": "http://a/b/c/y", "g:h": "",
	} {
		if u, ok := Resolve(base, reference); ok != (want != "") || ok && u.String() != want {
			t.Errorf("%q: got %s, want %s", reference, u, want)
		}
	}
}
