package caddymodule

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

const hostFix = ": let the host rule redirect, or give the two hosts one site block"

// RewriteObstacle adds to the handler's own obstacle those of a new host.
func (s *server) RewriteObstacle(r *http.Request, host string) string {
	home := s.homeOf(r)
	if home.obstacle != "" || host == r.Host {
		return home.obstacle
	}
	name, _ := urlbyte.SplitHostPort(host)
	ownName, _ := urlbyte.SplitHostPort(r.Host)
	isStrict := r.TLS != nil && home.server.StrictSNIHost != nil && *home.server.StrictSNIHost
	if !strings.EqualFold(name, ownName) && (isStrict || !s.Admits(r, name)) {
		return "the connection could not have carried the new host, under strict SNI or client certificates: let the host rule redirect"
	}
	oldSite, newSite := siteOf(home.server, r, r.Host), siteOf(home.server, r, host)
	switch {
	case newSite == oldSite:
		return ""
	case newSite != nil:
		return "the new host belongs to another site" + hostFix
	case losesRuleUnder(oldSite, r, host):
		// No request of a client's own reaches this site under the new host, so it must get past no rule that way.
		return "the new host is no address of this site, and a matcher of the site depends on the host" + hostFix
	}
	return ""
}

// withHost returns a request that host matchers take to be for another host.
func withHost(r *http.Request, host string) *http.Request {
	other := *r
	other.Host = host
	return &other
}

// siteOf returns the top-level route that claims a host, or nil. That is the first
// whose host matcher takes it, or else a site for all hosts.
func siteOf(s *caddyhttp.Server, r *http.Request, host string) *caddyhttp.Route {
	r = withHost(r, host)
	for i := range s.Routes {
		route := &s.Routes[i]
		namesHosts, claims := false, false
		for _, matcher := range slices.Concat(route.MatcherSets...) {
			if hosts, isHost := matcher.(*caddyhttp.MatchHost); isHost {
				namesHosts, claims = true, claims || hosts.Match(r)
			}
		}
		if claims || !namesHosts && route.Terminal {
			return route
		}
	}
	return nil
}

// losesRuleUnder reports whether a route within a site could match a request under its own host, and not under another.
func losesRuleUnder(site *caddyhttp.Route, r *http.Request, host string) bool {
	named, seen := serverOf(r).NamedRoutes, map[*caddyhttp.Route]bool{}
	var within func(route *caddyhttp.Route) bool
	loses := func(route *caddyhttp.Route) bool {
		return stopsMatching(route.MatcherSets, r, withHost(r, host)) || within(route)
	}
	within = func(route *caddyhttp.Route) bool {
		seen[route] = true
		return slices.ContainsFunc(route.Handlers, func(handler caddyhttp.MiddlewareHandler) bool {
			switch h := handler.(type) {
			case *caddyhttp.Subroute:
				return slices.ContainsFunc(h.Routes, func(inner caddyhttp.Route) bool { return loses(&inner) })
			case *caddyhttp.Invoke:
				return named[h.Name] != nil && !seen[named[h.Name]] && loses(named[h.Name])
			}
			return false
		})
	}
	return within(site)
}

// stopsMatching reports whether any matcher could take one request and not the other, which differ
// only in their host. A matcher of another kind is taken to, if it has the word "host" in it.
func stopsMatching(sets caddyhttp.MatcherSets, before, after *http.Request) bool {
	for _, matcher := range slices.Concat(sets...) {
		stops := false
		switch m := matcher.(type) {
		case *caddyhttp.MatchHost:
			stops = m.Match(before) && !m.Match(after)
		case *caddyhttp.MatchNot:
			stops = stopsMatching(m.MatcherSets, after, before)
		default:
			text, err := json.Marshal(m)
			stops = err != nil || strings.Contains(strings.ToLower(string(text)), "host")
		}
		if stops {
			return true
		}
	}
	return false
}

// siteHostKey holds the host by which a second pass chooses its site, where no site claims its own.
type siteHostKey struct{}

// siteMatcher is a top-level host matcher that heeds siteHostKey.
type siteMatcher struct{ hosts *caddyhttp.MatchHost }

func (m siteMatcher) MatchWithError(r *http.Request) (bool, error) {
	if host, isSet := r.Context().Value(siteHostKey{}).(string); isSet {
		r = withHost(r, host)
	}
	return m.hosts.MatchWithError(r)
}

func withSiteMatchers(sets caddyhttp.MatcherSets) caddyhttp.MatcherSets {
	sets = slices.Clone(sets)
	for i := range sets {
		sets[i] = slices.Clone(sets[i])
		for j, matcher := range sets[i] {
			if hosts, isHost := matcher.(*caddyhttp.MatchHost); isHost {
				sets[i][j] = siteMatcher{hosts}
			}
		}
	}
	return sets
}
