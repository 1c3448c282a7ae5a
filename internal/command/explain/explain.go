// Package explain traces what a policy does with a request, by running the
// policy itself with one more rule at a time.
package explain

import (
	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/url/resolve"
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
	*Link

	guarded bool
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
}

// Untouched explains a URL that meets no policy.
func Untouched(url, note string) Explanation {
	return Explanation{URL: url, Canonical: url, Action: "pass", Enforced: "pass", EnforcedURL: url, Rules: []string{}, Steps: []Step{}, Note: note}
}

// Request explains a request. The judge may be nil.
func Request(policy *rules.Policy, judge *suspect.Judge, r rules.Request) Explanation {
	declared := policy.Declared()
	d, enforced := declared.Decide(r), policy.Decide(r)
	e := Explanation{
		URL: r.URL.String(), Canonical: d.URL.String(), Action: d.Action.String(), Rules: d.Rules.Names(),
		Status: d.Status, Location: d.Location, Steps: []Step{}, Exempt: declared.Exemption(r), Verified: d.Unshaped != "",
		Shadow: enforced.Action != d.Action || enforced.URL != d.URL, Enforced: enforced.Action.String(), EnforcedURL: enforced.URL.String(),
	}
	if d.Action == rules.Reject {
		return e
	}
	upstream := d.URL
	e.trace(declared, r, &d)
	if d.Action == rules.Redirect {
		r.URL = d.URL
		second := declared.Decide(r)
		upstream = second.URL
		e.trace(declared, r, &second)
	}
	e.Upstream = upstream.String()
	if e.guarded = judge != nil; e.guarded && (r.Method == "GET" || r.Method == "HEAD") {
		e.Suspect, e.NoIndex = judge.Suspect(upstream), judge.NoIndex(upstream)
	}
	return e
}

// trace turns on a decision's rules in the order in which they apply. The last
// step ends at the decision's own URL, so the trace cannot part from it.
func (e *Explanation) trace(policy *rules.Policy, r rules.Request, d *rules.Decision) {
	var on rules.Set
	before := r.URL
	for _, group := range []rules.Set{rules.EncodedSlash, ^rules.EncodedSlash} {
		for rule := range (d.Rules & group).Each() {
			after := d.URL
			if on |= rule; on != d.Rules {
				after = with(policy, r.URL, on)
			}
			e.Steps = append(e.Steps, Step{rule.String(), before.String(), after.String()})
			before = after
		}
	}
}

func with(policy *rules.Policy, u canon.URL, on rules.Set) canon.URL {
	u, _ = policy.Canonical(u, ^on)
	return u
}
