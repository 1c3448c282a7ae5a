package edge

import (
	"errors"
	"net/http"
	"net/url"
	"testing"

	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

// site is an engine in front of an origin, with as little of a server around them as it needs.
type site struct {
	engine *Engine
	origin nextFunc
	// errorRoutes, if set, answers the origin's errNotFound.
	errorRoutes http.HandlerFunc
	// obstacle forbids a second pass, and trustsProxy takes each request for a trusted proxy's.
	obstacle    string
	trustsProxy bool
}

type nextFunc func(http.ResponseWriter, *http.Request) error

func (f nextFunc) ServeHTTP(w http.ResponseWriter, r *http.Request) error { return f(w, r) }

var errNotFound = errors.New("not found")

func newTestProcess(t *testing.T) *Process {
	process := NewProcess()
	t.Cleanup(process.Store.Close)
	return process
}

type fataler interface{ Fatal(args ...any) }

func newSite(t fataler, process *Process, config rules.Config, origin http.HandlerFunc) *site {
	s := &site{origin: func(w http.ResponseWriter, r *http.Request) error {
		origin(w, r)
		return nil
	}}
	s.start(t, process, config)
	return s
}

func (s *site) start(t fataler, process *Process, config rules.Config) {
	policy, err := rules.Compile(config)
	if err == nil {
		s.engine, err = New(policy, s, process, zap.NewNop())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// ServeHTTP leaves the handler out of a site that has not been started.
func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	if s.engine == nil {
		err = s.origin(w, r)
	} else {
		err = s.engine.Serve(w, r, s.origin)
	}
	if err == nil {
		return
	}
	if recorder := probe.RecorderOf(r); recorder != nil {
		recorder.FromErrorRoutes = true
	}
	s.errorRoutes(w, r)
}

func (*site) Original(r *http.Request) (string, string)      { return r.Method, r.RequestURI }
func (*site) OriginalURL(r *http.Request) *url.URL           { return r.URL }
func (s *site) Trusted(*http.Request) bool                   { return s.trustsProxy }
func (*site) ClientIP(r *http.Request) string                { return r.RemoteAddr }
func (s *site) QuietRoutes(*http.Request) http.Handler       { return s }
func (s *site) HasErrorRoutes(*http.Request) bool            { return s.errorRoutes != nil }
func (*site) HasPlugins(*http.Request) bool                  { return false }
func (*site) StatusOf(error) int                             { return http.StatusNotFound }
func (*site) Rejoin(_, _ *http.Request) func()               { return func() {} }
func (*site) Annotate(*http.Request, rules.Set)              {}
func (*site) Admits(*http.Request, string) bool              { return true }
func (s *site) RewriteObstacle(*http.Request, string) string { return s.obstacle }

func (*site) StartOver(w http.ResponseWriter) http.ResponseWriter {
	clear(w.Header())
	return w
}

func (s *site) Reenter(w http.ResponseWriter, _, second *http.Request) error {
	s.ServeHTTP(w, second)
	return nil
}
