package rules_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// checkTargets takes pairs of a target and its outcome.
func checkTargets(t *testing.T, p *rules.Policy, header http.Header, cases ...string) {
	t.Helper()
	for i := 0; i < len(cases); i += 2 {
		r := get(t, "https://h"+cases[i])
		r.Header = header
		if got := outcome(p.Decide(r)); got != cases[i+1] {
			t.Errorf("%s: got %s, want %s", cases[i], got, cases[i+1])
		}
	}
}

func TestFurtherSpellings(t *testing.T) {
	t.Parallel()
	for config, cases := range map[string][]string{
		`{"unicode_nfc": true}`: {
			"/cafe%CC%81?q=e%CC%81", "308 /caf%C3%A9?q=e%CC%81", "/caf%C3%A9", "pass", "/%E1%84%92%E1%85%A1%E1%86%AB", "308 /%ED%95%9C",
			"/a%2F%CC%87", "pass", "/%FFe%CC%81", "pass", "/a%20e%CC%81%2Fb", "308 /a%20%C3%A9%2Fb",
		},
		`{"unicode_nfc": true, "lowercase_path": true}`: {"/E%CC%81", "308 /%C3%89"},
		`{"strip_script": true}`: {
			"/index.php/about?a", "308 /about?a", "/blog/index.php/x/", "308 /blog/x/", "/index.php/", "308 /", "/index.php?title=A", "pass", "/myindex.php/a", "pass",
		},
		`{"repair_links": true}`: {
			"/a.", "308 /a", "/a/).", "308 /a/", "/a%22,%20", "308 /a", "/a%E2%80%9D!", "308 /a", "/a%3E", "308 /a", "/a(", "308 /a",
			"/Go_(game)", "pass", "/Go_(game)).", "308 /Go_(game)", "/a/..,", "308 /a/", "/a?q=end.", "pass",
			"/?a=1&amp;b=2&amp;amp;c=3&amp%3Bd", "308 /?a=1&b=2&c=3&d", "/?amp=1&ample", "pass", "/?a&amp;", "308 /?a",
		},
		`{"repair_links": true, "drop_params": ["utm_*"], "sort_params": true, "trailing_slash": "add"}`: {
			"/a.?z=1&amp;utm_id=2&amp;b=3", "308 /a/?b=3&z=1", "/a?z=%7e&amp;sig=1", "308 /a?z=%7e&sig=1",
		},
		`{"drop_defaults": ["page=1", "sort=new first"]}`: {
			"/?page=1", "308 /", "/?a&Page=%31&sort=new+first", "308 /?a", "/?page=10", "pass", "/?page=1&page=2", "pass", "/?page", "pass",
		},
		`{"drop_defaults": ["page=1"], "duplicate_params": "first"}`: {"/?page=1&page=2", "308 /"},
		`{"drop_empty": true, "ignore_params": ["gclid"]}`:           {"/?a=&print&b=1&gclid=", "308 /?print&b=1&gclid=", "/?a==", "pass"},
		`{"drop_empty": ["a"]}`:                                      {"/?a=&b=", "308 /?b="},
		`{"drop_params": ["preset:session"]}`: {
			"/cart;jsessionid=A1?x", "308 /cart?x", "/a;v=1;JSESSIONID=A/b;jsessionid=B", "308 /a;v=1/b", "/;jsessionid=A", "308 /", "/a;v=1", "pass",
			"/a/..;jsessionid=A/admin", "pass", "/;jsessionid=A/evil.example", "pass",
		},
		`{"strip_extension": true, "lowercase_path": true}`: {
			"/google1a2b3c4d5e6f7a8b.html", "pass", "/baidu_verify_code-Ab1.html", "pass", "//pinterest-1a2b3.html", "308 /pinterest-1a2b3.html", "/google.html", "308 /google",
		},
		`{"drop_empty": true, "path": [{"patterns": ["/w/*"], "drop_empty": false, "strip_script": true}]}`: {"/w/index.php/a?b=", "308 /w/a?b=", "/index.php/a?b=", "308 /index.php/a"},
		`{"mode": "rewrite", "repair_links": true, "drop_empty": true}`:                                     {"/a.?b=", "rewrite https://h/a"},
		`{"mode": "shadow", "repair_links": true, "drop_empty": true}`:                                      {"/a.?b=", "pass"},
	} {
		t.Run(config, func(t *testing.T) { checkTargets(t, compile(t, fromJSON(t, config)), nil, cases...) })
	}
}

