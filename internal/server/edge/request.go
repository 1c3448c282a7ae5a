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
	original   *url.URL
	requestURI string
	// rewritten reports that an earlier handler has changed the target.
	rewritten bool
	proxyRead bool
}

// read fills in x, or reports false for a request that has no URL to judge:
// CONNECT, "*", an empty Host, or one of Caddy's own.
func (e *Engine) read(r *http.Request, x *exchange) bool {
	x.Method, x.requestURI, x.original = e.server.Original(r)
	target := x.requestURI
	if target == "" || r.Host == "" || x.Method == http.MethodConnect {
		return false
	}
	if target[0] != '/' {
		if _, target = weburl.SplitAbsolute(target); target == "" {
			return false
		}
	}
	x.Header, x.URL.Scheme, x.URL.Host, x.URL.Target = r.Header, "http", r.Host, target
	if r.TLS != nil {
		x.URL.Scheme = "https"
	}
	return true
}

// readProxy amends x with what a trusted proxy says of it. A second call does nothing.
func (e *Engine) readProxy(r *http.Request, x *exchange) {
	if x.proxyRead {
		return
	}
	if x.proxyRead = true; e.server.Trusted(r) {
		forwarded.Read(&x.Request, e.config.TrustForwardedHost)
	} else if r.TLS == nil && e.config.Scheme != "" && len(r.Header["X-Forwarded-Proto"]) > 0 {
		e.log.untrustedProxy(r.RemoteAddr)
	}
}

// isClean reports whether a request is certain to be passed as it is, unwatched.
// It asks about a proxy only where another scheme or host could make a rule fire.
func (e *Engine) isClean(r *http.Request, x *exchange) bool {
	if e.config.TrustForwardedHost || (e.config.Scheme != "" || strings.IndexByte(r.Host, ':') >= 0) && len(r.Header["X-Forwarded-Proto"]) > 0 {
		e.readProxy(r, x)
	}
	return !e.addsHeaders && e.policy.Declared().Clean(&x.URL) && (e.guard == nil || e.guard.Ignores(&x.URL, x.Header))
}

// caller returns a caller that takes only cached answers until it is given a context.
func (e *Engine) caller(r *http.Request, x *exchange) probe.Caller {
	var c probe.Caller
	c.Server, _ = e.server.Top(r)
	c.LocalAddr, _ = r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if x.Source == rules.FromForwardedHost {
		c.ProxyHost = r.Host
	}
	return c
}

// rewrite makes every later handler see the request under another URL. What an
// earlier handler has changed stays as that handler made it.
func (x *exchange) rewrite(r *http.Request, to canon.URL) {
	if to.Host != x.URL.Host && x.Source == rules.FromForwardedHost {
		r.Header.Set("X-Forwarded-Host", to.Host)
	} else if to.Host != x.URL.Host {
		r.Host = to.Host
	}
	if to.Target == x.URL.Target {
		return
	}
	path, query, hasQuery := strings.Cut(to.Target, "?")
	if r.URL.RawQuery == x.original.RawQuery {
		r.URL.RawQuery, r.URL.ForceQuery = query, hasQuery && query == ""
		x.original.RawQuery, x.original.ForceQuery = r.URL.RawQuery, r.URL.ForceQuery
	}
	if x.rewritten {
		r.RequestURI = r.URL.RequestURI()
		return
	}
	if path != x.URL.Path() {
		// net/url drops a RawPath that is not fully escaped, and %2F with it.
		r.URL.RawPath, _ = canon.Escape.Target(path)
		r.URL.Path = urlbyte.Decode(path)
		x.original.Path, x.original.RawPath = r.URL.Path, r.URL.RawPath
	}
	r.RequestURI = to.Target
}
