package caddymodule

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/intercept"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
)

// twin is a second way into a server's routes. The server's own ServeHTTP logs and
// counts each entry, and reverse_proxy cannot leave one request out of its passive
// health checks: a probe that got a 500 would take the upstream down for everyone.
//
// The twin shares the real handlers and matchers. Only the routes are copied, on first use.
type twin struct {
	server *caddyhttp.Server
	// counted has the real proxies, for a client's request that the server has counted already.
	counted func() chains
	// quiet has proxies whose requests no health check sees.
	quiet func() chains
	// gates holds each server that asks some clients for a certificate.
	gates func() []gate
}

// chains is a server's routes and its error routes, compiled.
type chains struct {
	routes caddyhttp.Handler
	// errors is nil without error routes. It returns the error that none of them answers.
	errors caddyhttp.Handler
}

// twins holds the twin of each running server, which all its handlers share.
var twins sync.Map

func twinOf(ctx caddy.Context, s *caddyhttp.Server) *twin {
	t, existed := twins.LoadOrStore(s, newTwin(ctx, s))
	if !existed {
		context.AfterFunc(ctx, func() { twins.Delete(s) })
	}
	return t.(*twin)
}

func newTwin(ctx caddy.Context, s *caddyhttp.Server) *twin {
	quiet := &routeCopier{ctx: ctx, server: s}
	quiet.replace = quiet.quietHandler
	counted := &routeCopier{ctx: ctx, server: s, replace: func(h caddyhttp.MiddlewareHandler) caddyhttp.MiddlewareHandler { return h }}
	return &twin{server: s, counted: sync.OnceValue(counted.chains), quiet: sync.OnceValue(quiet.chains), gates: sync.OnceValue(func() []gate { return gatesOf(ctx) })}
}

// ServeHTTP serves a probe as the server would.
func (t *twin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = caddyhttp.PrepareRequest(r, caddy.NewReplacer(), w, t.server)
	if probe.IsProxied(r) {
		caddyhttp.SetVar(r.Context(), caddyhttp.TrustedProxyVarKey, true)
	}
	if err := t.serve(t.quiet(), w, r); err != nil {
		w.WriteHeader(statusOf(err))
	}
}

// serve runs a prepared request through the routes, and its error through the error routes.
// It returns an error that those have not answered.
func (t *twin) serve(c chains, w http.ResponseWriter, r *http.Request) error {
	err := c.routes.ServeHTTP(w, r)
	if err == nil || c.errors == nil {
		return err
	}
	if recorder := probe.RecorderOf(r); recorder != nil {
		recorder.FromErrorRoutes = true
	}
	original, _ := originalOf(r)
	r.Method, r.RequestURI, *r.URL = original.Method, original.RequestURI, *original.URL
	if c.errors.ServeHTTP(w, t.server.Errors.WithError(r, err)) != nil {
		return err
	}
	return nil
}

// routeCopier copies routes without their metrics, and with their handlers replaced.
type routeCopier struct {
	ctx     caddy.Context
	server  *caddyhttp.Server
	replace func(caddyhttp.MiddlewareHandler) caddyhttp.MiddlewareHandler
}

func (c *routeCopier) chains() chains {
	unhandled := caddyhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { return nil })
	compiled := chains{routes: c.sites(c.server.Routes).Compile(unhandled)}
	if hasErrorRoutes(c.server) {
		compiled.errors = c.sites(c.server.Errors.Routes).Compile(caddyhttp.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) error {
			return r.Context().Value(caddyhttp.ErrorCtxKey).(error)
		}))
	}
	return compiled
}

// sites copies a server's top-level routes, whose host matchers choose the site.
func (c *routeCopier) sites(originals caddyhttp.RouteList) caddyhttp.RouteList {
	copies := c.routes(originals)
	for i := range copies {
		copies[i].MatcherSets = withSiteMatchers(copies[i].MatcherSets)
	}
	return copies
}

func (c *routeCopier) routes(originals caddyhttp.RouteList) caddyhttp.RouteList {
	copies := make(caddyhttp.RouteList, len(originals))
	for i, original := range originals {
		copies[i] = caddyhttp.Route{Group: original.Group, MatcherSets: original.MatcherSets, Terminal: original.Terminal}
		for _, h := range original.Handlers {
			copies[i].Handlers = append(copies[i].Handlers, c.replace(h))
		}
		// With no raw handlers this loads nothing, and so cannot fail. It only chains those above.
		_ = copies[i].ProvisionHandlers(c.ctx, nil)
	}
	return copies
}

func (c *routeCopier) responseHandlers(originals []caddyhttp.ResponseHandler) []caddyhttp.ResponseHandler {
	copies := slices.Clone(originals)
	for i := range copies {
		copies[i].Routes = c.routes(copies[i].Routes)
	}
	return copies
}

// quietHandler copies each standard handler that is a proxy or may hold one.
func (c *routeCopier) quietHandler(handler caddyhttp.MiddlewareHandler) caddyhttp.MiddlewareHandler {
	switch h := handler.(type) {
	case *caddyhttp.Subroute:
		subroute := &caddyhttp.Subroute{Routes: c.routes(h.Routes)}
		if h.Errors != nil {
			subroute.Errors = &caddyhttp.HTTPErrorConfig{Routes: c.routes(h.Errors.Routes)}
		}
		return subroute
	case *caddyhttp.Invoke:
		if named := c.server.NamedRoutes[h.Name]; named != nil {
			// A named route may invoke itself, so it is copied only when a request gets there.
			return &invoked{routes: sync.OnceValue(func() caddyhttp.RouteList { return c.routes(caddyhttp.RouteList{*named}) })}
		}
	case *intercept.Intercept:
		copied := *h
		copied.HandleResponse = c.responseHandlers(h.HandleResponse)
		return &copied
	case *reverseproxy.Handler:
		return newProbeProxy(h, c.responseHandlers(h.HandleResponse))
	}
	return handler
}

// invoked runs the copy of a named route.
type invoked struct{ routes func() caddyhttp.RouteList }

func (i *invoked) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	return i.routes().Compile(next).ServeHTTP(w, r)
}
