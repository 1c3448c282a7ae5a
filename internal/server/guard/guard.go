// Package guard refuses the 200 that a catch-all gives to a path that does not
// exist, and keeps crawlers out of endless URL spaces.
package guard

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Guard is a [suspect.Judge] that can ask the origin.
type Guard struct {
	*suspect.Judge
	policy    *rules.Policy
	config    rules.GuardConfig
	prober    *probe.Prober
	allowance hold.Allowance
	onShell   func(top canon.URL)

	// suspectsSinceRecheck pays for rechecks, so that they stay a small share of the traffic.
	suspectsSinceRecheck atomic.Int64
	// nextShellCheck is the earliest Unix time at which a refusal leads to a look for an app's shell.
	nextShellCheck atomic.Int64
}

// New returns a guard. If it knows no routes and finds that what it refuses is
// an app's shell, it calls onShell once.
func New(policy *rules.Policy, j *suspect.Judge, prober *probe.Prober, a hold.Allowance, onShell func(top canon.URL)) *Guard {
	g := &Guard{Judge: j, policy: policy.Declared(), config: *policy.Config().Guard, prober: prober, allowance: a, onShell: onShell}
	g.suspectsSinceRecheck.Store(suspectsPerLikelyRecheck)
	return g
}

// A response that is not the catch-all may be a new deployment's, so the section
// is learned again now and then. These say how many suspects pay for that, where
// the response was about as long as the catch-all and where it was not.
const (
	suspectsPerLikelyRecheck = 200
	suspectsPerOtherRecheck  = 600
)

// recheck has a section learned again in the background, if enough suspects have passed.
func (g *Guard) recheck(e probe.Entrance, scope missing.Scope, section *probe.Section, likelyChanged bool) {
	price := int64(suspectsPerOtherRecheck)
	if likelyChanged {
		price = suspectsPerLikelyRecheck
	}
	saved := g.suspectsSinceRecheck.Load()
	if saved >= price && section.Answer != nil && time.Since(section.Learned) >= time.Second && g.suspectsSinceRecheck.CompareAndSwap(saved, 0) {
		g.prober.Recheck(e, scope, section)
	}
}

// givesStrangersCatchAll reports whether a probe of the path gets the catch-all.
func (g *Guard) givesStrangersCatchAll(ctx context.Context, clock *patience.Clock, e probe.Entrance, u canon.URL) bool {
	q := verify.About(verify.IsCatchAll, u)
	if secret.MayBeIn(q.From.Target) {
		return false
	}
	value, _ := g.prober.Ask(e, e.Key(string(q.Kind), u), g.prober.JobFor(e, verify.Origin{Policy: g.policy}, q)).Wait(ctx, clock)
	verdict, came := value.(*verify.Verdict)
	return came && verdict.Allows()
}
