package edge

import (
	"net/http"
	"net/url"
	"testing"

	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

// site is an engine in front of an origin, with no server around them.
type site struct {
	engine *Engine
	origin http.HandlerFunc
}

func newTestProcess(t *testing.T) *Process {
	process := NewProcess()
	t.Cleanup(process.Store.Close)
	return process
}

type fataler interface{ Fatal(args ...any) }

func newSite(t fataler, process *Process, config rules.Config, origin http.HandlerFunc) *site {
	policy, err := rules.Compile(config)
	if err != nil {
		t.Fatal(err)
	}
	return newSiteOf(t, process, policy, origin)
}

func newSiteOf(t fataler, process *Process, policy *rules.Policy, origin http.HandlerFunc) *site {
	s := &site{origin: origin}
	var err error
	s.engine, err = New(policy, s, process, zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

type originHandler http.HandlerFunc

func (h originHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) error {
	h(w, r)
	return nil
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = s.engine.Serve(w, r, originHandler(s.origin))
}

func (*site) Original(r *http.Request) (string, string)    { return r.Method, r.RequestURI }
func (*site) OriginalURL(r *http.Request) *url.URL         { return r.URL }
func (*site) Trusted(*http.Request) bool                   { return false }
func (*site) ClientIP(r *http.Request) string              { return r.RemoteAddr }
func (s *site) QuietRoutes(*http.Request) http.Handler     { return s }
func (*site) HasErrorRoutes(*http.Request) bool            { return false }
func (*site) StatusOf(error) int                           { return http.StatusInternalServerError }
func (*site) Rejoin(_, _ *http.Request) func()             { return func() {} }
func (*site) Annotate(*http.Request, rules.Set)            {}
func (*site) Admits(*http.Request, string) bool            { return true }
func (*site) RewriteObstacle(*http.Request, string) string { return "" }

func (*site) StartOver(w http.ResponseWriter) http.ResponseWriter {
	clear(w.Header())
	return w
}

func (s *site) Reenter(w http.ResponseWriter, _, second *http.Request) error {
	s.ServeHTTP(w, second)
	return nil
}
