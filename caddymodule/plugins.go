package caddymodule

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/intercept"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"
)

// hasPlugins reports whether any handler of a server is neither Caddy's own nor ours.
func hasPlugins(s *caddyhttp.Server) bool {
	return routesHavePlugins(s.Routes) || errorRoutesHavePlugins(s.Errors) ||
		slices.ContainsFunc(slices.Collect(maps.Values(s.NamedRoutes)), func(route *caddyhttp.Route) bool { return routeHasPlugins(*route) })
}

func routesHavePlugins(routes caddyhttp.RouteList) bool {
	return slices.ContainsFunc(routes, routeHasPlugins)
}

func errorRoutesHavePlugins(errors *caddyhttp.HTTPErrorConfig) bool {
	return errors != nil && routesHavePlugins(errors.Routes)
}

func responseHandlerHasPlugins(h caddyhttp.ResponseHandler) bool { return routesHavePlugins(h.Routes) }

func routeHasPlugins(route caddyhttp.Route) bool {
	return slices.ContainsFunc(route.Handlers, func(handler caddyhttp.MiddlewareHandler) bool {
		switch h := handler.(type) {
		case *Handler:
			return false
		case *caddyhttp.Subroute:
			return routesHavePlugins(h.Routes) || errorRoutesHavePlugins(h.Errors)
		case *reverseproxy.Handler:
			return slices.ContainsFunc(h.HandleResponse, responseHandlerHasPlugins)
		case *intercept.Intercept:
			return slices.ContainsFunc(h.HandleResponse, responseHandlerHasPlugins)
		}
		return !strings.HasPrefix(reflect.Indirect(reflect.ValueOf(handler)).Type().PkgPath(), "github.com/caddyserver/caddy/v2/")
	})
}
