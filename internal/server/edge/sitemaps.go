package edge

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/origin/known"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// sitemapTimeout bounds the fetching of one file, which a CMS may take long to write.
const sitemapTimeout = time.Minute

// sitemapReader fetches the sitemaps that sitemap_url and "listed_form url" name.
// Loading a configuration sends no request, so a client's request sets it going,
// and shows the way to the origin. No client waits for it.
type sitemapReader struct {
	engine *Engine
	ctx    context.Context
	guards *known.OriginSitemaps // nil without sitemap_url
	listed *known.Schedule       // nil without "listed_form url"
	// reading lets one set of files be in memory at a time, however many hosts there are.
	reading   sync.Mutex
	lastError string
}

// newSitemapReader returns nil for a policy that names no sitemap on the origin.
func newSitemapReader(ctx context.Context, e *Engine) *sitemapReader {
	s := &sitemapReader{engine: e, ctx: ctx}
	if e.guard != nil {
		s.guards = e.guard.Known.Origin
	}
	if len(e.policies.OriginPaths()) > 0 {
		s.listed = new(known.Schedule)
	}
	if s.guards == nil && s.listed == nil {
		return nil
	}
	return s
}

// readIfDue is called for each request that goes to the origin.
func (s *sitemapReader) readIfDue(r *http.Request, x *exchange) {
	life := s.engine.prober.Life
	if s.guards != nil && s.guards.Claim(x.URL.Host) {
		host := x.URL.Host
		s.start(r, *x, func(fetch known.Fetch) error { return s.guards.Read(host, life, fetch) })
	}
	if s.listed != nil && s.listed.Claim() {
		read := func(fetch known.Fetch) error { return s.engine.policies.ReadOrigin(fetch) }
		s.start(r, *x, func(fetch known.Fetch) error { return s.listed.Run(life, fetch, read) })
	}
}

func (s *sitemapReader) start(r *http.Request, x exchange, read func(known.Fetch) error) {
	x.readProxy(s.engine, r)
	entrance, site := s.engine.entranceOf(r, x.proxyOf(r)), x.URL
	go func() {
		s.reading.Lock()
		defer s.reading.Unlock()
		var err error
		defer s.report(&err)
		defer page.Recover(&err)
		err = read(func(target string) (io.ReadCloser, error) { return s.fetch(entrance, weburl.WithTarget(site, target)) })
	}()
}

// report warns once of each way in which a sitemap fails.
func (s *sitemapReader) report(err *error) {
	if *err == nil {
		s.lastError = ""
		return
	}
	if s.ctx.Err() == nil && (*err).Error() != s.lastError {
		s.lastError = (*err).Error()
		s.engine.log.logger.Warn("cannot read a sitemap from the origin; the last good list stays", zap.Error(*err))
	}
}

// fetch follows a few redirects within the site, as from /sitemap.xml to /wp-sitemap.xml or from www to the bare name.
func (s *sitemapReader) fetch(entrance probe.Entrance, u canon.URL) (io.ReadCloser, error) {
	const maxRedirects = 3
	ctx, cancel := context.WithTimeout(s.ctx, sitemapTimeout)
	defer cancel()
	for hops := 0; ; hops++ {
		r, err := s.engine.prober.Read(ctx, entrance, u, sitemap.MaxBytes)
		if err != nil {
			return nil, err
		}
		location, redirects := r.Redirect()
		switch {
		case redirects && hops < maxRedirects && weburl.SameSite(location.Host, u.Host):
			_, port := urlbyte.SplitHostPort(u.Host) // the origin names the port behind the proxy
			u.Host, u.Target = weburl.HostName(location.Host)+port, location.Target
		case r.Truncated:
			return nil, fmt.Errorf("is larger than the %d MB that a sitemap may have", sitemap.MaxBytes>>20)
		case r.Status != http.StatusOK || r.Unhandled:
			return nil, fmt.Errorf("answers %d, and no sitemap", r.Status)
		default:
			return io.NopCloser(bytes.NewReader(r.Body)), nil
		}
	}
}
