package edge

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// facts drives the planner for one request. It is the [plan.Facts] of the server:
// it reads them from the cache, finds those that the planner asks for, and keeps
// each for the rest of the request.
type facts struct {
	engine *Engine
	site   plan.Site
	// request and asked are the request as it reached the handler.
	request *http.Request
	asked   exchange
	// ctx ends the waiting for probes.
	ctx   context.Context
	clock patience.Clock
	// way is the entrance for probes. Until it is needed, only its Proxy is set.
	way probe.Entrance

	verdicts []knownVerdict
	answers  map[missing.Scope]*missing.Answer
	own      *plan.Own
	// obstacle is the last reason given why a rewrite is not sound.
	obstacle string
	// room spares the usual request an allocation for its one verdict.
	room [1]knownVerdict
}

type knownVerdict struct {
	kind    verify.Kind
	from    canon.URL
	to      string
	verdict *verify.Verdict
}

func (f *facts) init(e *Engine, site plan.Site, r *http.Request, x *exchange) {
	x.readProxy(e, r)
	f.engine, f.site, f.request, f.asked, f.ctx = e, site, r, *x, r.Context()
	f.way.Proxy, f.verdicts = x.proxyOf(r), f.room[:0]
}

// keepRequest copies the request, before later handlers change it.
func (f *facts) keepRequest() {
	f.request = f.request.Clone(f.request.Context())
	f.asked.Header = f.request.Header
}

// next runs the planner once, on what is known.
func (f *facts) next() plan.Step {
	hasCertificate := f.request.TLS != nil && len(f.request.TLS.PeerCertificates) > 0
	return plan.Next(f.site, &plan.Request{Request: f.asked.Request, HasCertificate: hasCertificate}, f)
}

// settle runs the planner until it has an answer or needs the client's own response.
// It waits for probes, within the client's patience.
func (f *facts) settle() plan.Step {
	for {
		step := f.next()
		switch step.Need {
		case plan.Verdict, plan.Missing:
			f.await(&step, f.start(&step))
		case plan.ErrorPage:
			f.own = &plan.Own{Response: f.errorPage(), HasBody: true}
		default:
			return step
		}
	}
}

// start sends the probes for the fact that a step needs.
func (f *facts) start(step *plan.Step) probe.Pending {
	e, q := f.engine, step.Question
	switch {
	case e.memory.isLimited(f.entrance().Client):
		return probe.Pending{}
	case step.Need == plan.Missing:
		return e.prober.Section(f.entrance(), missing.ScopeOf(q.From))
	}
	return e.prober.Start(f.entrance(), f.keyOf(&q), nil, f.jobFor(q))
}

// await learns the fact that a step needs. If that does not come in time, it learns
// why not. A client that asks for a stream does not wait at all.
func (f *facts) await(step *plan.Step, pending probe.Pending) {
	value, coming := pending.Peek()
	reason := verify.Timeout
	if !coming || !strings.Contains(f.asked.Header.Get("Accept"), "text/event-stream") {
		value, reason = pending.Wait(f.ctx, &f.clock)
	}
	q := &step.Question
	if step.Need == plan.Missing {
		f.learnMissing(q.From, probe.SectionOf(value).Answer)
		return
	}
	verdict, came := value.(*verify.Verdict)
	switch {
	case !came:
		verdict = &verify.Verdict{Unverified: reason}
	case verdict.Unverified == 0 && !q.IsAnsweredBy(verdict):
		verdict = &verify.Verdict{Unverified: verify.Timeout} // it came from the probes of another move
	}
	f.learn(q, verdict)
}

func (f *facts) learn(q *verify.Question, verdict *verify.Verdict) *verify.Verdict {
	verdict = f.engine.memory.unlessLost(&f.way, q.From, verdict)
	f.verdicts = append(f.verdicts, knownVerdict{q.Kind, q.From, q.To.Target, verdict})
	return verdict
}

func (f *facts) learnMissing(u canon.URL, answer *missing.Answer) {
	if f.answers == nil {
		f.answers = map[missing.Scope]*missing.Answer{}
	}
	f.answers[missing.ScopeOf(u)] = answer
}

