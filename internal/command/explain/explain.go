// Package explain traces what a policy does with a request, by running the
// policy itself with one more rule at a time.
package explain

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/against"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/url/resolve"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Explanation is what the declared policy does, whether or not it is in shadow.
type Explanation struct {
	URL string `json:"url"`
	// Canonical is where a redirect leads, or else what goes upstream.
	Canonical string   `json:"canonical"`
	Action    string   `json:"action"`
	Rules     []string `json:"rules"`
	Status    int      `json:"status,omitempty"`
	Location  string   `json:"location,omitempty"`
	Steps     []Step   `json:"steps"`
	// Upstream is what the origin gets in the end, after any redirect.
	Upstream string `json:"upstream,omitempty"`
	Exempt   string `json:"exempt,omitempty"`
	// Verified reports that the server asks the origin before it changes the shape.
	Verified bool `json:"needs_verification"`
	// Shadow reports that rules in shadow make the server do something else for
	// now: Enforced, with EnforcedURL.
	Shadow      bool   `json:"shadow"`
	Enforced    string `json:"enforced_action"`
	EnforcedURL string `json:"enforced_url"`
	Suspect     string `json:"guard_suspect,omitempty"`
	NoIndex     string `json:"guard_noindex,omitempty"`
	Note        string `json:"note,omitempty"`
	// EndlessRefused reports that this client gets a refusal in place of the page with noindex.
	EndlessRefused bool `json:"guard_endless_refused,omitempty"`
	// Refused reports that a live site gave the page that any missing path gets, which the guard refuses.
	Refused bool `json:"guard_refused,omitempty"`
	// SubRequest reports a page's own sub-request, which is not redirected for its spelling.
	SubRequest bool `json:"sub_request,omitempty"`
	// FollowsCanonical reports that the server may move the page to the path that its own tag names.
	FollowsCanonical bool `json:"follow_canonical,omitempty"`
	// Probes and Verdicts are what a live site was asked, and what follows from its answers.
	Probes   []against.Probe `json:"probes,omitempty"`
	Verdicts []Verdict       `json:"verdicts,omitempty"`
	*Link

	guarded, proved bool
	// offHere holds the policy's rules that its path blocks keep from this URL.
	offHere rules.Set
}

// Link is a reference that was resolved first.
type Link struct {
	Base string `json:"base"`
	Href string `json:"href"`
	resolve.Both
}

// Step is one rule's change.
type Step struct {
	Rule   string `json:"rule"`
	Before string `json:"before"`
	After  string `json:"after"`
	// File and Line name a line of redirects. Yields reports that it gives way to a
	// page that the origin serves at Before.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Yields bool   `json:"yields,omitempty"`
}

// Untouched explains a URL that meets no policy.
func Untouched(url, note string) Explanation {
	return Explanation{URL: url, Canonical: url, Action: "pass", Enforced: "pass", EnforcedURL: url, Rules: []string{}, Steps: []Step{}, Note: note}
}

// Request explains a request. The judge may be nil.
func Request(policy *rules.Policy, judge *suspect.Judge, r rules.Request) Explanation {
	return explainDecision(policy, judge, r, policy.Declared().Decide(r), 0)
}

// explainDecision explains a decision of the declared policy's, which leaves out some rules.
func explainDecision(policy *rules.Policy, judge *suspect.Judge, r rules.Request, d rules.Decision, skipped rules.Set) Explanation {
	r.Skip |= skipped
	declared, enforced := policy.Declared(), d
	if policy != declared {
		enforced = policy.Decide(r)
	}
	e := Explanation{
		URL: r.URL.String(), Canonical: d.URL.String(), Action: d.Action.String(), Rules: d.Rules.Names(),
		Status: d.Status, Location: d.Location, Steps: []Step{}, Exempt: declared.Exemption(r), Verified: d.Unshaped != "",
		Shadow: enforced.Action != d.Action || enforced.URL != d.URL, Enforced: enforced.Action.String(), EnforcedURL: enforced.URL.String(),
		SubRequest: r.IsSubRequest(),
	}
	if e.Exempt == "" {
		e.offHere = declared.Active() &^ declared.RulesAt(r.URL.Path())
	}
	from := r.URL
	if d.Rules&rules.Redirects != 0 {
		e.Exempt = "" // a forced line may move a request that is otherwise exempt
		var leavesSite bool
		from, leavesSite = e.traceMoves(declared.Moves(r), d)
		if leavesSite {
			return e
		}
	}
	if d.Action == rules.Reject {
		return e
	}
	e.trace(declared, from, d)
	upstream := d.URL
	if d.Action == rules.Redirect {
		r.URL = d.URL
		upstream = e.traceArrival(declared, r)
	}
	e.Upstream = upstream.String()
	e.guarded = judge != nil
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return e
	}
	e.FollowsCanonical = e.Exempt == "" && !e.SubRequest && declared.RulesAt(upstream.Path())&rules.FollowCanonical != 0
	if judge != nil {
		e.Suspect, e.NoIndex = judge.SuspectRequest(upstream, r.Header), judge.NoIndex(upstream)
		e.EndlessRefused = e.NoIndex != "" && judge.RefusesEndless() && suspect.IsKeptOut(r.Header, r.URL.Host)
	}
	return e
}

