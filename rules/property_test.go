package rules_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"pgregory.net/rapid"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/internal/url/listed"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

// otherSite is the one host beside the site's own that a drawn line names.
const otherSite = "other.example"

var subRequest = http.Header{"Sec-Fetch-Site": {"same-origin"}, "Sec-Fetch-Mode": {"cors"}}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func drawPathRules(t *rapid.T) rules.PathRules {
	list := func(label string, names ...string) rules.List {
		return pick(t, label, rules.List{}, rules.List{State: rules.On, Names: names}, rules.List{State: rules.Off})
	}
	return rules.PathRules{
		LowercasePath:   pick(t, "lowercase", 0, rules.On, rules.Off),
		StripIndex:      list("index"),
		StripExtension:  list("extension"),
		TrailingSlash:   pick(t, "slash", "", "add", "remove", "off"),
		IgnoreParams:    list("ignore", "utm_*"),
		DropParams:      list("drop", "d"),
		KeepParams:      list("keep", "a", "b*"),
		DuplicateParams: pick(t, "duplicates", "", "first", "last"),
		SortParams:      pick(t, "sort", 0, rules.On, rules.Off),
		UnicodeNFC:      pick(t, "nfc", 0, rules.On, rules.Off),
		RepairLinks:     pick(t, "repair", 0, rules.On, rules.Off),
		FollowCanonical: pick(t, "follow", 0, rules.On, rules.Off),
		StripScript:     list("script"),
		DropDefaults:    list("defaults", "a=1", "b="),
		DropEmpty:       list("empty"),
		ListedForm:      list("listed", "list"),
		Redirects:       list("redirects", "lines"),
	}
}

