package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// moves returns the lines of the redirects files that the request meets, decided without some rules.
func (v *visit) moves(without rules.Set) []rules.Move {
	r := v.Request
	r.Skip = v.skipped | without
	return v.policy.Moves(r)
}

// planMoved follows the request's lines, if it meets any. The first line may
// yield to a page at the very address that the client asked for, so there the
// client may have to go first.
func (v *visit) planMoved(decided plan) plan {
	chain := v.moves(0)
	if len(chain) == 0 {
		return v.planShape(decided)
	}
	first := &chain[0]
	if first.Decision.Rules&rules.Redirects == 0 {
		return v.planWithoutLines() // another rule's redirect comes before a line that rewrites, or undoes it
	}
	if !first.Yields {
		return v.followChain(chain)
	}
	if v.isShadow && v.config.Verify != rules.On {
		return v.shadowWithoutProbes(chain)
	}
	q := goneQuestion(first)
	otherwise := v.decide(rules.Redirects)
	isSecret := mayHoldSecret(q.move.From.Target, &otherwise)
	canGoFirst := v.isGetOrHead() && !otherwise.leaves()
	verdict := v.cachedVerdict(&q)
	if verdict == nil && !isSecret && (!canGoFirst || otherwise.Rules&^rules.IgnoreParams != 0 || v.Method == http.MethodHead) {
		verdict = v.awaitVerdict(&q, v.startProbes(&q))
	}
	switch {
	case verdict != nil && !verdict.Allows() && verdict.Doubt == 0:
		return v.planWithoutLines()
	case verdict != nil && verdict.Allows() && (v.speaksForClient(verdict) || otherwise.leaves() && v.isGoneAtNewHost(&q, verdict)):
		p := v.followChain(chain)
		p.dependsOn, p.isPersonal = verdict, p.isPersonal || !v.speaksForClient(verdict)
		return p
	case canGoFirst:
		return v.clientFirst(&goneTrial{visit: v, question: q, chain: chain, verdict: verdict, isSecret: isSecret})
	}
	return v.decide(rules.Redirects | rules.Shape)
}

// isGoneAtNewHost decides for a client that changes scheme or host, and so cannot
// go first. Its query does not count here, as it does not on Netlify.
func (v *visit) isGoneAtNewHost(q *question, verdict *verify.Verdict) bool {
	client := v.client()
	client.HasQuery = false
	return verdict.SpeaksFor(&client) || client.IsStranger() && v.isBorneOutAtNewHost(q, verdict)
}

func (v *visit) planWithoutLines() plan {
	v.skipped |= rules.Redirects
	return v.planShape(v.decide(0))
}

// shadowWithoutProbes lets the client's own 404 or 410 decide, since shadow mode may ask nothing more.
func (v *visit) shadowWithoutProbes(chain []rules.Move) plan {
	return v.clientFirst(&goneTrial{visit: v, question: goneQuestion(&chain[0]), chain: chain, isSecret: true, mayNotProbe: true})
}

func goneQuestion(m *rules.Move) question {
	source := withTarget(m.Canonical, weburl.Respell(m.Source).Path())
	return question{kind: isGone, move: verify.Move{From: source, To: withoutQuery(m.Canonical)}}
}

// followChain goes from the first line, which applies, to the end of the chain or
// to a line that yields. The target is then put in its verified form.
func (v *visit) followChain(chain []rules.Move) plan {
	last, isSettled := 0, true
	for last+1 < len(chain) {
		applies, known := v.lineApplies(&chain[last+1])
		if !applies {
			isSettled = known
			break
		}
		last++
	}
	p := v.planTarget(plan{Decision: chain[last].Decision, skipped: v.skipped, isPersonal: !isSettled}, last)
	if p.Action != rules.Redirect || chain[last].LeavesSite() {
		return p
	}
	return v.followTag(p)
}

