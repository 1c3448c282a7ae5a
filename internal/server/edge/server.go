package edge

import (
	"net/http"
	"net/url"

	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/landing"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Server is what the engine needs of the server that it runs in.
type Server interface {
	// Original returns the request as the client sent it, before any handler.
	// Handlers that redirect or run scripts read the URL, so a rewrite changes it.
	Original(r *http.Request) (method, requestURI string, u *url.URL)
	// Trusted reports whether the request came from a trusted proxy.
	Trusted(r *http.Request) bool
	// ClientIP returns the address of the client, behind any trusted proxy.
	ClientIP(r *http.Request) string
	// QuietRoutes returns the top of the routes as probes enter them: a request there
	// is not logged, and counts toward no metric and no health check.
	QuietRoutes(r *http.Request) http.Handler
	// HasErrorRoutes reports whether routes outside the handler answer its errors.
	HasErrorRoutes(r *http.Request) bool
	// StatusOf returns the status that a handler's error stands for.
	StatusOf(err error) int

	// StartOver takes back what earlier handlers have done to a response, since
	// Reenter runs them again. It returns the writer to use from then on.
	StartOver(w http.ResponseWriter) http.ResponseWriter
	// Reenter serves a client's request from the top of the routes, as second. The
	// access log and the metrics go on counting first alone. With quiet, health
	// checks take no notice either.
	Reenter(w http.ResponseWriter, first, second *http.Request, quiet bool) error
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
	Stats    *stats.Stats
	Store    *cache.Store
	Landings *landing.Table
	Held     hold.Memory
}

// NewProcess returns the shared parts, empty.
func NewProcess() *Process {
	return &Process{Stats: stats.New(), Store: cache.NewStore(), Landings: landing.NewTable()}
}
