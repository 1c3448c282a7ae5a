// Package probe asks a server what it would answer, without a network.
package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

const (
	// Patience is the longest that a client waits for probes.
	Patience = 2 * time.Second

	clientAddress = "192.0.2.1:1024" // RFC 5737
	// mark is kept in Request.Pattern, which no client can set and Caddy does not use.
	mark = "caddy-canonical probe"
)

// Is reports whether this package made the request.
func Is(r *http.Request) bool { return r.Pattern == mark }

// Entrance is the way into the server that a client's request took.
type Entrance struct {
	// Server is the top of the server's routes.
	Server http.Handler
	// LocalAddr is the address that the client connected to. It may be nil.
	LocalAddr net.Addr
	// ProxyHost is the Host that routes expect when a proxy gives the public
	// one in X-Forwarded-Host, and otherwise empty.
	ProxyHost string
}

// Get is a [page.Fetch]. The request holds nothing of any client's.
func (e Entrance) Get(ctx context.Context, u canon.URL) (*page.Response, error) {
	r := &http.Request{Header: http.Header{"User-Agent": {page.ProbeAgent}, "Accept": {page.Accept}}, RemoteAddr: clientAddress}
	if u.Scheme == "https" {
		name, _ := urlbyte.SplitHostPort(cmp.Or(e.ProxyHost, u.Host))
		r.TLS = &tls.ConnectionState{Version: tls.VersionTLS13, HandshakeComplete: true, ServerName: name}
	}
	if e.ProxyHost != "" {
		r.Header.Set("X-Forwarded-Host", u.Host)
	}
	return e.send(ctx, r, u)
}

// Repeat sends a client's own request again as a plain GET of u, to see the
// body that a HEAD, a range or a validator kept back.
func (e Entrance) Repeat(ctx context.Context, client *http.Request, u canon.URL) (*page.Response, error) {
	r := &http.Request{Header: client.Header.Clone(), RemoteAddr: client.RemoteAddr, TLS: client.TLS}
	for _, name := range []string{"Range", "If-Range", "If-None-Match", "If-Modified-Since", "Accept-Encoding", "Content-Length"} {
		delete(r.Header, name)
	}
	return e.send(ctx, r, u)
}

// send runs the request on a context of its own. On one derived from a
// client's, it would share that request's placeholders and route groups.
func (e Entrance) send(limit context.Context, r *http.Request, u canon.URL) (*page.Response, error) {
	r.Method, r.Proto, r.ProtoMajor, r.ProtoMinor = http.MethodGet, "HTTP/1.1", 1, 1
	r.Host, r.Body, r.Pattern = cmp.Or(e.ProxyHost, u.Host), http.NoBody, mark
	r.RequestURI, _ = canon.Escape.Target(u.Target)
	var err error
	if r.URL, err = url.ParseRequestURI(r.RequestURI); err != nil {
		return nil, err
	}
	// reverse_proxy aborts a failed copy by panicking only under a real server.
	ctx := context.WithValue(context.Background(), http.ServerContextKey, &http.Server{})
	if e.LocalAddr != nil {
		ctx = context.WithValue(ctx, http.LocalAddrContextKey, e.LocalAddr)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	w := &recorder{header: http.Header{}, full: cancel}
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil && !w.truncated {
				done <- fmt.Errorf("%w: %v", errAborted, cause)
			}
			close(done)
		}()
		e.Server.ServeHTTP(w, r.WithContext(ctx))
	}()
	select {
	case <-limit.Done():
		return nil, limit.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return w.response(u)
	}
}

var errAborted = errors.New("the handler gave up")
