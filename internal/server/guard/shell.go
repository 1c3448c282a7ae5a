package guard

import (
	"context"
	"math"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
)

// lookForShell finds out, in the background, whether a guard without routes is
// refusing a single-page app's deep links. A CMS's "not found" page needs no routes.
func (g *Guard) lookForShell(e probe.Entrance, scope missing.Scope, catchAll *missing.CatchAll) {
	next, now := g.nextShellCheck.Load(), time.Now()
	if now.Unix() < next || !g.Known.Empty() || catchAll.Sample.Unhandled || !g.nextShellCheck.CompareAndSwap(next, now.Add(time.Hour).Unix()) {
		return
	}
	g.prober.Ask(e, e.Key("is shell", scope.Base), func(ctx context.Context, fetch page.Fetch) cache.Result {
		// The shell is also the page at the top of the widest place that it covers.
		site, _ := g.prober.Missing(e, fetch)(ctx, scope.Site())
		if site != nil && site.Matches(catchAll.Sample) {
			scope = scope.Site()
		}
		top, err := fetch(ctx, scope.Top())
		if err == nil && catchAll.Matches(top) && !top.Document().NoIndex {
			g.nextShellCheck.Store(math.MaxInt64)
			g.onShell(scope.Top())
		}
		return cache.Result{Value: cache.Marker{}}
	})
}
