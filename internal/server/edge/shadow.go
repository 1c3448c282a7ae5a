package edge

import (
	"context"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// carryOutAndShadow carries out the plan of the rules that act, and logs what the
// rules in shadow would have changed. Nothing is held for those, and their probes
// follow the response.
func (v *visit) carryOutAndShadow(w http.ResponseWriter, next Next, done *plan) error {
	shadow := v.shadowVisit()
	would := shadow.decide(0)
	mayProbe := shadow.mayProbeInShadow(&would, done)
	meetsLine := len(shadow.moves(0)) > 0
	waitsForResponse := mayProbe || meetsLine
	if !waitsForResponse && differs(&would.Decision, &done.Decision) {
		shadow.logShadowDecision(shadow.plan(), &done.Decision)
	}
	if !waitsForResponse && would.Rules&rules.HexCase == 0 {
		return v.carryOut(w, next, done)
	}

	// The judgement may outlast the request, whose parts later handlers own.
	shadow.request = v.request.Clone(v.request.Context())
	shadow.Header, shadow.way = shadow.request.Header, v.entrance()
	seen := hold.NewCopy(w, v.allowance, func(status int, h http.Header) int {
		if mayProbe && (would.Unshaped != "" || meetsLine || shadow.mayFollowTag(&would)) {
			return hold.MaxBody
		}
		return startOfHTML(status, h)
	})
	handedOver := false
	defer func() {
		if !handedOver {
			seen.Close()
		}
	}()
	err := v.carryOut(seen, next, done)
	if seen.Status == 0 {
		seen.Head = w.Header().Clone()
	}
	judge := func() {
		own := shadow.ownResponse(&seen.Record, done.URL, err)
		if own.OK() && own.IsHTML() {
			shadow.checkTag(own.Head(), nil)
		}
		if waitsForResponse {
			shadow.judgeInShadow(own, done)
		}
	}
	if !mayProbe {
		judge()
		return err
	}
	handedOver = v.prober.Later(func() {
		defer seen.Close()
		judge()
	})
	if !handedOver {
		v.stats.Unverified(verify.RateLimited)
	}
	return err
}

// shadowVisit returns the same request under the policy that would hold if no rule were in shadow.
func (v *visit) shadowVisit() *visit {
	return &visit{
		Engine: v.Engine, exchange: v.exchange, request: v.request, policy: v.policy.Declared(), ctx: context.Background(),
		wasRewritten: v.wasRewritten, way: v.way, isShadow: true,
	}
}

// mayProbeInShadow reports whether planning a shadow visit could wait for the origin, which its client must not.
func (v *visit) mayProbeInShadow(would, done *plan) bool {
	switch {
	case would.Unshaped != "":
		return true
	case would.Rules&rules.Reshaping != 0 && v.guard != nil && v.guard.Suspect(would.URL) != "":
		return true
	case v.config.Verify != rules.On:
		return false
	case would.Rules&(rules.Host|rules.WWW) != 0 || len(v.moves(0)) > 0:
		return true
	}
	tagRuleActs := v.policies.Policy().Active()&rules.FollowCanonical != 0
	return (!tagRuleActs || differs(&would.Decision, &done.Decision)) && v.mayFollowTag(would)
}

// judgeInShadow plans as if the rules acted, with the response that the client has had as its own.
func (v *visit) judgeInShadow(own *ownResponse, done *plan) {
	if own.Status != http.StatusOK && secret.MayBeIn(v.URL.Path()) && v.decide(0).Unshaped != "" {
		// The client may be on its way to the link right now, by the origin's own redirect.
		v.stats.Unverified(verify.Secret)
		v.skipped |= rules.Shape
	}
	p := v.plan()
	if p.trial != nil {
		better, givesWay := p.trial.conclude(own)
		if givesWay {
			p = better
		}
	}
	v.logShadowDecision(p, &done.Decision)
}

func differs(would, done *rules.Decision) bool {
	return would.Action != rules.Pass && (would.Action != done.Action || would.URL != done.URL)
}

func (v *visit) logShadowDecision(would plan, done *rules.Decision) {
	if !differs(&would.Decision, done) {
		return
	}
	action := stats.Of(&would.Decision).Would()
	v.stats.Request(v.request.RemoteAddr, action, would.Rules)
	if would.Action == rules.Redirect {
		v.stats.Redirected(action, v.URL, would.URL, would.Rules)
	}
	v.log.would(v.URL, &would.Decision, would.verdict != nil)
}
