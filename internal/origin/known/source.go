// Package known holds the paths that a site says are real: the guard's routes and sitemaps.
package known

import (
	"context"
	"sync/atomic"

	"github.com/caddycanonical/caddy-canonical/internal/origin/watch"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Source holds the last good lists of a policy that has a guard. It is safe for concurrent use.
type Source struct {
	local atomic.Pointer[route.Set] // from the options and files
	files *watch.Files
	// Origin holds the sitemaps of sitemap_url. It is nil without that option.
	Origin *OriginSitemaps
}

// Load reads the routes and files. Its error names the file and line.
func Load(policy *rules.Policy) (*Source, error) {
	s := &Source{}
	read := func(opening func(name string)) (*route.Set, error) { return load(policy, opening) }
	var err error
	s.files, err = watch.Load(read, s.local.Store)
	if err != nil {
		return nil, err
	}
	if targets := policy.Config().Guard.SitemapURL; len(targets) > 0 {
		s.Origin = &OriginSitemaps{policy: policy, targets: targets, hasOneSite: policy.Active()&rules.Host != 0}
	}
	return s, nil
}

// Lookup says how well a path on a host is known.
func (s *Source) Lookup(host, path string) route.Match {
	found := s.local.Load().Lookup(path)
	if found == route.Exact || s.Origin == nil {
		return found
	}
	if listed := s.Origin.listed(host); listed != nil {
		return max(found, listed.Lookup(path))
	}
	return found
}

// Complete reports whether every list for a host has been read.
func (s *Source) Complete(host string) bool { return s.Origin == nil || s.Origin.listed(host) != nil }

// Empty reports whether no path is known, and none is to come from the origin.
func (s *Source) Empty() bool { return s.Origin == nil && s.local.Load().Empty() }

// Watch reads the files again whenever they change, until ctx ends. It calls
// warn once for each way in which they are broken.
func (s *Source) Watch(ctx context.Context, warn func(error)) { s.files.Watch(ctx, warn) }
