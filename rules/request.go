package rules

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// Request is what a policy needs to know of an HTTP request.
type Request struct {
	// Method is the request's method.
	Method string
	// URL is the address as the client spelled it.
	URL canon.URL
	// Header is read for Origin, Upgrade, Service-Worker, Authorization,
	// User-Agent and Sec-Fetch-*. It may be nil.
	Header http.Header
	// Source says who spelled the host.
	Source Source
	// Skip holds rules to leave out for this request.
	Skip Set
}

// IsSubRequest reports whether a browser sent the request for one of the site's
// own pages, and not to navigate: an image, a script, a fetch.
func (r *Request) IsSubRequest() bool {
	return slices.Contains(r.Header["Sec-Fetch-Site"], "same-origin") &&
		!slices.Contains(r.Header["Sec-Fetch-Mode"], "navigate") &&
		!slices.Contains(r.Header["Sec-Fetch-Dest"], "document")
}

// Source says who spelled a request's host. A client cannot mend a proxy's
// spelling, so a redirect for it would loop.
type Source uint8

// The sources of a host.
const (
	// FromClient is a Host header sent by the client itself.
	FromClient Source = iota
	// FromProxy is a trusted proxy's Host header, whose port means nothing to the client.
	FromProxy
	// FromForwardedHost is a trusted proxy's X-Forwarded-Host, whose port is the public one.
	FromForwardedHost
)

// Action is what is done with a request.
type Action uint8

// The actions.
const (
	// Pass hands the request on unchanged.
	Pass Action = iota
	// Redirect answers with the canonical address.
	Redirect
	// Rewrite hands the request on under another address.
	Rewrite
	// Reject answers 400, or the 404 or 410 of a line of [Redirects].
	Reject
)

// String returns "pass", "redirect", "rewrite" or "reject".
func (a Action) String() string {
	names := [...]string{"pass", "redirect", "rewrite", "reject"}
	if int(a) >= len(names) {
		return "Action(" + strconv.Itoa(int(a)) + ")"
	}
	return names[a]
}

// Decision is a policy's answer to one request.
type Decision struct {
	// Action is what to do.
	Action Action
	// Exempt reports that rules would have acted, had the request not been
	// exempt. [Policy.Exemption] gives the reason.
	Exempt bool
	// Rules are the rules that fired.
	Rules Set
	// Status is the status of a redirect or a rejection.
	Status int
	// URL is where a redirect leads, or else what goes upstream.
	URL canon.URL
	// Location is a redirect's header: a relative reference where that is safe.
	// It alone holds the fragment of a moved page's target.
	Location string
	// Unshaped is the path before shape rules moved it, if that move is to be
	// verified. Should the origin not bear it out, decide again with [Shape] in
	// [Request.Skip].
	Unshaped string
}
