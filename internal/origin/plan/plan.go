// Package plan decides what is done with a request, in the light of what the origin is known to do.
//
// [Next] is pure: it sends nothing, waits for nothing and changes nothing. It returns
// the answer, or the one fact that it needs next. Its caller finds that fact and calls
// it again. The server, shadow mode and the commands all drive it, so they cannot disagree.
//
// A request passes these stages, each of which may take a rule back:
//
//	planner.go  suspended rules, and the check of a new host
//	respell.go  merge_slashes and hex_case
//	lines.go    the lines of a redirects file
//	shape.go    the rules that change a path's shape
//	tag.go      follow_canonical
//	rewrite.go  what stands in for a rewrite that is not sound
package plan

import (
	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Site is what a request is planned under.
type Site struct {
	Policy *rules.Policy
	// Guard is nil without one.
	Guard *suspect.Judge
	// Silent forbids the probes of redirects lines and of follow_canonical, which no
	// other option turns off. It is set in shadow mode, unless verify is on.
	Silent bool
	// VerifiesAll takes the option verify to be on everywhere, for a command that is told to ask the site.
	VerifiesAll bool
}

// Origin returns the site's host as probes question it. The caller fills in how they are sent.
func (s Site) Origin(host string) verify.Origin {
	origin := verify.Origin{Policy: s.Policy.Declared()}
	if s.Guard != nil {
		origin.Routes = func(path string) route.Match { return s.Guard.Known.Lookup(host, path) }
	}
	return origin
}

// Request is a client's request.
type Request struct {
	rules.Request
	// HasCertificate reports that the client showed a TLS certificate.
	HasCertificate bool
}

// Facts is what is known so far. Once it has given a fact, it gives the same for the rest of the request.
type Facts interface {
	// Suspension returns the loop whose rules are suspended at a URL's path, or nil.
	Suspension(u canon.URL) *Conflict
	// CanRewrite reports whether the request may go through the routes again, under this host.
	CanRewrite(host string) bool
	// Verdict returns the answer to a question, or nil if that is not known.
	Verdict(q verify.Question) *verify.Verdict
	// Missing returns what the site answers for missing names near a URL. A known
	// answer is nil if it could not be learned.
	Missing(u canon.URL) (answer *missing.Answer, known bool)
	// Own returns the response to the client's own request, or nil if that has not gone to the origin.
	Own() *Own
}

// Own is the response to the client's own request, as far as it has been seen.
type Own struct {
	*page.Response
	// HasBody reports that no more of the body is to come.
	HasBody bool
	// Tag is what the page's rel=canonical names, if that is known without the body.
	Tag *canon.URL
	// GoesToErrorRoutes reports a handler's error, which later routes may turn into any page.
	GoesToErrorRoutes bool
}

// Need names a fact.
type Need uint8

// The facts that a plan can need.
const (
	// Nothing means that the step holds the answer.
	Nothing Need = iota
	// Verdict is the probes' answer to the step's Question.
	Verdict
	// Missing is the missing answer near the From of the step's Question.
	Missing
	// OwnResponse is the status and header that the client gets when it is served as the step's Answer says.
	OwnResponse
	// OwnBody is the body of that response.
	OwnBody
	// ErrorPage is what the error routes make of that response. It takes its place.
	ErrorPage
)

// Step is an answer, or the fact that is needed to find one.
type Step struct {
	Need     Need
	Question verify.Question
	Answer
	Findings
}

// Answer is what is done with a request.
type Answer struct {
	rules.Decision
	// Skipped holds the rules that the decision leaves out.
	Skipped rules.Set
	// Stands reports that the client has gone first, and keeps its response. The other fields are then empty.
	Stands bool
	// IsPersonal reports a redirect that holds for this request alone.
	IsPersonal bool
	// Proof is the verdict that allows the move away from the path in From. It is
	// nil where no move needed proof.
	Proof *verify.Verdict
	From  string
	// DependsOn is a further verdict that the answer rests on, or nil.
	DependsOn *verify.Verdict
}

// Findings is what the planner came across, for its caller to report or remember.
type Findings struct {
	Conflicts []Conflict
	// Unverified says why a move could not be verified.
	Unverified verify.Unverified
	// Contradicted is a question whose verdict a stranger's own response has gone against, or nil.
	Contradicted *verify.Question
	// LostRewrite reports that a rewrite was given up, because it is not sound.
	LostRewrite bool
}

// Conflict is a way in which the origin contradicts the policy.
type Conflict struct {
	Kind     verify.Conflict
	From, To canon.URL
	Rules    rules.Set
	Advice   string
}

// Next returns the answer to a request, or the first fact that is needed and not known.
func Next(site Site, r *Request, facts Facts) Step {
	p := planner{Site: site, Request: *r, facts: facts, own: facts.Own()}
	answer := p.plan()
	if p.lacking != nil {
		return *p.lacking
	}
	return Step{Answer: answer, Findings: p.found}
}
