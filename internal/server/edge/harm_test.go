package edge

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// The lives are short so that some visits come after them. The clock is simulated.
const (
	verdictLife  = 20 * time.Second
	redirectLife = 30 * time.Second
)

// visitor is a kind of client.
type visitor struct {
	Name        string
	Header      http.Header
	keepsCaches bool
}

var visitors = []visitor{
	{Name: "crawler", Header: http.Header{"User-Agent": {"Googlebot"}, "Accept": {"text/html"}}},
	{Name: "stranger", Header: http.Header{"User-Agent": {"Browser"}}, keepsCaches: true},
	{Name: "phone", Header: http.Header{"User-Agent": {"Phone"}}, keepsCaches: true},
	{Name: "alice", Header: http.Header{"User-Agent": {"Browser"}, "Cookie": {"user=alice"}}, keepsCaches: true},
	{Name: "bob", Header: http.Header{"User-Agent": {"Browser"}, "Authorization": {"bob"}}},
	{Name: "carol", Header: http.Header{"User-Agent": {"Script"}, "X-Api-Key": {"carol"}}},
}

// keptRedirect is in a browser's cache.
type keptRedirect struct {
	location string
	until    time.Time
}

// world is an origin with its clients, and with or without the handler between them.
type world struct {
	origin  *modelOrigin
	handler http.Handler
	kept    map[string]keptRedirect // by visitor and URL
}

// ending is where a visit ended.
type ending struct {
	status, firstStatus int
	page, body          string
	cookies             []string
	trail               []string
}

func (e ending) hops() int { return len(e.trail) - 1 }

// isReal reports whether the visit ended on a page that is no form of "missing".
func (e ending) isReal() bool {
	return e.status == http.StatusOK && !slices.Contains([]string{"lobby", "shell", "form"}, e.page)
}

const browserHops = 20

func (w *world) visit(who visitor, method, address string) ending {
	var end ending
	for u, _ := url.Parse(address); len(end.trail) <= browserHops; {
		end.trail = append(end.trail, u.String())
		key := who.Name + u.String()
		kept := w.kept[key]
		if !time.Now().Before(kept.until) {
			recorder := httptest.NewRecorder()
			r := &http.Request{Method: method, Host: u.Host, RequestURI: u.RequestURI(), URL: &url.URL{Path: u.Path, RawPath: u.RawPath, RawQuery: u.RawQuery}, Header: who.Header.Clone()}
			w.handler.ServeHTTP(recorder, r)
			h := recorder.Result().Header
			end.status, end.page, end.body = recorder.Code, h.Get("X-Page"), recorder.Body.String()
			end.firstStatus, end.cookies = cmp.Or(end.firstStatus, end.status), append(end.cookies, h["Set-Cookie"]...)
			kept = keptRedirect{location: h.Get("Location")}
			if kept.location == "" {
				break
			}
			if who.keepsCaches && !strings.Contains(h.Get("Cache-Control"), "no-store") {
				w.kept[key] = keptRedirect{kept.location, time.Now().Add(redirectLife)}
			}
		}
		u, _ = u.Parse(kept.location)
	}
	return end
}

func drawPolicy(t *testing.T, random *rand.Rand, dir string) *rules.Policy {
	sometimes := func(oneIn int) rules.Switch { return rules.Switch(max(0, 1-random.IntN(oneIn))) }
	c := rules.Config{
		Mode: pick(random, "redirect", "redirect", "redirect", "rewrite", "shadow"), WWW: pick(random, "", "", "", "remove"),
		CacheTTL: rules.Duration(verdictLife), CacheControl: fmt.Sprint("private, max-age=", redirectLife.Seconds()),
	}
	c.Verify, c.TrailingSlash = rules.On, pick(random, "add", "add", "remove", "")
	c.LowercasePath, c.StripIndex.State, c.SortParams = sometimes(2), sometimes(2), sometimes(2)
	c.UnicodeNFC, c.StripScript.State, c.RepairLinks, c.FollowCanonical, c.DropEmpty.State = sometimes(3), sometimes(3), sometimes(3), sometimes(3), sometimes(3)
	if sometimes(3) == rules.On {
		c.IgnoreParams.Names, c.DropDefaults.Names = []string{"utm_*"}, []string{"page=1"}
	}
	if sometimes(6) == rules.On {
		c.ListedForm.Names = []string{filepath.Join(dir, "listed.txt")}
	}
	if sometimes(6) == rules.On {
		c.Redirects.Names = []string{filepath.Join(dir, "_redirects")}
	}
	policy, err := rules.Compile(c)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

// harmCase is one origin and one policy, with a few visits.
type harmCase struct {
	t             *testing.T
	seed          uint64
	random        *rand.Rand
	model         *model
	policy        *rules.Policy
	with, without *world
	deployedAt    time.Time
	history       []string
}

// TestNoClientIsHarmed is the first promise. Its oracle is the same client against
// the same origin without the handler. Each batch of seeds is a subtest, so that a failure can be run again alone.
func TestNoClientIsHarmed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{"listed.txt": slashed + "\n" + elsewhere, "_redirects": alias + " " + elsewhere + "\n" + capital + " " + elsewhere} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	seeds := testenv.Scale(10_000, 1_000_000)
	if testenv.Race() {
		seeds /= 6
	}
	const batch = 500
	var cases, crawlersMoved int
	for first := 0; first < seeds; first += batch {
		runBatch := func(t *testing.T) {
			process := newTestProcess(t)
			for seed := first; seed < first+batch && !t.Failed(); seed++ {
				cases++
				if runHarmCase(t, process, uint64(seed), dir) {
					crawlersMoved++
				}
			}
			time.Sleep(time.Minute) // for the last probes
		}
		t.Run(fmt.Sprint("from_", first), func(t *testing.T) { synctest.Test(t, runBatch) })
	}
	t.Logf("%d cases, of which %d required a crawler's first request to be redirected", cases, crawlersMoved)
	if crawlersMoved < cases/200 {
		t.Error("too few of them, so that doing nothing could pass")
	}
}

