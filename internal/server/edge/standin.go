package edge

import (
	"net/http"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// maxStandInSteps bounds the origin's redirects that are followed for one client.
const maxStandInSteps = 5

// standIn serves a client another address's response in the place of the one that it asked for.
type standIn struct {
	*arrival
	// cookies are the Set-Cookie lines of the redirects that the client does not
	// see. They go with each later request, and with the answer.
	cookies []string
	// accepts reports whether a status ends the search. It is asked about a
	// redirect only once that has ended, when it is known whether it loops.
	accepts func(status int) bool
}

// rescue serves an old spelling in the place of a target that has gone missing, as
// after a rollback. If none has a page, the missing answer stands.
func (a *arrival) rescue(w http.ResponseWriter, missing *hold.Response, missingErr error) error {
	before, query := a.outcome, a.plan.URL.Target[len(a.plan.URL.Path()):]
	for _, source := range a.sources {
		if source.ForStrangers && !a.isStranger() {
			continue
		}
		missing.Discard()
		old := withTarget(a.plan.URL, source.Path+query)
		served, err := a.serveOldSpelling(w, old)
		if served {
			a.endVerdicts(old)
			a.conflict(verify.Broken, withoutQuery(old), withoutQuery(a.plan.URL), a.movedBy()&rules.Reshaping,
				"the page that clients were sent to has gone, while the old spelling works and is served in its place: make the origin serve it again, or turn the rule off for this path")
			return err
		}
		missing.Restore()
		setTarget(a.original, a.plan.URL.Target)
		a.outcome = before
	}
	return missingErr
}

// serveOldSpelling follows the origin's redirects among the spellings of one path, and serves the 2xx that they end in.
func (a *arrival) serveOldSpelling(w http.ResponseWriter, u canon.URL) (served bool, err error) {
	s := standIn{arrival: a, accepts: func(status int) bool { return status/100 == 2 }}
	for range maxStandInSteps {
		refused, err := s.try(w, u, a.URL.Host)
		if refused == nil {
			return true, err
		}
		next, redirects := refused.Redirect()
		if !redirects || !sameHostName(next, u) || next.Path() == a.plan.URL.Path() || weburl.Stem(next) != weburl.Stem(a.plan.URL) {
			break
		}
		u.Target = next.Target
	}
	return false, nil
}

// isSentBack reports whether the origin has just redirected to an address that we have moved clients from.
func (a *arrival) isSentBack() bool {
	s := a.undone
	if s == nil || s.rules&a.movedBy()&^rules.Scheme == 0 {
		return false
	}
	return weburl.SameSite(s.location.Host, a.URL.Host) || a.watch != nil && a.landings.CameFrom(a.watch, weburl.HostName(s.location.Host))
}

// serveOriginsAddress follows the origin's redirect for the client, whose browser
// would answer it with our cached redirect, for ever. An origin may undo one rule
// with each of several redirects.
func (a *arrival) serveOriginsAddress(w http.ResponseWriter, redirect *hold.Response) error {
	redirect.Discard()
	step := 1
	s := standIn{arrival: a, cookies: redirect.Head["Set-Cookie"]}
	s.accepts = func(status int) bool { return !isRedirect(status) || a.undone == nil || step == maxStandInSteps }
	for ; ; step++ {
		name, _ := urlbyte.SplitHostPort(a.undone.location.Host)
		_, port := urlbyte.SplitHostPort(a.URL.Host) // the origin names the port behind the proxy
		to := canon.URL{Scheme: a.URL.Scheme, Host: name + port, Target: a.undone.location.Target}
		if refused, err := s.try(w, to, to.Host); refused == nil {
			return err
		}
	}
}

// try sends the client's request to a URL, through the routes of a host. It
// returns nil if the client has had the response, and otherwise that response's head.
func (s *standIn) try(w http.ResponseWriter, u canon.URL, host string) (refused *page.Response, err error) {
	p := &plan{Decision: rules.Decision{Action: rules.Rewrite, Rules: s.plan.Rules & rules.IgnoreParams, URL: u}, skipped: s.plan.skipped}
	s.outcome, s.undone = outcome{action: stats.Rewrite, fired: s.movedBy() &^ rules.Scheme}, nil
	asked := s.pristine
	defer func() { s.pristine = asked }()
	s.pristine = s.requestLike(asked)

	w = s.server.StartOver(w)
	held := hold.New(w, s.allowance, &s.clock, func(h *hold.Response) hold.Choice {
		switch {
		case isRedirect(h.Status):
			return hold.Keep
		case !s.accepts(h.Status):
			return hold.Drop
		}
		s.markResponse(w.Header(), u)
		return hold.Release
	})
	defer held.Close()
	err = held.Run(func(w http.ResponseWriter) error { return s.reenter(w, p, host, true) })
	if held.Sent() {
		return nil, err
	}
	own := s.ownResponse(&held.Record, u, err)
	status := own.Status
	if own.Unhandled {
		status = http.StatusNotFound
	}
	if !held.Dropped() && s.accepts(status) {
		s.markResponse(w.Header(), u)
		return nil, err
	}
	s.cookies = slices.Concat(s.cookies, held.Head["Set-Cookie"])
	held.Discard()
	return own.Response, nil
}

// requestLike copies a request without its validators, which are another address's, and with the cookies so far.
func (s *standIn) requestLike(r *http.Request) *http.Request {
	r = r.Clone(r.Context())
	r.Header.Del("If-None-Match")
	r.Header.Del("If-Modified-Since")
	for _, line := range s.cookies {
		if cookie, err := http.ParseSetCookie(line); err == nil {
			r.AddCookie(cookie)
		}
	}
	return r
}

// markResponse keeps caches from taking the response for the address's own.
func (s *standIn) markResponse(h http.Header, served canon.URL) {
	hold.ForbidCaching(h)
	if len(s.cookies) > 0 {
		h["Set-Cookie"] = slices.Concat(s.cookies, h["Set-Cookie"])
	}
	// The browser would resolve a relative Location against another address.
	location := h.Get("Location")
	if to, ok := weburl.Resolve(served, location); ok && location != "" && !weburl.HasScheme(location) {
		h.Set("Location", to.String()+fragmentOf(location))
	}
}

func fragmentOf(location string) string {
	address, _, _ := strings.Cut(location, "#")
	return location[len(address):]
}
