package plan

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// moves returns the lines of the redirects files that the request meets, decided without some rules.
func (p *planner) moves(without rules.Set) []rules.Move {
	r := p.Request.Request
	r.Skip |= without
	if p.Policy.Active()&^r.Skip&rules.Redirects == 0 {
		return nil
	}
	return p.Policy.Moves(r)
}

// planLines follows the lines that a request meets. The first may yield to a page at
// the very address that the client asked for, so there the client may have to go first.
func (p *planner) planLines(chain []rules.Move) Answer {
	first := &chain[0]
	switch {
	case first.Decision.Rules&rules.Redirects == 0:
		return p.withoutLines() // another rule's redirect comes before a line that rewrites, or undoes it
	case !first.Yields:
		return p.followChain(chain)
	}
	q := p.goneQuestion(first)
	otherwise := p.decide(rules.Redirects)
	mayProbe := !p.Silent && !mayHoldSecret(q.From.Target, &otherwise)
	canGoFirst := p.isGetOrHead() && (!otherwise.leaves() || p.Silent)
	probesGoFirst := !canGoFirst || otherwise.Rules&^rules.IgnoreParams != 0 || p.Method == http.MethodHead

	verdict := p.known(q)
	if verdict == nil && mayProbe && probesGoFirst && p.own == nil {
		verdict = p.verdict(q)
	}
	switch {
	case verdict != nil && !verdict.Allows() && verdict.Unverified == 0:
		return p.withoutLines()
	case verdict != nil && p.own == nil && p.goneSpeaks(verdict, &otherwise):
		return p.followChainOn(verdict, chain)
	case !canGoFirst:
		return p.decide(rules.Redirects | rules.Shape)
	}

	own := p.goFirst(rules.Shape)
	if !p.couldBeGone(&q, own, verdict) {
		return p.withoutLines()
	}
	if verdict == nil && mayProbe {
		verdict = p.verdict(q)
	}
	if verdict == nil || verdict.Unverified != 0 {
		// Without the probes' word, the client's own missing answer is enough for this one request.
		verdict = verify.GoneForOneClient(own.Response)
	}
	if !p.bearsOut(&q, verdict, own) {
		return p.decide(rules.Redirects | rules.Shape)
	}
	return p.followChainOn(verdict, chain)
}

func (p *planner) withoutLines() Answer {
	p.Skip |= rules.Redirects
	return p.planShape(p.decide(0))
}

// goneQuestion asks about a line's source as the origin would get it. Where a spelling rule is off, the other spelling may be another page.
func (p *planner) goneQuestion(m *rules.Move) verify.Question {
	source, _ := p.Policy.Canonical(weburl.WithTarget(m.Canonical, m.Source.Path()), p.Skip|^rules.Spelling)
	return verify.Question{Kind: verify.IsGone, Move: verify.Move{From: source, To: weburl.WithTarget(m.Canonical, m.Canonical.Path())}}
}

// goneSpeaks reports whether a verdict on a line's source speaks for the client. One that
// changes scheme or host cannot go first, so its query does not count, as it does not on Netlify.
func (p *planner) goneSpeaks(verdict *verify.Verdict, otherwise *Answer) bool {
	client := p.client()
	client.HasQuery = client.HasQuery && !otherwise.leaves()
	return verdict.SpeaksFor(&client)
}

// couldBeGone spares a real page at a line's source its probes. The verdict may be nil.
func (p *planner) couldBeGone(q *verify.Question, own *Own, verdict *verify.Verdict) bool {
	_, redirects := own.Redirect()
	isBodiless := p.Method == http.MethodHead || own.Status == http.StatusNotModified
	switch {
	case whyUnclear(own) != 0:
		return false
	case p.Silent:
		return own.Missing() || own.Unhandled
	}
	return redirects || isBodiless && verdict != nil || p.isMissing(q.From, own)
}

// followChainOn follows a chain whose first line applies on the strength of a verdict.
func (p *planner) followChainOn(gone *verify.Verdict, chain []rules.Move) Answer {
	a := p.followChain(chain)
	a.DependsOn, a.IsPersonal = gone, a.IsPersonal || !p.speaks(gone)
	return a
}

// followChain goes from the first line, which applies, to the end of the chain or
// to a line that yields. The target is then put in its verified form.
func (p *planner) followChain(chain []rules.Move) Answer {
	last, isSettled := 0, true
	for last+1 < len(chain) {
		applies, reason := p.lineApplies(&chain[last+1])
		if reason != 0 && chain[len(chain)-1].ClosesCycle() {
			// Only a page can end these lines. Without one, the client might be sent back here.
			return p.decide(rules.Redirects | rules.Shape)
		}
		if !applies {
			isSettled = !reason.IsTemporary()
			break
		}
		last++
	}
	a := p.proveTarget(Answer{Decision: chain[last].Decision, Skipped: p.Skip, IsPersonal: !isSettled}, last)
	if a.Action != rules.Redirect || chain[last].LeavesSite() {
		return a
	}
	return p.followTag(a)
}

// proveTarget proves the shape of the target that a chain's line, by its index, leads to.
func (p *planner) proveTarget(a Answer, line int) Answer {
	if a.Unshaped == "" {
		return a
	}
	q := p.shapeQuestion(&a)
	verdict := p.verdictAhead(q)
	p.report(&q, verdict)
	a.IsPersonal = a.IsPersonal || verdict.Unverified.IsTemporary()
	if !p.allows(&q, verdict) {
		a.Decision = p.moves(rules.Shape)[line].Decision
		return a
	}
	if verdict.Without != 0 {
		a.Decision = p.moves(verdict.Without)[line].Decision
	}
	p.leadTo(&a, &q, verdict, true)
	return a
}

// lineApplies reports whether a later line of a chain applies, or why the origin has not said.
func (p *planner) lineApplies(m *rules.Move) (applies bool, reason verify.Unverified) {
	if !m.Yields || p.Silent {
		return !m.IsErrorPage(), 0
	}
	verdict := p.verdictAhead(p.goneQuestion(m))
	return verdict.Allows(), verdict.Unverified
}

// verdictAhead returns the verdict on a path that the client has not asked for, so that only probes can go there.
func (p *planner) verdictAhead(q verify.Question) *verify.Verdict {
	if p.known(q) == nil && secret.In(q.From.Target) {
		return &verify.Verdict{Unverified: verify.Secret}
	}
	return p.verdict(q)
}
