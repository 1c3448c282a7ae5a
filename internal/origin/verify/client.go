package verify

import (
	"net/http"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Client is what tells a request from a probe.
type Client struct {
	Header http.Header
	// HasQuery reports a query, tracking and ignored parameters aside.
	HasQuery bool
	// HasCertificate reports that the client showed a TLS certificate.
	HasCertificate bool
}

// IsStranger reports whether the request, like a probe, has no query and no credentials.
func (c *Client) IsStranger() bool { return !c.HasQuery && !c.HasCredentials() }

// HasCredentials reports whether the request could carry a login. Any header may
// do so, as X-Api-Key and Cf-Access-Jwt-Assertion do, so only those that
// browsers, crawlers and proxies send for everybody are taken to be harmless.
func (c *Client) HasCredentials() bool {
	for name := range c.Header {
		if !isHarmless(name) {
			return true
		}
	}
	return c.HasCertificate
}

//nolint:misspell // ECT is a client hint
var harmlessHeaders = setOf(`Accept Accept-Charset Accept-Encoding Accept-Language Cache-Control Connection Content-Length
	Device-Memory Dnt Downlink Dpr Early-Data Ect From If-Modified-Since If-None-Match If-Range Keep-Alive Pragma Priority Purpose
	Range Referer Rtt Save-Data Te Upgrade-Insecure-Requests User-Agent Viewport-Width Width
	Baggage Cdn-Loop Forwarded Surrogate-Capability Traceparent Tracestate True-Client-Ip Via X-Amz-Cf-Id X-Amzn-Trace-Id
	X-Azure-Ref X-Cloud-Trace-Context X-Forwarded-For X-Forwarded-Host X-Forwarded-Port X-Forwarded-Proto X-Forwarded-Scheme
	X-Forwarded-Server X-Forwarded-Ssl X-Real-Ip X-Request-Id X-Request-Start X-Scheme X-Timer X-Varnish
	Cf-Connecting-Ip Cf-Ew-Via Cf-Ipcountry Cf-Ray Cf-Visitor`)

var harmlessPrefixes = []string{"Sec-", "Cloudfront-", "Fastly-", "Fly-", "X-B3-"}

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

func isHarmless(name string) bool {
	return harmlessHeaders[name] || slices.ContainsFunc(harmlessPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// agreesOn reports whether the client sent what a probe sends in each of the headers.
func (c *Client) agreesOn(vary []string) bool {
	for _, name := range vary {
		sent := strings.Join(c.Header[name], ",")
		switch name {
		case "*", "User-Agent":
			return false
		case "Accept":
			if sent != page.Accept {
				return false
			}
		default:
			if sent != "" {
				return false
			}
		}
	}
	return true
}

// sameForAll are the headers on which a probe always agrees with its client, or that change no page.
var sameForAll = setOf("Accept-Encoding Host X-Forwarded-Host X-Forwarded-Proto")

// varyOf returns the headers that any of the responses depends on.
func varyOf(responses ...*page.Response) []string {
	var names []string
	for _, r := range responses {
		for name := range strings.SplitSeq(strings.Join(r.Header["Vary"], ","), ",") {
			name = http.CanonicalHeaderKey(strings.TrimSpace(name))
			if name != "" && !sameForAll[name] && !slices.Contains(names, name) {
				names = append(names, strings.Clone(name))
			}
		}
	}
	return names
}
