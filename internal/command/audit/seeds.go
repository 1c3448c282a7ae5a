package audit

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/format/robots"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

const maxSitemaps = 100

// seedReader gathers the site's own URLs from its sitemaps, within the audit's
// bounds. The sitemaps' faults are for sitemap check.
type seedReader struct {
	web.Sitemaps
	audit  *audit
	seeds  []canon.URL
	opened int
}

var errEnoughSeeds = errors.New("enough seeds")

func (a *audit) readSitemaps(ctx context.Context, file *robots.File, start canon.URL) []canon.URL {
	s := &seedReader{Sitemaps: web.Sitemaps{Client: a.client, Context: ctx}, audit: a}
	s.Skipped = func(string, string) {
		a.gaps.Add("a sitemap is on another site, so pages that only it lists were not crawled")
	}
	named := file.Sitemaps
	if len(named) == 0 {
		named = []string{"/sitemap.xml"}
	}
	visitor := sitemap.Visitor{Entry: s.addEntry, Problem: func(p *sitemap.Problem) error {
		// A site that names no sitemap may answer anything at the usual address.
		if p.Final && len(file.Sitemaps) > 0 {
			a.gaps.Add("a sitemap was not read to its end: sitemap check says why")
		}
		return nil
	}}
	for _, loc := range named {
		name, err := s.Locate(start.String(), loc)
		if err != nil || len(s.seeds) > a.MaxPages {
			continue
		}
		if source, err := s.Open(name); err == nil {
			before := len(s.seeds)
			_ = sitemap.Walk(name, source, s, visitor) // it fails only when there are enough
			if u, _ := canon.Parse(name); len(s.seeds) > before {
				a.sitemaps = append(a.sitemaps, u.Target)
			}
		}
	}
	return s.seeds
}

func (s *seedReader) addEntry(_ string, e sitemap.Entry) error {
	if u, err := canon.Parse(e.Loc); err == nil && !e.Part && s.Client.Owns(u) && len(e.Loc) <= maxURL {
		s.seeds, s.audit.listed = append(s.seeds, u), append(s.audit.listed, weburl.Respell(u).Path())
	}
	if len(s.seeds) > s.audit.MaxPages {
		return errEnoughSeeds
	}
	return nil
}

// Open implements [sitemap.Store].
func (s *seedReader) Open(name string) (io.ReadCloser, error) {
	u, _ := canon.Parse(name)
	if err := s.audit.mayRequest(s.Context, u); err != nil {
		return nil, err
	}
	s.opened++
	if s.opened > maxSitemaps || s.Client.Bytes() > s.audit.MaxBytes/2 {
		s.audit.gaps.Add(fmt.Sprintf("a sitemap was not read, since it is past the first %d or past half of --max-bytes", maxSitemaps))
		return nil, sitemap.ErrSkip
	}
	source, err := s.Sitemaps.Open(name)
	status, isStatus := errors.AsType[web.StatusError](err)
	isMissing := isStatus && !page.IsFault(int(status)) || errors.Is(err, web.ErrLoop)
	if err != nil && !isMissing && s.Context.Err() == nil {
		s.audit.gaps.Add("a sitemap could not be read, so pages that only it lists were not crawled")
	}
	return source, err
}
