package rules

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Request is what a policy needs to know of an HTTP request.
type Request struct {
	// Method is the request's method.
	Method string
	// URL is the address as the client spelled it.
	URL canon.URL
	// Header is read for Origin, Upgrade and Service-Worker. It may be nil.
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
	// Reject answers 400.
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
	Location string
	// Unshaped is the path before shape rules moved it, if that move is to be
	// verified. Should the origin not bear it out, decide again with [Shape] in
	// [Request.Skip].
	Unshaped string
}

// Decide applies the policy to a request. It allocates nothing for one that is
// already canonical.
func (p *Policy) Decide(r Request) Decision {
	pass := Decision{URL: r.URL}
	active := p.Active() &^ (r.Skip | Guard)
	if active == 0 || r.URL.Host == "" || r.URL.Host[0] == ':' || !strings.HasPrefix(r.URL.Target, "/") {
		return pass
	}
	if p.rejectsSlash(r.URL, active) {
		return Decision{Action: Reject, Rules: EncodedSlash, Status: http.StatusBadRequest, URL: r.URL}
	}
	all := p.apply(r.URL, active, r.Source)
	if all.fired == 0 && !all.badHost {
		return pass
	}
	if p.Exemption(r) != "" {
		return p.decideExempt(r, active, all.badHost)
	}
	if all.badHost {
		if active&DefaultPort == 0 {
			return pass // such a host cannot go into a Location
		}
		return Decision{Action: Reject, Rules: DefaultPort, Status: http.StatusBadRequest, URL: r.URL}
	}
	if active&p.rewrite == 0 {
		return p.redirectTo(&r, &all)
	}

	// with is apply, without doing again what all has done.
	with := func(on Set) form {
		if (active&^on)&all.fired == 0 && (active&^on)&Shape == 0 {
			return all
		}
		return p.apply(r.URL, on, r.Source)
	}
	redirect, rewrite := active&p.redirect, active&p.rewrite
	if due := with(redirect); due.fired != 0 {
		to := due
		if rewrite&^IgnoreParams != 0 {
			// Rules of two actions may pull against each other across path
			// blocks. The destination must be one that is not redirected again.
			if both := with(active &^ IgnoreParams); p.apply(both.url, redirect, r.Source).fired == 0 {
				to = both
			}
		}
		return p.redirectTo(&r, &to)
	}
	if to := with(rewrite); to.fired != 0 {
		return Decision{Action: Rewrite, Rules: to.fired, URL: to.url, Unshaped: to.unshaped}
	}
	return pass
}

func (p *Policy) rejectsSlash(u canon.URL, active Set) bool {
	if active&EncodedSlash == 0 || p.config.EncodedSlash != "reject" {
		return false
	}
	path := u.Path()
	return hasEncodedSlash(path) && (holdsDotSegment(path) || !p.except.Match(spell(path)))
}

// decideExempt moves an exempt request off plain HTTP, and does no more. The
// host stays, since a signature or a CORS grant may cover it.
func (p *Policy) decideExempt(r Request, active Set, badHost bool) Decision {
	if active&Scheme == 0 || r.URL.Scheme == "https" || badHost || isACMEChallenge(r.URL.Path()) {
		return Decision{Exempt: true, URL: r.URL}
	}
	to := r.URL
	to.Scheme = "https"
	to.Host, _ = urlbyte.SplitHostPort(to.Host)
	if active&Host != 0 && !urlbyte.IsDefaultPort("https", p.hostPort) {
		to.Host += p.hostPort
	}
	return Decision{Action: Redirect, Exempt: true, Rules: Scheme, Status: p.status(r.Method), URL: to, Location: to.String()}
}

func (p *Policy) redirectTo(r *Request, to *form) Decision {
	d := Decision{Action: Redirect, Rules: to.fired, Status: p.status(r.Method), URL: to.url, Unshaped: to.unshaped}
	// A client would take a raw '#' for a fragment, whichever rules are on.
	if strings.IndexByte(d.URL.Target, '#') >= 0 {
		d.URL.Target = strings.ReplaceAll(d.URL.Target, "#", "%23")
	}
	target := d.URL.Target
	// Browsers read "/\x" and "/<TAB>/x" as "//x", which names another host.
	staysHere := len(target) == 1 || target[1] != '/' && target[1] != '\\' && target[1] > ' '
	if staysHere && d.URL.Scheme == r.URL.Scheme && d.URL.Host == r.URL.Host {
		d.Location = target
		return d
	}
	if r.Source == FromProxy && (p.hostPort == "" || p.Active()&Host == 0) {
		d.URL.Host, _ = urlbyte.SplitHostPort(d.URL.Host)
	}
	d.Location = d.URL.String()
	return d
}

// status is the configured status, unless that would let a client turn the
// method into GET and lose its body.
func (p *Policy) status(method string) int {
	if method != http.MethodGet && method != http.MethodHead {
		switch p.config.Status {
		case http.StatusMovedPermanently:
			return http.StatusPermanentRedirect
		case http.StatusFound:
			return http.StatusTemporaryRedirect
		}
	}
	return p.config.Status
}

// Canonical returns the one form under which the origin sees a GET of the URL,
// after any redirect and rewrite, and the rules that lead there. It does not
// ask the origin, and leaves out the rules in skip.
func (p *Policy) Canonical(u canon.URL, skip Set) (canon.URL, Set) {
	active := p.Active() &^ (skip | Guard)
	to := p.apply(u, active, FromClient)
	if to.fired != 0 && p.urlExemption(u) != "" {
		d := p.decideExempt(Request{URL: u}, active, to.badHost)
		return d.URL, d.Rules
	}
	return to.url, to.fired
}
