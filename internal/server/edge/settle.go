package edge

import (
	"context"
	"net/http"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// outcome is a decision in the light of what the origin is known to do.
type outcome struct {
	rules.Decision
	skipped            rules.Set
	verified, sideDoor bool
}

// settle takes back the rules of a decision that would loop or break a page.
func (e *Engine) settle(c *probe.Caller, policy *rules.Policy, x *exchange, o *outcome) {
	if o.Action == rules.Reject || o.Exempt {
		return
	}
	skip := func(more rules.Set) {
		o.skipped |= more
		request := x.Request
		request.Skip = o.skipped
		o.Decision = policy.Decide(request)
	}
	if s := e.suspension(x.URL); s != nil {
		// A suspended rule may fire only once another is taken back, as ignore_params
		// does when a path keeps its shape.
		if s.rules&o.Rules != 0 {
			e.reportLoop(s)
		}
		skip(s.rules)
	}
	switch {
	case o.Rules&rules.Shape == 0:
	case o.Action == rules.Rewrite && x.rewritten,
		o.Action == rules.Redirect && policy.Active()&rules.Guard != 0 && e.guard.MayRefuse(c, o.URL):
		skip(rules.Shape)
	case o.Unshaped != "":
		v := e.verdict(c, verify.MoveOf(&o.Decision), o.Rules&rules.Shape)
		if o.verified, o.sideDoor = v.Allows(), v.Conflict == verify.SideDoor; !o.verified {
			skip(rules.Shape)
		}
	}
}

// verdict returns what the origin says of a move, and counts a doubt or a conflict.
func (e *Engine) verdict(c *probe.Caller, move verify.Move, fired rules.Set) *verify.Verdict {
	key := c.Key("redirect", move.From, move.To.Target)
	if move.Rewrite {
		key.Kind = "rewrite"
	}
	value, ask := e.prober.Lookup(key)
	doubt := verify.Secret
	if ask && !move.LooksSecret() {
		value, doubt = e.prober.Ask(c, key, value, e.verifyJob(move))
	}
	v, _ := value.(*verify.Verdict)
	if v == nil {
		v = &verify.Verdict{Doubt: doubt}
	}
	switch {
	case c.Missed: // it is asked and counted again
	case v.Doubt != 0:
		e.stats.Unverified(v.Doubt)
	case v.Conflict != 0:
		e.conflict(v.Conflict, move.From, move.To, fired, v.Advice)
	}
	return v
}

func (e *Engine) verifyJob(move verify.Move) probe.Job {
	return func(ctx context.Context, fetch page.Fetch) (cache.Value, time.Duration) {
		v := verify.Check(ctx, e.policy.Declared(), fetch, move)
		switch v.Doubt {
		case verify.RateLimited:
			return v, 0
		case verify.Timeout, verify.Fault:
			return v, min(cache.FaultLife, e.prober.Life)
		}
		return v, e.prober.Life
	}
}

// rehearse logs what the rules in shadow would have changed. The request waits for no probe.
func (e *Engine) rehearse(r *http.Request, x *exchange, done *rules.Decision) {
	if would := e.shadow.Decide(x.Request); differs(&would, done) {
		e.rehearseMove(e.caller(r, x), r.RemoteAddr, *x, would, *done)
	}
}

func differs(would, done *rules.Decision) bool {
	return would.Action != rules.Pass && (would.Action != done.Action || would.URL != done.URL)
}

func (e *Engine) rehearseMove(c probe.Caller, client string, x exchange, would, done rules.Decision) {
	report := func(o *outcome) {
		if !differs(&o.Decision, &done) {
			return
		}
		action := stats.Of(&o.Decision).Would()
		if e.stats.Request(client, action, o.Rules); o.Action == rules.Redirect {
			e.stats.Redirected(action, x.URL, o.URL, o.Rules)
		}
		e.log.would(x.URL, o)
	}
	o := outcome{Decision: would}
	if e.settle(&c, e.shadow, &x, &o); !c.Missed {
		report(&o)
		return
	}
	x.Header = nil // later handlers own it, and it exempted nothing
	queued := e.prober.Later(c.Entrance, func(c *probe.Caller) {
		o := outcome{Decision: would}
		e.settle(c, e.shadow, &x, &o)
		report(&o)
	})
	if !queued {
		e.stats.Unverified(verify.RateLimited)
		report(&o)
	}
}
