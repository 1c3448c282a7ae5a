package caddymodule

import (
	"context"
	"maps"
	"net/http"
	"reflect"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/encode"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
	"go.uber.org/zap"
)

// editingPackages hold the writers by which header and encode edit a response. Their types are not exported.
var editingPackages = map[string]bool{
	reflect.TypeFor[headers.Handler]().PkgPath(): true,
	reflect.TypeFor[encode.Encode]().PkgPath():   true,
}

// StartOver returns the writer beneath every one that edits the response, since the second pass adds its own.
func (*server) StartOver(w http.ResponseWriter) http.ResponseWriter {
	// These two are the server's own, from before any route.
	maps.DeleteFunc(w.Header(), func(name string, _ []string) bool { return name != "Server" && name != "Alt-Svc" })
	for inner := w; ; {
		wrapper, wraps := inner.(interface{ Unwrap() http.ResponseWriter })
		if !wraps {
			return w
		}
		t := reflect.TypeOf(inner)
		inner = wrapper.Unwrap()
		if t.Kind() == reflect.Pointer && editingPackages[t.Elem().PkgPath()] {
			w = inner
		}
	}
}

// Reenter runs the error routes itself, since the server would run them with the first pass's variables.
func (s *server) Reenter(w http.ResponseWriter, first, second *http.Request) error {
	home := s.homeOf(first)
	if siteOf(home.server, first, second.Host) != siteOf(home.server, first, first.Host) {
		// RewriteObstacle lets this happen only where no site claims the new host.
		second = second.WithContext(context.WithValue(second.Context(), siteHostKey{}, first.Host))
	}
	placeholders := caddy.NewReplacer()
	second = caddyhttp.PrepareRequest(second, placeholders, w, home.server)
	// The access log goes on with the first request, and needs what the second has learned.
	defer func() {
		maps.Copy(varsOf(first), varsOf(second))
		if outer, ok := first.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer); ok {
			outer.Map(placeholders.Get)
		}
	}()
	err := home.serve(home.counted(), w, second)
	if err == nil || !hasErrorRoutes(home.server) {
		return err
	}
	s.ctx.Logger().Debug("no error route answers a rewritten request", zap.Error(err))
	w.WriteHeader(statusOf(err))
	return nil
}

func varsOf(r *http.Request) map[string]any {
	vars, _ := r.Context().Value(caddyhttp.VarsCtxKey).(map[string]any)
	return vars
}

func (*server) Rejoin(first, second *http.Request) (undo func()) {
	own := second.Context()
	joined := context.WithValue(own, caddyhttp.ExtraLogFieldsCtxKey, first.Context().Value(caddyhttp.ExtraLogFieldsCtxKey))
	// The request is changed in place, since Caddy's placeholders point at it.
	*second = *second.WithContext(joined)
	return func() { *second = *second.WithContext(own) }
}
