package caddymodule

import (
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/rules"
)

// server implements edge.Server from what Caddy puts in a request's context.
type server struct {
	ctx     caddy.Context
	handler *Handler
	// home is found by the first request, since the routes are not complete while a handler is provisioned.
	home atomic.Pointer[home]
}

// home is the server that a handler belongs to.
type home struct {
	*twin
	// obstacle is the result of obstacleBefore.
	obstacle   string
	hasPlugins bool
}

func serverOf(r *http.Request) *caddyhttp.Server {
	s, _ := r.Context().Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	return s
}

func (s *server) homeOf(r *http.Request) *home {
	h := s.home.Load()
	if h == nil {
		current := serverOf(r)
		h = &home{twinOf(s.ctx, current), obstacleBefore(s.handler, current), hasPlugins(current)}
		s.home.Store(h)
	}
	return h
}

func (s *server) Original(r *http.Request) (method, requestURI string) {
	if s.homeOf(r).obstacle == "" {
		return r.Method, r.RequestURI // no handler before ours changes them, and the look-up is the dearest part of a clean request
	}
	if original, found := originalOf(r); found {
		return original.Method, original.RequestURI
	}
	return r.Method, r.RequestURI
}

func (*server) OriginalURL(r *http.Request) *url.URL {
	if original, found := originalOf(r); found {
		return original.URL
	}
	return r.URL
}

func originalOf(r *http.Request) (original http.Request, found bool) {
	original, found = r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
	return original, found
}

func (*server) Trusted(r *http.Request) bool {
	trusted, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	return trusted
}

func (*server) ClientIP(r *http.Request) string {
	address, _ := caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	return address
}

func (s *server) QuietRoutes(r *http.Request) http.Handler { return s.homeOf(r).twin }

func (s *server) HasErrorRoutes(r *http.Request) bool { return hasErrorRoutes(s.homeOf(r).server) }

func (s *server) HasPlugins(r *http.Request) bool { return s.homeOf(r).hasPlugins }

func hasErrorRoutes(s *caddyhttp.Server) bool { return s.Errors != nil && len(s.Errors.Routes) > 0 }

func (*server) StatusOf(err error) int { return statusOf(err) }

func statusOf(err error) int {
	if handlerError, ok := errors.AsType[caddyhttp.HandlerError](err); ok && handlerError.StatusCode != 0 {
		return handlerError.StatusCode
	}
	return http.StatusInternalServerError
}

func (s *server) Annotate(r *http.Request, fired rules.Set) {
	if s.homeOf(r).server.Logs == nil {
		return // setting a field costs more than the redirect
	}
	if extra, ok := r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields); ok {
		extra.Set(zap.Strings("canonical_rules", fired.Names()))
	}
}
