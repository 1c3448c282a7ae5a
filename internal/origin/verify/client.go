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
var harmlessHeaders = setOf(`Accept Accept-Charset Accept-Encoding Accept-Language Alt-Used Amp-Cache-Transform Available-Dictionary
	A-Im Cache-Control Connection Content-Length Device-Memory Dictionary-Id Dnt Downlink Dpr Early-Data Ect From Http2-Settings
	If-Modified-Since If-None-Match If-Range Keep-Alive Max-Forwards Pragma Priority Proxy-Connection Purpose Range Referer Rtt
	Save-Data Service-Worker-Navigation-Preload Signature-Agent Te Upgrade-Insecure-Requests User-Agent Viewport-Width Width
	X-Client-Data X-Moz X-Purpose

	B3 Baggage Cdn-Loop Client-Ip Forwarded Newrelic Request-Context Request-Id Sentry-Trace Surrogate-Capability Traceparent
	Tracestate True-Client-Ip Uber-Trace-Id Via X-Amz-Cf-Id X-Amzn-Trace-Id X-Appgw-Trace-Id X-Arr-Log-Id X-Client-Ip
	X-Cloud-Trace-Context X-Cluster-Client-Ip X-Correlation-Id X-Country-Code X-Forwarded-For X-Forwarded-Host X-Forwarded-Port
	X-Forwarded-Prefix X-Forwarded-Proto X-Forwarded-Protocol X-Forwarded-Scheme X-Forwarded-Server X-Forwarded-Ssl
	X-Original-Forwarded-For X-Original-Host X-Real-Ip X-Request-Id X-Request-Start X-Scheme X-Timer X-Varnish

	Akamai-Origin-Hop Akamai-Grn X-Akamai-Config-Log-Detail X-Akamai-Edgescape
	Cf-Connecting-Ip Cf-Connecting-Ipv6 Cf-Connecting-O2o Cf-Device-Type Cf-Ew-Via Cf-Metro-Code Cf-Postal-Code Cf-Pseudo-Ipv4
	Cf-Ray Cf-Region Cf-Region-Code Cf-Timezone Cf-Visitor Cf-Warp-Tag-Id Cf-Worker
	X-Azure-Clientip X-Azure-Fdid X-Azure-Ja4-Fingerprint X-Azure-Ref X-Azure-Requestchain X-Azure-Requestchainv2 X-Azure-Socketip`)

// harmlessPrefixes leave out the families that also hold a login, such as Cf-Access-* and X-Forwarded-User.
var harmlessPrefixes = []string{"Sec-", "Cf-Ip", "Cloudfront-", "Fastly-", "Fly-", "X-B3-", "X-Datadog-", "X-Envoy-", "X-Vercel-Ip-"}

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
