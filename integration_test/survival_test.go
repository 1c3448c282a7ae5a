package integration

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// heap returns the live heap in kB, after two collections, which empty the pools too.
func (s *server) heap() int {
	s.adminCall("GET", "/debug/pprof/heap?gc=1", "")
	_, profile := s.adminCall("GET", "/debug/pprof/heap?gc=1&debug=1", "")
	return must(strconv.Atoi(regexp.MustCompile(`# HeapAlloc = (\d+)`).FindStringSubmatch(profile)[1])) >> 10
}

func TestReloadsUnderLoad(t *testing.T) {
	root := folder(t, map[string]string{"index.html": shell, "docs/index.html": "docs", "LICENSE": "licence", "routes.txt": "/users/:id/posts"})
	files := "root " + root + "\ntry_files {path} {path}/index.html /index.html\nfile_server"
	site := "canonical {\ntrailing_slash add\nguard {\nroutes_file " + root + "/routes.txt\n}\n}\n" + files
	s := serve(t, site)
	var stop atomic.Bool
	var answers, cut atomic.Int64
	var load sync.WaitGroup
	for target, want := range map[string]int{"/docs": 308, "/docs/": 200, "/LICENSE": 200, "/a/b/c": 404, "/users/1/posts/": 200} {
		load.Go(func() {
			for ; !stop.Load(); time.Sleep(time.Millisecond) {
				// Caddy itself resets a connection that arrives on a listener as it closes.
				if r, err := s.try("GET", "example.com", target); err != nil {
					cut.Add(1)
				} else if answers.Add(1); r.status != want {
					t.Errorf("%s: got %d, want %d", target, r.status, want)
					return
				}
			}
		})
	}
	reloads := testenv.Scale(100, 1000)
	for range 10 {
		s.reload(site)
	}
	before := s.heap()
	for range reloads {
		s.reload(site)
	}
	stop.Store(true)
	load.Wait()
	eventually(t, "the old handlers' goroutines end", func() bool { return s.goroutines("caddy-canonical/internal", "ristretto/v2") <= 3 })
	growth := s.heap() - before
	t.Logf("%d reloads: %d answers, %d connections reset, heap grew %d kB", reloads, answers.Load(), cut.Load(), growth)
	if growth > 4096 || answers.Load() < int64(reloads) {
		t.Error("the heap grew, or there was no load")
	}
}

// flood pipelines distinct messy requests on two connections.
func (s *server) flood(from, to int) {
	const batch = 100
	var clients sync.WaitGroup
	for half := range 2 {
		clients.Go(func() {
			c := must(dial(s.address))
			defer c.Close()
			for start := from + half*batch; start < to; start += 2 * batch {
				var requests strings.Builder
				for i := start; i < start+batch; i++ {
					format := []string{"/p%d", "/a//%%7e%d/./?b=1&a=2", "/s%d/deep/path/", "/%d/?ref=x", "/q%d/index.html"}[i%5]
					requests.WriteString(request("GET", fmt.Sprintf([]string{"h%d.example.com", "H%d.Example.com."}[i%2], i), fmt.Sprintf(format, i)))
				}
				must(io.WriteString(c, requests.String()))
				for range batch {
					if r := must(c.read("GET")); r.status >= 500 {
						s.t.Errorf("status %d", r.status)
					}
				}
			}
		})
	}
	clients.Wait()
}

