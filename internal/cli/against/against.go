// Package against puts the server's questions to a live site, for the commands
// that take --against. It drives the server's own planner.
package against

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Probe is one request that was sent, with its answer.
type Probe struct {
	URL      string `json:"url"`
	Status   int    `json:"status,omitempty"`
	Location string `json:"location,omitempty"`
	Bytes    int    `json:"bytes"`
	Error    string `json:"error,omitempty"`
}

// Site is the site that --against names. It is safe for concurrent use.
type Site struct {
	// Sent, if set, is told of each probe, one at a time.
	Sent func(Probe)

	home canon.URL
	// get sends a request, and getAs one whose Host may be another than the site's.
	get, getAs page.Fetch
	memo       *missing.Memo
	// responses is nil for a site that is asked anew each time.
	responses *responses
	mu        sync.Mutex
}

// Reach returns the client's site, or an error if nothing answers there.
func Reach(ctx context.Context, client *web.Client) (*Site, error) {
	s := &Site{home: client.Site, get: client.Get, getAs: client.GetAs}
	s.memo = missing.NewMemo(s.fetch)
	root := s.At("/")
	if _, err := client.Get(ctx, root); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("cannot reach %s: %w", root, err)
	}
	return s, nil
}

// Remembering returns a site for many plans. It sends every request through fetch, and keeps the responses.
func Remembering(home canon.URL, fetch page.Fetch) *Site {
	s := &Site{home: home, get: fetch, getAs: fetch, responses: &responses{kept: map[copyKey]*answer{}}}
	s.memo = missing.NewMemo(s.fetch)
	return s
}

// At returns the address of a path on the site.
func (s *Site) At(path string) canon.URL {
	return canon.URL{Scheme: s.home.Scheme, Host: s.home.Host, Target: path}
}

func (s *Site) fetch(ctx context.Context, u canon.URL) (*page.Response, error) {
	r, err := s.get(ctx, u)
	s.note(u, r, err)
	return r, err
}

// fetchAs asks under another Host. The request goes to the named site's address all the same.
func (s *Site) fetchAs(ctx context.Context, u canon.URL) (*page.Response, error) {
	r, err := s.getAs(ctx, u)
	s.note(u, r, err)
	return r, err
}

func (s *Site) note(u canon.URL, r *page.Response, err error) {
	if s.Sent == nil {
		return
	}
	p := Probe{URL: u.String()}
	if err != nil {
		p.Error = err.Error()
	} else {
		p.Status, p.Location, p.Bytes = r.Status, r.Header.Get("Location"), len(r.Body)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Sent(p)
}
