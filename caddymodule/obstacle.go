package caddymodule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/caddyauth"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/fileserver"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/logging"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/requestbody"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/rewrite"
)

// obstacleBefore says why no request may go through the routes a second time, or returns "".
// It looks for anything that can run before a handler, and is not harmless twice.
func obstacleBefore(ours *Handler, s *caddyhttp.Server) string {
	search := routeSearch{ours: ours, named: s.NamedRoutes}
	inErrorRoutes := hasErrorRoutes(s) && search.routes(s.Errors.Routes).reachesOurs
	switch way := search.routes(s.Routes); {
	case inErrorRoutes || !way.reachesOurs:
		return "canonical stands among error routes or inside another handler: move it to the top level of the site"
	case way.beforeOurs != "":
		return way.beforeOurs + " can run before canonical, and must not run twice: move canonical ahead of it, as at the top level of the site"
	}
	return ""
}

// passage is what can happen to a request in a handler, or in a list of them.
type passage struct {
	// reachesOurs reports that our handler is inside. beforeOurs names a handler that can
	// run on the way there and is not harmless twice.
	reachesOurs bool
	beforeOurs  string
	// ends reports that no request comes out at the other side. For one that does,
	// onTheWay names such a handler.
	ends     bool
	onTheWay string
}

// then returns the passage through p and after that through next.
func (p passage) then(next passage) passage {
	if p.ends {
		return p
	}
	if next.reachesOurs {
		p.reachesOurs, p.beforeOurs = true, cmp.Or(p.beforeOurs, p.onTheWay, next.beforeOurs)
	}
	p.ends, p.onTheWay = next.ends, cmp.Or(p.onTheWay, next.onTheWay)
	return p
}

// routeSearch follows every way through routes. It takes each matcher to be able to match, and to fail.
type routeSearch struct {
	ours  *Handler
	named map[string]*caddyhttp.Route
	// invoked holds the named routes that are being searched, since one may invoke itself.
	invoked []string
}

func (s *routeSearch) routes(routes caddyhttp.RouteList) (all passage) {
	// Of the routes in a group only one runs, so they are not in each other's way.
	type survivor struct{ group, handler string }
	var survivors []survivor
	for _, route := range routes {
		var way passage
		for _, handler := range route.Handlers {
			way = way.then(s.handler(handler))
		}
		if way.reachesOurs {
			all.reachesOurs = true
			for _, earlier := range survivors {
				if earlier.group == "" || earlier.group != route.Group {
					all.beforeOurs = cmp.Or(all.beforeOurs, earlier.handler)
				}
			}
			all.beforeOurs = cmp.Or(all.beforeOurs, way.beforeOurs)
		}
		ends := way.ends || route.Terminal
		if ends && len(route.MatcherSets) == 0 && route.Group == "" {
			all.ends = true
			return all
		}
		if !ends && way.onTheWay != "" {
			survivors = append(survivors, survivor{route.Group, way.onTheWay})
			all.onTheWay = cmp.Or(all.onTheWay, way.onTheWay)
		}
	}
	return all
}

func (s *routeSearch) handler(handler caddyhttp.MiddlewareHandler) passage {
	switch h := handler.(type) {
	case *Handler:
		if h == s.ours {
			return passage{reachesOurs: true}
		}
	case *caddyhttp.Subroute:
		if h.Errors != nil && len(h.Errors.Routes) > 0 {
			inner := s.routes(slices.Concat(h.Routes, h.Errors.Routes))
			return passage{onTheWay: "a subroute with error routes"}.then(passage{reachesOurs: inner.reachesOurs})
		}
		return s.routes(h.Routes)
	case *caddyhttp.Invoke:
		route := s.named[h.Name]
		if route == nil || slices.Contains(s.invoked, h.Name) {
			return passage{onTheWay: "invoke " + h.Name}
		}
		inner := routeSearch{ours: s.ours, named: s.named, invoked: append(slices.Clip(s.invoked), h.Name)}
		return inner.routes(caddyhttp.RouteList{*route})
	}
	return passage{ends: isResponder(handler), onTheWay: harmOf(handler)}
}

// isResponder reports whether a handler never calls the next one.
func isResponder(handler caddyhttp.MiddlewareHandler) bool {
	switch h := handler.(type) {
	case *reverseproxy.Handler:
		return len(h.HandleResponse) == 0
	case *caddyhttp.StaticResponse:
		return h.StatusCode != "103" && !strings.Contains(string(h.StatusCode), "{")
	case *fileserver.FileServer:
		return !h.PassThru
	case *caddyhttp.StaticError:
		return true
	}
	return false
}

// alwaysHarmless holds the modules that do no harm twice, whatever their fields.
var alwaysHarmless = []string{"vars", "map", "encode", "timeouts", "tracing", "static_response"}

// harmOf returns "" for a handler that is harmless twice, and else its name as a Caddyfile has it.
func harmOf(handler caddyhttp.MiddlewareHandler) string {
	module := strings.TrimPrefix(caddy.GetModuleID(handler), "http.handlers.")
	isHarmless, name := slices.Contains(alwaysHarmless, module), module
	switch h := handler.(type) {
	case *headers.Handler:
		isHarmless, name = h.Request == nil, "request_header"
	case *requestbody.RequestBody:
		isHarmless = h.Set == ""
	case *logging.LogAppend:
		isHarmless = !strings.Contains(h.Value, ".body") // to log a body, it reads it
	case *caddyauth.Authentication:
		_, isBasic := h.Providers["http_basic"]
		isHarmless = isBasic && len(h.Providers) == 1
	case *reverseproxy.Handler:
		name = "forward_auth (or reverse_proxy with handle_response)"
	case *rewrite.Rewrite:
		name = "rewrite (or uri, method, handle_path, try_files)"
	}
	if isHarmless {
		return ""
	}
	return name
}
