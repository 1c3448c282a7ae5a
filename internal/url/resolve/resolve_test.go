package resolve

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

var (
	bases = []string{
		"https://example.com/", "https://example.com/docs/guide", "https://example.com/docs/guide/?q=1", "http://example.com:8080/a/../b/./c",
		"https://example.com//a//b", "https://example.com/a/%2e%2e/b/",
	}
	hrefs = []string{
		"", "api", "./api/", "../api", "../../../x", "..", ".", "/x/./y/../z", "?a=1", "?", "#top", "a//b", "//example.net", "///example.net/x",
		`\x`, `\\example.net\x`, `/\example.net`, `a\..\b`, "htt\tps://example.net/x", "a\nb", " a b ", "https:x", "http:x", "HTTPS://EXAMPLE.com:443/A",
		"%2e%2E/x", ".%2e", "a%2Fb/%zz", "é?é", "https://bücher.example/", "http://0x7f.1/", "a|b^c?d|e^f", "{a}`?{b}`'", "a;b=1/c", "x:y",
		"mailto:a@example.com", "https://user:pw@example.com/", "http://[::1]:80/", "https://example.com:99999/",
	}
)

func TestBrowserEqualsChromium(t *testing.T) {
	t.Parallel()
	lists, _ := json.Marshal([][]string{bases, hrefs})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><meta charset=utf-8><base><pre></pre><script>
			const [bases, hrefs] = %s, a = document.createElement("a");
			document.querySelector("pre").textContent = JSON.stringify(bases.map(base => hrefs.map(href => {
				document.querySelector("base").href = base;
				a.setAttribute("href", href);
				return a.protocol == ":" ? "" : a.href;
			})));</script>`, lists)
	}))
	defer site.Close()
	var want [][]string
	if err := json.Unmarshal([]byte(html.UnescapeString(regexp.MustCompile(`<pre>(.*)</pre>`).FindStringSubmatch(testenv.DumpDOM(t, site.URL))[1])), &want); err != nil {
		t.Fatal(err)
	}
	for i, text := range bases {
		base, _ := canon.Parse(text)
		for j, href := range hrefs {
			if got := Browser(text, href); got != want[i][j] {
				t.Errorf("%q on %s: got %q, Chromium %q", href, text, got, want[i][j])
			}
			// Link skips the WHATWG parser for a plain reference.
			if u, err := canon.Parse(want[i][j]); err == nil && Link(base, href).WHATWG != u.String() {
				t.Errorf("%q on %s: Link gives %q, Chromium %q", href, text, Link(base, href).WHATWG, u)
			}
		}
	}
	t.Logf("%d pairs", len(bases)*len(hrefs))
}

// TestWebPlatformTests takes the cases whose input or result is http or https.
func TestWebPlatformTests(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(testenv.Data(t, "wpt/urltestdata.json"))
	var entries []json.RawMessage
	if err != nil || json.Unmarshal(data, &entries) != nil {
		t.Fatal("cannot read the cases: ", err)
	}
	var total, passed int
	for _, entry := range entries {
		var c struct{ Input, Base, Href string }
		if json.Unmarshal(entry, &c) != nil { // a comment
			continue
		}
		if subject := strings.ToLower(c.Href + strings.TrimSpace(c.Input)); !strings.HasPrefix(subject, "http:") && !strings.HasPrefix(subject, "https:") {
			continue
		}
		total++
		if Browser(c.Base, c.Input) == c.Href {
			passed++
		} else {
			t.Logf("%q on %q: got %q, want %q", c.Input, c.Base, Browser(c.Base, c.Input), c.Href)
		}
	}
	if t.Logf("%d of %d", passed, total); total < 400 || 100*passed < 98*total {
		t.Error("fewer than 98% pass")
	}
}

func TestLink(t *testing.T) {
	t.Parallel()
	base, _ := canon.Parse("https://example.com/a/b")
	for href, want := range map[string]Both{
		"../c?d#e":  {"https://example.com/c?d", "https://example.com/c?d", true},
		"é":         {"https://example.com/a/é", "https://example.com/a/%C3%A9", true},
		`\c`:        {`https://example.com/a/\c`, "https://example.com/c", false},
		"%2e%2e/c":  {"https://example.com/a/%2e%2e/c", "https://example.com/c", false},
		"https:c":   {"", "https://example.com/a/c", false},
		"mailto:ab": {"", "", true},
	} {
		if got := Link(base, href); got != want {
			t.Errorf("%q: got %v, want %v", href, got, want)
		}
	}
}