func TestSkippingShapeKeepsWhatNeedsNoProof(t *testing.T) {
	t.Parallel()
	p := compile(t, fromJSON(t, `{"repair_links": true, "strip_script": true, "drop_params": ["sid"]}`))
	r := get(t, "https://h/index.php;sid=1/a.?x&amp;y")
	if d := p.Decide(r); d.Location != "/a?x&y" || d.Unshaped != "/index.php/a." {
		t.Errorf("got %+v", d)
	}
	r.Skip = rules.Shape
	if d := p.Decide(r); d.Location != "/index.php/a.?x&y" || d.Unshaped != "" {
		t.Errorf("without shapes: got %+v", d)
	}
}

func TestListedForm(t *testing.T) {
	t.Parallel()
	list := lists{paths: []string{"/", "/About/", "/faq.html", "/docs/index.html", "/Caf%C3%A9", "/Two", "/two/", "/a%2Fb", "/Inc.", "/C++", "/Go_%28game%29", "/a;b"}}
	for config, cases := range map[string][]string{
		`{"listed_form": ["f"]}`: {
			"/about?q", "308 /About/?q", "/ABOUT.html", "308 /About/", "/about/index.htm", "308 /About/", "/FAQ/", "308 /faq.html", "/docs", "308 /docs/index.html",
			"/CAFE%CC%81/", "308 /Caf%C3%A9", "/index.html", "308 /", "/TWO", "pass", "/two", "pass", "/a/b", "pass", "/other.html", "pass",
			"/c%2B%2B", "308 /C++", "/Go_(game)", "308 /Go_%28game%29", "/a%3Bb", "pass",
		},
		`{"listed_form": ["f"], "lowercase_path": true, "trailing_slash": "remove", "strip_extension": true, "repair_links": true}`: {
			"/About/", "pass", "/faq.html", "pass", "/Two", "pass", "/two/", "pass", "/Inc.", "pass", "/about),", "308 /About/", "/Other/", "308 /other",
		},
		`{"listed_form": ["f"], "lowercase_path": true, "rule": {"listed_form": "rewrite"}}`: {"/About/", "pass", "/about", "rewrite https://h/About/"},
		`{"listed_form": ["f"], "path": [{"patterns": ["/docs/*"], "listed_form": false}]}`:  {"/docs", "pass", "/faq", "308 /faq.html"},
	} {
		p, err := compile(t, fromJSON(t, config)).WithLists(list)
		if err != nil {
			t.Fatal(err)
		}
		checkTargets(t, p, nil, cases...)
		if !p.IsListed("/About/") || p.IsListed("/about/") || p.Decide(get(t, "https://h/about")).Unshaped != "/about" {
			t.Errorf("%s: /About/ alone is listed, and a move to it is to be verified", config)
		}
	}
}

func TestSubRequestsAreNotRedirectedForTheirSpelling(t *testing.T) {
	t.Parallel()
	p := compile(t, fromJSON(t, `{"scheme": "https", "sort_params": true, "keep_params": ["q"], "strip_index": true, "www": "add", "ignore_params": ["gclid"]}`))
	checkTargets(t, p, subRequest, "/_next/image?url=a&w=64&q=75", "rewrite https://h/_next/image?q=75&url=a&w=64",
		"/index.html", "pass", "//a?gclid=1", "rewrite https://h/a")
	checkTargets(t, p, http.Header{"Sec-Fetch-Site": {"same-origin"}, "Sec-Fetch-Mode": {"navigate"}}, "/index.html", "308 /")
	checkTargets(t, p, http.Header{"Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Mode": {"no-cors"}}, "/index.html", "308 /")
	r := get(t, "http://h/index.html?w=64")
	r.Header = subRequest
	if got := outcome(p.Decide(r)); got != "308 https://h/index.html?w=64" {
		t.Errorf("over http: got %s", got)
	}
}

