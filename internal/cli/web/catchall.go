package web

import (
	"context"
	"fmt"
	"sync"

	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// maxScopes bounds the first folders that are asked for a catch-all of their own.
const maxScopes = 40

// CatchAll is a catch-all with the place where it was first seen.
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

	mu     sync.Mutex
	memo   *missing.Memo
	errors map[missing.Scope]error // of each scope that was asked; nil where it was learned
	found  []*CatchAll
}

// Of returns the catch-all that a response is, or nil. The top of a scope is never one.
func (c *CatchAlls) Of(ctx context.Context, r *page.Response) *CatchAll {
	if !r.OK() {
		return nil
	}
	path, scope := r.URL.Path(), missing.ExactScopeOf(r.URL)
	// The site's own comes first, since it names the widest place and spares most folders their probes.
	for _, s := range []missing.Scope{scope.Site(), scope} {
		found := c.learn(ctx, s, path)
		if found == nil || !found.Matches(r) {
			continue
		}
		if top := found.Scope.Top().Target; path == top || path == top+"index.html" {
			return nil
		}
		return found
	}
	return nil
}

// Look learns the catch-all of a scope, if it is new.
func (c *CatchAlls) Look(ctx context.Context, scope missing.Scope) { c.learn(ctx, scope, "") }

func (c *CatchAlls) learn(ctx context.Context, scope missing.Scope, path string) *CatchAll {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.memo == nil {
		c.memo, c.errors = missing.NewMemo(c.Fetch), map[missing.Scope]error{}
	}
	earlier, asked := c.errors[scope]
	if earlier != nil || !asked && len(c.errors) >= maxScopes {
		return nil
	}
	answer, err := c.memo.Answer(ctx, scope)
	c.errors[scope] = err
	learned := answer.CatchAllFor(scope, path)
	if learned == nil {
		return nil
	}
	for _, f := range c.found {
		if f.CatchAll == learned || f.Matches(learned.Sample) {
			return f
		}
	}
	home := Follow(ctx, c.Fetch, scope.Top())
	f := &CatchAll{CatchAll: learned, Scope: scope, Shell: home.Err == nil && learned.Matches(home.Response)}
	c.found = append(c.found, f)
	return f
}

// All returns the distinct catch-alls learned so far.
func (c *CatchAlls) All() []*CatchAll {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.found
}

// Err says why some scope could not be learned, or is nil. A catch-all there has gone unseen.
func (c *CatchAlls) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var first error
	for scope, err := range c.errors {
		if err == nil {
			continue
		}
		described := fmt.Errorf("cannot learn what a missing page under %s gets: %w", scope.Top(), err)
		if first == nil || described.Error() < first.Error() {
			first = described
		}
	}
	return first
}