// runHarmCase reports whether its first visit had to be redirected.
func runHarmCase(t *testing.T, process *Process, seed uint64, dir string) (requiredRedirect bool) {
	c := &harmCase{t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 1))}
	c.model, c.policy = drawModel(c.random), drawPolicy(t, c.random, dir)
	origin, twin := &modelOrigin{model: c.model}, &modelOrigin{model: c.model}
	s := newSiteOf(t, process, c.policy, origin.ServeHTTP)
	defer s.engine.Close()
	c.policy = s.engine.policies.Policy() // with its files
	c.with = &world{origin: origin, handler: s, kept: map[string]keptRedirect{}}
	c.without = &world{origin: twin, handler: twin, kept: map[string]keptRedirect{}}

	host := fmt.Sprint("site", seed, ".example")
	favourite := pick(c.random, bare, bare, pick(c.random, spellings...))
	requiredRedirect = c.checkCrawlersFirstVisit(host, favourite)
	visits := pick(c.random, 2, 2, 4, 4, 8)
	for i := 0; i < visits && !t.Failed(); i++ {
		if i == visits/2 {
			c.deploy()
		}
		path := pick(c.random, favourite, favourite, favourite, pick(c.random, spellings...), slashed, "/"+favourite, strings.ToLower(favourite), c.model.Link, c.model.Link+"/")
		query := pick(c.random, "", "", "", "", "?id=3", "?b=2&a=1", "?utm_source=mail", "?page=1&q=")
		c.checkVisit(pick(c.random, visitors...), pick(c.random, "GET", "GET", "GET", "GET", "HEAD"), pick(c.random, "", "", "", "www.")+host, path+query)
		time.Sleep(pick(c.random, 0, 0, 0, 0, time.Second, 5*time.Second, verdictLife))
	}
	origin.mu.Lock()
	defer origin.mu.Unlock()
	if origin.leak != "" {
		c.fail("a probe carried " + origin.leak)
	}
	return requiredRedirect
}

func (c *harmCase) deploy() {
	for _, w := range []*world{c.with, c.without} {
		w.origin.mu.Lock()
		w.origin.deployed = true
		w.origin.mu.Unlock()
	}
	if c.model.Later != nil {
		c.deployedAt = time.Now()
		c.history = append(c.history, "the deployment")
	}
}

func (c *harmCase) fail(what string) {
	config := c.policy.Config()
	c.t.Errorf("seed %d: %s\nmode %s, trailing_slash %q, rules %s\norigin %+v\n%s", c.seed, what, config.Mode, config.TrailingSlash,
		c.policy.Declared().Active()&^rules.Spelling, *c.model, strings.Join(c.history, "\n"))
}

// checkCrawlersFirstVisit is the other half of the promise, which doing nothing would fail.
func (c *harmCase) checkCrawlersFirstVisit(host, path string) (required bool) {
	m := c.model
	d := c.policy.Decide(rules.Request{Method: "GET", URL: canon.URL{Scheme: "http", Host: host, Target: path}})
	isOnePage := d.Action == rules.Redirect && m.Public[path] == "guide" && m.Public[d.URL.Target] == "guide"
	isCalm := m.Latency < time.Second && m.ProbeFault == 0 && m.InsistsOnHost == "" && m.ReferralAt == "" && m.Tag == ""
	isSlowToLearn := m.Latency > 0 && (m.Nonce || m.Missing == "shell" || m.Missing == "form" || m.Audience != "")
	if !isOnePage || !isCalm || isSlowToLearn || c.policy.Active()&rules.Redirects != 0 {
		return false
	}
	got := c.checkVisit(visitors[0], "GET", host, path)
	if got.firstStatus != http.StatusPermanentRedirect || got.hops() != 1 || !strings.HasSuffix(got.trail[1], host+d.URL.Target) {
		c.fail("a crawler's first request was not redirected to " + d.URL.Target)
	}
	return true
}