// errorPage sends the client's request again, to see what the error routes make of it.
// Where that cannot be done, the result has no status, and so bears nothing out.
func (f *facts) errorPage() *page.Response {
	unknown := &page.Response{URL: f.own.URL, Header: f.own.Header}
	if !f.CanRewrite(f.asked.URL.Host) || page.MayRenewSession(f.asked.Header, f.own.Header) {
		return unknown
	}
	ctx, cancel := context.WithTimeout(f.ctx, f.clock.Left())
	defer cancel()
	defer f.clock.Waited(time.Now())
	r, err := f.entrance().Repeat(ctx, f.request, f.own.URL)
	if err != nil {
		return unknown
	}
	return r
}

// Verdict implements [plan.Facts].
func (f *facts) Verdict(q verify.Question) *verify.Verdict {
	for _, known := range f.verdicts {
		if known.kind == q.Kind && known.from == q.From && known.to == q.To.Target {
			return known.verdict
		}
	}
	if !f.mayAskAt(q.From) {
		return f.learn(&q, &verify.Verdict{Unverified: verify.Certificate})
	}
	prober, key := f.engine.prober, f.keyOf(&q)
	value, due := prober.Lookup(key)
	verdict, found := value.(*verify.Verdict)
	switch {
	case !found:
		return nil
	case !q.IsAnsweredBy(verdict):
		prober.Cache.Delete(key)
		return nil
	case due && mayRefresh(&q, verdict):
		prober.Start(f.entrance(), key, value, f.jobFor(q))
	}
	return f.learn(&q, verdict)
}

// mayRefresh reports whether probes alone may replace a verdict that is about to end. They may
// not turn a path that stays into a move, and a secret path is probed only after a client has had its page.
func mayRefresh(q *verify.Question, verdict *verify.Verdict) bool {
	return (!verdict.SpeaksForNobody() || q.Kind == verify.KeepsHost) && !secret.In(q.From.Target)
}

// mayAskAt reports whether the client may gain by what probes of a URL show. A probe
// makes no handshake, so it passes any check of client certificates that another host has.
func (f *facts) mayAskAt(u canon.URL) bool {
	name, _ := urlbyte.SplitHostPort(u.Host)
	ownName, _ := urlbyte.SplitHostPort(f.asked.URL.Host)
	return u.Scheme == f.asked.URL.Scheme && name == ownName || f.engine.server.Admits(f.request, name)
}

// Missing implements [plan.Facts].
func (f *facts) Missing(u canon.URL) (answer *missing.Answer, known bool) {
	answer, known = f.answers[missing.ScopeOf(u)]
	return answer, known || !f.mayAskAt(u)
}

// Own implements [plan.Facts].
func (f *facts) Own() *plan.Own { return f.own }

// Suspension implements [plan.Facts].
func (f *facts) Suspension(u canon.URL) *plan.Conflict {
	loop, _ := f.engine.memory.suspensionAt(u)
	return loop
}

// CanRewrite implements [plan.Facts].
func (f *facts) CanRewrite(host string) bool {
	if f.asked.Source == rules.FromForwardedHost {
		host = f.request.Host // the routes choose by that, and it stays
	}
	obstacle := f.engine.server.RewriteObstacle(f.request, host)
	if obstacle != "" {
		f.obstacle = obstacle
	}
	return obstacle == ""
}

// report counts, logs and remembers what the planner came across.
func (f *facts) report(found *plan.Findings) {
	e := f.engine
	for i := range found.Conflicts {
		e.recordConflict(&found.Conflicts[i])
	}
	if found.Unverified != 0 {
		e.stats.Unverified(found.Unverified)
	}
	if q := found.Contradicted; q != nil {
		e.prober.Cache.Put(f.keyOf(q), f.Verdict(*q).ForNobody(), e.prober.Life)
	}
	if found.LostRewrite {
		e.log.lostRewrite(f.obstacle)
	}
}

func (f *facts) keyOf(q *verify.Question) cache.Key {
	key := f.way.Key(string(q.Kind), q.From)
	if q.Kind == verify.MayFollowTag && q.Rewrite {
		key.Other = "rewrite"
	}
	return key
}

func (f *facts) jobFor(q verify.Question) probe.Job {
	return f.engine.prober.JobFor(f.entrance(), f.site.Origin(q.From.Host), q)
}

func (f *facts) entrance() probe.Entrance {
	if f.way.Routes == nil {
		f.way = f.engine.entranceOf(f.request, f.way.Proxy)
	}
	return f.way
}
