package caddymodule

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
)

// BenchmarkClean is the handler's whole cost on a canonical request. Under -cpu 1,2
// the time halves if cores share nothing.
func BenchmarkClean(b *testing.B) {
	s := run(b, "respond ok")
	h := provision(b, fullPolicy(b))
	for _, name := range slices.Sorted(maps.Keys(cleanTargets)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				for pass := passer(b, s, h, cleanTargets[name]); pb.Next(); {
					pass()
				}
			})
		})
	}
}

// BenchmarkCleanAtATarget is the same at an address to which the handler has just sent a client.
func BenchmarkCleanAtATarget(b *testing.B) {
	s := run(b, "respond /docs/guide ok\nrespond /docs/guide/ ok\nrespond 404")
	h := provision(b, fullPolicy(b))
	w := httptest.NewRecorder()
	r := caddyhttp.PrepareRequest(httptest.NewRequest(http.MethodGet, "/docs/guide", nil), caddy.NewReplacer(), w, s)
	notFound := caddyhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
		w.WriteHeader(http.StatusNotFound)
		return nil
	})
	if err := h.ServeHTTP(w, r, notFound); err != nil || w.Code != http.StatusPermanentRedirect {
		b.Fatalf("got %d, %v", w.Code, err)
	}
	b.ReportAllocs()
	for pass := passer(b, s, h, w.Header().Get("Location")); b.Loop(); {
		pass()
	}
}

// redirector returns a function that has a whole server add a slash to a path.
func redirector(b *testing.B, server http.Handler) func(path string) {
	w, r := &sink{header: http.Header{}}, httptest.NewRequest(http.MethodGet, "/?page=2", nil)
	return func(path string) {
		if clear(w.header); path != r.URL.Path {
			r.URL.Path, r.RequestURI = path, path+"?page=2"
		}
		server.ServeHTTP(w, r)
		if location := w.header["Location"]; w.status != http.StatusPermanentRedirect || strings.TrimPrefix(location[0], path) != "/?page=2" {
			b.Fatalf("got %d to %q", w.status, location)
		}
	}
}

// BenchmarkRedirect compares a verified, cached redirect with Caddy's redir, alone and
// with the same headers, each in a whole server. They take short turns, since they
// differ by less than a machine's drift.
func BenchmarkRedirect(b *testing.B) {
	const turn = 100
	// All three stand in front of the same routes.
	const pages = "\nrespond /docs/guide ok\nrespond /docs/guide/ ok\nrespond 404"
	const stock = "redir /docs/guide {path}/?{query} 308" + pages // it needs nothing that a reload frees
	redir := redirector(b, run(b, stock))
	withHeader := redirector(b, run(b, "header {\nCache-Control \"private, no-store\"\nVary \"Origin, Upgrade, Service-Worker, Authorization, Sec-Fetch-Site, Sec-Fetch-Mode\"\n}\n"+stock))
	ours := redirector(b, run(b, fullPolicy(b)+pages))
	var took [3][]time.Duration
	for b.Loop() {
		for i, redirect := range []func(string){ours, redir, withHeader} {
			start := time.Now()
			for range turn {
				redirect("/docs/guide")
			}
			took[i] = append(took[i], time.Since(start)/turn)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, unit := range []string{"canonical-ns", "redir-ns", "redir+header-ns"} {
		slices.Sort(took[i])
		b.ReportMetric(float64(took[i][len(took[i])/2]), unit)
	}
}

// BenchmarkVerdict compares a redirect whose verdict is cached with one that probes a
// loopback origin, both in a whole server. The origin's page has 10 kB.
func BenchmarkVerdict(b *testing.B) {
	page := []byte("<html>" + strings.Repeat("<p>text</p>", 900))
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := strconv.Atoi(strings.Trim(strings.TrimPrefix(r.URL.Path, "/page"), "/")); err != nil {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(page)
	}))
	defer origin.Close()
	redirect := redirector(b, run(b, "canonical {\ntrailing_slash add\nprobe_rate 1000000\n}\nreverse_proxy "+origin.Listener.Addr().String()))
	pages, path := 0, "/page/0"
	for _, name := range []string{"probed", "cached"} {
		b.Run(name, func(b *testing.B) {
			before := process.Stats.Count(stats.Probes)
			for b.Loop() {
				if name == "probed" {
					pages++
					path = "/page/" + strconv.Itoa(pages)
				}
				redirect(path)
			}
			b.ReportMetric(float64(process.Stats.Count(stats.Probes)-before)/float64(b.N), "probes/op")
		})
	}
}
