package plan

import (
	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// These stand in for a fact that is lacking. Neither allows any move.
var (
	noVerdict  = &verify.Verdict{}
	noResponse = &Own{Response: &page.Response{}, HasBody: true}
)

func (p *planner) need(step Step) {
	if p.lacking == nil {
		p.lacking = new(step)
	}
}

// known returns a verdict only if it takes no probe, and nil otherwise.
func (p *planner) known(q verify.Question) *verify.Verdict {
	if p.lacking != nil {
		return noVerdict
	}
	return p.facts.Verdict(q)
}

// verdict returns the answer to a question, for which probes may be sent.
func (p *planner) verdict(q verify.Question) *verify.Verdict {
	if verdict := p.known(q); verdict != nil {
		return verdict
	}
	p.need(Step{Need: Verdict, Question: q})
	return noVerdict
}

// missing returns the missing answer near a URL, or nil if it could not be learned.
func (p *planner) missing(u canon.URL) *missing.Answer {
	if p.lacking != nil {
		return nil
	}
	answer, known := p.facts.Missing(u)
	if !known {
		p.need(Step{Need: Missing, Question: verify.About("", u)})
	}
	return answer
}

// goFirst returns the client's own response, without its body. The request goes to the
// origin without the rules that are in question, and without any that would redirect it.
func (p *planner) goFirst(inQuestion rules.Set) *Own {
	if p.own != nil {
		return p.own
	}
	first := p.decide(inQuestion | rules.Redirects)
	if first.Action == rules.Redirect {
		first = p.decide(inQuestion | rules.Redirects | p.Policy.Active()&^p.Policy.Rewriting())
	}
	if p.isUnsound(&first) {
		first = p.asItCame()
	}
	p.need(Step{Need: OwnResponse, Answer: first})
	return noResponse
}

// withBody returns the response of a client that has gone first, with as much of the body as is compared.
func (p *planner) withBody(own *Own) *Own {
	if !own.HasBody {
		p.need(Step{Need: OwnBody})
	}
	return own
}

// afterErrorRoutes returns the response of a client that has gone first, as the client would see it.
func (p *planner) afterErrorRoutes(own *Own) *Own {
	if own.GoesToErrorRoutes {
		p.need(Step{Need: ErrorPage})
	}
	return own
}
