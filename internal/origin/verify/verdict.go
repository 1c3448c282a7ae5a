// Package verify asks an origin whether a path may be moved, and says which
// clients the answer holds for.
//
// A probe is a stranger: it has no cookie, no query and another address. So a
// [Verdict] that allows a move does not yet move anybody. Either it speaks for a
// client that is like the probe, or that client's own response must bear it out.
package verify

import (
	"net/http"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Basis is what the probes saw that allows a move.
type Basis uint8

// The bases.
const (
	// Stays allows no move.
	Stays Basis = iota
	// SamePage means that both spellings give one page.
	SamePage
	// SameCatchAll means that both give the 200 that any missing path gets.
	SameCatchAll
	// AskedMissing means that only the target exists.
	AskedMissing
	// AskedRedirects means that the origin makes the move itself.
	AskedRedirects
	// TargetDenied means that the move shuts a side door.
	TargetDenied
	// Tagged means that the page's own rel=canonical names its duplicate.
	Tagged
	// Stub means that the page does nothing but send browsers on, with a <meta refresh>.
	Stub
	// Gone means that the origin has no page at the source of a redirects line.
	Gone
)

// String describes the basis to a person.
func (b Basis) String() string {
	return [...]string{
		Stays:          "nothing shows that the move is safe",
		SamePage:       "both spellings give one page",
		SameCatchAll:   "both spellings give the page that any missing path gets",
		AskedMissing:   "the asked spelling is missing",
		AskedRedirects: "the origin redirects the asked spelling to the target",
		TargetDenied:   "an access rule covers only the target",
		Tagged:         "the page names its duplicate in rel=canonical",
		Stub:           "the page only sends browsers on to the one that its tag names",
		Gone:           "the origin has no page there",
	}[b]
}

// Verdict is what the origin said of a move. It never changes once it is returned.
type Verdict struct {
	Basis Basis
	// Tried is the path that the policy wanted. To is the one that the origin bears
	// out, which leaves out the rules in Without.
	Tried, To string
	Without   rules.Set
	// Onward is the canonical path of the page that To redirects to for good, or "".
	Onward string
	// TargetNamesOther reports that the page at To has a tag that names another path.
	TargetNamesOther bool
	// TargetIsErrorPage reports that error routes wrote the page at To, so that a handler's 404 there is no news.
	TargetIsErrorPage bool
	// SentTo is where the origin redirects the root of a host, if that is on another host.
	SentTo *canon.URL

	// Conflict is about Tried, and Advice says what was seen and what to change.
	Conflict Conflict
	Advice   string
	// Unverified says why the path stays, where no conflict does.
	Unverified Unverified

	// Vary holds the headers that either spelling's response depends on.
	Vary []string

	target        *page.Reference // nil where no client's page will be compared with it
	targetHash    uint64          // stands in for target, if it is not 0
	targetTitle   string          // set only if the title and the tag are enough to know the target by
	targetText    uint64          // a hash of the main text, for a tag
	targetCookies []string
	askedETag     string
	askedLocation string // the path that the asked spelling redirects to
	askedForGood  bool   // whether that redirect is permanent
}

// Allows reports whether the origin bears out a move.
func (v *Verdict) Allows() bool { return v.Basis != Stays }

// IsLate reports that the probes did not come in time, or that the rate allowed none.
func (v *Verdict) IsLate() bool { return v.Unverified == Timeout || v.Unverified == RateLimited }

// forNobody is the Vary of a verdict that speaks for no client.
var forNobody = []string{"*"}

// ForNobody returns the verdict as one that each client's own response must bear out.
func (v *Verdict) ForNobody() *Verdict {
	narrowed := *v
	narrowed.Vary = forNobody
	return &narrowed
}

// SpeaksForNobody reports whether the verdict moves no client without that client's own response.
func (v *Verdict) SpeaksForNobody() bool { return !v.Allows() || slices.Contains(v.Vary, "*") }

// Size returns about how many bytes the verdict holds.
func (v *Verdict) Size() int {
	size := 240 + len(v.Tried) + len(v.To) + len(v.Onward) + len(v.Advice) + len(v.targetTitle) + len(v.askedETag) + len(v.askedLocation)
	for _, name := range slices.Concat(v.Vary, v.targetCookies) {
		size += 16 + len(name)
	}
	if v.target != nil {
		size += v.target.Size()
	}
	return size
}

// ForCache returns the verdict as it is kept. One that speaks for everybody keeps
// only a hash of the target's page, since only clients that went ahead of it are compared.
func (v *Verdict) ForCache() *Verdict {
	if v.Basis != SamePage || len(v.Vary) > 0 {
		return v
	}
	kept := *v
	kept.target, kept.targetHash = nil, v.target.Hash()
	return &kept
}

// SpeaksFor reports whether a client may be moved without its own request going to the origin.
func (v *Verdict) SpeaksFor(c *Client) bool {
	switch v.Basis {
	case TargetDenied:
		return true
	case Stays, SameCatchAll:
		return false
	}
	return c.agreesOn(v.Vary) && (!v.IsForStrangers() || c.IsStranger())
}

// IsForStrangers reports whether a query or a login could give the asked spelling a
// page of its own. That is so where the probe found none, was only sent away for
// now, or found the duplicate of another path.
func (v *Verdict) IsForStrangers() bool {
	return v.Basis == AskedMissing || v.Basis == Gone || v.Basis == Tagged || v.Basis == Stub || v.Basis == AskedRedirects && !v.askedForGood
}

// Own is the response that a client's own request got for the asked spelling.
type Own struct {
	*page.Response
	// Bodiless reports a HEAD, a 304 or a 206, whose body is not the page.
	Bodiless bool
	// HasQuery reports that the request had a query that the origin may read.
	HasQuery bool
	// HasCredentials reports that the request could carry a login.
	HasCredentials bool
	// KeepsQuery reports that a redirect's query is the one that the move would give.
	KeepsQuery bool
	// AgreesWithProbe reports that the verdict speaks for the client.
	AgreesWithProbe bool
}

// BearsOut reports whether a client's own response may give way to the move.
// The answer is that of the asked spelling's scope, and may be nil.
func (v *Verdict) BearsOut(own Own, answer *missing.Answer) bool {
	location, redirects := own.Redirect()
	switch {
	case !v.Allows() || page.IsFault(own.Status):
		return false
	case v.Basis == TargetDenied:
		return true
	case own.Status < http.StatusBadRequest && !setsAll(v.targetCookies, own.CookieNames()):
		return false // the visit did something, such as signing the client in
	case v.Basis == Tagged:
		return own.OK() && !own.Bodiless && v.isKnownByTag(own.Response) && (own.AgreesWithProbe || v.hasTargetText(own.Response))
	case v.Basis == Stub:
		head := own.Head()
		return own.OK() && head.IsStub && TaggedPath(own.URL, head.Canonical) == v.To
	case own.Bodiless && own.Status < http.StatusMultipleChoices, own.Status == http.StatusNotModified:
		return !own.HasQuery && v.askedETag != "" && v.askedETag == page.BareETag(own.Header)
	case answer.Matches(own.Response):
		return true
	case redirects:
		path := location.Path()
		// Only the probes have seen what a third spelling gives.
		isAsProbed := path == v.askedLocation && (own.AgreesWithProbe || v.Basis == Gone)
		leadsNowhere := v.Basis == Gone || v.Basis == AskedMissing && isAsProbed
		return (own.KeepsQuery || leadsNowhere) && weburl.SameSite(location.Host, own.URL.Host) && (path == v.To || isAsProbed)
	case !own.OK():
		return false
	case v.targetHash != 0 && v.targetHash == own.Hash():
		return true
	}
	// A member's page has the title and the tag of the public one, and may hold a message that is shown only once.
	return v.target != nil && v.target.Matches(own.Response) || !own.HasCredentials && v.isKnownByTag(own.Response)
}

// NeedsBody reports whether [Verdict.BearsOut] could be true of a 2xx that starts so, given its body.
func (v *Verdict) NeedsBody(status int, h http.Header, answer *missing.Answer) bool {
	return v.Allows() && (v.Basis == TargetDenied || v.target != nil || v.targetHash != 0 || v.targetTitle != "" || v.Basis == Stub || v.askedETag != "" || answer.CouldMatch(status, h))
}

// setsAll reports whether the target sets each of some cookies too.
func setsAll(byTarget, cookies []string) bool {
	return !slices.ContainsFunc(cookies, func(name string) bool { return !slices.Contains(byTarget, name) })
}

// isKnownByTag reports whether a page has the target's title, and names the target in its tag.
func (v *Verdict) isKnownByTag(r *page.Response) bool {
	if v.targetTitle == "" || !r.IsHTML() {
		return false
	}
	target := r.URL
	target.Target = v.To
	head := r.Head()
	return head.Title == v.targetTitle && head.Names(target)
}
