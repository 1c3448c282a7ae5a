package explain

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/against"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Verdict is what a live site said to one of the server's questions.
type Verdict struct {
	// Question is "host", "redirects", "shape" or "follow_canonical".
	Question string `json:"question"`
	// Moves reports whether the rule may act, and To is the path that it leads to.
	Moves bool   `json:"moves"`
	To    string `json:"to,omitempty"`
	// Conflict or Unverified has the name that the server's metrics give the outcome.
	Conflict   string `json:"conflict,omitempty"`
	Unverified string `json:"unverified,omitempty"`
	// Message says the same in a sentence.
	Message string `json:"message"`
}

var doubtReasons = map[verify.Doubt]string{
	verify.Secret:    "the path may hold a one-time secret, so it is probed only after a client's own GET has had its page",
	verify.Timeout:   "the site did not answer in time",
	verify.Fault:     "the site answered 5xx, 429 or 408, or broke off",
	verify.Unhandled: "no handler answers the target",
	verify.Status:    "the answers prove nothing, as when both spellings are missing or need a login",
	verify.Unclear:   "the page is too long, or never the same twice",
}

// Prove asks a live site what the server would ask its origin about the request, and adds the probes and the verdicts.
func (e *Explanation) Prove(ctx context.Context, site *against.Site, policy *rules.Policy, r rules.Request) {
	policy = policy.Declared()
	site.Sent = func(p against.Probe) { e.Probes = append(e.Probes, p) }
	defer func() { site.Sent = nil }()
	client := verify.Client{Header: r.Header, HasQuery: r.URL.Query() != ""}

	d := policy.Decide(r)
	if d.Rules&(rules.Host|rules.WWW) != 0 {
		host := site.Host(ctx, d.URL.Host)
		verdict := Verdict{Question: "host", Moves: true, Message: "the site does not send that host back"}
		if host.SendsBack(r.URL.Host) {
			verdict = Verdict{Question: "host", Conflict: verify.Loop.String(), Message: host.Advice()}
		}
		e.Verdicts = append(e.Verdicts, verdict)
	}
	chain := policy.Moves(r)
	for i := range chain {
		if chain[i].Yields && !e.lineApplies(ctx, site, policy, &chain[i], &client) {
			if i == 0 {
				r.Skip |= rules.Redirects
				d = policy.Decide(r)
			}
			break
		}
		d = chain[i].Decision
	}
	path := d.URL.Path()
	if d.Unshaped != "" {
		move := site.Move(ctx, policy, verify.MoveOf(&d, r.Skip))
		e.addVerdict("shape", move, &client, "the path really ends so")
		path = cmp.Or(move.To, d.Unshaped)
	}
	if e.FollowsCanonical {
		e.addVerdict("follow_canonical", site.FollowTag(ctx, policy, path), &client, "the page names no duplicate of itself")
	}
	e.proved = true
}

func (e *Explanation) lineApplies(ctx context.Context, site *against.Site, policy *rules.Policy, m *rules.Move, client *verify.Client) bool {
	gone := site.Gone(ctx, policy, m)
	e.addVerdict("redirects", gone, client, fmt.Sprintf("%s:%d yields, since the site has a page at %s or at its canonical form", m.File, m.Line, m.Source.Path()))
	return gone.Allows()
}

// addVerdict takes the reason to give for a path that stays with neither a conflict nor a doubt.
func (e *Explanation) addVerdict(question string, v *verify.Verdict, client *verify.Client, whyItStays string) {
	verdict := Verdict{Question: question, Moves: v.Allows(), To: cmp.Or(v.Onward, v.To), Conflict: v.Conflict.String(), Unverified: v.Doubt.String()}
	var parts []string
	switch {
	case v.Allows():
		parts = append(parts, strings.TrimSuffix("moves to "+verdict.To, " to ")+": "+v.Basis.String())
	case v.Doubt != 0:
		parts = append(parts, fmt.Sprintf("stays, unverified (%s): %s", v.Doubt, doubtReasons[v.Doubt]))
	case v.Conflict == 0:
		parts = append(parts, "stays: "+whyItStays)
	default:
		parts = append(parts, "stays")
	}
	if v.Conflict != 0 {
		parts = append(parts, fmt.Sprintf("conflict %s: %s", v.Conflict, v.Advice))
	}
	if v.Allows() && !v.SpeaksFor(client) {
		parts = append(parts, "this client's own response must bear that out")
	}
	verdict.Message = strings.Join(parts, "; ")
	e.Verdicts = append(e.Verdicts, verdict)
}

func describeProbe(p against.Probe) string {
	switch {
	case p.Error != "":
		return fmt.Sprintf("%s: %s", p.URL, p.Error)
	case p.Location != "":
		return fmt.Sprintf("%s: %d to %s", p.URL, p.Status, p.Location)
	}
	return fmt.Sprintf("%s: %d, %d bytes", p.URL, p.Status, p.Bytes)
}
