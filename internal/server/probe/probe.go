// Package probe asks a server what it would answer, without a network, and keeps the answers.
package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

const clientAddress = "192.0.2.1:1024" // RFC 5737

// The marks are kept in Request.Pattern, which no client can set and Caddy does not use.
const (
	mark        = "caddy-canonical probe"
	proxiedMark = "caddy-canonical probe through a trusted proxy"
)

// Is reports whether this package made the request.
func Is(r *http.Request) bool { return r.Pattern == mark || r.Pattern == proxiedMark }

// IsProxied reports whether a probe is to count as coming from a trusted proxy, as its client's request did.
func IsProxied(r *http.Request) bool { return r.Pattern == proxiedMark }

// Entrance is the way into the server that a client's request took. A probe
// takes the same way, so that routes and origin choose the same site for it.
type Entrance struct {
	// Routes is the top of the server's routes, where a request is neither logged nor counted.
	Routes http.Handler
	// LocalAddr is the address that the client connected to. It may be nil.
	LocalAddr net.Addr
	// Proxy is set if the request came from a trusted proxy.
	Proxy *Proxy
	// Client is the client's IP address. It only chooses whose share of the rate pays.
	Client string
}

// Proxy is how a trusted proxy addresses the server.
type Proxy struct {
	// TLS reports whether its own connection is encrypted.
	TLS bool
	// Host is its Host header, if the policy reads the public host from X-Forwarded-Host.
	Host string
	// ForwardedHost is its X-Forwarded-Host, if the policy does not. The origin still may.
	ForwardedHost string
	// UsesForwarded reports that it names the host in Forwarded instead.
	UsesForwarded bool
}

func (p *Proxy) nameHost(h http.Header, host string) {
	if p.UsesForwarded {
		h.Set("Forwarded", `host="`+host+`"`)
	} else {
		h.Set("X-Forwarded-Host", host)
	}
}

// Key returns the cache key of a question about a URL's path.
func (e *Entrance) Key(kind string, u canon.URL) cache.Key {
	key := cache.Key{Kind: kind, Scheme: u.Scheme, Host: u.Host, Path: u.Path()}
	if e.Proxy != nil {
		key.Via = e.Proxy.Host + e.Proxy.ForwardedHost // at most one is set
	}
	return key
}

// Get is a [page.Fetch].
func (e Entrance) Get(ctx context.Context, u canon.URL) (*page.Response, error) {
	r := e.anonymousRequest(u)
	r.Header.Set("Accept-Encoding", "identity") // or reverse_proxy has the origin pack the page, only to unpack it
	return e.send(ctx, r, u, page.MaxBody)
}

// Read is [Entrance.Get] for a large file, with another limit on the body.
func (e Entrance) Read(ctx context.Context, u canon.URL, limit int) (*page.Response, error) {
	return e.send(ctx, e.anonymousRequest(u), u, limit)
}

// anonymousRequest returns a request that holds nothing of any client's.
func (e Entrance) anonymousRequest(u canon.URL) *http.Request {
	r := &http.Request{
		Host: u.Host, RemoteAddr: clientAddress, Pattern: mark,
		// A cache among the routes must not give a client the answer that an outsider got.
		Header: http.Header{"User-Agent": {page.ProbeAgent}, "Accept": {page.Accept}, "Cache-Control": {"no-store"}},
	}
	encrypted := u.Scheme == "https"
	if proxy := e.Proxy; proxy != nil {
		r.Pattern, encrypted = proxiedMark, proxy.TLS
		r.Header.Set("X-Forwarded-Proto", u.Scheme)
		if proxy.Host != "" {
			r.Host = proxy.Host
			proxy.nameHost(r.Header, u.Host)
		} else if proxy.ForwardedHost != "" {
			proxy.nameHost(r.Header, proxy.ForwardedHost)
		}
	}
	if encrypted {
		name, _ := urlbyte.SplitHostPort(r.Host)
		r.TLS = &tls.ConnectionState{Version: tls.VersionTLS13, HandshakeComplete: true, ServerName: name}
	}
	return r
}

// Repeat sends a client's own request again as a plain GET of u, to see a body
// that a HEAD, a range, a validator or an error route kept from view. It goes through the
// routes again, so the caller must know that the handlers before ours are harmless twice.
func (e Entrance) Repeat(ctx context.Context, client *http.Request, u canon.URL) (*page.Response, error) {
	r := &http.Request{Host: client.Host, Header: client.Header.Clone(), RemoteAddr: client.RemoteAddr, TLS: client.TLS, Pattern: mark}
	for _, name := range append([]string{"Accept-Encoding", "Content-Length"}, page.PartialOrConditional...) {
		delete(r.Header, name)
	}
	return e.send(ctx, r, u, page.MaxBody)
}

// send runs the request on a context of its own. On one derived from a
// client's, it would share that request's placeholders and route groups.
func (e Entrance) send(deadline context.Context, r *http.Request, u canon.URL, limit int) (*page.Response, error) {
	r.Method, r.Proto, r.ProtoMajor, r.ProtoMinor, r.Body = http.MethodGet, "HTTP/1.1", 1, 1, http.NoBody
	r.RequestURI, _ = canon.Escape.Target(u.Target)
	var err error
	r.URL, err = url.ParseRequestURI(r.RequestURI)
	if err != nil {
		return nil, err
	}
	// reverse_proxy aborts a failed copy by panicking only under a real server.
	ctx := context.WithValue(context.Background(), http.ServerContextKey, &http.Server{})
	if e.LocalAddr != nil {
		ctx = context.WithValue(ctx, http.LocalAddrContextKey, e.LocalAddr)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	w := &Recorder{header: http.Header{}, limit: limit, stop: cancel}
	ctx = context.WithValue(ctx, recorderKey{}, w)
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil && !w.HasEnough() {
				done <- fmt.Errorf("%w: %v", errAborted, cause)
			}
			close(done)
		}()
		e.Routes.ServeHTTP(w, r.WithContext(ctx))
	}()
	select {
	case <-deadline.Done():
		return nil, deadline.Err()
	case err := <-done:
		switch {
		case w.declined.Load():
			return nil, page.ErrRate
		case err != nil:
			return nil, err
		}
		return w.response(u)
	}
}

var errAborted = errors.New("the handler gave up")