func (c *harmCase) checkVisit(who visitor, method, host, target string) ending {
	// Merging slashes is taken at the operator's word, so the oracle gets that done.
	want := c.without.visit(who, method, "http://"+host+c.oraclesTarget(target))
	got := c.with.visit(who, method, "http://"+host+target)
	c.history = append(c.history, fmt.Sprintf("%s %s: %d %s by %v\n\twithout: %d %s by %v", who.Name, method, got.status, got.page, got.trail, want.status, want.page, want.trail))
	if harm := c.harm(who, got, want); harm != "" {
		c.fail(harm)
	}
	return got
}

func (c *harmCase) oraclesTarget(target string) string {
	if c.policy.Active() == 0 {
		return target
	}
	return "/" + strings.TrimLeft(target, "/")
}

// harm says how a visit with the handler ended worse than without, or returns "".
func (c *harmCase) harm(who visitor, got, want ending) string {
	for _, other := range visitors {
		if other.Name != who.Name && strings.Contains(got.body, other.Name) {
			return "a page of " + other.Name + " reached " + who.Name
		}
	}
	switch {
	case got.hops() >= browserHops:
		return "a loop"
	case c.policy.Active() == 0 && (got.status != want.status || got.page != want.page || !slices.Equal(got.trail, want.trail)):
		return "shadow mode changed the answer"
	case got.page == "expired" && want.page == "welcome", c.isLinkUsed(c.with) && !c.isLinkUsed(c.without) && got.page != "welcome":
		return "the link was used up"
	case c.isLinkUsed(c.with) != c.isLinkUsed(c.without):
		c.without.origin.linkUsed = true // a repaired spelling led its owner to the link
		return ""
	case c.isExcused(got, want):
		return ""
	case want.isReal() && got.page != want.page:
		return "another page"
	case want.isReal() && got.hops() > 0 && got.hops() > want.hops()+c.hopsAllowed(who, got, want):
		return "too many hops"
	case want.isReal() && slices.Contains(want.cookies, "referral=1") && !slices.Contains(got.cookies, "referral=1"):
		return "a visit's side effect was lost"
	case want.status == http.StatusUnauthorized && got.isReal():
		return "an access rule was got round"
	}
	return ""
}

func (c *harmCase) isLinkUsed(w *world) bool {
	w.origin.mu.Lock()
	defer w.origin.mu.Unlock()
	return w.origin.linkUsed
}

// hopsAllowed is one, but for the limits that docs/verification.md lists: a change
// of host by a client that is no stranger or on a secret path, an origin whose own redirect names a
// spelling that the policy moves, and a target that redirects where
// the probe saw a page or had no answer in time.
func (c *harmCase) hopsAllowed(who visitor, got, want ending) int {
	allowed := 1
	first, last := got.trail[0], got.trail[got.hops()]
	isStranger := who.Name == "crawler" || who.Name == "stranger" || who.Name == "phone"
	if strings.Contains(first, "//www.") && !strings.Contains(last, "//www.") && (!isStranger || strings.Contains(first, "?") || strings.Contains(first, "/t/") || !c.model.isPrompt()) {
		allowed++
	}
	originsRedirects := want.trail[1:]
	probeSawOtherwise := c.model.varies() || !c.deployedAt.IsZero()
	if probeSawOtherwise && got.hops() > 2 {
		originsRedirects = slices.Concat(originsRedirects, got.trail[2:3]) // where the target sent this client
	}
	for _, address := range originsRedirects {
		u, _ := canon.Parse(address)
		if !c.policy.Clean(&u) || c.policy.Active()&rules.FollowCanonical != 0 {
			allowed++
		}
	}
	redirectsOnlySomeClients := c.model.varies() && slices.ContainsFunc(slices.Collect(maps.Values(c.model.Special)), answer.redirects)
	if !c.deployedAt.IsZero() || c.model.InsistsOnHost != "" && !c.model.isPrompt() || redirectsOnlySomeClients {
		allowed++
	}
	return allowed
}

// isExcused holds the exceptions that the operator asked for, and those that no edge can see.
func (c *harmCase) isExcused(got, want ending) bool {
	m := c.model
	isShutSideDoor := false
	for _, address := range got.trail {
		u, _ := canon.Parse(address)
		for _, skip := range []rules.Set{0, rules.LowercasePath, rules.RepairLinks, rules.ListedForm, rules.ListedForm | rules.LowercasePath} {
			target, _ := c.policy.Canonical(u, skip|rules.Redirects)
			isShutSideDoor = isShutSideDoor || want.isReal() && m.Public[target.Path()] == denied
		}
	}
	isPlainlyMissing := m.Missing == "404" || m.Missing == "410"
	isStale := !c.deployedAt.IsZero() && time.Since(c.deployedAt) < 2*verdictLife+redirectLife
	wasGoneBefore := got.page == "team" // the source of a redirects line has only just got its page
	return isShutSideDoor || isStale && (!isPlainlyMissing || wasGoneBefore)
}