// planTarget proves the shape of the target that a chain's line, by its index, leads to.
func (v *visit) planTarget(p plan, last int) plan {
	if p.Unshaped == "" {
		return p
	}
	q := shapeQuestion(&p)
	verdict := v.verdictAhead(&q)
	v.reportVerdict(&q, verdict)
	p.isPersonal = p.isPersonal || verdict.Doubt.IsTemporary()
	if !v.allows(&q, verdict) {
		p.Decision = v.moves(rules.Shape)[last].Decision
		return p
	}
	if verdict.Without != 0 {
		p.Decision = v.moves(verdict.Without)[last].Decision
	}
	p.verdict, p.from = verdict, q.move.From.Target
	if verdict.Onward != "" && v.isStranger() {
		v.retarget(&p, verdict.Onward)
	}
	return p
}

// lineApplies reports whether a later line of a chain applies, and whether the origin has said so.
func (v *visit) lineApplies(m *rules.Move) (applies, known bool) {
	if !m.Yields || v.isShadow && v.config.Verify != rules.On {
		return !m.IsErrorPage(), true
	}
	q := goneQuestion(m)
	verdict := v.verdictAhead(&q)
	return verdict.Allows(), !verdict.Doubt.IsTemporary()
}

// verdictAhead returns the verdict on a path that the client has not asked for, so that only probes can go there.
func (v *visit) verdictAhead(q *question) *verify.Verdict {
	if verdict := v.cachedVerdict(q); verdict != nil {
		return verdict
	}
	if secret.In(q.move.From.Target) {
		return &verify.Verdict{Doubt: verify.Secret}
	}
	return v.awaitVerdict(q, v.startProbes(q))
}

// goneTrial holds the client's own response at the source of a line that yields to a page.
type goneTrial struct {
	*visit
	question question
	chain    []rules.Move
	verdict  *verify.Verdict // nil until probes have been sent
	// isSecret keeps probes from the source, and mayNotProbe from the whole site.
	isSecret, mayNotProbe bool
}

// section is asked for only by a response that is neither a fault nor a plain 404.
func (t *goneTrial) section() probe.Pending {
	if t.mayNotProbe {
		return probe.Pending{}
	}
	return t.prober.Section(t.entrance(), missing.ScopeOf(t.question.move.From))
}

func (t *goneTrial) isWorthHolding(seen *hold.Record) bool {
	if seen.Status/100 != 2 {
		return !page.IsFault(seen.Status)
	}
	value, coming := t.section().Peek()
	return coming || probe.SectionOf(value).Answer.CouldMatch(seen.Status, seen.Head)
}

func (t *goneTrial) hasEnough(*hold.Record) bool { return false }

func (t *goneTrial) released(int, http.Header) {}

func (t *goneTrial) conclude(own *ownResponse) (plan, bool) {
	if page.IsFault(own.Status) {
		return plan{}, false
	}
	var answer *missing.Answer
	if !own.Missing() && !own.Unhandled {
		value, _ := t.await(t.section())
		answer = probe.SectionOf(value).Answer
	}
	if !t.couldBeGone(own, answer) {
		return plan{}, false
	}
	verdict := t.verdict
	if verdict == nil && !t.isSecret {
		verdict = t.awaitVerdict(&t.question, t.startProbes(&t.question))
	}
	speaks := verdict != nil && t.speaksForClient(verdict)
	if verdict == nil || verdict.Doubt != 0 {
		// Without the probes' word, the client's own missing answer is enough for this one request.
		verdict = verify.GoneForOneClient(own.Response)
	}
	if !t.isBorneOut(verdict, own, speaks, answer) {
		return plan{}, false
	}
	p := t.followChain(t.chain)
	p.dependsOn, p.isPersonal = verdict, p.isPersonal || !speaks
	// The origin's own "not found" page says more than our line of text.
	return p, p.Action != rules.Reject || p.Status != own.Status
}

// couldBeGone spares a real page its probes.
func (t *goneTrial) couldBeGone(own *ownResponse, answer *missing.Answer) bool {
	_, redirects := own.Redirect()
	isBodiless := t.Method == http.MethodHead || own.Status == http.StatusNotModified
	return answer.Matches(own.Response) || redirects || isBodiless && t.verdict != nil
}
