package caddymodule

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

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
	counted func() caddyhttp.Handler
	// quiet and quietErrors have proxies whose requests no health check sees.
	quiet, quietErrors func() caddyhttp.Handler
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
	unhandled := caddyhttp.HandlerFunc(func(http.ResponseWriter, *http.Request) error { return nil })
	return &twin{
		server:  s,
		counted: sync.OnceValue(func() caddyhttp.Handler { return counted.routes(s.Routes).Compile(unhandled) }),
		quiet:   sync.OnceValue(func() caddyhttp.Handler { return quiet.routes(s.Routes).Compile(unhandled) }),
		quietErrors: sync.OnceValue(func() caddyhttp.Handler {
			var routes caddyhttp.RouteList
			if s.Errors != nil {
				routes = quiet.routes(s.Errors.Routes)
			}
			return routes.Compile(caddyhttp.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) error {
				return r.Context().Value(caddyhttp.ErrorCtxKey).(error)
			}))
		}),
	}
}

// ServeHTTP serves a probe as the server would, error routes included.
func (t *twin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	asked, requestURI := *r.URL, r.RequestURI
	r = caddyhttp.PrepareRequest(r, caddy.NewReplacer(), w, t.server)
	if probe.IsProxied(r) {
		caddyhttp.SetVar(r.Context(), caddyhttp.TrustedProxyVarKey, true)
	}
	err := t.quiet().ServeHTTP(w, r)
	if err == nil {
		return
	}
	r.Method, r.RequestURI, *r.URL = http.MethodGet, requestURI, asked
	if t.quietErrors().ServeHTTP(w, t.server.Errors.WithError(r, err)) != nil {
		w.WriteHeader(statusOf(err))
	}
}

// routeCopier copies routes without their metrics, and with their handlers replaced.
type routeCopier struct {
	ctx     caddy.Context
	server  *caddyhttp.Server
	replace func(caddyhttp.MiddlewareHandler) caddyhttp.MiddlewareHandler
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
		proxy, balancing := *h, *h.LoadBalancing
		balancing.SelectionPolicy = detachedSelector{balancing.SelectionPolicy}
		proxy.LoadBalancing, proxy.HandleResponse = &balancing, c.responseHandlers(h.HandleResponse)
		return &proxy
	}
	return handler
}

// invoked runs the copy of a named route.
type invoked struct{ routes func() caddyhttp.RouteList }

func (i *invoked) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	return i.routes().Compile(next).ServeHTTP(w, r)
}

// detachedSelector picks among the real upstreams, by their real health. It returns
// one with the same address and counts of its own, which nobody reads.
type detachedSelector struct{ reverseproxy.Selector }

func (s detachedSelector) Select(pool reverseproxy.UpstreamPool, r *http.Request, w http.ResponseWriter) *reverseproxy.Upstream {
	chosen := s.Selector.Select(pool, r, w)
	// The client that went first may just be giving up the last place on an upstream.
	for tries := 0; chosen == nil && tries < 10 && slices.ContainsFunc(pool, (*reverseproxy.Upstream).Healthy); tries++ {
		time.Sleep(5 * time.Millisecond)
		chosen = s.Selector.Select(pool, r, w)
	}
	if chosen == nil {
		return nil
	}
	return &reverseproxy.Upstream{Dial: chosen.Dial, Host: new(reverseproxy.Host)}
}
