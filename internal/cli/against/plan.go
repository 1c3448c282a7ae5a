package against

import (
	"context"
	"net/http"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Result is what a server with an empty cache would do with a request, before this site.
type Result struct {
	// Answer is never one that stands: for a client that keeps its own response, it is how that was asked for.
	plan.Answer
	plan.Findings
	// Asked holds the questions that the planner put, in order.
	Asked []Asked
	// Refused reports that the guard would refuse the page, at once or after the redirect.
	Refused bool
}

// Asked is a question with the site's answer.
type Asked struct {
	verify.Question
	*verify.Verdict
}

// Plan drives the server's planner for a request. Where that wants the client's own response,
// it gets a stranger's. A path that may hold a one-time link is never asked for.
func (s *Site) Plan(ctx context.Context, site plan.Site, r rules.Request) Result {
	f := &facts{site: s, answers: map[missing.Scope]*missing.Answer{}}
	var first plan.Answer
	for {
		step := plan.Next(site, &plan.Request{Request: r}, f)
		switch step.Need {
		case plan.Verdict:
			f.asked = append(f.asked, Asked{step.Question, f.ask(ctx, site, step.Question)})
		case plan.Missing:
			// An answer that cannot be learned is nil, and the probes that follow report why.
			f.answers[missing.ScopeOf(step.Question.From)], _ = s.memo.Answer(ctx, missing.ScopeOf(s.At(step.Question.From.Target)))
		case plan.Nothing:
			result := Result{Answer: step.Answer, Findings: step.Findings, Asked: f.asked}
			if step.Stands {
				result.Answer = first
			}
			if f.ownReason != 0 {
				result.Unverified = f.ownReason
			}
			result.Refused = f.isRefused(ctx, site, r, &result.Answer)
			return result
		default:
			first = step.Answer
			f.fetchOwn(ctx, first.URL.Target)
		}
	}
}

// facts is the [plan.Facts] of a command: it starts with none, and every rewrite is sound.
type facts struct {
	site    *Site
	asked   []Asked
	answers map[missing.Scope]*missing.Answer
	own     *plan.Own
	// ownReason says why own has no status.
	ownReason verify.Unverified
	// ownIsShared lets the first probe of the client's own address take its response, and so spares the site a request.
	ownIsShared sync.Once
}

func (*facts) Suspension(canon.URL) *plan.Conflict { return nil }

func (*facts) CanRewrite(string) bool { return true }

func (f *facts) Own() *plan.Own { return f.own }

func (f *facts) Verdict(q verify.Question) *verify.Verdict {
	for _, asked := range f.asked {
		if asked.Kind == q.Kind && asked.From == q.From && asked.Question.To == q.To {
			return asked.Verdict
		}
	}
	return nil
}

func (f *facts) Missing(u canon.URL) (*missing.Answer, bool) {
	answer, known := f.answers[missing.ScopeOf(u)]
	return answer, known
}

func (f *facts) fetchOwn(ctx context.Context, target string) {
	u := f.site.At(target)
	f.own = &plan.Own{Response: &page.Response{URL: u}, HasBody: true}
	if secret.MayBeIn(u.Path()) || f.site.responses != nil && secret.MayBeIn(u.Target) {
		f.ownReason = verify.Secret
		return
	}
	r, err := f.site.Get(ctx, u, 0)
	if err != nil {
		f.own.Status, f.ownReason = http.StatusBadGateway, verify.UnverifiedBy(err) // as a proxy would have it
		return
	}
	f.own.Response = r
}

// prober returns what sends the probes of one question. An address that is probed twice gives two copies.
func (f *facts) prober() page.Fetch {
	var mu sync.Mutex
	sent := map[canon.URL]int{}
	return func(ctx context.Context, u canon.URL) (r *page.Response, err error) {
		mu.Lock()
		number := sent[u]
		sent[u]++
		mu.Unlock()
		if f.own != nil && f.own.URL == u && f.ownReason == 0 {
			f.ownIsShared.Do(func() { r = f.own.Response })
		}
		if r != nil {
			return r, nil
		}
		return f.site.Get(ctx, u, number)
	}
}

// ask puts a question to the named site, which may be a staging server with another host than the policy's.
func (f *facts) ask(ctx context.Context, site plan.Site, q verify.Question) *verify.Verdict {
	if secret.MayBeIn(q.From.Target) {
		return &verify.Verdict{Unverified: verify.Secret}
	}
	origin := site.Origin(q.From.Host)
	origin.Fetch, origin.Missing = f.prober(), f.site.memo.Answer
	name, _ := urlbyte.SplitHostPort(q.From.Host)
	q.From, q.To = f.site.At(q.From.Target), f.site.At(q.To.Target)
	if q.Kind == verify.KeepsHost {
		_, port := urlbyte.SplitHostPort(q.From.Host)
		q.From.Host = name + port
		if f.site.responses == nil {
			origin.Fetch = f.site.fetchAs
		}
	}
	return origin.Ask(ctx, q)
}

// isRefused reports whether the request that reaches the origin in the end is a suspect, and gets the catch-all.
func (f *facts) isRefused(ctx context.Context, site plan.Site, r rules.Request, a *plan.Answer) bool {
	if site.Guard == nil || site.Policy.Active()&rules.Guard == 0 || a.Action == rules.Reject || r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	leavesSite := a.Rules&rules.Redirects != 0 && a.URL.Host != r.URL.Host
	return !leavesSite && site.Guard.SuspectRequest(a.URL, r.Header) != "" && f.ask(ctx, site, verify.About(verify.IsCatchAll, a.URL)).Allows()
}
