package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
)

// shapeTrial holds the client's own response for the asked spelling while the probes run.
type shapeTrial struct {
	*visit
	question question
	moved    plan // what the policy wants
	isSecret bool

	pending           probe.Pending
	started, reported bool
}

// start lets the probes follow a response, and says why not if they may not.
func (t *shapeTrial) start(status int, header http.Header) verify.Doubt {
	switch {
	case page.IsFault(status):
		return verify.Fault
	case page.IsStream(header):
		return verify.Unclear
	case t.started:
		return 0
	case t.isSecret && status != http.StatusOK:
		return verify.Secret // the link may be waiting, unused, at the other spelling
	case t.isSecret:
		return 0 // only the whole body tells whether the 200 is the catch-all
	}
	t.pending, t.started = t.startProbes(&t.question), true
	return 0
}

func (t *shapeTrial) isWorthHolding(seen *hold.Record) bool {
	if t.start(seen.Status, seen.Head) != 0 {
		return false
	}
	value, coming := t.pending.Peek()
	verdict, came := value.(*verify.Verdict)
	if !came {
		return coming || !t.started
	}
	return t.allows(&t.question, verdict) &&
		(seen.Status/100 != 2 || verdict.NeedsBody(seen.Status, seen.Head, t.missingAnswer(t.question.move.From)))
}

func (t *shapeTrial) hasEnough(*hold.Record) bool { return false }

func (t *shapeTrial) released(status int, header http.Header) {
	doubt := t.start(status, header)
	value, coming := t.pending.Peek()
	verdict, came := value.(*verify.Verdict)
	switch {
	case doubt != 0:
		t.stats.Unverified(doubt)
	case !t.started:
		t.stats.Unverified(verify.Secret)
	case came:
		t.reportKept(verdict)
	case coming:
		t.stats.Unverified(verify.Timeout)
	default:
		t.stats.Unverified(verify.RateLimited)
	}
}

// reportKept counts a request that kept its shape although there is a verdict.
func (t *shapeTrial) reportKept(verdict *verify.Verdict) {
	if !t.reported {
		t.reportVerdict(&t.question, verdict)
	}
	if t.allows(&t.question, verdict) {
		t.stats.Unverified(verify.OwnResponse)
	}
}

// startOnSecretPath sends the probes once the client's whole 200 is there. If that
// is the catch-all, the client may not have reached its link, so the target is spared.
func (t *shapeTrial) startOnSecretPath(own *ownResponse) {
	value, _ := t.await(t.prober.Section(t.entrance(), missing.ScopeOf(t.question.move.From)))
	answer := probe.SectionOf(value).Answer
	t.started = true
	if answer == nil {
		t.pending = probe.Known(&verify.Verdict{Doubt: verify.Secret})
		return
	}
	t.question.move.SparesTarget = answer.Matches(own.Response)
	t.pending = t.startProbes(&t.question)
}

func (t *shapeTrial) conclude(own *ownResponse) (plan, bool) {
	if doubt := t.start(own.Status, own.Header); doubt != 0 {
		t.stats.Unverified(doubt)
		return plan{}, false
	}
	if !t.started {
		t.startOnSecretPath(own)
	}
	verdict := t.awaitVerdict(&t.question, t.pending)
	speaks := t.speaksForClient(verdict)
	if !t.allows(&t.question, verdict) || !t.isBorneOut(verdict, own, speaks, t.missingAnswer(t.question.move.From)) || !speaks && t.couldLosePage(&t.question, verdict, t.pristine, own.Response) {
		t.reportKept(verdict)
		return plan{}, false
	}
	if !t.reported {
		t.reportVerdict(&t.question, verdict)
	}
	p := t.planMove(t.moved, &t.question, verdict, speaks)
	return p, p.verdict != nil
}
