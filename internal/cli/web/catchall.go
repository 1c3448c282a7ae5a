package web

import (
	"context"
	"strings"
	"sync"

	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// maxScopes bounds the first segments that are asked for a catch-all of their own.
const maxScopes = 40

// CatchAll is a catch-all with the place where it holds.
type CatchAll struct {
	*missing.CatchAll
	Scope missing.Scope
	// Shell reports that it is also the page at the top of its scope, as a
	// single-page app's is. Otherwise it is a "not found" page.
	Shell bool
}

// CatchAlls learns a site's catch-alls as they are needed. It is safe for concurrent use.
type CatchAlls struct {
	// Fetch sends the probes.
	Fetch page.Fetch

	mu      sync.Mutex
	byScope map[missing.Scope]*CatchAll
	found   []*CatchAll
}

// Of returns the catch-all that a response is, or nil. The top of a scope is never one.
func (c *CatchAlls) Of(ctx context.Context, r *page.Response) *CatchAll {
	path := r.URL.Path()
	scope := missing.Scope{Base: r.URL, Slash: strings.HasSuffix(path, "/")}
	scope.Base.Target = ""
	if !r.OK() {
		return nil
	}
	found := c.learn(ctx, scope)
	if first, rest := match.NextSegment(path); len(rest) > 1 && (found == nil || !found.Matches(r)) {
		scope.Base.Target = "/" + first
		found = c.learn(ctx, scope)
	}
	if found == nil || !found.Matches(r) {
		return nil
	}
	if top := found.Scope.Base.Target; path == top+"/" || path == top+"/index.html" {
		return nil
	}
	return found
}

// Look learns the catch-all of a scope, if it is new.
func (c *CatchAlls) Look(ctx context.Context, scope missing.Scope) { c.learn(ctx, scope) }

func (c *CatchAlls) learn(ctx context.Context, scope missing.Scope) *CatchAll {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.byScope[scope]; ok || len(c.byScope) >= maxScopes {
		return known
	}
	if c.byScope == nil {
		c.byScope = map[missing.Scope]*CatchAll{}
	}
	expected := make([]*missing.CatchAll, len(c.found))
	for i, f := range c.found {
		expected[i] = f.CatchAll
	}
	c.byScope[scope] = nil
	learned, _ := scope.Learn(ctx, c.Fetch, expected...)
	for _, f := range c.found {
		if f.CatchAll == learned {
			c.byScope[scope] = f
			return f
		}
	}
	if learned == nil {
		return nil
	}
	top := scope.Base
	top.Target += "/"
	home := Follow(ctx, c.Fetch, top)
	f := &CatchAll{CatchAll: learned, Scope: scope, Shell: home.Err == nil && learned.Matches(home.Response)}
	c.byScope[scope], c.found = f, append(c.found, f)
	return f
}

// All returns the distinct catch-alls learned so far.
func (c *CatchAlls) All() []*CatchAll {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.found
}
