package caddymodule

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/rules"
)

// server implements edge.Server from what Caddy puts in a request's context.
type server struct {
	ctx caddy.Context
	// twin is that of the server which the handler last ran in. A handler belongs to one.
	twin atomic.Pointer[twin]
}

func serverOf(r *http.Request) *caddyhttp.Server {
	s, _ := r.Context().Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	return s
}

func (s *server) twinOf(r *http.Request) *twin {
	current := serverOf(r)
	t := s.twin.Load()
	if t == nil || t.server != current {
		t = twinOf(s.ctx, current)
		s.twin.Store(t)
	}
	return t
}

func (*server) Original(r *http.Request) (method, requestURI string, u *url.URL) {
	// A type switch copies the request once, where an assertion with "ok" would twice.
	switch original := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(type) {
	case http.Request:
		return original.Method, original.RequestURI, original.URL
	default:
		return r.Method, r.RequestURI, r.URL
	}
}

func (*server) Trusted(r *http.Request) bool {
	trusted, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	return trusted
}

func (*server) ClientIP(r *http.Request) string {
	address, _ := caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	return address
}

func (s *server) QuietRoutes(r *http.Request) http.Handler { return s.twinOf(r) }

func (*server) HasErrorRoutes(r *http.Request) bool {
	s := serverOf(r)
	return s != nil && s.Errors != nil && len(s.Errors.Routes) > 0
}

func (*server) StatusOf(err error) int { return statusOf(err) }

func statusOf(err error) int {
	if handlerError, ok := errors.AsType[caddyhttp.HandlerError](err); ok && handlerError.StatusCode != 0 {
		return handlerError.StatusCode
	}
	return http.StatusInternalServerError
}

// headersPackage holds the writer by which a deferred header directive edits a response. Its type is not exported.
var headersPackage = reflect.TypeFor[headers.Handler]().PkgPath()

func (*server) StartOver(w http.ResponseWriter) http.ResponseWriter {
	// These two are the server's own, from before any route.
	maps.DeleteFunc(w.Header(), func(name string, _ []string) bool { return name != "Server" && name != "Alt-Svc" })
	for {
		wrapper, wraps := w.(interface{ Unwrap() http.ResponseWriter })
		if t := reflect.TypeOf(w); !wraps || t.Kind() != reflect.Pointer || t.Elem().PkgPath() != headersPackage {
			return w
		}
		w = wrapper.Unwrap()
	}
}

func (s *server) Reenter(w http.ResponseWriter, first, second *http.Request, quiet bool) error {
	t := s.twinOf(first)
	routes := t.counted
	if quiet {
		routes = t.quiet
	}
	placeholders := caddy.NewReplacer()
	second = caddyhttp.PrepareRequest(second, placeholders, w, t.server)
	// Error routes and the access log go on with the first request, and need what the second has learned.
	defer func() {
		maps.Copy(varsOf(first), varsOf(second))
		if outer, ok := first.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer); ok {
			outer.Map(placeholders.Get)
		}
	}()
	return routes().ServeHTTP(w, second)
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

func (*server) Annotate(r *http.Request, fired rules.Set) {
	if s := serverOf(r); s != nil && s.Logs == nil {
		return // setting a field costs more than the redirect
	}
	if extra, ok := r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields); ok {
		extra.Set(zap.Strings("canonical_rules", fired.Names()))
	}
}
