// Package caddymodule is the Caddy handler http.handlers.canonical, with its
// Caddyfile directive, metrics and admin routes. Import it alone for a build
// without the commands.
package caddymodule

import (
	"net/http"
	"sync/atomic"
	"time"
	"weak"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddycanonical/caddy-canonical/internal/server/edge"
	"github.com/caddycanonical/caddy-canonical/internal/url/placeholder"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func init() { caddy.RegisterModule(Handler{}) }

// Handler gives each resource one URL, and answers every other spelling with one redirect.
type Handler struct {
	rules.Config

	// engine holds nil once the handler has been retired.
	engine *atomic.Pointer[edge.Engine]
}

// CaddyModule returns the module's description.
func (Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.canonical", New: func() caddy.Module { return new(Handler) }}
}

// Provision compiles the policy and reads its files. It sends no request.
func (h *Handler) Provision(ctx caddy.Context) error {
	config, err := placeholder.ExpandAll(h.Config)
	if err != nil {
		return err
	}
	policy, err := rules.Compile(config)
	if err != nil {
		return err
	}
	if err := registerMetrics(ctx.GetMetricsRegistry()); err != nil {
		return err
	}
	engine, err := edge.New(policy, &server{ctx: ctx, handler: h}, process, ctx.Logger())
	if err != nil {
		return err
	}
	h.engine = new(atomic.Pointer[edge.Engine])
	h.engine.Store(engine)
	running.add(engine)
	return nil
}

// lastRequestsTime is how long after a reload a request may still reach the old handler, on a connection that is closing.
const lastRequestsTime = 3 * time.Second

// Cleanup frees the cache, and a little later the lists. Requests may still be in flight.
func (h *Handler) Cleanup() error {
	if h.engine == nil {
		return nil
	}
	if engine := h.engine.Load(); engine != nil {
		running.remove(engine)
		engine.Close()
	}
	// The idle connections of reverse_proxy keep an old configuration in memory for minutes, and this handler with it.
	// The timer must not do the same, so its pointer is weak.
	retired := weak.Make(h.engine)
	time.AfterFunc(lastRequestsTime, func() {
		if engine := retired.Value(); engine != nil {
			engine.Store(nil)
		}
	})
	return nil
}

// ServeHTTP redirects, rewrites, refuses or passes a request.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	engine := h.engine.Load()
	if engine == nil {
		return next.ServeHTTP(w, r)
	}
	return engine.Serve(w, r, next)
}

var (
	_ caddy.Provisioner           = (*Handler)(nil)
	_ caddy.CleanerUpper          = (*Handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
)