// drawPolicy gives any subset of the rules, each with any action.
func drawPolicy(t *rapid.T) *rules.Policy {
	config := rules.Config{
		Scheme:       pick(t, "scheme", "", "https"),
		Host:         pick(t, "host", "", "", "example.com", "example.com:8443", "example.com:443"),
		EncodedSlash: pick(t, "encoded_slash", "", "", "decode", "reject"),
		Except:       pick(t, "except", nil, []string{"/raw/*"}),
		PathRules:    drawPathRules(t),
	}
	if config.Host == "" {
		config.WWW = pick(t, "www", "", "add", "remove")
	}
	for _, pattern := range []string{"/a/:x", "/a/*", "/B/*"} {
		if rapid.Bool().Draw(t, pattern) {
			config.Path = append(config.Path, rules.PathBlock{Patterns: []string{pattern}, PathRules: drawPathRules(t)})
		}
	}
	declared := compile(t, config).Active()
	config.Rule = map[string]string{}
	for _, name := range declared.Names() {
		action := pick(t, name, "", "", "", "rewrite", "shadow", "off")
		if action != "" && (name != "scheme" || action != "rewrite") {
			config.Rule[name] = action
		}
	}
	if config.Scheme == "" {
		config.Mode = pick(t, "mode", "", "", "", "rewrite", "shadow")
	}
	policy, err := compile(t, config).WithLists(drawLists(t))
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

// lists stands for the files of listed_form and redirects.
type lists struct{ paths, lines []string }

func drawLists(t *rapid.T) lists {
	some := func(label string, choices ...string) []string {
		return rapid.SliceOfN(rapid.SampledFrom(choices), 0, 4).Draw(t, label)
	}
	return lists{
		paths: some("paths", "/", "/a", "/a/", "/B.html", "/b/", "/a/B/index.html", "/a.", "/%C3%A9", "/index.php/a", "/a;d=1"),
		lines: some("lines", "/a /B", "/B /a/", "/a.html /a", "/a/ /a", "/a/* /:splat", "/B/* /B/a/:splat", "/* /:splat/", "/a/:x /B?d=:x", "/ /a#top",
			"/a?a=1 /a", "/?b=:b /:b", "/B.html /raw//x", "/index /a/index.html?b&a", "/a* https://other.example/:splat", "/a. /a?sig=1",
			"https://www.example.com/* https://example.com/:splat", "/B https://example.com/a", "/a /a?d=1"),
	}
}

func (l lists) Listed(_, indexNames []string) (*listed.Paths, error) {
	paths := listed.New(indexNames)
	paths.Add(l.paths...)
	return paths, nil
}

func (l lists) Moved(_ []string, folding moved.Folding) (*moved.Table, error) {
	builder := moved.NewBuilder(folding, 0)
	builder.StartFile("lines")
	for i, line := range l.lines {
		source, target, _ := strings.Cut(line, " ")
		if err := builder.Add(moved.Line{Number: i + 1, Source: source, Target: target}); err != nil {
			return nil, err
		}
	}
	return builder.Table(), nil
}

func drawRequest(t *rapid.T) rules.Request {
	join := func(label string, pieces ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 7).Draw(t, label), "")
	}
	return rules.Request{
		Method: pick(t, "method", "GET", "GET", "GET", "POST"),
		Header: pick(t, "header", nil, nil, nil, subRequest),
		Source: pick(t, "source", rules.FromClient, rules.FromClient, rules.FromProxy, rules.FromForwardedHost),
		URL: canon.URL{
			Scheme: pick(t, "scheme", "http", "https"),
			Host: pick(t, "name", "example.com", "Example.com.", "www.example.com", "WWW.www.example.com", "127.0.0.1", "[::1]", "localhost", ".") +
				pick(t, "port", "", "", ":", ":80", ":443", ":8443", ":1.evil.example"),
			Target: "/" + join("path", "/", "/", "a", "B", "raw", ".", "..", "%2e", "%2f", "%61", "index", ".html", ".js", `\`, "\t", "#", "://", "evil.example", "@", "%",
				"/a", "/B", "index.php/", ";d=1", ";", ",", ")", "(", "e%CC%81", "%C3%A9", "%CC%87", "%E2%84%AA") +
				pick(t, "mark", "", "?") + join("query", "&", "&", "a", "b", "%61", "d", "utm_x", "[]", "=1", "=2", "sig", "=", "amp;", "a=1"),
		},
	}
}

// checkPromises holds one request to "one hop" and "same site".
func checkPromises(t *rapid.T) {
	policy, r := drawPolicy(t), drawRequest(t)
	if rapid.IntRange(0, 3).Draw(t, "skip") == 0 {
		r.Skip = rules.Shape
	}
	if rapid.Bool().Draw(t, "nearly clean") {
		r.URL, _ = policy.Declared().Canonical(r.URL, 1<<rapid.IntRange(0, 30).Draw(t, "but for"))
	}
	if r.URL.Host == otherSite {
		return // it is not this policy's to serve
	}
	for _, p := range []*rules.Policy{policy, policy.Declared()} {
		if p.Exemption(rules.Request{Method: "GET", URL: r.URL}) == "" {
			once, _ := p.Canonical(r.URL, 0)
			if twice, fired := p.Canonical(once, 0); twice != once && !leavesSite(p, rules.Request{Method: "GET", URL: r.URL}) {
				t.Fatalf("%s has the form %s, which %s turns into %s", r.URL, once, fired, twice)
			}
		}
		d := p.Decide(r)
		if (d.Action == rules.Pass) != (d.Rules == 0) || d.Rules&^p.Active() != 0 {
			t.Fatalf("%s: %s by %q, with %q active", r.URL, d.Action, d.Rules, p.Active())
		}
		if (p.Clean(&r.URL) || policy.Declared().Clean(&r.URL)) && d != (rules.Decision{URL: r.URL}) {
			t.Fatalf("%s is taken for clean, and gets %+v", r.URL, d)
		}
		if d.Action != rules.Redirect {
			continue
		}
		if r.Header != nil && d.Rules&(rules.Scheme|rules.Redirects) == 0 {
			t.Fatalf("a sub-request for %s is redirected by %s", r.URL, d.Rules)
		}
		next := r
		next.URL = d.URL
		if again := p.Decide(next); again.Action == rules.Redirect && !leavesSite(p, r) {
			t.Fatalf("%s goes to %s, and then to %s", r.URL, d.Location, again.Location)
		}
		checkSameSite(t, r, d)
	}
}

// leavesSite reports whether a line sends a request where the policy no longer holds.
func leavesSite(p *rules.Policy, r rules.Request) bool {
	return slices.ContainsFunc(p.Moves(r), rules.Move.LeavesSite)
}

// checkSameSite resolves the Location as a browser does.
func checkSameSite(t *rapid.T, r rules.Request, d rules.Decision) {
	site := func(u *whatwg.Url) string {
		return strings.ReplaceAll(strings.TrimRight(u.Hostname(), "."), "www.", "")
	}
	base, err := whatwg.Parse(r.URL.Scheme + "://" + r.URL.Host + "/")
	if err != nil {
		t.Fatalf("%s is redirected to %s, though its host is invalid", r.URL, d.Location)
	}
	to, err := base.Parse(d.Location)
	if err != nil {
		t.Fatalf("%s goes to %q, which a browser cannot read: %v", r.URL, d.Location, err)
	}
	byLine := d.Rules&rules.Redirects != 0
	named := site(to) == "example.com" && (d.Rules&rules.Host != 0 || byLine) || site(to) == otherSite && byLine
	if site(to) != site(base) && !named || to.Hash() != "" && !d.Exempt && (!byLine || to.Hash() != "#top") {
		t.Fatalf("%s goes to %q, which a browser reads as %v", r.URL, d.Location, to)
	}
}

func TestPromises(t *testing.T) { rapid.Check(t, checkPromises) }

func FuzzPromises(f *testing.F) {
	f.Add([]byte(strings.Repeat("one hop, same site. ", 200)))
	f.Fuzz(rapid.MakeFuzz(checkPromises))
}

func compile(tb rapid.TB, config rules.Config) *rules.Policy {
	tb.Helper()
	p, err := rules.Compile(config)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func get(tb testing.TB, address string) rules.Request {
	tb.Helper()
	u, err := canon.Parse(address)
	if err != nil {
		tb.Fatal(err)
	}
	return rules.Request{Method: http.MethodGet, URL: u}
}
