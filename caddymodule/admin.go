package caddymodule

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/caddyserver/caddy/v2"
)

func init() { caddy.RegisterModule(admin{}) }

// admin serves GET /canonical/report and DELETE /canonical/cache.
type admin struct{}

func (admin) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "admin.api.canonical", New: func() caddy.Module { return new(admin) }}
}

func (admin) Routes() []caddy.AdminRoute {
	return []caddy.AdminRoute{
		route(http.MethodGet, "/canonical/report", func(w http.ResponseWriter) error {
			w.Header().Set("Content-Type", "application/json")
			return json.NewEncoder(w).Encode(process.Stats.Report())
		}),
		route(http.MethodDelete, "/canonical/cache", func(http.ResponseWriter) error {
			for _, engine := range running.all() {
				engine.ClearCache()
			}
			return nil
		}),
	}
}

func route(method, path string, serve func(http.ResponseWriter) error) caddy.AdminRoute {
	return caddy.AdminRoute{Pattern: path, Handler: caddy.AdminHandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		if r.Method != method {
			w.Header().Set("Allow", method)
			return caddy.APIError{HTTPStatus: http.StatusMethodNotAllowed, Err: fmt.Errorf("%s takes %s", path, method)}
		}
		return serve(w)
	})}
}

var _ caddy.AdminRouter = admin{}
