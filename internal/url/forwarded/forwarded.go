// Package forwarded reads what a trusted proxy says of a request.
package forwarded

import (
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Read amends a trusted proxy's request. It takes the scheme that the first
// proxy saw and, with trustHost, the host that the last one gave.
func Read(r *rules.Request, trustHost bool) {
	r.Source = rules.FromProxy
	if scheme := Scheme(r.Header); scheme != "" {
		r.URL.Scheme = scheme
	}
	if !trustHost {
		return
	}
	if host := Host(r.Header); host != "" {
		r.URL.Host, r.Source = host, rules.FromForwardedHost
	}
}

// Scheme returns "http" or "https" as the headers tell it, or "" if they do not.
// CloudFront's own header comes first, since a load balancer behind CloudFront
// puts the scheme of the inner connection in X-Forwarded-Proto.
func Scheme(h http.Header) string {
	var told string
	if values := h["Cloudfront-Forwarded-Proto"]; len(values) > 0 {
		told = values[0]
	} else if values := h["X-Forwarded-Proto"]; len(values) > 0 {
		told, _, _ = strings.Cut(values[0], ",")
	} else if values := h["Forwarded"]; len(values) > 0 {
		told, _ = parameter(values, "proto")
	}
	told = strings.TrimSpace(told)
	switch {
	case strings.EqualFold(told, "https"), strings.EqualFold(told, "wss"):
		return "https"
	case strings.EqualFold(told, "http"), strings.EqualFold(told, "ws"):
		return "http"
	}
	return ""
}

// Host returns the host that the last proxy gave, or "" if there is no valid one.
func Host(h http.Header) string {
	var host string
	if values := h["X-Forwarded-Host"]; len(values) > 0 {
		list := values[len(values)-1]
		host = strings.TrimSpace(list[strings.LastIndexByte(list, ',')+1:])
	} else {
		_, host = parameter(h["Forwarded"], "host")
	}
	if host == "" {
		return ""
	}
	if _, _, err := canon.All.Host("https", host); err != nil || !httpguts.ValidHostHeader(host) {
		return ""
	}
	return host
}

// parameter returns the first and the last value that Forwarded headers give a
// name (RFC 7239 section 4). No proto or host holds a comma or a semicolon, so
// those separate even inside quotes.
func parameter(headers []string, name string) (first, last string) {
	isSeparator := func(c rune) bool { return c == ',' || c == ';' }
	for _, header := range headers {
		for pair := range strings.FieldsFuncSeq(header, isSeparator) {
			key, value, _ := strings.Cut(pair, "=")
			if !strings.EqualFold(strings.TrimSpace(key), name) {
				continue
			}
			last = strings.Trim(value, "\" \t")
			if first == "" {
				first = last
			}
		}
	}
	return first, last
}

// proxyHeaders are those that proxies and CDNs add, and browsers never send.
var proxyHeaders = []string{"X-Forwarded-For", "Forwarded", "Via", "Cdn-Loop", "X-Real-Ip", "Cf-Visitor", "X-Amz-Cf-Id", "Fastly-Client-Ip", "X-Varnish"}

// LooksProxied reports whether a request has passed a proxy, by its own word.
func LooksProxied(h http.Header) bool {
	for _, name := range proxyHeaders {
		if len(h[name]) > 0 {
			return true
		}
	}
	return false
}
