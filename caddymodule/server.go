package caddymodule

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/rules"
)

// server implements edge.Server from what Caddy puts in a request's context.
type server struct{}

func (server) Original(r *http.Request) (method, requestURI string, u *url.URL) {
	switch original := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(type) { // it copies the request once, where "ok" would twice
	case http.Request:
		return original.Method, original.RequestURI, original.URL
	default:
		return r.Method, r.RequestURI, r.URL
	}
}

func (server) Trusted(r *http.Request) bool {
	trusted, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	return trusted
}

func (server) Top(r *http.Request) (top http.Handler, errorRoutes bool) {
	s, _ := r.Context().Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	return s, s != nil && s.Errors != nil && len(s.Errors.Routes) > 0
}

func (server) Annotate(r *http.Request, fired rules.Set) {
	if s, _ := r.Context().Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server); s != nil && s.Logs == nil {
		return // setting a field costs more than the redirect
	}
	if extra, ok := r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields); ok {
		extra.Set(zap.Strings("canonical_rules", fired.Names()))
	}
}

func (server) HideFromLog(r *http.Request) { caddyhttp.SetVar(r.Context(), caddyhttp.LogSkipVar, true) }

func (server) IsNotFound(err error) bool {
	handlerError, ok := errors.AsType[caddyhttp.HandlerError](err)
	return ok && handlerError.StatusCode == http.StatusNotFound
}
