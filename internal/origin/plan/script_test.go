package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/sitepolicy"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

var update = flag.Bool("update", false, "write each script's trace again; read the result before you commit it")

// TestScripts runs the conversations in testdata, whose README gives the commands. Each
// indented line is what the planner did in answer to the request above it.
func TestScripts(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txt")
	if len(names) == 0 {
		t.Fatal("no scripts")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			want, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			c := &conversation{t: t}
			for line := range strings.Lines(string(want)) {
				if !strings.HasPrefix(line, "\t") {
					c.trace.WriteString(line)
					c.run(strings.TrimSpace(line))
				}
			}
			if *update {
				want = []byte(c.trace.String())
				if err := os.WriteFile(name, want, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			compareLines(t, c.trace.String(), string(want))
		})
	}
}

func compareLines(t *testing.T, got, want string) {
	gotLines, wantLines := strings.Split(got+"\x00", "\n"), strings.Split(want+"\x00", "\n")
	for i := range gotLines {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("line %d: got %q, want %q", i+1, gotLines[i], wantLines[i])
		}
	}
}

// conversation is the edge and the origin of a script. It keeps verdicts as a server would.
type conversation struct {
	t     *testing.T
	trace strings.Builder
	world
	request
}

// world lasts from one policy line to the next.
type world struct {
	site Site
	// pages holds the origin's answers, by "<audience> <host and target>".
	pages     map[string]string
	cached    map[string]*verify.Verdict
	suspended *Conflict
	// probeReason, if set, is what all probes end in. obstacle is "path" or "host" where a rewrite is not sound.
	probeReason verify.Unverified
	obstacle    string
}

// request lasts for one request.
type request struct {
	asked   rules.Request
	learned map[string]*verify.Verdict
	answers map[missing.Scope]*missing.Answer
	own     *Own
	whole   *page.Response
}

func (c *conversation) run(line string) {
	command, rest, _ := strings.Cut(line, " ")
	switch command {
	case "policy":
		c.setPolicy(rest)
	case "everybody", "members", "probes":
		address, answer, _ := strings.Cut(rest, " gets ")
		c.pages[command+" "+address] = answer
	case "verdicts":
		c.probeReason = map[string]verify.Unverified{"are late": verify.Timeout, "are over the rate": verify.RateLimited, "fail": verify.Fault}[rest]
	case "unsound":
		c.obstacle = rest
	case "suspended":
		c.suspended = &Conflict{Kind: verify.Loop}
		for rule := range c.site.Policy.Active().Each() {
			if rule.String() == rest {
				c.suspended.Rules = rule
			}
		}
	case "silent":
		c.site.Silent = true
	case "GET", "HEAD", "POST":
		c.serve(command, strings.Fields(rest))
	case "", "#":
	default:
		c.t.Fatalf("unknown command in %q", line)
	}
}

// setPolicy takes the members of a JSON object, and after " with lines " those of a redirects file.
func (c *conversation) setPolicy(text string) {
	options, lines, hasLines := strings.Cut(text, " with lines ")
	var config rules.Config
	err := json.Unmarshal([]byte("{"+options+"}"), &config)
	if hasLines {
		name := filepath.Join(c.t.TempDir(), "_redirects")
		config.Redirects.Names = []string{name}
		err = cmp.Or(err, os.WriteFile(name, []byte(strings.ReplaceAll(lines, "; ", "\n")+"\n"), 0o600))
	}
	policy, compileErr := rules.Compile(config)
	if err = cmp.Or(err, compileErr); err == nil {
		policy, err = sitepolicy.Read(policy, func(string) {})
	}
	if err != nil {
		c.t.Fatal(text, err)
	}
	judge, _ := suspect.NewJudge(policy) // its guard names no file
	c.world = world{site: Site{Policy: policy, Guard: judge}, pages: map[string]string{}, cached: map[string]*verify.Verdict{}}
}

