package plan

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func (p *planner) isGetOrHead() bool {
	return p.Method == http.MethodGet || p.Method == http.MethodHead
}

// getsComparablePage reports whether the client's own response will be what a probe's is: a whole page, for the path alone.
func (p *planner) getsComparablePage() bool {
	return p.Method == http.MethodGet && !page.IsPartialOrConditional(p.Header) && !p.hasQuery()
}

// hasQuery reports whether the origin gets a query that may change the page.
func (p *planner) hasQuery() bool {
	if !match.HasOtherThanTracking(p.URL.Query()) {
		return false
	}
	if p.Policy.Active()&(rules.IgnoreParams|rules.DropParams|rules.KeepParams|rules.DropDefaults|rules.DropEmpty) == 0 {
		return true
	}
	upstream, _ := p.Policy.Canonical(p.URL, p.Skip|rules.Redirects|rules.Shape)
	return match.HasOtherThanTracking(upstream.Query())
}

func (p *planner) client() verify.Client {
	return verify.Client{Header: p.Header, HasQuery: p.hasQuery(), HasCertificate: p.HasCertificate}
}

func (p *planner) isStranger() bool {
	client := p.client()
	return client.IsStranger()
}

// speaks reports whether a verdict may move this client without its own request going to the origin.
func (p *planner) speaks(verdict *verify.Verdict) bool {
	client := verify.Client{Header: p.Header}
	if verdict.IsForStrangers() {
		client = p.client() // only then does the query matter, which takes some work to read
	}
	return verdict.SpeaksFor(&client)
}

// bearsOut reports whether the client's own response may give way to a verdict's move.
func (p *planner) bearsOut(q *verify.Question, verdict *verify.Verdict, own *Own) bool {
	speaks := p.speaks(verdict)
	if !speaks {
		own = p.afterErrorRoutes(own)
	}
	if whyUnclear(own) != 0 {
		return false
	}
	var answer *missing.Answer
	if !own.Missing() && !own.Unhandled {
		answer = p.missing(q.From)
	}
	client := p.client()
	seen := verify.Own{
		Response: own.Response, HasQuery: client.HasQuery, HasCredentials: client.HasCredentials(), AgreesWithProbe: speaks,
		Bodiless: p.Method == http.MethodHead || own.Status == http.StatusNotModified || own.Status == http.StatusPartialContent,
	}
	if own.OK() && !seen.Bodiless && verdict.NeedsBody(own.Status, own.Header, answer) {
		p.withBody(own)
	}
	if location, redirects := own.Redirect(); redirects {
		seen.KeepsQuery = p.keepsQuery(location)
	}
	if verdict.BearsOut(seen, answer) {
		p.gaveWay = true
		return true
	}
	// The probes asked as this client did, and got something else. They may be getting a bot challenge.
	if speaks && !p.wasRespelled && !seen.Bodiless && p.isStranger() {
		p.found.Contradicted = new(*q)
	}
	return false
}

// whyUnclear says why nothing follows from a client's own response, or returns 0.
func whyUnclear(own *Own) verify.Unverified {
	switch {
	case page.IsFault(own.Status):
		return verify.Fault
	case page.IsStream(own.Header):
		return verify.Unclear
	}
	return 0
}

// keepsQuery reports whether the origin would get the same query in the end from a Location as from the request.
func (p *planner) keepsQuery(location canon.URL) bool {
	upstreamQuery := func(u canon.URL) string {
		u, _ = p.Policy.Canonical(weburl.Respell(u), p.Skip|rules.Redirects)
		return u.Query()
	}
	return upstreamQuery(location) == upstreamQuery(p.URL)
}
