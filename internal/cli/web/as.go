package web

import (
	"context"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

type hostKey struct{}

// GetAs sends the client's own site a request whose Host header is that of u.
func (c *Client) GetAs(ctx context.Context, u canon.URL) (*page.Response, error) {
	own := u
	own.Scheme, own.Host = c.Site.Scheme, c.Site.Host
	r, err := c.Get(context.WithValue(ctx, hostKey{}, u.Host), own)
	if r != nil {
		r.URL = u
	}
	return r, err
}

// hostAsked returns the Host header for a request to u.
func hostAsked(ctx context.Context, u canon.URL) string {
	if host, ok := ctx.Value(hostKey{}).(string); ok {
		return host
	}
	return u.Host
}