// respond gives the origin's answer to an audience.
func (c *conversation) respond(audience string, u canon.URL) *page.Response {
	var answer string
	for _, address := range []string{u.Host + u.Target, u.Target, u.Path(), "*"} {
		answer = cmp.Or(answer, c.pages[audience+" "+address], c.pages["everybody "+address])
	}
	r := &page.Response{URL: u, Status: http.StatusOK, Header: http.Header{}}
	parts := strings.Split(cmp.Or(answer, "404"), " | ")
	for _, header := range parts[1:] {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	first, location, _ := strings.Cut(parts[0], " to ")
	if status, err := strconv.Atoi(strings.TrimSuffix(first, " as an error")); err == nil {
		r.Status, r.FromErrorRoutes = status, strings.HasSuffix(first, " as an error")
		r.Header["Location"] = strings.Fields(location)
		return r
	}
	text, tag, _ := strings.Cut(parts[0], " naming ")
	r.Header.Set("Content-Type", cmp.Or(r.Header.Get("Content-Type"), "text/html"))
	r.Body = fmt.Appendf(nil, `<head><title>Title</title><link rel=canonical href="%s"></head><main>%s</main>`, tag, text)
	return r
}

func (c *conversation) probe(_ context.Context, u canon.URL) (*page.Response, error) {
	return c.respond("probes", u), nil
}

func (c *conversation) say(format string, args ...any) {
	c.trace.WriteString("\t" + fmt.Sprintf(format, args...) + "\n")
}

var headerShorthands = map[string]http.Header{
	"member":      {"Cookie": {"session=1"}},
	"token":       {"Authorization": {"token 1"}},
	"range":       {"Range": {"bytes=0-1"}},
	"sub-request": {"Sec-Fetch-Site": {"same-origin"}, "Sec-Fetch-Mode": {"cors"}},
	"cors":        {"Origin": {"https://example.net"}},
}

// serve drives the planner for one request, and says each fact that it asks for.
func (c *conversation) serve(method string, words []string) {
	address := words[0]
	if address[0] == '/' {
		address = "https://example.com" + address
	}
	u, _ := canon.Parse(address)
	c.request = request{asked: rules.Request{Method: method, URL: u}, learned: map[string]*verify.Verdict{}, answers: map[missing.Scope]*missing.Answer{}}
	if len(words) > 1 {
		c.asked.Header = headerShorthands[words[1]]
	}
	for range 20 {
		step := Next(c.site, &Request{Request: c.asked}, c)
		if step.Need == Nothing {
			c.sayAnswer(&step)
			return
		}
		c.find(&step)
	}
	c.t.Fatalf("%s: the planner never answers", address)
}

func (c *conversation) find(step *Step) {
	switch q := step.Question; step.Need {
	case Verdict:
		verdict := &verify.Verdict{Unverified: c.probeReason}
		if c.probeReason == 0 {
			origin := c.site.Origin(q.From.Host)
			origin.Fetch, origin.Missing = c.probe, missing.NewMemo(c.probe).Answer
			verdict = origin.Ask(c.t.Context(), q)
			c.cached[keyOf(q)] = verdict
		}
		c.learned[keyOf(q)] = verdict
		c.say("probes ask %s at %s", q.Kind, c.short(q.From))
	case Missing:
		scope := missing.ScopeOf(q.From)
		c.answers[scope], _ = scope.Learn(c.t.Context(), c.probe) // the probe never fails
	case OwnResponse:
		audience := "strangers"
		if len(c.asked.Header["Cookie"]) > 0 {
			audience = "members"
		}
		c.whole = c.respond(audience, step.URL)
		head := *c.whole
		head.Body = nil
		c.own = &Own{Response: &head, GoesToErrorRoutes: head.FromErrorRoutes}
		c.say("client goes first to %s: %d", c.short(step.URL), head.Status)
	case OwnBody:
		c.own = &Own{Response: c.whole, HasBody: true}
		c.say("its body is read")
	case ErrorPage:
		c.own = &Own{Response: c.respond("errors", weburl.WithTarget(c.whole.URL, "/error")), HasBody: true}
		c.own.URL = c.whole.URL
		c.say("its error page is fetched: %d", c.own.Status)
	}
}

func (c *conversation) sayAnswer(step *Step) {
	for _, conflict := range step.Conflicts {
		c.say("conflict %s", conflict.Kind)
	}
	if step.Unverified != 0 {
		c.say("unverified: %s", step.Unverified)
	}
	if q := step.Contradicted; q != nil {
		c.cached[keyOf(*q)] = c.Verdict(*q).ForNobody()
		c.say("the verdict now speaks for nobody")
	}
	if step.LostRewrite {
		c.say("a rewrite is given up")
	}
	switch {
	case step.Stands:
		c.say("=> its own response")
	case step.Action == rules.Redirect && step.IsPersonal:
		c.say("=> %d %s, for this request alone", step.Status, step.Location)
	case step.Action == rules.Redirect:
		c.say("=> %d %s", step.Status, step.Location)
	case step.Action == rules.Rewrite:
		c.say("=> rewrite to %s", c.short(step.URL))
	case step.Action == rules.Reject:
		c.say("=> %d", step.Status)
	default:
		c.say("=> pass")
	}
}

func (c *conversation) short(u canon.URL) string {
	return strings.TrimPrefix(u.String(), "https://example.com")
}

func keyOf(q verify.Question) string { return fmt.Sprint(q.Kind, q.From, q.To) }

func (c *conversation) Suspension(canon.URL) *Conflict { return c.suspended }
func (c *conversation) Own() *Own                      { return c.own }

func (c *conversation) CanRewrite(host string) bool {
	return c.obstacle == "" || c.obstacle == "host" && host == c.asked.URL.Host
}

func (c *conversation) Verdict(q verify.Question) *verify.Verdict {
	return cmp.Or(c.learned[keyOf(q)], c.cached[keyOf(q)])
}

func (c *conversation) Missing(u canon.URL) (*missing.Answer, bool) {
	answer, known := c.answers[missing.ScopeOf(u)]
	return answer, known
}
