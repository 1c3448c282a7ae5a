package plan

import (
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// planner is one run of [Next]. Its Request.Skip grows as rules are taken back.
type planner struct {
	Site
	Request
	facts Facts
	// own is nil until the client has gone first.
	own *Own

	// lacking asks for the first fact that was not known. The stages go on with a
	// stand-in, so that they need not check each fact, and their result is thrown away.
	lacking *Step
	found   Findings
	// gaveWay reports that the client's own response may be replaced. If wasRespelled
	// is set too, that response was for a spelling which has since been mended.
	gaveWay, wasRespelled bool
	// respellingProof is the verdict that allows that mending, or nil.
	respellingProof *verify.Verdict
	// cannotRewrite reports that a second pass through the routes is not sound.
	cannotRewrite bool
}

const (
	siteRules = rules.Scheme | rules.Host | rules.WWW
	hostRules = rules.Host | rules.WWW | rules.HostCase | rules.HostDot | rules.DefaultPort
)

// plan decides, and then takes back or proves each rule that could do harm.
func (p *planner) plan() Answer {
	a := p.decide(0)
	if a.Exempt || a.Action == rules.Reject && a.Rules != rules.Redirects {
		return a
	}
	if loop := p.facts.Suspension(p.URL); loop != nil {
		if a.Rules&loop.Rules != 0 {
			p.found.Conflicts = append(p.found.Conflicts, *loop)
		}
		// The rules that have not fired are suspended too, since one may fire once another is taken back.
		a = p.without(a, loop.Rules)
		if loop.Rules&rules.ListedForm != 0 {
			// The list overrides the other shape rules, so without it they would make a move that nobody asked for.
			a = p.without(a, rules.Shape)
		}
	}
	a = p.without(a, p.rulesThatCannotRewrite())
	if a.Rules&(rules.Host|rules.WWW) != 0 && p.originUndoesHost(&a) {
		a = p.without(a, rules.Host|rules.WWW)
	}
	a = p.withoutUnsoundRewrite(p.withRespellingProof(p.planPath(a)))
	if p.own != nil && !p.mayReplaceOwn(&a) {
		return Answer{Stands: true}
	}
	return a
}

// planPath takes the stages that may move the path.
func (p *planner) planPath(a Answer) Answer {
	chain := p.moves(0)
	isForced := len(chain) > 0 && !chain[0].Yields
	if !isForced {
		failed, isConflict := p.respellingThatFails(&a)
		switch {
		case isConflict:
			return p.planShape(p.without(a, failed|rules.Redirects))
		case failed != 0:
			return Answer{Stands: true}
		}
	}
	if len(chain) > 0 {
		return p.planLines(chain)
	}
	return p.planShape(a)
}

// mayReplaceOwn reports whether an answer takes the place of the response that the client has had.
func (p *planner) mayReplaceOwn(a *Answer) bool {
	switch {
	case !p.gaveWay || a.Action == rules.Pass:
		return false
	case a.Action == rules.Reject:
		return a.Status != p.own.Status // the origin's own page says more than our line of text
	case a.Action == rules.Rewrite:
		return !page.MayRenewSession(p.Header, p.own.Header)
	}
	return true
}

// decide applies the policy without the rules that have been taken back, and without some more.
func (p *planner) decide(more rules.Set) Answer {
	r := p.Request.Request
	r.Skip |= more
	a := Answer{Decision: p.Policy.Decide(r), Skipped: r.Skip}
	if p.VerifiesAll && a.Unshaped == "" && a.Rules&rules.Reshaping != 0 && a.Rules&rules.Redirects == 0 {
		r.Skip |= rules.Shape
		if unshaped := p.Policy.Decide(r).URL.Path(); unshaped != a.URL.Path() {
			a.Unshaped = unshaped
		}
	}
	return a
}

func (p *planner) verifies(path string) bool { return p.VerifiesAll || p.Policy.Verifies(path) }

// without takes rules back for the rest of the plan, and decides again if that is news.
func (p *planner) without(a Answer, taken rules.Set) Answer {
	if taken&^p.Skip == 0 {
		return a
	}
	p.Skip |= taken
	return p.decide(0)
}

// originUndoesHost reports whether the origin sends clients back from the host that an answer moves them to.
func (p *planner) originUndoesHost(a *Answer) bool {
	if !p.verifies("/") {
		return false
	}
	q := verify.About(verify.KeepsHost, weburl.WithTarget(a.URL, "/"))
	verdict := p.verdict(q)
	if !verdict.SendsBack(p.URL.Host, a.URL.Host) {
		return false
	}
	p.found.Conflicts = append(p.found.Conflicts, Conflict{verify.Loop, *verdict.SentTo, q.From, a.Rules & (rules.Host | rules.WWW), verdict.Advice})
	return true
}

// report notes a verdict's conflict, or else why it has not verified the move.
func (p *planner) report(q *verify.Question, verdict *verify.Verdict) {
	if verdict.Conflict != 0 {
		p.found.Conflicts = append(p.found.Conflicts, Conflict{verdict.Conflict, q.From, q.To, q.Rules & (rules.Reshaping | respelling), verdict.Advice})
	} else if verdict.Unverified != 0 {
		p.found.Unverified = verdict.Unverified
	}
}

// leaves reports whether an answer redirects to another scheme or host. Such a client
// never goes first, since what it gets here says nothing of what it gets there.
func (a *Answer) leaves() bool { return a.Action == rules.Redirect && a.Rules&siteRules != 0 }

// retarget makes a redirect or a rewrite lead to another canonical path, with the query that it had.
func (p *planner) retarget(a *Answer, path string) {
	to := weburl.WithTarget(a.URL, path+a.URL.Target[len(a.URL.Path()):])
	to.Target, _ = canon.Escape.Target(to.Target)
	// The new path may lie in a block with other parameter rules.
	next := p.Policy.Decide(rules.Request{Method: p.Method, URL: to, Skip: p.Skip | rules.Shape | rules.Redirects | siteRules | respelling})
	if next.Action == a.Action {
		to.Target = next.URL.Target
		a.Rules |= next.Rules
	}
	a.URL = to
	if a.Action != rules.Redirect {
		return
	}
	address, _, _ := strings.Cut(a.Location, "#")
	a.Location = Location(p.URL, to) + a.Location[len(address):]
}

// Location returns the header that sends a client from one URL to another: a path, where that is safe.
func Location(from, to canon.URL) string {
	to.Target, _ = canon.Escape.Target(to.Target)
	if to.Scheme != from.Scheme || to.Host != from.Host || strings.HasPrefix(to.Target, "//") {
		return to.String()
	}
	return to.Target
}

// redirectForNow turns an answer into a redirect that nobody may take for permanent, or keep.
func (p *planner) redirectForNow(a Answer) Answer {
	if a.Action != rules.Redirect {
		a.Action, a.Location = rules.Redirect, Location(p.URL, a.URL)
	}
	a.Status, a.IsPersonal = http.StatusTemporaryRedirect, true
	return a
}
