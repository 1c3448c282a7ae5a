package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Sitemaps is the [sitemap.Store] of a client's site.
type Sitemaps struct {
	Client  *Client
	Context context.Context
	// Got, if set, sees each sitemap's response.
	Got func(name string, r *page.Response)
	// Skipped, if set, hears of each part that is on another site.
	Skipped func(index, loc string)
}

// StatusError is the error for a sitemap that is answered with this status.
type StatusError int

func (e StatusError) Error() string { return fmt.Sprint("answers ", int(e)) }

// Locate skips a part on another site.
func (s *Sitemaps) Locate(index, loc string) (string, error) {
	base, _ := canon.Parse(index)
	if u, ok := weburl.Resolve(base, loc); ok && s.Client.Owns(u) {
		return u.String(), nil
	}
	if s.Skipped != nil {
		s.Skipped(index, loc)
	}
	return "", sitemap.ErrSkip
}

// Open follows redirects. It reads a little past the size limit, for the reader to report.
func (s *Sitemaps) Open(name string) (io.ReadCloser, error) {
	u, err := canon.Parse(name)
	if err != nil {
		return nil, err
	}
	t := Follow(s.Context, func(ctx context.Context, u canon.URL) (*page.Response, error) {
		return s.Client.ReadPatiently(ctx, u, sitemap.MaxBytes+1<<20)
	}, u)
	switch {
	case errors.Is(t.Err, ErrLoop):
		return nil, t.Err
	case t.Err != nil:
		return nil, fmt.Errorf("cannot be fetched: %w", t.Err)
	case !t.Response.OK():
		return nil, StatusError(t.Response.Status)
	}
	if s.Got != nil {
		s.Got(name, t.Response)
	}
	return io.NopCloser(bytes.NewReader(t.Response.Body)), nil
}
