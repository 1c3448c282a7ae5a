package edge

import (
	"context"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// plan is a decision in the light of what the origin is known to do.
type plan struct {
	rules.Decision
	// skipped holds the rules that the decision leaves out.
	skipped rules.Set
	// verdict is what allows the decision's move away from the path in from. It is
	// nil where no move needed proof.
	verdict *verify.Verdict
	from    string
	// dependsOn is a further verdict that the plan rests on, or nil.
	dependsOn *verify.Verdict
	// isPersonal reports a redirect that holds for this request alone.
	isPersonal bool
	// trial, if set, may put a better plan in the place of the origin's response.
	trial trial
}

const siteRules = rules.Scheme | rules.Host | rules.WWW

// decide applies the policy without the visit's skipped rules, and without some more.
func (v *visit) decide(more rules.Set) plan {
	r := v.Request
	r.Skip = v.skipped | more
	return plan{Decision: v.policy.Decide(r), skipped: r.Skip}
}

// plan decides, and then takes back or proves each rule that could do harm.
func (v *visit) plan() plan {
	p := v.decide(0)
	if p.Exempt || p.Action == rules.Reject && p.Rules != rules.Redirects {
		return p
	}
	if suspended := v.suspendedRules(p.Rules); suspended != 0 {
		v.skipped |= suspended
		p = v.decide(0)
	}
	if p.Rules&(rules.Host|rules.WWW) != 0 && v.originUndoesHost(&p.Decision) {
		v.skipped |= rules.Host | rules.WWW
		p = v.decide(0)
	}
	if v.policy.Active()&^v.skipped&rules.Redirects != 0 {
		return v.planMoved(p)
	}
	return v.planShape(p)
}

// originUndoesHost reports whether the origin sends clients back from the host that a decision moves them to.
func (v *visit) originUndoesHost(d *rules.Decision) bool {
	if v.config.Verify != rules.On {
		return false
	}
	root := withTarget(d.URL, "/")
	key := v.way.Key("host", root)
	value, start := v.prober.Lookup(key)
	if start {
		pending := v.prober.Start(v.entrance(), key, value, func(ctx context.Context, fetch page.Fetch) cache.Result {
			verdict := verify.CheckHost(ctx, fetch, root)
			if verdict.Doubt == verify.Timeout {
				return cache.Result{Value: verdict, Life: v.prober.Life} // or a hanging root would slow every redirect
			}
			return cache.Result{Value: verdict, Life: v.prober.LifeOf(verdict.Doubt)}
		})
		value, _ = v.await(pending)
	}
	verdict, known := value.(*verify.HostVerdict)
	if !known || !verdict.SendsBack(v.URL.Host) {
		return false
	}
	v.conflict(verify.Loop, verdict.SentTo, root, d.Rules&(rules.Host|rules.WWW), verdict.Advice())
	return true
}

// leaves reports whether a plan redirects to another scheme or host. Such a
// request is never served where it came in.
func (p *plan) leaves() bool { return p.Action == rules.Redirect && p.Rules&siteRules != 0 }

// inPlace returns a plan that does with a rewrite what this one would redirect
// for. It is for a request whose move is still open, which a redirect would send
// to a half-way form.
func (v *visit) inPlace(p plan) plan {
	if p.Action != rules.Redirect || p.leaves() || p.Exempt {
		return p
	}
	u, fired := v.policy.Canonical(v.URL, p.skipped|rules.Redirects)
	return plan{Decision: rules.Decision{Action: rules.Rewrite, Rules: fired, URL: u}, skipped: p.skipped}
}

// retarget makes a redirect or a rewrite lead to another canonical path, with the query that it had.
func (v *visit) retarget(p *plan, path string) {
	to := withTarget(p.URL, path+p.URL.Target[len(p.URL.Path()):])
	to.Target, _ = canon.Escape.Target(to.Target)
	// The new path may lie in a block with other parameter rules.
	next := v.policy.Decide(rules.Request{Method: v.Method, URL: to, Skip: v.skipped | rules.Shape | rules.Redirects | siteRules})
	if next.Action == p.Action {
		to.Target = next.URL.Target
		p.Rules |= next.Rules
	}
	p.URL = to
	if p.Action != rules.Redirect {
		return
	}
	_, fragment, hasFragment := strings.Cut(p.Location, "#")
	p.Location = to.Target
	if to.Scheme != v.URL.Scheme || to.Host != v.URL.Host {
		p.Location = to.String()
	}
	if hasFragment {
		p.Location += "#" + fragment
	}
}

func sameHostName(a, b canon.URL) bool { return weburl.HostName(a.Host) == weburl.HostName(b.Host) }

// planFromCache is plan for an address that the client has yet to ask for. It
// sends no probe, and reports false where only one could tell.
func (v *visit) planFromCache() (p plan, known bool) {
	v.skipped |= v.suspendedRules(0)
	p = v.decide(0)
	if p.Unshaped == "" {
		return p, true
	}
	q := shapeQuestion(&p)
	verdict := v.cachedVerdict(&q)
	if verdict == nil || verdict.Without != 0 || verdict.IsForStrangers() || !v.allows(&q, verdict) || !v.speaksForClient(verdict) {
		return p, false
	}
	p.verdict, p.from = verdict, q.move.From.Target
	return p, true
}
