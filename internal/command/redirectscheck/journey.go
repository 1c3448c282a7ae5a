package redirectscheck

import (
	"context"
	"fmt"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// journey is what happens to a request, under the lines and on the new site.
type journey struct {
	// applied holds the lines that move it, and end is where they and the other rules leave it.
	applied []rules.Move
	end     canon.URL
	answer
}

// travel takes a request's lines in order until one yields to a page, as the
// server does, and then looks at where the request ends. It is safe for concurrent use.
func (c *check) travel(ctx context.Context, s site, u canon.URL) journey {
	r := c.request(u)
	chain := c.policy.Moves(r)
	r.Skip = rules.Redirects
	decision := c.policy.Decide(r)
	var j journey
	for i := range chain {
		m := &chain[i]
		if m.Yields {
			if a := pageAtSource(ctx, s, m); a.hasPage() || a.outcome == unknown {
				j.end, j.answer = decision.URL, a
				return j
			}
		}
		j.applied, decision = chain[:i+1], m.Decision
	}
	j.end = decision.URL
	switch {
	case decision.Action == rules.Reject && decision.Status == http.StatusGone:
		j.answer = answer{outcome: gone, why: "answers 410"}
	case decision.Action == rules.Reject:
		j.answer = answer{why: fmt.Sprint("answers ", decision.Status)}
	case j.applied != nil && j.last().LeavesSite() && !c.isOwn(s, j.end):
		j.answer = answer{outcome: elsewhere}
	default:
		j.answer = arrive(ctx, s, decision)
	}
	return j
}

func (j *journey) last() *rules.Move { return &j.applied[len(j.applied)-1] }

func (c *check) isOwn(s site, u canon.URL) bool {
	return s.owns(u) || weburl.SameSite(u.Host, c.home.Host)
}

// pageAtSource looks for the page to which a line would yield.
func pageAtSource(ctx context.Context, s site, m *rules.Move) answer {
	a := s.look(ctx, m.Source)
	if a.hasPage() || m.Canonical.Target == m.Source.Target {
		return a
	}
	return s.look(ctx, m.Canonical)
}

// arrive looks at a decision's address, and then at its path as it was written,
// since the server keeps a shape that the origin does not bear out.
func arrive(ctx context.Context, s site, d rules.Decision) answer {
	a := s.look(ctx, d.URL)
	if a.outcome == isPage || d.Unshaped == "" {
		return a
	}
	d.URL.Target = d.Unshaped + d.URL.Target[len(d.URL.Path()):]
	return s.look(ctx, d.URL)
}

// describe says how a journey ends at no page.
func (c *check) describe(j *journey) string {
	switch {
	case j.applied == nil:
		return "no line moves it, and it " + j.why
	case j.last().ClosesCycle():
		return fmt.Sprintf("its lines (%s) lead back to one another, and none of them meets a page", places(j.applied))
	case j.last().Decision.Action == rules.Reject:
		return fmt.Sprintf("%s %s", placeOf(j.last()), j.why)
	}
	return fmt.Sprintf("it is sent (%s) to %.200s, which %s", places(j.applied), c.show(j.end), j.why)
}
