package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// outcome is what was done with a request, or what a rule in shadow would have done. The zero value is a pass.
type outcome struct {
	action stats.Action
	fired  rules.Set
	// asked is the client's URL, and to is where a redirect or a rewrite leads.
	asked, to canon.URL
	// location, status, reason and isVerified are for the log of shadow mode.
	location, reason string
	status           int
	isVerified       bool
	// noIndex reports a page that was served with noindex, and isEndless a refusal for facets or calendar.
	noIndex, isEndless bool
}

func outcomeOf(asked canon.URL, a *plan.Answer) outcome {
	return outcome{action: stats.Of(&a.Decision), fired: a.Rules, asked: asked, to: a.URL, location: a.Location, status: a.Status, isVerified: a.Proof != nil}
}

// record is called once for each request, when it has been answered. A nil outcome is a pass.
func (e *Engine) record(r *http.Request, o *outcome) {
	if o == nil {
		e.stats.Request(r.RemoteAddr, stats.Pass, 0)
		return
	}
	e.count(r.RemoteAddr, o.action, o)
	if o.noIndex {
		e.stats.Request(r.RemoteAddr, stats.NoIndex, rules.Guard)
	}
	if o.action != stats.Pass && o.action != stats.Exempt {
		e.server.Annotate(r, o.fired)
	}
}

// recordShadow counts and logs what a rule in shadow would have done.
func (e *Engine) recordShadow(client string, o outcome) {
	e.count(client, o.action.Would(), &o)
	e.log.would(&o)
}

// count adds an outcome to the metrics and the report, under a label.
func (e *Engine) count(client string, label stats.Action, o *outcome) {
	fired := o.fired
	switch o.action {
	case stats.Redirect:
		e.stats.Redirected(label, o.asked, o.to, fired)
	case stats.Refuse:
		fired = rules.Guard
		if !o.isEndless {
			e.stats.Refused(label, o.asked)
		}
	}
	e.stats.Request(client, label, fired)
}

// recordConflict counts a request that met a conflict, and logs it once in a cache life.
func (e *Engine) recordConflict(c *plan.Conflict) {
	e.stats.Conflicted(c.Kind, c.From, c.To, c.Rules)
	key := cache.Key{Kind: "logged", Host: weburl.HostName(c.To.Host), Path: c.To.Path(), Other: c.Kind.String()}
	if seen, _ := e.prober.Cache.Get(key); seen != nil || !e.log.admit(e.log.conflicts) {
		return
	}
	if e.prober.Cache.Once(key, e.prober.Life) {
		e.log.conflict(c)
	}
}