func TestDistinctURLsStayWithinBounds(t *testing.T) {
	const cacheKB, probeRate = 1024, 500
	s := serve(t, fmt.Sprintf("canonical {\ntrailing_slash add\nstrip_index\nsort_params\ndrop_params ref\nrule drop_params shadow\ncache_size %dKiB\nprobe_rate %d\nguard\n}\n", cacheKB, probeRate)+
		"header Content-Type text/html\nrespond page")
	series := func() int {
		_, body := s.adminCall("GET", "/metrics", "")
		return strings.Count(body, "\ncaddy_canonical")
	}
	total, start := testenv.Scale(100_000, 5_000_000), time.Now()
	s.flood(0, total/2)
	half := s.heap()
	s.flood(total/2, total)
	end := s.heap()
	probes, lines, cached := s.metric("caddy_canonical_probes_total"), len(s.logged("would")), s.metric("caddy_canonical_cache_bytes")
	seconds := time.Since(start).Seconds()
	_, report := s.adminCall("GET", "/canonical/report", "")
	t.Logf("%d URLs in %.0f s: heap %d kB at half and %d kB at the end, cache %d kB, %d probes, %d log lines, %d series, report %d bytes",
		total, seconds, half, end, cached>>10, probes, lines, series(), len(report))
	equal(t, "memory levels off", end < half+3*cacheKB, true)
	equal(t, "within cache_size", cached > 0 && cached <= cacheKB<<10, true)
	equal(t, "within probe_rate", probes > 0 && float64(probes) <= probeRate*(seconds+1), true)
	equal(t, "within the log's rate", lines >= 100 && float64(lines) <= 200*seconds+1000, true)
	equal(t, "bounded labels and report", series() < 80 && len(report) < 64<<10, true)
}

func TestOriginThatFailsAndFlips(t *testing.T) {
	t.Parallel()
	var mood atomic.Value
	mood.Store("slash")
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch slash := strings.HasSuffix(r.URL.Path, "/"); {
		case mood.Load() == "hang" && isProbe(r):
			<-r.Context().Done()
		case mood.Load() == "reset":
			panic(http.ErrAbortHandler)
		case len(r.URL.Path) > len("/killed/"):
			http.NotFound(w, r)
		case mood.Load() == "bare" && slash:
			http.Redirect(w, r, strings.TrimSuffix(r.URL.Path, "/"), http.StatusMovedPermanently)
		default:
			html(w, "page")
		}
	})
	address := freeAddress()
	run := func() *http.Server {
		origin, listener := &http.Server{Handler: handler}, must(net.Listen("tcp", address))
		go func() { _ = origin.Serve(listener) }()
		t.Cleanup(func() { origin.Close() })
		return origin
	}
	origin := run()
	s := serve(t, addSlash+"\nreverse_proxy "+address)
	s.expect("/a", 308, "/a/")

	// The verdict for /a is cached, and now wrong.
	mood.Store("bare")
	last, end, hops := s.follow("/a")
	equal(t, "after the flip", fmt.Sprint(last.status, end, hops), "200/a2")
	s.expect("/a", 200, "")

	mood.Store("hang")
	s.expect("/hang", 200, "")
	mood.Store("reset")
	s.expect("/reset", 502, "")
	origin.Close()
	s.expect("/killed", 502, "")
	mood.Store("slash")
	run()
	for _, path := range []string{"/hang", "/reset", "/killed"} {
		eventually(t, "recovery of "+path, func() bool { return s.get(path).location() == path+"/" })
	}
}

func TestThreeNodesTakeOneHop(t *testing.T) {
	t.Parallel()
	site := "canonical {\nhost example.com\ntrailing_slash add\nstrip_index\nsort_params\n}\nroot " + folder(t, staticSite) + "\nfile_server"
	nodes := []*server{serve(t, site), serve(t, site), serve(t, site)}
	var turn atomic.Int32
	balancer := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL = &url.URL{Scheme: "http", Host: nodes[turn.Add(1)%3].address, Opaque: r.In.RequestURI}
		},
		Transport: &http.Transport{DisableKeepAlives: true},
	})
	defer balancer.Close()
	front := &process{address: balancer.Listener.Addr().String()}
	for round := range 20 {
		if round == 10 {
			nodes[1].stop()
			nodes[1].start(nodes[1].site(site))
		}
		for target, want := range map[string]string{"/docs": "/docs/", "/docs//index.html?b=1&a=2": "/docs/?a=2&b=1", "/x/../LICENSE": "/LICENSE", "/%64ocs/.": "/docs/"} {
			equal(t, target, front.get(target).location(), want)
			equal(t, want, front.get(want).status, 200)
		}
	}
}
