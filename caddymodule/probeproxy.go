package caddymodule

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
)

// probeProxy is the copy of a reverse_proxy through which probes go. It picks among the real
// upstreams by their real health, but no health check sees its requests, and it leaves room for clients.
type probeProxy struct {
	proxy  reverseproxy.Handler
	choose reverseproxy.Selector
	// maxConns is the transport's max_conns_per_host, or 0.
	maxConns int
}

func newProbeProxy(original *reverseproxy.Handler, responseHandlers []caddyhttp.ResponseHandler) *probeProxy {
	p := &probeProxy{proxy: *original, choose: original.LoadBalancing.SelectionPolicy}
	balancing := *original.LoadBalancing
	balancing.SelectionPolicy = p
	p.proxy.LoadBalancing, p.proxy.HandleResponse, p.proxy.Transport = &balancing, responseHandlers, quietTransport{original.Transport}
	if transport, isHTTP := original.Transport.(*reverseproxy.HTTPTransport); isHTTP {
		p.maxConns = transport.MaxConnsPerHost
	}
	return p
}

// seatKey holds a pointer to the function that frees a probe's seat.
type seatKey struct{}

func (p *probeProxy) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	leave := func() {}
	defer func() { leave() }()
	// The request is changed in place, since Caddy's placeholders point at it.
	*r = *r.WithContext(context.WithValue(r.Context(), seatKey{}, &leave))
	return p.proxy.ServeHTTP(w, r, caddyhttp.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		leave() // forward_auth has had its answer
		return next.ServeHTTP(w, r)
	}))
}

// busyPause is how long a probe waits for the clients of an upstream to become fewer. The
// client that went first may just be giving up its place.
const busyPause = 50 * time.Millisecond

// Select returns an upstream with a real one's address and counts of its own, which nobody reads.
func (p *probeProxy) Select(pool reverseproxy.UpstreamPool, r *http.Request, w http.ResponseWriter) *reverseproxy.Upstream {
	leave := r.Context().Value(seatKey{}).(*func())
	(*leave)() // after a try that failed
	for start := time.Now(); slices.ContainsFunc(pool, (*reverseproxy.Upstream).Healthy) && r.Context().Err() == nil; time.Sleep(2 * time.Millisecond) {
		isBusy := true
		if chosen := p.choose.Select(pool, r, w); chosen != nil {
			var free func()
			free, isBusy = process.Seats.Take(chosen.Dial, chosen.NumRequests(), p.capOf(chosen))
			if free != nil {
				*leave = sync.OnceFunc(free)
				return &reverseproxy.Upstream{Dial: chosen.Dial, Host: new(reverseproxy.Host)}
			}
		}
		if isBusy && time.Since(start) > busyPause {
			probe.RecorderOf(r).Decline()
		}
	}
	return nil
}

// capOf returns how many requests an upstream may have at once, or 0 for any number.
func (p *probeProxy) capOf(u *reverseproxy.Upstream) int {
	if u.MaxRequests > 0 && p.maxConns > 0 {
		return min(u.MaxRequests, p.maxConns)
	}
	return max(u.MaxRequests, p.maxConns)
}

// quietTransport ends a body where its probe has read enough. The proxy would
// otherwise take that for a client that has gone, and log a warning.
type quietTransport struct{ http.RoundTripper }

func (t quietTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	if err == nil && response.StatusCode != http.StatusSwitchingProtocols {
		response.Body = quietBody{response.Body, probe.RecorderOf(r)}
	}
	return response, err
}

// ProxyProtocolEnabled implements [reverseproxy.ProxyProtocolTransport].
func (t quietTransport) ProxyProtocolEnabled() bool {
	inner, canTell := t.RoundTripper.(reverseproxy.ProxyProtocolTransport)
	return canTell && inner.ProxyProtocolEnabled()
}

type quietBody struct {
	io.ReadCloser
	recorder *probe.Recorder
}

func (b quietBody) Read(p []byte) (int, error) {
	if b.recorder.HasEnough() {
		return 0, io.EOF
	}
	return b.ReadCloser.Read(p)
}
