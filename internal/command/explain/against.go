package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/against"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Verdict is what a live site said to one of the server's questions.
type Verdict struct {
	// Question is "host", "spelling", "redirects", "shape", "follow_canonical" or "guard".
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

var unverifiedReasons = map[verify.Unverified]string{
	verify.Secret:    "the path may hold a one-time secret, so it is probed only after a client's own GET has had its page",
	verify.Timeout:   "the site did not answer in time",
	verify.Fault:     "the site answered 5xx, 429 or 408, or broke off",
	verify.Unhandled: "no handler answers the target",
	verify.Status:    "the answers prove nothing, as when both spellings are missing or need a login",
	verify.Unclear:   "the page is too long, or never the same twice",
}

// questions holds the name of each kind of question, and why a path stays if the verdict gives no reason.
var questions = map[verify.Kind]struct{ name, whyItStays string }{
	verify.MayRedirect:  {"shape", "the path really ends so"},
	verify.MayRewrite:   {"shape", "the path really ends so"},
	verify.MayRespell:   {"spelling", "the path really is spelt so"},
	verify.IsGone:       {"redirects", "the line yields, since the site has a page at its source or at the canonical form of that"},
	verify.MayFollowTag: {"follow_canonical", "the page names no duplicate of itself"},
	verify.NamesItself:  {"follow_canonical", "the page that the tag names is not its own canonical one"},
}

// Against explains what the server would do with a request before a live site. It is
// [Request] for the planner's answer, with the probes and the verdicts that led there.
func Against(ctx context.Context, live *against.Site, policy *rules.Policy, judge *suspect.Judge, r rules.Request) Explanation {
	var probes []against.Probe
	live.Sent = func(p against.Probe) { probes = append(probes, p) }
	defer func() { live.Sent = nil }()
	// Shadow mode turns verify off, which it will not be once the policy is enforced.
	result := live.Plan(ctx, plan.Site{Policy: policy.Declared(), Guard: judge, VerifiesAll: policy.Config().Mode == "shadow"}, r)

	e := explainDecision(policy, judge, r, result.Decision, result.Skipped)
	e.Probes, e.proved, e.Refused = probes, true, result.Refused
	e.Verified = policy.Declared().Decide(r).Unshaped != ""
	client := verify.Client{Header: r.Header, HasQuery: match.HasOtherThanTracking(r.URL.Query())}
	for _, asked := range result.Asked {
		switch asked.Kind {
		case verify.IsCatchAll: // the guard's verdict comes last
		case verify.KeepsHost:
			e.Verdicts = append(e.Verdicts, hostVerdict(asked, r.URL.Host))
		default:
			e.Verdicts = append(e.Verdicts, describeVerdict(asked, isFollowed(asked, &result), &client))
		}
	}
	if result.Unverified != 0 && !slices.ContainsFunc(e.Verdicts, func(v Verdict) bool { return v.Unverified != "" }) && result.Unverified != verify.OwnResponse {
		unasked := against.Asked{Question: verify.Question{Kind: verify.MayRedirect}, Verdict: &verify.Verdict{Unverified: result.Unverified}}
		e.Verdicts = append(e.Verdicts, describeVerdict(unasked, false, &client))
	}
	if result.Refused {
		e.Verdicts = append(e.Verdicts, Verdict{Question: "guard", Message: fmt.Sprintf("refused with %d: the page is the one that any missing path gets", policy.Config().Guard.Status)})
	}
	return e
}

func hostVerdict(asked against.Asked, from string) Verdict {
	if asked.SendsBack(from, asked.From.Host) {
		return Verdict{Question: "host", Conflict: verify.Loop.String(), Message: asked.Advice}
	}
	return Verdict{Question: "host", Moves: true, Message: "the site does not send that host back"}
}

// isFollowed reports whether the planner has made the move that a verdict allows.
func isFollowed(asked against.Asked, result *against.Result) bool {
	isPartOfAnswer := asked.Verdict == result.Proof || asked.Verdict == result.DependsOn
	return isPartOfAnswer || asked.Kind == verify.IsGone && asked.Allows() && result.Rules&rules.Redirects != 0
}

func describeVerdict(asked against.Asked, moves bool, client *verify.Client) Verdict {
	v, question := asked.Verdict, questions[asked.Kind]
	verdict := Verdict{Question: question.name, Moves: moves, Conflict: v.Conflict.String(), Unverified: v.Unverified.String()}
	var parts []string
	switch {
	case moves:
		verdict.To = cmp.Or(v.Onward, v.To)
		parts = append(parts, strings.TrimSuffix("moves to "+verdict.To, " to ")+": "+v.Basis.String())
	case v.Basis == verify.SameCatchAll:
		parts = append(parts, "stays: "+v.Basis.String()+", and nobody is sent to a page that the guard would refuse")
	case v.Allows():
		parts = append(parts, "stays: "+v.Basis.String()+", but this client's own response does not bear that out")
	case v.Unverified != 0:
		parts = append(parts, fmt.Sprintf("stays, unverified (%s): %s", v.Unverified, unverifiedReasons[v.Unverified]))
	case v.Conflict == 0:
		parts = append(parts, "stays: "+question.whyItStays)
	default:
		parts = append(parts, "stays")
	}
	if v.Conflict != 0 {
		parts = append(parts, fmt.Sprintf("conflict %s: %s", v.Conflict, v.Advice))
	}
	if moves && !v.SpeaksFor(client) {
		parts = append(parts, "this client's own response must bear that out")
	}
	verdict.Message = strings.Join(parts, "; ")
	return verdict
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
