package edge

import (
	"net/http"
	"net/url"

	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Server is what the engine needs of the server that it runs in.
type Server interface {
	// Original returns the request as the client sent it, before any handler.
	Original(r *http.Request) (method, requestURI string)
	// OriginalURL returns the server's own record of that URL. Handlers that redirect
	// or run scripts read it, so a change of the query must reach it too.
	OriginalURL(r *http.Request) *url.URL
	// Trusted reports whether the request came from a trusted proxy.
	Trusted(r *http.Request) bool
	// ClientIP returns the address of the client, behind any trusted proxy.
	ClientIP(r *http.Request) string
	// QuietRoutes returns the top of the routes as probes enter them: a request there
	// is not logged, and counts toward no metric and no health check.
	QuietRoutes(r *http.Request) http.Handler
	// HasErrorRoutes reports whether routes outside the handler answer its errors.
	HasErrorRoutes(r *http.Request) bool
	// HasPlugins reports whether the routes hold a handler that did not come with the server.
	HasPlugins(r *http.Request) bool
	// StatusOf returns the status that a handler's error stands for.
	StatusOf(err error) int

	// Admits reports whether the client's connection has passed any check of client certificates that a host asks for.
	Admits(r *http.Request, host string) bool

	// RewriteObstacle says why a request must not go through the routes again with this
	// Host header, as a sentence that ends with the fix. It returns "" if that is sound.
	RewriteObstacle(r *http.Request, host string) string
	// StartOver takes back what earlier handlers have done to a response, since
	// Reenter runs them again. It returns the writer to use from then on.
	StartOver(w http.ResponseWriter) http.ResponseWriter
	// Reenter serves a client's request from the top of the routes, as second, error
	// routes included. The access log and the metrics go on counting first alone.
	Reenter(w http.ResponseWriter, first, second *http.Request) error
	// Rejoin is called when second has come as far as first had. Until undo is
	// called, what second adds to the access log goes to first's line.
	Rejoin(first, second *http.Request) (undo func())

	// Annotate adds the rules that fired to the request's line in the access log.
	Annotate(r *http.Request, fired rules.Set)
}

// Next is the rest of the handler chain. It may be called only once for a request.
type Next interface {
	ServeHTTP(http.ResponseWriter, *http.Request) error
}

// Process holds what all engines of a process share, and what outlasts a reload.
type Process struct {
	Stats *stats.Stats
	Store *cache.Store
	Seats probe.Seats
	Held  hold.Memory
}

// NewProcess returns the shared parts, empty.
func NewProcess() *Process {
	return &Process{Stats: stats.New(), Store: cache.NewStore()}
}
