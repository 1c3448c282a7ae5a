// Package verify asks an origin whether a path may be moved to another shape.
package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Move is a change of shape. Both URLs have the canonical scheme and host, and no query.
type Move struct {
	From, To canon.URL
	// Rewrite reports that the browser's address will stay at From.
	Rewrite bool
}

// MoveOf returns the move in a decision whose Unshaped is set.
func MoveOf(d *rules.Decision) Move {
	m := Move{From: d.URL, To: d.URL, Rewrite: d.Action == rules.Rewrite}
	m.From.Target, m.To.Target = d.Unshaped, d.URL.Path()
	return m
}

// LooksSecret reports whether the move must not be probed.
func (m Move) LooksSecret() bool { return secret.In(urlbyte.Decode(m.From.Target)) }

// Verdict is what the origin said of a move. With neither a conflict nor a doubt, it is safe.
type Verdict struct {
	Conflict Conflict
	Doubt    Doubt
	// Advice says what was seen and what to change, for a conflict.
	Advice string
}

// Allows reports whether the move is to be made.
func (v *Verdict) Allows() bool {
	return v.Doubt == 0 && (v.Conflict == 0 || v.Conflict == SideDoor)
}

// Size returns about how many bytes the verdict holds.
func (v *Verdict) Size() int { return 24 + len(v.Advice) }

// Check probes a move.
func Check(ctx context.Context, policy *rules.Policy, fetch page.Fetch, m Move) *Verdict {
	if m.LooksSecret() {
		return &Verdict{Doubt: Secret}
	}
	c := checker{ctx: ctx, policy: policy, fetch: fetch, Move: m}
	v := c.check()
	if c.fault != 0 {
		return &Verdict{Doubt: c.fault}
	}
	return &v
}

type checker struct {
	Move
	ctx    context.Context
	policy *rules.Policy
	fetch  page.Fetch
	fault  Doubt // set by the first probe that fails, which voids the verdict
}

// get returns a response with no status once a probe has failed.
func (c *checker) get(u canon.URL) *page.Response {
	if c.fault != 0 {
		return &page.Response{}
	}
	r, err := c.fetch(c.ctx, u)
	switch {
	case errors.Is(err, page.ErrRate):
		c.fault = RateLimited
	case errors.Is(err, context.DeadlineExceeded):
		c.fault = Timeout
	case err != nil, page.IsFault(r.Status):
		c.fault = Fault
	default:
		return r
	}
	return &page.Response{}
}

func (c *checker) conflict(kind Conflict, format string, args ...any) Verdict {
	return Verdict{Conflict: kind, Advice: fmt.Sprintf(format, args...)}
}

const turnOff = "turn the rule off for this path in a path block"

func (c *checker) check() Verdict {
	from, to := c.From.Target, c.To.Target
	target := c.get(c.To)
	location, redirects := target.Redirect()
	switch {
	case target.Unhandled:
		return Verdict{Doubt: Unhandled}
	case redirects && c.spellsTarget(location) && location.Path() != to:
		return c.conflict(Loop, "the origin redirects %s to %s, which the policy would send back: declare the origin's form, change the origin, or %s", to, location.Path(), turnOff)
	case target.OK():
		return c.checkWorking(target)
	case !redirects && !target.Missing() && !target.Denied():
		return Verdict{Doubt: Status}
	case !c.get(c.From).OK():
		return Verdict{Doubt: Status}
	case target.Denied():
		return c.conflict(SideDoor, "%s answers %d but %s opens: make the access rule cover both spellings", to, target.Status, from)
	}
	return c.conflict(Broken, "%s works but %s answers %d: make the origin serve it, or %s", from, to, target.Status, turnOff)
}

// checkWorking judges a move whose target answers 2xx.
func (c *checker) checkWorking(target *page.Response) Verdict {
	asked := c.get(c.From)
	location, redirects := asked.Redirect()
	if redirects && !c.spellsTarget(location) {
		return Verdict{Doubt: Status}
	}
	if path := location.Path(); redirects && path != c.To.Target && path != c.From.Target {
		// Visitors end at a third spelling today, so that is the page to keep.
		third := c.To
		third.Target = path
		asked = c.get(third)
	}
	switch {
	case asked.OK():
		switch page.Compare(target, asked, func() *page.Response { return c.get(c.To) }) {
		case page.Unclear:
			return Verdict{Doubt: Unclear}
		case page.Different:
			return c.conflict(Collision, "%s and %s are different pages: rename one, or %s", asked.URL.Target, c.To.Target, turnOff)
		}
	case asked.Unhandled: // an empty 200 is no page to lose
	case !redirects && !asked.Missing():
		return Verdict{Doubt: Status}
	}
	return c.checkLinks(target, asked)
}

// spellsTarget reports whether the policy would take a Location to the target's
// path. Ports do not count, since nginx names the one behind the proxy.
func (c *checker) spellsTarget(location canon.URL) bool {
	if !weburl.SameSite(location.Host, c.To.Host) {
		return false
	}
	location.Target = location.Path()
	folded, _ := c.policy.Canonical(location, 0)
	return location.Target == c.To.Target || folded.Target == c.To.Target
}
