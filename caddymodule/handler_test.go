package caddymodule

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func fullPolicy(tb testing.TB) string {
	text, err := os.ReadFile("../bench/policy.Caddyfile")
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

var cleanTargets = map[string]string{"shallow": "/blog/hello-world/", "known": "/docs/guide/install/", "file": "/docs/assets/app.js", "query": "/search/?page=2&q=caddy"}

// run starts a site in this process, for requests that skip the socket.
func run(tb testing.TB, site string) *caddyhttp.Server {
	tb.Setenv("XDG_DATA_HOME", tb.TempDir())
	config, _, err := caddyconfig.GetAdapter("caddyfile").Adapt([]byte(
		"{\nadmin off\nauto_https off\npersist_config off\nstorage file_system "+tb.TempDir()+"\nlog {\noutput discard\n}\n}\n:0 {\nbind 127.0.0.1\n"+site+"\n}"), nil)
	if err == nil {
		err = caddy.Load(config, true)
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = caddy.Stop() })
	app, _ := caddy.ActiveContext().App("http")
	return app.(*caddyhttp.App).Servers["srv0"]
}

func provision(tb testing.TB, directive string) *Handler {
	h, err := parse(directive)
	if err == nil {
		err = h.Provision(caddy.ActiveContext())
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = h.Cleanup() })
	return h
}

// sink is a client that keeps only the status.
type sink struct {
	header http.Header
	status int
}

func (s *sink) Header() http.Header         { return s.header }
func (s *sink) WriteHeader(status int)      { s.status = status }
func (s *sink) Write(p []byte) (int, error) { return len(p), nil }

var clients atomic.Int32

// passer returns a function that sends a request, as Caddy prepares it, through the handler alone.
func passer(tb testing.TB, s *caddyhttp.Server, h *Handler, target string) func() {
	w, r := &sink{header: http.Header{"Server": {"Caddy"}}}, httptest.NewRequest(http.MethodGet, target, nil)
	r.RemoteAddr = fmt.Sprint("192.0.2.1:", 40000+clients.Add(1))
	r = caddyhttp.PrepareRequest(r, caddy.NewReplacer(), w, s)
	next := caddyhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
		w.WriteHeader(http.StatusOK)
		return nil
	})
	return func() {
		if err := h.ServeHTTP(w, r, next); err != nil || w.status != http.StatusOK {
			tb.Errorf("%s: status %d, %v", target, w.status, err)
		}
	}
}

func TestACleanRequestDoesNotAllocate(t *testing.T) {
	s := run(t, "respond ok")
	for _, directive := range []string{"canonical", fullPolicy(t), "canonical {\nmode shadow\ntrailing_slash add\n}"} {
		h := provision(t, directive)
		for _, target := range cleanTargets {
			if n := testing.AllocsPerRun(100, passer(t, s, h, target)); n != 0 && !testenv.Race() {
				t.Errorf("%s: %v allocations under %s", target, n, directive)
			}
		}
	}
}

// latecomer is a plugin that sets a header on the writer of the request before, as a cache may from its own goroutine.
type latecomer struct{ before http.ResponseWriter }

func (latecomer) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.latecomer", New: func() caddy.Module { return new(latecomer) }}
}

func (l *latecomer) ServeHTTP(w http.ResponseWriter, _ *http.Request, _ caddyhttp.Handler) error {
	if l.before != nil {
		l.before.Header().Set("Set-Cookie", "session=of the client before")
	}
	l.before = w
	return nil
}

func init() {
	caddy.RegisterModule(latecomer{})
	httpcaddyfile.RegisterHandlerDirective("latecomer", func(h httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
		h.Next()
		return new(latecomer), nil
	})
}

func TestAWriterThatAPluginKeepsNeverReachesAnotherClient(t *testing.T) {
	const late = "route {\nlatecomer\n}"
	for _, site := range []string{late, "handle /* {\n" + late + "\n}", "intercept {\nhandle_response {\n" + late + "\n}\n}\nrespond ok"} {
		s := run(t, "canonical\n"+site)
		for range 20 {
			w := httptest.NewRecorder()
			s.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
			if cookie := w.Header().Get("Set-Cookie"); cookie != "" {
				t.Fatalf("%s: a client got %q", site, cookie)
			}
		}
	}
}
