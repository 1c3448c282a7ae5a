// Package forwarded reads what a trusted proxy says of a request.
package forwarded

import (
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Read amends a trusted proxy's request. It takes the scheme that the first
// proxy saw and, with trustHost, the host that the last one gave.
func Read(x *rules.Request, trustHost bool) {
	x.Source = rules.FromProxy
	if values := x.Header["X-Forwarded-Proto"]; len(values) > 0 {
		first, _, _ := strings.Cut(values[0], ",")
		switch first = strings.TrimSpace(first); {
		case strings.EqualFold(first, "https"), strings.EqualFold(first, "wss"):
			x.URL.Scheme = "https"
		case strings.EqualFold(first, "http"), strings.EqualFold(first, "ws"):
			x.URL.Scheme = "http"
		}
	}
	if !trustHost {
		return
	}
	if values := x.Header["X-Forwarded-Host"]; len(values) > 0 {
		list := values[len(values)-1]
		host := strings.TrimSpace(list[strings.LastIndexByte(list, ',')+1:])
		if _, _, err := canon.All.Host(x.URL.Scheme, host); err == nil && httpguts.ValidHostHeader(host) {
			x.URL.Host, x.Source = host, rules.FromForwardedHost
		}
	}
}
