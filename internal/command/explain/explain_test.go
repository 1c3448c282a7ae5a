package explain

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/sitepolicy"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func everyRule(t *testing.T) *rules.Policy {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"_redirects": "/a /b 301!\n/b /C\n/far https://other.example/X\n/gone 410", "list": "/Team"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var config rules.Config
	err := json.Unmarshal(fmt.Appendf(nil, `{"redirects": [%q], "listed_form": [%q], "lowercase_path": true, "strip_index": true, "strip_extension": true,
		"trailing_slash": "add", "unicode_nfc": true, "strip_script": true, "repair_links": true, "drop_empty": true, "drop_defaults": ["p=1"],
		"follow_canonical": true}`, filepath.Join(dir, "_redirects"), filepath.Join(dir, "list")), &config)
	if err != nil {
		t.Fatal(err)
	}
	policy, err := rules.Compile(config)
	if err == nil {
		policy, err = sitepolicy.Read(policy, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func get(target string) rules.Request {
	return rules.Request{Method: http.MethodGet, URL: canon.URL{Scheme: "https", Host: "h", Target: target}}
}

func TestEachRuleIsOneStep(t *testing.T) {
	t.Parallel()
	policy := everyRule(t)
	for target, want := range map[string]string{
		"/index.php/e%CC%81).?p=1&amp;q=": "repair_links /index.php/e%CC%81?p=1&q=, unicode_nfc /index.php/%C3%A9?p=1&q=, strip_script /%C3%A9?p=1&q=, " +
			"trailing_slash /%C3%A9/?p=1&q=, drop_empty /%C3%A9/?p=1, drop_defaults /%C3%A9/",
		"/index.php/team": "strip_script /team, listed_form /Team",
		"/a":              "redirects /b, redirects /C, lowercase_path /c, trailing_slash /c/",
		"/far":            "redirects https://other.example/X",
		"/gone":           "redirects 410",
	} {
		var steps []string
		for _, step := range Request(policy, nil, get(target)).Steps {
			steps = append(steps, step.Rule+" "+strings.TrimPrefix(step.After, "https://h"))
		}
		if got := strings.Join(steps, ", "); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", target, got, want)
		}
	}
}

func TestWhatOnlyTheOriginCanTellIsAnnounced(t *testing.T) {
	t.Parallel()
	policy := everyRule(t)
	e := Request(policy, nil, get("/a"))
	var text strings.Builder
	if err := e.Document().WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"_redirects:2", "unless the origin serves a page", "follow_canonical", "probes"} {
		if strings.Count(text.String(), want) != 1 {
			t.Errorf("%q is not once in:\n%s", want, &text)
		}
	}
	r := get("/index.html")
	r.Header = http.Header{"Sec-Fetch-Site": {"same-origin"}}
	if e := Request(policy, nil, r); e.Action != "pass" || !e.SubRequest || e.FollowsCanonical {
		t.Errorf("a sub-request gets %+v", e)
	}
}

func TestARuleThatAPathBlockTurnsOffIsNamed(t *testing.T) {
	t.Parallel()
	var config rules.Config
	err := json.Unmarshal([]byte(`{"strip_index": true, "path": [{"patterns": ["/raw/*"], "strip_index": false}]}`), &config)
	policy, compileErr := rules.Compile(config)
	if err != nil || compileErr != nil {
		t.Fatal(err, compileErr)
	}
	for target, want := range map[string]rules.Set{"/raw/index.html": rules.StripIndex, "/docs/index.html": 0} {
		if got := Request(policy, nil, get(target)).offHere; got != want {
			t.Errorf("%s: %q is off, want %q", target, got, want)
		}
	}
}
