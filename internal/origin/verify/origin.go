package verify

import (
	"context"
	"fmt"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Origin is a site that can be asked, with the policy that stands before it.
type Origin struct {
	Policy  *rules.Policy
	Fetch   page.Fetch
	Missing missing.Source
	// Routes says how well the guard knows a path. It is nil without a guard.
	Routes func(path string) route.Match
}

// inquiry sends the probes of one verdict. The first that fails voids the
// verdict, so the code in between need not look at errors. It is safe for concurrent use.
type inquiry struct {
	Origin
	ctx context.Context

	mu     sync.Mutex
	reason Unverified
}

func (q *inquiry) failure() Unverified {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.reason
}

func (q *inquiry) fail(reason Unverified) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.reason == 0 {
		q.reason = reason
	}
}

// get returns a response with no status once a probe has failed.
func (q *inquiry) get(u canon.URL) *page.Response {
	if q.failure() != 0 {
		return &page.Response{}
	}
	return q.checked(q.Fetch(q.ctx, u))
}

func (q *inquiry) checked(r *page.Response, err error) *page.Response {
	switch {
	case err != nil:
		q.fail(UnverifiedBy(err))
	case page.IsFault(r.Status):
		q.fail(Fault)
	default:
		return r
	}
	return &page.Response{}
}

// answerFor returns the missing answer of a URL's scope, or nil once a probe has failed.
func (q *inquiry) answerFor(u canon.URL) *missing.Answer { return q.answerIn(missing.ScopeOf(u)) }

func (q *inquiry) answerIn(scope missing.Scope) *missing.Answer {
	answer, err := q.Missing(q.ctx, scope)
	if err != nil {
		q.fail(UnverifiedBy(err))
	}
	return answer
}

// together runs the steps at once, since a client may be waiting, and returns when all have ended.
func (q *inquiry) together(steps ...func()) {
	var running sync.WaitGroup
	for _, step := range steps {
		running.Go(func() {
			var err error
			defer func() {
				if err != nil {
					q.fail(Fault)
				}
			}()
			defer page.Recover(&err)
			step()
		})
	}
	running.Wait()
}

func conflict(kind Conflict, format string, args ...any) Verdict {
	return Verdict{Conflict: kind, Advice: fmt.Sprintf(format, args...)}
}
