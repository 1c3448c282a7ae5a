package edge

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/forwarded"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// exchange is a request as its client sent it.
type exchange struct {
	rules.Request
	proxyRead bool
}

// read fills in x, or reports false for a request that has no URL to judge:
// CONNECT, "*", an empty Host, or one of Caddy's own.
func (x *exchange) read(server Server, r *http.Request) bool {
	var target string
	x.Method, target = server.Original(r)
	if target != "" && target[0] != '/' {
		_, target = weburl.SplitAbsolute(target)
	}
	if target == "" || r.Host == "" || x.Method == http.MethodConnect {
		return false
	}
	x.Header, x.URL.Scheme, x.URL.Host, x.URL.Target = r.Header, "http", r.Host, target
	if r.TLS != nil {
		x.URL.Scheme = "https"
	}
	return true
}

// proxyCouldMatter reports whether a proxy's word on scheme or host could make a
// rule fire on a request that looks clean. Asking whether it is trusted costs more than this.
func (e *Engine) proxyCouldMatter(r *http.Request) bool {
	return e.config.TrustForwardedHost || (e.config.Scheme != "" || strings.IndexByte(r.Host, ':') >= 0) && forwarded.Scheme(r.Header) != ""
}

// readProxy amends x with what a trusted proxy says of it. A second call does nothing.
func (x *exchange) readProxy(e *Engine, r *http.Request) {
	if x.proxyRead {
		return
	}
	x.proxyRead = true
	if e.server.Trusted(r) {
		forwarded.Read(&x.Request, e.config.TrustForwardedHost)
	}
}

func (x *exchange) isGetOrHead() bool {
	return x.Method == http.MethodGet || x.Method == http.MethodHead
}

// pathOf is [canon.URL.Path] without the copy of the URL, which shows on a clean request.
func pathOf(target string) string {
	if i := strings.IndexByte(target, '?'); i >= 0 {
		return target[:i]
	}
	return target
}

// proxyOf returns how the request's trusted proxy addresses the server, or nil if it has none.
func (x *exchange) proxyOf(r *http.Request) *probe.Proxy {
	if x.Source == rules.FromClient {
		return nil
	}
	proxy := &probe.Proxy{TLS: r.TLS != nil, UsesForwarded: len(r.Header["X-Forwarded-Host"]) == 0}
	if x.Source == rules.FromForwardedHost {
		proxy.Host = r.Host
	} else {
		proxy.ForwardedHost = forwarded.Host(r.Header)
	}
	return proxy
}

// entranceOf returns the way by which probes follow a request.
func (e *Engine) entranceOf(r *http.Request, proxy *probe.Proxy) probe.Entrance {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return probe.Entrance{Routes: e.server.QuietRoutes(r), LocalAddr: local, Proxy: proxy, Client: e.server.ClientIP(r)}
}

// setHost makes later handlers see another public host.
func (x *exchange) setHost(r *http.Request, host string) {
	if x.Source == rules.FromForwardedHost {
		r.Header.Set("X-Forwarded-Host", host)
	} else {
		r.Host = host
	}
}

// rewriteQuery makes every later handler see the query of another target. What an
// earlier handler has changed stays as that handler made it.
func rewriteQuery(server Server, r *http.Request, target string) {
	original := server.OriginalURL(r)
	if r.URL.RawQuery != original.RawQuery {
		return
	}
	_, originalTarget := server.Original(r)
	wasRewritten := r.RequestURI != originalTarget
	setQuery(r.URL, target)
	setQuery(original, target)
	r.RequestURI = target
	if wasRewritten {
		r.RequestURI = r.URL.RequestURI()
	}
}

// setTarget makes a URL stand for a raw target.
func setTarget(u *url.URL, target string) {
	path, _, _ := strings.Cut(target, "?")
	// net/url drops a RawPath that is not fully escaped, and %2F with it.
	u.RawPath, _ = canon.Escape.Target(path)
	u.Path = urlbyte.Decode(path)
	setQuery(u, target)
}

func setQuery(u *url.URL, target string) {
	_, query, hasQuery := strings.Cut(target, "?")
	u.RawQuery, u.ForceQuery = query, hasQuery && query == ""
}
