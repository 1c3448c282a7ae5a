package match

import (
	"net/url"
	"strings"
	"testing"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern string
		yes, no []string
	}{
		{"/", []string{"/"}, []string{"/a"}},
		{"/docs/*", []string{"/docs", "/docs/", "/docs/a/b"}, []string{"/docsy", "/Docs", "/"}},
		{"/users/:id/", []string{"/users/7", "/users/a%2Fb/"}, []string{"/users", "/users/", "/users/7/x"}},
		{"/a b/%3Ax", []string{"/a%20b/:x"}, []string{"/a+b/:x", "/a%20b/y"}},
	} {
		p, err := ParsePattern(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		for i, path := range append(c.yes, c.no...) {
			if want := i < len(c.yes); p.Match(path) != want {
				t.Errorf("%s on %s: want %v", c.pattern, path, want)
			}
		}
	}
}

// FuzzPattern checks that a pattern matches a path written out from it.
func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"/a/:b/*", "//%2e%", "/*/a", "/[x]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParsePattern(text)
		if err != nil {
			return
		}
		var path strings.Builder
		for _, segment := range p.Segments {
			path.WriteString("/" + url.PathEscape(segment.Text))
		}
		if !p.Match(path.String()+"/") || p.Match(path.String()+"/more") != p.Open || !p.Covers(p) {
			t.Fatalf("%q against %q", text, path.String())
		}
	})
}

func TestNames(t *testing.T) {
	names := MustNames("preset:tracking", "a b", "Page")
	for raw, want := range map[string]bool{
		"UTM%5Fsource": true, "utm_" + strings.Repeat("x", 300): true, "a+b": true, "%70age": true,
		"utm": false, "pages": false, "": false, "si": false, "campid": false,
	} {
		if names.Has(raw) != want {
			t.Errorf("%.20q: want %v", raw, want)
		}
	}
}

func TestFiles(t *testing.T) {
	files, err := ParseFiles([]string{".GLB"})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]Kind{
		"/a.js": AssetFile, "/a.tar.GZ": AssetFile, "/a.glb;v=1.2": AssetFile, "/a.php": PageFile,
		"/v1.2": NoFile, "/a.js/": NoFile, "/example.org": NoFile, "/a.": NoFile, "/a;b.js": NoFile,
	} {
		if got := files.Kind(path); got != want {
			t.Errorf("%s: got %d, want %d", path, got, want)
		}
	}
}

func TestOwnershipFiles(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]bool{
		"/google1a2b3c4d5e6f7a8b.html": true, "/blog/google1a2b3c4d5e6f7a8b.html": true, "/yandex_0a1b2c3d4e5f6a7b.html": true,
		"/baidu_verify_code-Ab1.html": true, "/pinterest-1a2b3.html": true, "/BingSiteAuth.xml": true,
		"/google.html": false, "/google-analytics.html": false, "/pinterest-tips.html": false, "/yandex_metrica.html": false,
	} {
		if IsOwnershipFile(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
