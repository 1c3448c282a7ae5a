package guard

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// app is a guard with no routes before a single-page app, on a simulated clock.
type app struct {
	*Guard
	shell       string
	probeDelay  time.Duration
	probeStatus int
	shellsSeen  int
}

func withApp(t *testing.T, test func(*testing.T, *app)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		policy, _ := rules.Compile(rules.Config{Guard: &rules.GuardConfig{}})
		judge, err := suspect.NewJudge(policy)
		if err != nil {
			t.Fatal(err)
		}
		store := cache.NewStore()
		defer store.Close()
		prober := probe.New(100, store.New(1<<20), time.Hour, stats.New(), func(err error) { t.Error(err) })
		defer prober.Cache.Close()
		a := &app{shell: "<div id=app>first build</div>"}
		a.Guard = New(policy, judge, prober, hold.Allowance{Memory: &hold.Memory{}, Limit: 1 << 20}, func(canon.URL) { a.shellsSeen++ })
		test(t, a)
		time.Sleep(time.Minute) // for the last probes
	})
}

func (a *app) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if probe.Is(r) {
		time.Sleep(a.probeDelay)
		if a.probeStatus != 0 {
			w.WriteHeader(a.probeStatus)
			return
		}
	}
	body := a.shell
	if strings.HasSuffix(r.URL.Path, "/real") || r.Header.Get("Cookie") != "" {
		body = "<div id=app>a page of its own</div>"
	}
	w.Header().Set("Etag", fmt.Sprintf(`"%d"`, len(body)))
	http.ServeContent(w, r, "page.html", time.Time{}, strings.NewReader(body))
}

func (a *app) visit(method, path string, header ...string) (Visit, func(http.ResponseWriter) error) {
	r := httptest.NewRequest(method, path, nil)
	if len(header) > 0 {
		r.Header.Set(header[0], header[1])
	}
	v := Visit{
		Request: r, URL: canon.URL{Scheme: "http", Host: r.Host, Target: path}, Entrance: probe.Entrance{Routes: a}, MayRepeat: true,
		Clock: &patience.Clock{}, IsNotFound: func(error) bool { return true },
	}
	return v, func(w http.ResponseWriter) error {
		a.ServeHTTP(w, r)
		return nil
	}
}

// get returns the status and the body that a client gets under the guard, once all probes have come to rest.
func (a *app) get(method, path string, header ...string) string {
	w := httptest.NewRecorder()
	v, handler := a.visit(method, path, header...)
	_, _ = a.Enforce(w, v, handler)
	synctest.Wait()
	return fmt.Sprint(w.Code, " ", w.Body)
}

func expect(t *testing.T, got, wantStart string) {
	t.Helper()
	if !strings.HasPrefix(got, wantStart) {
		t.Errorf("got %q, want %q", got, wantStart)
	}
}

func TestOnlyTheCatchAllIsRefused(t *testing.T) {
	withApp(t, func(t *testing.T, a *app) {
		expect(t, a.get("GET", "/a/b/c"), "404 "+a.shell)
		expect(t, a.get("HEAD", "/a/b/c"), "404")
		expect(t, a.get("GET", "/a/b/c", "Range", "bytes=0-3"), "404 "+a.shell)
		expect(t, a.get("GET", "/a/b/c", "If-None-Match", fmt.Sprintf(`"%d"`, len(a.shell))), "404 "+a.shell)
		expect(t, a.get("GET", "/a/gone.js"), "404 404 Not Found")
		expect(t, a.get("GET", "/a/chart.js", "Accept", "text/html"), "404 "+a.shell)
		expect(t, a.get("GET", "/a/b/real"), "200")
		expect(t, a.get("GET", "/a/b/real", "Range", "bytes=0-3"), "206 <div")
		expect(t, a.get("GET", "/a/b/c", "Cookie", "user=1"), "200")
		if a.shellsSeen != 1 {
			t.Errorf("told of the shell %d times", a.shellsSeen)
		}
	})
}

func TestAFallbackInTheErrorRoutesIsRefused(t *testing.T) {
	withApp(t, func(t *testing.T, a *app) {
		v, _ := a.visit("GET", "/a/b/c")
		v.ErrorRoutes = true
		refused, err := a.Enforce(httptest.NewRecorder(), v, func(http.ResponseWriter) error { return errors.New("no such file") })
		if !refused || err != nil {
			t.Errorf("got %v, %v", refused, err)
		}
	})
}

func TestInDoubtItServes(t *testing.T) {
	withApp(t, func(t *testing.T, a *app) {
		a.probeStatus = http.StatusTooManyRequests
		expect(t, a.get("GET", "/a/b/c"), "200")
		time.Sleep(cache.FaultLife)
		a.probeStatus, a.probeDelay = 0, 3*time.Second
		start := time.Now()
		expect(t, a.get("HEAD", "/a/b/c"), "200")
		if waited := time.Since(start); waited > 2*time.Second {
			t.Errorf("waited %v", waited)
		}
		time.Sleep(5 * time.Second)
		expect(t, a.get("GET", "/a/b/c"), "404")
	})
}

func TestANewBuildsShellIsLearned(t *testing.T) {
	withApp(t, func(t *testing.T, a *app) {
		expect(t, a.get("GET", "/a/b/c"), "404")
		a.shell = "<div id=app>other build</div>"
		time.Sleep(time.Second)
		expect(t, a.get("GET", "/a/b/c"), "200")
		expect(t, a.get("GET", "/a/b/c"), "404 "+a.shell)
	})
}

func TestShadowSaysWhatWouldBeRefused(t *testing.T) {
	withApp(t, func(t *testing.T, a *app) {
		var refusals []string
		for _, request := range []string{"GET /a/b/c", "GET /a/b/real", "HEAD /a/b/d", "HEAD /a/b/real", "GET /a/b/e"} {
			method, path, _ := strings.Cut(request, " ")
			w := httptest.NewRecorder()
			v, handler := a.visit(method, path)
			_ = a.Shadow(w, v, handler, func() { refusals = append(refusals, request) })
			synctest.Wait()
			expect(t, fmt.Sprint(w.Code), "200")
		}
		expect(t, fmt.Sprint(refusals), "[GET /a/b/c HEAD /a/b/d GET /a/b/e]")
	})
}
