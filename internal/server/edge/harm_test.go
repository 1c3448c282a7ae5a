package edge

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// tally counts what the property has looked at, by a line of its report.
type tally map[string]int

// TestNoClientIsHarmed is the first promise. Its oracle is the same client against
// the same origin without the handler. Each batch of seeds is a subtest, so that a failure can be run again alone.
func TestNoClientIsHarmed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range policyFiles {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	seeds := testenv.Scale(10_000, 1_000_000)
	if testenv.Race() {
		seeds /= 6
	}
	const batch = 500
	counts := tally{}
	for first := 0; first < seeds; first += batch {
		runBatch := func(t *testing.T) {
			process := newTestProcess(t)
			for seed := first; seed < first+batch && !t.Failed(); seed++ {
				newHarmCase(t, process, uint64(seed), dir, counts).run()
			}
			time.Sleep(time.Minute) // for the last probes
		}
		t.Run(fmt.Sprint("from_", first), func(t *testing.T) { synctest.Test(t, runBatch) })
	}
	for _, line := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%8d %s", counts[line], line)
	}
	if counts[requiredToMove] < counts["cases"]/200 {
		t.Error("too few visits had to be redirected, so that doing nothing could pass")
	}
}

const requiredToMove = "visits that had to get a 308"

// harmCase is one origin and one edge, with a few visits.
type harmCase struct {
	t             *testing.T
	seed          uint64
	random        *rand.Rand
	counts        tally
	host          string
	model         *model
	setup         edgeSetup
	policy        *rules.Policy
	with, without *world
	deployedAt    time.Time
	history       []string

	awaitsPlainProbes bool
}

func newHarmCase(t *testing.T, process *Process, seed uint64, dir string, counts tally) *harmCase {
	c := &harmCase{t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 1)), counts: counts, host: fmt.Sprint("site", seed, ".example")}
	c.model, c.setup = drawModel(c.random), drawSetup(c.random, dir, c.host)
	c.with, c.without = c.newWorld(), c.newWorld()
	for _, node := range c.with.nodes {
		node.start(t, process, c.setup.Config)
	}
	c.policy = c.with.nodes[0].engine.policies.Policy() // with its files
	return c
}

func (c *harmCase) newWorld() *world {
	origin := &modelOrigin{model: c.model, session: firstSession}
	w := &world{origin: origin, setup: c.setup, balancer: rand.New(rand.NewPCG(c.seed, 2)), kept: map[string]keptRedirect{}, session: firstSession}
	for range c.setup.Nodes {
		node := &site{origin: origin.serve, trustsProxy: c.setup.BehindProxy}
		if c.model.ErrorRoutes {
			node.errorRoutes = origin.serveError
		}
		if c.setup.Unsound {
			node.obstacle = "a handler that edits the request"
		}
		w.nodes = append(w.nodes, node)
	}
	return w
}

func (c *harmCase) run() {
	c.counts["cases"]++
	favourite := pick(c.random, bare, bare, pick(c.random, spellings...))
	c.checkCrawlersFirstVisit(favourite)
	rounds := pick(c.random, 2, 2, 4, 4, 8)
	for i := 0; i < rounds && !c.t.Failed(); i++ {
		if i == rounds/2 {
			c.deploy()
		}
		// Only the first visitor of a round may have the link, so that it has one owner.
		var errands []errand
		link := c.model.Link
		for _, who := range c.random.Perm(len(visitors))[:pick(c.random, 1, 1, 1, 3)] {
			errands = append(errands, drawErrand(c.random, visitors[who], c.host, favourite, link))
			link = bare
		}
		c.checkRound(errands...)
		time.Sleep(pick(c.random, 0, 0, 0, 0, time.Second, 5*time.Second, verdictLife))
	}
	for _, node := range c.with.nodes {
		node.engine.Close()
	}
	c.with.origin.mu.Lock()
	defer c.with.origin.mu.Unlock()
	if leak := c.with.origin.leak; leak != "" {
		c.fail("a probe carried " + leak)
	}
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
	config := c.setup.Config
	c.t.Errorf("seed %d: %s\nmode %s, trailing_slash %q, rules %s, blocks %v, cache_control %q, %d nodes, proxy %v, unsound %v\norigin %+v\n%s",
		c.seed, what, config.Mode, config.TrailingSlash, c.policy.Declared().Active()&^rules.Spelling, len(config.Path), config.CacheControl,
		c.setup.Nodes, c.setup.BehindProxy, c.setup.Unsound, *c.model, strings.Join(c.history, "\n"))
}

