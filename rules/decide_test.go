package rules_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func fromJSON(tb testing.TB, text string) (config rules.Config) {
	tb.Helper()
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		tb.Fatal(err)
	}
	return config
}

func outcome(d rules.Decision) string {
	switch d.Action {
	case rules.Redirect:
		return fmt.Sprint(d.Status, " ", d.Location)
	case rules.Rewrite:
		return "rewrite " + d.URL.String()
	}
	return d.Action.String()
}

func TestDecide(t *testing.T) {
	const pullingBlocks = `{"path": [{"patterns": ["/d/index.html"], "strip_index": true},
		{"patterns": ["/A"], "lowercase_path": true}, {"patterns": ["/a"], "trailing_slash": "add"}]}`
	for _, c := range []struct{ name, config, url, want string }{
		{"the declared port is taken", `{"scheme": "https", "host": "example.com:8443"}`, "http://example.com:8080/a", "308 https://example.com:8443/a"},
		{"a declared default port is no reason to move", `{"host": "example.com:443"}`, "https://example.com/", "pass"},
		{"an international host is punycode", `{"host": "Bücher.example."}`, "http://x.example/", "308 http://xn--bcher-kva.example/"},
		{"www is not cut down to one label", `{"www": "remove"}`, "http://www.com/", "pass"},
		{"every www goes at once", `{"www": "remove"}`, "http://www.www.example.com/", "308 http://example.com/"},
		{"a signed URL keeps its host", `{"scheme": "https", "host": "example.com"}`, "http://cdn.example.com/a?SIG=1", "308 https://cdn.example.com/a?SIG=1"},
		{"a move goes on in the next block", pullingBlocks, "http://h/A", "308 /a/"},
		{"an exempt destination ends the moves", `{"lowercase_path": true, "trailing_slash": "add", "except": ["/raw/*"]}`, "http://h/RAW/x", "308 /raw/x"},
		{"a path that never settles keeps its shape", `{"strip_extension": true}`, "http://h//a" + strings.Repeat(".html", 40), "308 /a" + strings.Repeat(".html", 40)},
		{"an escaped traversal is not exempt", `{"except": ["/raw/*"], "encoded_slash": "reject"}`, "http://h/raw/..%2Fadmin", "reject"},
		{"except spares an escaped slash", `{"except": ["/raw/*"], "encoded_slash": "reject"}`, "http://h/raw/a%2Fb", "pass"},
		{"patterns match decoded", `{"except": ["/café/a%2Cb"]}`, "http://h/caf%c3%a9//a,b", "pass"},
		{"file endings match in any case", `{"trailing_slash": "add", "lowercase_path": true}`, "http://h/Logo.PNG;v=1", "pass"},
		{"a block turns a list off", `{"drop_params": ["a"], "path": [{"patterns": ["/x"], "drop_params": false}]}`, "http://h/x?a=1", "pass"},
		{"ignored names outlive keep_params", `{"keep_params": ["q"], "ignore_params": ["utm_*"]}`, "http://h/?x=1&utm_id=2&q=3", "308 /?utm_id=2&q=3"},
		{"names are compared decoded", `{"duplicate_params": "first"}`, "http://h/?a+b=1&a%20b=2&A+b=3&t%5B%5D=1&t%5B%5D=2", "308 /?a+b=1&A+b=3&t%5B%5D=1&t%5B%5D=2"},
		{"a shadowed rule does not act", `{"sort_params": true, "rule": {"sort_params": "shadow"}}`, "http://h//?b&a", "308 /?b&a"},
		{"a host can be rewritten", `{"mode": "rewrite", "www": "remove"}`, "http://WWW.example.com/", "rewrite http://example.com/"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := outcome(compile(t, fromJSON(t, c.config)).Decide(get(t, c.url))); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestProxySpellingIsNeverRedirected(t *testing.T) {
	p := compile(t, fromJSON(t, `{"host": "example.com"}`))
	for _, c := range []struct {
		source    rules.Source
		url, want string
	}{
		{rules.FromProxy, "https://Example.com.:443/", "pass"},
		{rules.FromProxy, "https://Example.com:8080//a", "308 /a"},
		{rules.FromProxy, "https://www.example.com:8080/", "308 https://example.com/"},
		{rules.FromForwardedHost, "https://www.example.com:8443/", "308 https://example.com:8443/"},
	} {
		r := get(t, c.url)
		r.Source = c.source
		if outcome(p.Decide(r)) != c.want {
			t.Errorf("%s: got %s, want %s", c.url, outcome(p.Decide(r)), c.want)
		}
	}
}

func TestARedirectKeepsTheMethod(t *testing.T) {
	r := get(t, "http://h/hook")
	r.Method = "POST"
	if got := compile(t, fromJSON(t, `{"scheme": "https", "status": 301}`)).Decide(r).Status; got != 308 {
		t.Errorf("a POST got %d", got)
	}
}

func TestNoVarySearch(t *testing.T) {
	p := compile(t, fromJSON(t, `{"sort_params": true, "ignore_params": ["gclid"], "drop_params": ["a\"b", "x_*"],
		"path": [{"patterns": ["/raw"], "sort_params": false, "ignore_params": false, "drop_params": false}]}`))
	if got, want := p.NoVarySearch("/"), `key-order, params=("a%22b" "gclid")`; got != want || p.NoVarySearch("/raw") != "" {
		t.Errorf("got %s and %q, want %s and nothing", got, p.NoVarySearch("/raw"), want)
	}
}

func TestMistakesNameTheirOption(t *testing.T) {
	for config, option := range map[string]string{
		`{"mode": "on"}`:                                           "mode",
		`{"mode": "rewrite", "scheme": "https"}`:                   "scheme",
		`{"host": "a.example/x"}`:                                  "host",
		`{"host": "*.example.com"}`:                                "host",
		`{"host": "{env.HOST}"}`:                                   "host",
		`{"link_header": true}`:                                    "link_header",
		`{"rule": {"sort_params": "shadow"}}`:                      "rule.sort_params",
		`{"rule": {"sort": "off"}}`:                                "rule.sort",
		`{"except": ["/api*"]}`:                                    "except",
		`{"drop_params": true}`:                                    "drop_params",
		`{"drop_params": ["preset:ads"]}`:                          "drop_params",
		`{"drop_params": ["a"], "keep_params": ["A"]}`:             "keep_params",
		`{"strip_extension": ["html"]}`:                            "strip_extension",
		`{"cache_size": 32}`:                                       "cache_size",
		`{"path": [{"patterns": ["/a"], "trailing_slash": "x"}]}`:  "path.0.trailing_slash",
		`{"path": [{"patterns": ["/*"]}, {"patterns": ["/a/*"]}]}`: "path.1",
		`{"guard": {"calendar": [{"year": "/events/*"}]}}`:         "guard.calendar.0",
		`{"guard": {"routes": ["/users/{id"]}}`:                    "guard.routes",
	} {
		_, err := rules.Compile(fromJSON(t, config))
		if mistake, ok := errors.AsType[*rules.OptionError](err); !ok || mistake.Option != option {
			t.Errorf("%s: got %v, want a mistake in %s", config, err, option)
		}
	}
}

const fullPolicy = `{"scheme": "https", "host": "example.com", "encoded_slash": "reject", "except": ["/raw/*"],
	"lowercase_path": true, "strip_index": true, "strip_extension": true, "trailing_slash": "add", "sort_params": true,
	"duplicate_params": "last", "ignore_params": ["preset:tracking"], "drop_params": ["preset:session"],
	"path": [{"patterns": ["/api/*"], "trailing_slash": "off"}]}`

func manyParams(n int) []string {
	pairs := make([]string, n)
	for i := range pairs {
		pairs[i] = fmt.Sprintf("k%05d=v", i)
	}
	return pairs
}

func TestCleanRequestsDoNotAllocate(t *testing.T) {
	p := compile(t, fromJSON(t, fullPolicy))
	targets := []string{"/", "/docs/%E4%B8%AD/?filter%5Ba%5D=1&page=2", "/api/v1/Items.json"}
	if !testenv.Race() { // the detector empties pools at random
		targets = append(targets, "/s/?"+strings.Join(manyParams(200), "&"))
	}
	for _, target := range targets {
		r := get(t, "https://example.com"+target)
		if n := testing.AllocsPerRun(100, func() { p.Decide(r) }); n != 0 || p.Decide(r).Action != rules.Pass {
			t.Errorf("%.40s: %s, with %v allocations", target, p.Decide(r).Action, n)
		}
	}
}

// BenchmarkParams sorts and de-duplicates shuffled queries of growing length.
func BenchmarkParams(b *testing.B) {
	p := compile(b, fromJSON(b, fullPolicy))
	for _, n := range []int{100, 10000} {
		pairs := manyParams(n)
		rand.New(rand.NewPCG(1, 1)).Shuffle(n, func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
		r := get(b, "https://example.com/?"+strings.Join(pairs, "&"))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.SetBytes(int64(len(r.URL.Target)))
			for b.Loop() {
				p.Decide(r)
			}
		})
	}
}

func ExamplePolicy_Decide() {
	policy, _ := rules.Compile(rules.Config{Host: "example.com", PathRules: rules.PathRules{TrailingSlash: "add"}})
	u, _ := canon.Parse("https://www.example.com//docs?v=2")
	d := policy.Decide(rules.Request{Method: "GET", URL: u})
	fmt.Println(d.Action, d.Location, d.Rules)
	// Output: redirect https://example.com/docs/?v=2 merge_slashes,host,trailing_slash
}
