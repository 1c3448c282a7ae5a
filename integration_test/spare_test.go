package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestProbesLeaveACappedUpstreamToItsClients(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"unhealthy_request_count 8", "transport http {\nmax_conns_per_host 8\n}"} {
		var probes, mostProbes atomic.Int32
		busy, arrived := make(chan struct{}), make(chan struct{})
		o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/busy/":
				arrived <- struct{}{}
				<-busy
			case isProbe(r):
				if now := probes.Add(1); now > mostProbes.Load() {
					mostProbes.Store(now)
				}
				time.Sleep(5 * time.Millisecond)
				probes.Add(-1)
			}
			if strings.HasPrefix(r.URL.Path, "/page") && strings.HasSuffix(r.URL.Path, "/") {
				html(w, "page")
			} else {
				http.NotFound(w, r)
			}
		})
		s := serve(t, addSlash+"\nreverse_proxy "+o.address+" {\n"+limit+"\n}")
		var clients sync.WaitGroup
		for i := range 20 {
			clients.Go(func() { s.send("HEAD", "example.com", fmt.Sprint("/page", i)) })
		}
		clients.Wait()
		equal(t, "probes have taken one or two of the eight places", mostProbes.Load() == 1 || mostProbes.Load() == 2, true)
		eventually(t, "the probes end", func() bool { return s.goroutines("internal/server/probe") == 0 })

		for range 4 {
			clients.Go(func() { s.get("/busy/") })
			<-arrived
		}
		o.take()
		s.expect("/page99", 307, "/page99/")
		equal(t, "probes while clients have half of the places", len(o.probes()), 0)
		close(busy)
		clients.Wait()
	}
}

func TestAReloadFreesTheOldLists(t *testing.T) {
	var lines strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&lines, "/old/page-%d /new/page-%[1]d\n", i)
	}
	o := newOrigin(t, pages(map[string]string{"/sitemap.txt": "https://example.com/About", "/About": "about"}))
	site := policy("redirects "+file(t, "_redirects", lines.String()), "listed_form url /sitemap.txt") + o.proxy()
	s := serve(t, site)
	readList := func() { eventually(t, "the list is read", func() bool { return s.get("/about").status == 308 }) }
	readList()
	before := s.heap()
	for range 6 {
		s.reload(site)
		readList()
	}
	// The heap is in KiB, and one table takes about 5 MB.
	eventually(t, "the heap shrink", func() bool { return s.heap() < before+4<<10 })
}