// traceMoves adds a step for each line of redirects up to the one that the
// decision is from, and returns that line's target.
func (e *Explanation) traceMoves(chain []rules.Move, d rules.Decision) (target canon.URL, leavesSite bool) {
	// The lines after it yield, as a folder's error page is taken to.
	if end := slices.IndexFunc(chain, func(m rules.Move) bool {
		return m.Decision.Action == d.Action && weburl.Stem(m.Decision.URL) == weburl.Stem(d.URL)
	}); end >= 0 {
		chain = chain[:end+1]
	}
	for _, m := range chain {
		step := Step{Rule: rules.Redirects.String(), Before: m.Source.String(), After: m.Target.String(), File: m.File, Line: m.Line, Yields: m.Yields}
		if m.Decision.Action == rules.Reject {
			step.After = strconv.Itoa(m.Decision.Status)
		}
		e.Steps = append(e.Steps, step)
		target, leavesSite = m.Target, m.LeavesSite()
	}
	return target, leavesSite
}

// traceArrival traces the request that follows a redirect, and returns what goes upstream.
func (e *Explanation) traceArrival(policy *rules.Policy, r rules.Request) canon.URL {
	d := policy.Decide(r)
	from := r.URL
	if d.Rules&rules.Redirects != 0 {
		from, _ = e.traceMoves(policy.Moves(r), d)
	}
	e.trace(policy, from, d)
	return d.URL
}

// traceOrder holds groups of rules in the order in which they apply. Within a
// group, that is the order of their values.
var traceOrder = []rules.Set{
	rules.EncodedSlash,
	rules.Spelling | rules.Scheme | rules.Host | rules.WWW,
	rules.RepairLinks, rules.UnicodeNFC, rules.ListedForm, rules.LowercasePath, rules.StripScript,
	rules.StripIndex | rules.StripExtension | rules.TrailingSlash,
	rules.IgnoreParams | rules.DropParams | rules.KeepParams | rules.DuplicateParams,
	rules.DropEmpty, rules.DropDefaults, rules.SortParams, rules.FollowCanonical,
}

// trace turns on a decision's rules one after another. The last step ends at the
// decision's own URL, so the trace cannot part from it.
func (e *Explanation) trace(policy *rules.Policy, from canon.URL, d rules.Decision) {
	fired := d.Rules &^ rules.Redirects
	var order []rules.Set
	for _, group := range traceOrder {
		for rule := range (fired & group).Each() {
			order = append(order, rule)
		}
	}
	var on rules.Set
	before := from
	for len(order) > 0 {
		// A rule may have work only once a later one has run, as listed_form after strip_script.
		next := max(0, slices.IndexFunc(order, func(rule rules.Set) bool { return applyOnly(policy, from, on|rule) != before }))
		rule := order[next]
		order, on = slices.Delete(order, next, next+1), on|rule
		after := d.URL
		if len(order) > 0 {
			after = applyOnly(policy, from, on)
		}
		e.Steps = append(e.Steps, Step{Rule: rule.String(), Before: before.String(), After: after.String()})
		before = after
	}
}

func applyOnly(policy *rules.Policy, u canon.URL, on rules.Set) canon.URL {
	u, _ = policy.Only(on).Canonical(u, 0)
	return u
}
