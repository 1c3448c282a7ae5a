package rules

import (
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// actions holds the rules that act on one request, by what they do.
type actions struct{ redirect, rewrite Set }

func (a actions) all() Set { return a.redirect | a.rewrite }

// actionsFor leaves out the rules that a request skips, and spares a page's own
// sub-requests. No crawler sees those, and a service worker cannot serve what it
// cached through a redirect.
func (p *Policy) actionsFor(r *Request) actions {
	skip := r.Skip | Guard | FollowCanonical
	a := actions{p.redirect &^ skip, p.rewrite &^ skip}
	upgrades := a.redirect&Scheme != 0 && r.URL.Scheme == "http"
	// Clients drop Authorization when a redirect names another host. Only a move to
	// HTTPS on a declared port cannot do without the host rule.
	if len(r.Header["Authorization"]) > 0 && (!upgrades || p.hostPort == "") {
		a.redirect &^= Host | WWW | HostCase | HostDot
	}
	if !r.IsSubRequest() {
		return a
	}
	stillRedirect := Scheme | Redirects
	if upgrades {
		stillRedirect |= Host | WWW // it leaves its origin anyway, and needs the declared port
	}
	return actions{a.redirect & stillRedirect, a.rewrite | a.redirect&(Spelling|SortParams)}
}

// hasURL reports whether a request has a host and a path to judge.
func hasURL(u canon.URL) bool {
	return u.Host != "" && u.Host[0] != ':' && strings.HasPrefix(u.Target, "/")
}

// Decide applies the policy to a request. It allocates nothing for one that is
// already canonical.
func (p *Policy) Decide(r Request) Decision {
	pass := Decision{URL: r.URL}
	declared := p.Active() &^ (r.Skip | Guard)
	if declared == 0 || !hasURL(r.URL) {
		return pass
	}
	if p.rejectsSlash(r.URL, declared) {
		return Decision{Action: Reject, Rules: EncodedSlash, Status: http.StatusBadRequest, URL: r.URL}
	}
	if declared&Redirects != 0 {
		if last := p.lastMove(&r); last != nil {
			return last.Decision
		}
	}
	actions := p.actionsFor(&r)
	active := actions.all()
	all := p.apply(r.URL, active, r.setting())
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

	// applyOnly returns the URL under a subset of the rules. It reuses the full
	// result when no other rule fired, and none could have held a move back.
	applyOnly := func(on Set) form {
		if others := active &^ on; others&(all.fired|Reshaping) == 0 {
			return all
		}
		return p.apply(r.URL, on, r.setting())
	}
	if due := applyOnly(actions.redirect); due.fired != 0 {
		to := p.destination(&r, actions, due)
		return p.redirectTo(&r, &to)
	}
	if to := applyOnly(actions.rewrite); to.fired != 0 {
		return Decision{Action: Rewrite, Rules: to.fired, URL: to.url, Unshaped: to.unshaped}
	}
	return pass
}

// destination returns where a redirect leads, given the request's URL under the
// rules that redirect. It adds the rules that rewrite, but for ignore_params.
func (p *Policy) destination(r *Request, actions actions, due form) form {
	if actions.rewrite&^IgnoreParams == 0 {
		return due
	}
	// Rules of two actions may pull against each other across path blocks. The
	// destination must be one that is not redirected again.
	both := p.apply(r.URL, actions.all()&^IgnoreParams, r.setting())
	if p.apply(both.url, actions.redirect, r.setting()).fired == 0 {
		return both
	}
	return due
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
	if active&Scheme == 0 || r.URL.Scheme == "https" || badHost || isACMEChallenge(r.URL.Path()) || p.isHealthCheck(r.URL) {
		return Decision{Exempt: true, URL: r.URL}
	}
	to := r.URL
	to.Scheme = "https"
	to.Host, _ = urlbyte.SplitHostPort(to.Host)
	if active&Host != 0 && !urlbyte.IsDefaultPort("https", p.hostPort) {
		to.Host += p.hostPort
	}
	return Decision{Action: Redirect, Exempt: true, Rules: Scheme, Status: keepingMethod(p.config.Status, r.Method), URL: to, Location: to.String()}
}

func (p *Policy) redirectTo(r *Request, to *form) Decision {
	d := Decision{Action: Redirect, Rules: to.fired, Status: keepingMethod(p.config.Status, r.Method), URL: to.url, Unshaped: to.unshaped}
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

// keepingMethod returns a redirect's status, or its counterpart where that one
// would let a client turn the method into GET and lose its body.
func keepingMethod(status int, method string) int {
	if method == http.MethodGet || method == http.MethodHead {
		return status
	}
	switch status {
	case http.StatusMovedPermanently:
		return http.StatusPermanentRedirect
	case http.StatusFound:
		return http.StatusTemporaryRedirect
	}
	return status
}

// Canonical returns the one form under which the origin sees a GET of the URL,
// after any redirect and rewrite, and the rules that lead there. It does not
// ask the origin, and leaves out the rules in skip. A page that has moved to
// another site gives its address there.
func (p *Policy) Canonical(u canon.URL, skip Set) (canon.URL, Set) {
	r := Request{Method: p.config.Methods[0], URL: u, Skip: skip}
	active := p.Active() &^ (skip | Guard)
	var moved Set
	if active&Redirects != 0 {
		switch last := p.lastMove(&r); {
		case last == nil || last.Decision.Action == Reject:
		case last.foreign:
			return last.Target, Redirects
		default:
			u, moved = last.Target, Redirects
		}
	}
	to := p.apply(u, active, r.setting())
	if to.fired != 0 && p.urlExemption(u) != "" {
		d := p.decideExempt(Request{URL: u}, active, to.badHost)
		return d.URL, d.Rules | moved
	}
	return to.url, to.fired | moved
}