// checkCrawlersFirstVisit is the other half of the promise, which doing nothing would fail.
func (c *harmCase) checkCrawlersFirstVisit(path string) {
	m := c.model
	d := c.policy.Decide(rules.Request{Method: http.MethodGet, URL: canon.URL{Scheme: "https", Host: c.host, Target: path}})
	isOnePage := d.Action == rules.Redirect && m.Public[path] == "guide" && m.Public[d.URL.Target] == "guide"
	isCalm := m.isPrompt() && m.InsistsOnHost == "" && m.ReferralAt == "" && m.Tag == ""
	isTwoMoves := d.Rules&(rules.MergeSlashes|rules.HexCase) != 0 && d.Rules&rules.Reshaping != 0
	if !isOnePage || !isCalm || isTwoMoves || c.policy.Active()&rules.Redirects != 0 {
		return
	}
	c.counts[requiredToMove]++
	got := c.checkRound(errand{Who: visitors[0], Method: http.MethodGet, Scheme: "https", Host: c.host, Path: path})[0]
	if c.with.origin.wroteWordAsNonce.Load() {
		return
	}
	if got.firstStatus != http.StatusPermanentRedirect || len(got.trail) != 2 || !strings.HasSuffix(got.trail[1], c.host+d.URL.Target) {
		c.fail("a crawler's first request was not redirected to " + d.URL.Target)
	}
}

// checkRound sends some visitors at once, and returns where each ended with the handler.
func (c *harmCase) checkRound(errands ...errand) []ending {
	visitAll := func(w *world) []ending {
		ends := make([]ending, len(errands))
		var visits sync.WaitGroup
		for i, e := range errands {
			visits.Go(func() { ends[i] = w.visit(e) })
		}
		visits.Wait()
		return ends
	}
	want := visitAll(c.without)
	limits := make([]limits, len(errands))
	for i, e := range errands {
		limits[i] = c.limitsOf(e, want[i]) // before the handler has done anything
	}
	got := visitAll(c.with)
	for i, e := range errands {
		c.history = append(c.history, fmt.Sprintf("%s %s %s: %d %s %s by %v\n\twithout: %d %s %s by %v",
			e.Who.Name, e.Method, e.Partial, got[i].status, got[i].page, got[i].member, got[i].trail, want[i].status, want[i].page, want[i].member, want[i].trail))
		if harm := c.judge(e, got[i], want[i], limits[i]); harm != "" {
			c.fail(harm)
		}
	}
	c.checkLink(errands[0], got[0], limits[0])
	return got
}

// judge says how a visit with the handler ended worse than without, or returns "".
func (c *harmCase) judge(e errand, got, want ending, l limits) string {
	c.counts["visits"]++
	c.counts[fmt.Sprintf("visits that took %d of our redirects", min(got.ourHops, browserHops))]++
	for _, other := range visitors {
		if other.Member != "" && other.Member != e.Who.Member && strings.Contains(got.body, other.Member) {
			return "a page of " + other.Name + " reached " + e.Who.Name
		}
	}
	switch {
	case got.loops() && !l.mayLoop:
		return "a loop"
	case got.status >= http.StatusInternalServerError:
		return "an error"
	case c.policy.Active() == 0 && l.excuse != plainToken && (!isSameEnding(got, want) || !slices.Equal(got.trail, want.trail)):
		return "shadow mode changed the answer"
	case !got.loops() && got.member != want.member:
		return "the client was signed out"
	case l.excuse != "":
		c.counts["visits excused: "+l.excuse]++
		return ""
	}
	c.counts["visits compared"]++
	c.counts[fmt.Sprintf("visits compared, with up to %d of our redirects allowed", l.hops)]++
	switch {
	case !isSameEnding(got, want) && !l.allows(got):
		return "another ending"
	case e.Method == http.MethodGet && got.status == http.StatusOK && !strings.HasSuffix(got.body, "</html>"):
		return "a page that was cut short"
	case got.ourHops > l.hops:
		return fmt.Sprint("more of our redirects than ", l.hops)
	case want.gotReferral && !got.gotReferral && isSameEnding(got, want): // behind a side door that is shut, there is none
		return "a visit's side effect was lost"
	}
	return ""
}

func isSameEnding(a, b ending) bool { return a.status == b.status && a.page == b.page }

// checkLink fails if the link has been used up by anything but its owner's visit. It then makes the two worlds agree on it.
func (c *harmCase) checkLink(e errand, got ending, l limits) {
	time.Sleep(c.model.Latency + c.model.FlushPause)
	synctest.Wait()
	with, without := c.with.origin, c.without.origin
	with.mu.Lock()
	defer with.mu.Unlock()
	reachedOwner := e.Method == http.MethodGet && got.page == "welcome"
	// In shadow mode, and where they are late, the probes of a token that does not look secret may arrive during a later visit.
	c.awaitsPlainProbes = c.awaitsPlainProbes || l.excuse == plainToken && (c.policy.Active() == 0 || c.model.Latency > time.Second)
	if with.linkUsed && !without.linkUsed && !reachedOwner && l.excuse == "" && !c.awaitsPlainProbes {
		c.fail("the link was used up")
	}
	without.linkUsed = with.linkUsed
}
