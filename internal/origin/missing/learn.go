package missing

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// deepSegments is deeper than an app's own routes with a variable usually go.
const deepSegments = 4

// Learn finds the scope's answer. That takes one probe where it is a catch-all
// among those expected, and usually two otherwise: a name directly in the scope,
// and a path far below it. A fault is an error.
func (s Scope) Learn(ctx context.Context, fetch page.Fetch, expected ...*Answer) (*Answer, error) {
	getDeep := sync.OnceValues(func() (*page.Response, error) { return s.sample(ctx, fetch, deepSegments) })
	for _, known := range expected {
		if known == nil || known.deep == nil || known.deep != known.shallow {
			continue
		}
		deep, err := getDeep()
		if err != nil {
			return nil, err
		}
		if known.deep.Matches(deep) {
			return known, nil
		}
	}
	shallow, deep, err := page.FetchBoth(func() (*page.Response, error) { return s.sample(ctx, fetch, 1) }, getDeep)
	if err != nil {
		return nil, err
	}
	a := &Answer{}
	if atAnyDepth := newCatchAll(deep, shallow); atAnyDepth != nil {
		a.deep, a.shallow = atAnyDepth, atAnyDepth
		return a, nil
	}
	a.note(shallow)
	a.note(deep)
	a.deep, err = s.confirm(ctx, fetch, deep, deepSegments+1)
	if err != nil {
		return nil, err
	}
	a.shallow, err = s.confirm(ctx, fetch, shallow, 1)
	a.shallowIsNoIndex = a.shallow != nil && shallow.Document().NoIndex
	return a, err
}

// SampleBeside asks for a random name in the very folder of u. It is for a
// page that looks like a catch-all although its scope has none of that kind.
func SampleBeside(ctx context.Context, fetch page.Fetch, u canon.URL) (*page.Response, error) {
	s := Scope{Base: u}
	s.Base.Target = strings.TrimSuffix(weburl.Directory(strings.TrimSuffix(u.Path(), "/")), "/")
	return s.sample(ctx, fetch, 1)
}

// confirm returns the catch-all that a 200 is, if another random path gets it too.
func (s Scope) confirm(ctx context.Context, fetch page.Fetch, first *page.Response, segments int) (*CatchAll, error) {
	if !isWhole200(first) {
		return nil, nil
	}
	second, err := s.sample(ctx, fetch, segments)
	if err != nil {
		return nil, err
	}
	return newCatchAll(first, second), nil
}

// note remembers an answer that has no body to compare.
func (a *Answer) note(r *page.Response) {
	if destination := destinationOf(r); destination != "" {
		a.locations = append(a.locations, destination)
	} else if r.Status >= http.StatusBadRequest {
		a.statuses = append(a.statuses, r.Status)
	}
}

// sample asks for a random path. It follows a redirect that only adds or removes
// the slash, since such an origin says nothing of a name until it is spelt its way.
func (s Scope) sample(ctx context.Context, fetch page.Fetch, segments int) (*page.Response, error) {
	u := s.random(segments)
	r, err := fetch(ctx, u)
	if err != nil {
		return nil, err
	}
	location, redirects := r.Redirect()
	if redirects && location.Target != u.Target && strings.TrimSuffix(location.Target, "/") == strings.TrimSuffix(u.Target, "/") {
		u.Target = location.Target
		r, err = fetch(ctx, u)
	}
	if err == nil && page.IsFault(r.Status) {
		return nil, fmt.Errorf("%w: %s answers %d", page.ErrFault, u.Target, r.Status)
	}
	return r, err
}