func TestSignedURLsAreSpared(t *testing.T) {
	t.Parallel()
	p, md5 := compile(t, fromJSON(t, `{"sort_params": true}`)), strings.Repeat("0f", 16)
	checkTargets(t, p, nil,
		"/?w=1&s="+md5, "pass", "/?w=1&s=cats", "308 /?s=cats&w=1", "/?w=1&id="+md5, "308 /?id="+md5+"&w=1",
		"/?w=1&verify=1484063787-"+strings.Repeat("A", 40)+"%2Bb%2F%3D", "pass", "/?w=1&verify=1", "308 /?verify=1&w=1",
		"/?w=1&__token__=x", "pass", "/?w=1&t=st=1~exp=2~acl=/*~hmac="+md5, "pass", "/?w=1&t=exp%3D2%7Ehmac%3D"+md5, "pass")
	checkTargets(t, p, http.Header{"Authorization": {"AWS4-HMAC-SHA256 Credential=a, Signature=b"}}, "//?b&a", "pass")
	checkTargets(t, p, http.Header{"Authorization": {"Bearer a"}}, "/?b&a", "308 /?a&b")
}

func TestNoVarySearchClaimsNoMoreThanTheRules(t *testing.T) {
	t.Parallel()
	p := compile(t, fromJSON(t, `{"sort_params": true, "drop_params": ["d"], "except": ["/raw/*"]}`))
	for target, want := range map[string]string{
		"/?a[]=1&a[]=2&b[0]=1": `key-order, params=("d")`, "/?x[1]=a&x%5B0%5D=b": `params=("d")`, "/raw/a": "", "/?sig=1": "",
	} {
		if got := p.NoVarySearchFor(get(t, "https://h"+target)); got != want {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
	r := get(t, "https://h/api")
	r.Header = subRequest
	if got := p.NoVarySearchFor(r); got != "key-order" {
		t.Errorf("a sub-request keeps its parameters, and got %q", got)
	}
}

func TestRulesAtAndActionOf(t *testing.T) {
	p := compile(t, fromJSON(t, `{"follow_canonical": true, "drop_empty": true, "sort_params": true, "except": ["/raw/*"],
		"rule": {"drop_empty": "rewrite", "sort_params": "shadow"}, "path": [{"patterns": ["/api/*"], "follow_canonical": false}]}`))
	for path, want := range map[string]string{"/a": "follow_canonical,drop_empty", "/api/a": "drop_empty", "/raw/a": ""} {
		if got := (p.RulesAt(path) &^ rules.Spelling).String(); got != want || testing.AllocsPerRun(10, func() { p.RulesAt(path) }) > 0 {
			t.Errorf("%s: got %q, want %q with no allocation", path, got, want)
		}
	}
	for rule, want := range map[rules.Set]string{rules.FollowCanonical: "redirect", rules.DropEmpty: "rewrite", rules.SortParams: "pass"} {
		if got := p.ActionOf(rule).String(); got != want {
			t.Errorf("%s: got %s, want %s", rule, got, want)
		}
	}
	if got := rules.Action(9).String(); got != "Action(9)" {
		t.Errorf("an unknown action is %q", got)
	}
}

func TestDurationsTakeDaysAndPlaceholders(t *testing.T) {
	t.Setenv("TTL", "2d")
	for text, want := range map[string]time.Duration{"1d": 24 * time.Hour, "1.5d30m": 36*time.Hour + 30*time.Minute, "{env.TTL}": 48 * time.Hour} {
		if got := time.Duration(fromJSON(t, `{"cache_ttl": "`+text+`"}`).CacheTTL); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

const everyRule = `{"scheme": "https", "host": "example.com", "lowercase_path": true, "strip_index": true, "strip_extension": true,
	"trailing_slash": "add", "sort_params": true, "ignore_params": ["preset:tracking"], "drop_params": ["preset:session"], "unicode_nfc": true,
	"strip_script": true, "repair_links": true, "drop_defaults": ["page=1"], "drop_empty": true, "listed_form": ["f"], "redirects": ["f"]}`

func TestNoRuleAllocatesOnACleanRequest(t *testing.T) {
	if testenv.Race() {
		t.Skip("the detector empties pools at random")
	}
	p, err := compile(t, fromJSON(t, everyRule)).WithLists(lists{paths: []string{"/faq"}, lines: []string{"/old /new", "/o/* /n"}})
	if err != nil {
		t.Fatal(err)
	}
	// The Tamil vowel sign is one that a quick check of NFC cannot decide.
	for _, target := range []string{"/", "/docs/?page=2&q=a", "/caf%C3%A9/", "/%E0%AE%95%E0%AE%BE/", "/a;v=1/b.js", "/faq"} {
		r := get(t, "https://example.com"+target)
		if n := testing.AllocsPerRun(100, func() { p.Clean(&r.URL) }); n != 0 || !p.Clean(&r.URL) {
			t.Errorf("%s: clean %v, with %v allocations", target, p.Clean(&r.URL), n)
		}
	}
}
