package edge

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// question is something that the origin is asked about one path.
type question struct {
	kind questionKind
	// move is the whole question for a shape. For a tag only From and Rewrite are
	// set, and for a gone page To is the canonical form of From.
	move verify.Move
}

// questionKind is also the Kind of the verdict's cache key.
type questionKind string

const (
	mayRedirect  questionKind = "redirect"
	mayRewrite   questionKind = "rewrite"
	mayFollowTag questionKind = "tag"
	isGone       questionKind = "gone"
)

func shapeQuestion(p *plan) question {
	q := question{kind: mayRedirect, move: verify.MoveOf(&p.Decision, p.skipped)}
	if q.move.Rewrite {
		q.kind = mayRewrite
	}
	return q
}

func (v *visit) keyOf(q *question) cache.Key { return v.way.Key(string(q.kind), q.move.From) }

// isAnsweredBy is false for a verdict on another move from the same path, as
// after a change to a list or a suspension.
func (q *question) isAnsweredBy(verdict *verify.Verdict) bool {
	return q.kind == mayFollowTag || q.kind == isGone || verdict.Tried == q.move.To.Target
}

// cachedVerdict returns the verdict on a question or nil. One that is due is refreshed in the background.
func (v *visit) cachedVerdict(q *question) *verify.Verdict {
	key := v.keyOf(q)
	value, due := v.prober.Lookup(key)
	verdict, found := value.(*verify.Verdict)
	if !found {
		return nil
	}
	if !q.isAnsweredBy(verdict) {
		v.prober.Cache.Delete(key)
		return nil
	}
	if due && !secret.In(q.move.From.Target) { // a secret path is probed only after a client has had its page
		v.prober.Start(v.entrance(), key, value, v.jobFor(*q))
	}
	return verdict
}

// startProbes puts a question that has no cached verdict to the origin.
func (v *visit) startProbes(q *question) probe.Pending {
	return v.prober.Start(v.entrance(), v.keyOf(q), nil, v.jobFor(*q))
}

// awaitVerdict never returns nil: a verdict that does not come in time is one with a doubt.
func (v *visit) awaitVerdict(q *question, pending probe.Pending) *verify.Verdict {
	value, doubt := v.await(pending)
	verdict, came := value.(*verify.Verdict)
	switch {
	case !came:
		return &verify.Verdict{Doubt: doubt}
	case verdict.Doubt == 0 && !q.isAnsweredBy(verdict):
		return &verify.Verdict{Doubt: verify.Timeout}
	}
	return verdict
}

// await waits within the client's patience. A client that asks for a stream does not wait at all.
func (v *visit) await(pending probe.Pending) (cache.Value, verify.Doubt) {
	value, coming := pending.Peek()
	if coming && !v.isShadow && wantsStream(v.Header) {
		return value, verify.Timeout
	}
	return pending.Wait(v.ctx, &v.clock)
}

func wantsStream(h http.Header) bool { return strings.Contains(h.Get("Accept"), "text/event-stream") }

func (v *visit) jobFor(q question) probe.Job {
	e, policy, entrance := v.Engine, v.policy.Declared(), v.entrance()
	return func(ctx context.Context, fetch page.Fetch) cache.Result {
		origin := verify.Origin{Policy: policy, Fetch: fetch, Missing: e.prober.Missing(entrance, fetch)}
		if e.guard != nil {
			origin.Routes = func(path string) route.Match { return e.guard.Known.Lookup(q.move.From.Host, path) }
		}
		var verdict *verify.Verdict
		switch q.kind {
		case mayFollowTag:
			verdict = origin.CheckTag(ctx, q.move.From, q.move.Rewrite)
		case isGone:
			verdict = origin.CheckGone(ctx, q.move.From, q.move.To.Target)
		default:
			verdict = origin.Check(ctx, q.move)
		}
		return cache.Result{Value: verdict, Stored: verdict.ForCache(), Life: e.prober.LifeOf(verdict.Doubt)}
	}
}

// endVerdicts forgets what was proved about moving away from a path.
func (v *visit) endVerdicts(from canon.URL) {
	for _, kind := range []questionKind{mayRedirect, mayRewrite, mayFollowTag} {
		v.prober.Cache.Delete(v.way.Key(string(kind), from))
	}
}

// reportVerdict counts a doubt, and logs a conflict.
func (v *visit) reportVerdict(q *question, verdict *verify.Verdict) {
	if verdict.Conflict != 0 {
		v.conflict(verdict.Conflict, q.move.From, q.move.To, q.move.Rules&rules.Reshaping, verdict.Advice)
	} else if verdict.Doubt != 0 {
		v.stats.Unverified(verdict.Doubt)
	}
}

var trackingParams = match.MustNames("preset:tracking")

// client describes the request as verdicts judge it.
func (v *visit) client() verify.Client {
	return verify.Client{Header: v.Header, HasQuery: v.hasQuery(), HasCertificate: v.request.TLS != nil && len(v.request.TLS.PeerCertificates) > 0}
}

func (v *visit) isStranger() bool {
	client := v.client()
	return client.IsStranger()
}

// hasQuery reports whether the origin gets a query that may change the page.
func (v *visit) hasQuery() bool {
	if !hasOtherThanTracking(v.URL.Query()) {
		return false
	}
	if v.policy.Active()&(rules.IgnoreParams|rules.DropParams|rules.KeepParams|rules.DropDefaults|rules.DropEmpty) == 0 {
		return true
	}
	upstream, _ := v.policy.Canonical(v.URL, v.skipped|rules.Redirects|rules.Shape)
	return hasOtherThanTracking(upstream.Query())
}

func hasOtherThanTracking(query string) bool {
	for pair := range strings.SplitSeq(query, "&") {
		if pair != "" && !trackingParams.Has(match.Name(pair)) {
			return true
		}
	}
	return false
}

// speaksForClient is [verify.Verdict.SpeaksFor] for this visit.
func (v *visit) speaksForClient(verdict *verify.Verdict) bool {
	client := verify.Client{Header: v.Header}
	if verdict.IsForStrangers() {
		client = v.client() // only then does the query matter, which takes some work to read
	}
	return verdict.SpeaksFor(&client)
}

// getsComparablePage reports whether the client's own response will be what a probe's is: a whole page, for the path alone.
func (v *visit) getsComparablePage() bool {
	return v.Method == http.MethodGet && !isPartialOrConditional(v.Header) && !v.hasQuery()
}

var partialOrConditional = []string{"Range", "If-Range", "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since"}

func isPartialOrConditional(h http.Header) bool {
	return slices.ContainsFunc(partialOrConditional, func(name string) bool { return len(h[name]) > 0 })
}
