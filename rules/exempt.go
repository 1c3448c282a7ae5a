package rules

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Exemption says why a request is left as it came, or returns "" if it is not:
// "method", "origin_header", "upgrade_header", "service_worker_header",
// "git", "well_known", "except" or "signed".
func (p *Policy) Exemption(r Request) string {
	switch {
	case !slices.Contains(p.config.Methods, r.Method):
		return "method"
	case len(r.Header["Origin"]) > 0:
		return "origin_header"
	case len(r.Header["Upgrade"]) > 0:
		return "upgrade_header"
	case len(r.Header["Service-Worker"]) > 0:
		return "service_worker_header"
	case slices.ContainsFunc(r.Header["Authorization"], match.SignsURL):
		return "signed"
	case isGit(&r):
		return "git"
	}
	return p.urlExemption(r.URL)
}

// isGit recognises a Git client. Its first request has no Authorization, and after
// a redirect to another host it no longer offers the password that its URL held.
func isGit(r *Request) bool {
	agent := r.Header.Get("User-Agent")
	return strings.HasPrefix(agent, "git/") || strings.HasPrefix(agent, "git-lfs/") || strings.Contains(r.URL.Target, "/info/refs?service=git-")
}

func (p *compiled) urlExemption(u canon.URL) string {
	path, query, _ := strings.Cut(u.Target, "?")
	// "/raw/../admin" starts like an exempt path, and is not one.
	if reason := p.pathExemption(spell(path)); reason != "" && !holdsDotSegment(path) {
		return reason
	}
	if p.isSigned(query) {
		return "signed"
	}
	return ""
}

func (p *compiled) isSigned(query string) bool {
	return query != "" && (p.signed.Count(query) > 0 || match.HasSignatureValue(query))
}

func (p *compiled) pathExemption(spelled string) string {
	if rest, ok := strings.CutPrefix(spelled, "/.well-known"); ok && (rest == "" || rest[0] == '/') {
		return "well_known"
	}
	if p.except.Match(spelled) {
		return "except"
	}
	return ""
}

// isHealthCheck recognises a load balancer's request for an except path by IP
// address. No certificate is likely to name that address, so HTTPS is of no use to it.
func (p *compiled) isHealthCheck(u canon.URL) bool {
	name, _ := urlbyte.SplitHostPort(u.Host)
	_, err := netip.ParseAddr(strings.Trim(name, "[]"))
	return err == nil && p.except.Match(spell(u.Path())) && !holdsDotSegment(u.Path())
}

func isACMEChallenge(path string) bool {
	return strings.HasPrefix(spell(path), "/.well-known/acme-challenge/") && !holdsDotSegment(path)
}

// holdsDotSegment counts %2F as a slash, as Caddy's path matcher does.
func holdsDotSegment(path string) bool {
	if hasEncodedSlash(path) {
		path = decodeSlashes.Replace(path)
	}
	return urlbyte.HasDotSegment(path)
}

// spell returns a path as patterns see it: after every spelling rule, on or off.
func spell(path string) string {
	spelled, _ := canon.All.Target(path)
	return spelled
}
