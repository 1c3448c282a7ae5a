package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/robots"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Robots returns the robots.txt of a URL's host. A missing one allows everything.
// It is an error when the server fails, which forbids all crawling (section 2.3.1.4).
func (c *Client) Robots(ctx context.Context, u canon.URL) (*robots.File, error) {
	u.User, u.Target = "", "/robots.txt"
	t := Follow(ctx, func(ctx context.Context, u canon.URL) (*page.Response, error) { return c.Read(ctx, u, robots.MaxBytes) }, u)
	switch r := t.Response; {
	case errors.Is(t.Err, ErrLoop), errors.Is(t.Err, ErrOffSite):
	case t.Err != nil:
		return nil, fmt.Errorf("%s: %w", u, t.Err)
	case page.IsFault(r.Status):
		return nil, fmt.Errorf("%s answers %d, which tells crawlers to keep off the whole site: make it answer 200 or 404", u, r.Status)
	case r.OK() && r.Truncated:
		return robots.Parse(r.Body[:bytes.LastIndexAny(r.Body, "\r\n")+1]), nil
	case r.OK():
		return robots.Parse(r.Body), nil
	}
	return &robots.File{}, nil
}
