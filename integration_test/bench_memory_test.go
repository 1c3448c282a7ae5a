package integration

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// peakKB returns the most memory that a server has had resident.
func (s *server) peakKB() int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid)))
	return must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1])))
}

// BenchmarkMemoryOfSites gives 2,000 sites each a verified move and a refusal, beside the same sites without the handler.
func BenchmarkMemoryOfSites(b *testing.B) {
	const sites = 2000
	o := newOrigin(b, withMissing(map[string]string{"/a": "page", "/a/": "page"}, shell))
	heapWith := func(directive string) (heapKB, cachedKB int) {
		s := serve(b, "")
		var config strings.Builder
		for i := range sites {
			fmt.Fprintf(&config, "http://s%d.example.com%s", i, s.site(directive+o.proxy()))
		}
		s.load(config.String())
		for i := range sites {
			host := fmt.Sprintf("s%d.example.com", i)
			statuses := fmt.Sprint(s.send("GET", host, "/a").status, s.send("GET", host, "/x/y/z/").status)
			equal(b, "the handler acts", statuses == "308 404", directive != "")
		}
		return s.heap(), s.metric("caddy_canonical_cache_bytes") >> 10
	}
	for b.Loop() {
		bare, _ := heapWith("")
		ours, cached := heapWith(policy("trailing_slash add", "ignore_params preset:tracking", "guard {\nroutes /users/:id\n}"))
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(bare)/1024, "bare-MB")
		b.ReportMetric(float64(ours)/1024, "canonical-MB")
		b.ReportMetric(float64(ours-bare-cached)/sites, "kB/site-beyond-cache")
	}
}

// BenchmarkMemoryOfHeldResponses has 500 HTTP/2 streams wait at the last byte of a catch-all of 900 kB.
func BenchmarkMemoryOfHeldResponses(b *testing.B) {
	const streams = 500
	big := shell + strings.Repeat("<p>more of the same</p>", 39_000)
	o := newOrigin(b, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(big)))
		html(w, "%s", big[:len(big)-1])
		if !isProbe(r) {
			time.Sleep(time.Second)
		}
		fmt.Fprint(w, big[len(big)-1:])
	})
	peakWith := func(directive string) float64 {
		s := serve(b, directive+o.proxy(), "servers {\nprotocols h1 h2c\n}")
		s.get("/a/b/c")
		var protocols http.Protocols
		protocols.SetUnencryptedHTTP2(true)
		client := &http.Client{Transport: &http.Transport{Protocols: &protocols}}
		var clients sync.WaitGroup
		for range streams {
			clients.Go(func() {
				response := must(client.Get("http://" + s.address + "/a/b/c"))
				defer response.Body.Close()
				equal(b, "a whole page", int(must(io.Copy(io.Discard, response.Body))), len(big))
			})
		}
		clients.Wait()
		return float64(s.peakKB()) / 1024
	}
	for b.Loop() {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(peakWith(""), "bare-MB")
		b.ReportMetric(peakWith(guardBlock), "canonical-MB")
	}
}

// BenchmarkMemoryOfAnEmptyCache is the heap that the first verdict adds under the largest cache_size.
func BenchmarkMemoryOfAnEmptyCache(b *testing.B) {
	o := newOrigin(b, pages(map[string]string{"/a/": "page"}))
	for b.Loop() {
		s := serve(b, policy("trailing_slash add", "cache_size 16GiB")+o.proxy())
		before := s.heap()
		s.expect("/a", 308, "/a/")
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(s.heap()-before)/1024, "MB")
	}
}
