package integration

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// BenchmarkFirstByte asks for a deep, real page that starts like the catch-all, and whose
// origin takes 50 ms over the rest. A guard that held the whole body would add those 50 ms.
func BenchmarkFirstByte(b *testing.B) {
	const pages = 40
	head := "<html>" + strings.Repeat("<li>menu</li>", 300)
	o := newOrigin(b, func(w http.ResponseWriter, r *http.Request) {
		if html(w, "%s", head); r.URL.Path != "/a/b/real" {
			fmt.Fprint(w, "<p>not found</p>")
			return
		}
		fmt.Fprint(w, "<h1>A real page</h1>")
		_ = http.NewResponseController(w).Flush()
		time.Sleep(50 * time.Millisecond)
		fmt.Fprint(w, "<p>the rest</p>")
	})
	guarded := serve(b, guardBlock+o.proxy())
	guarded.expect("/a/b/junk", 404, "")
	for name, s := range map[string]*server{"guard": guarded, "bare": serve(b, o.proxy())} {
		b.Run(name, func(b *testing.B) {
			var first, last []float64
			for b.Loop() {
				for range pages {
					start := time.Now()
					response := must(http.Get("http://" + s.address + "/a/b/real"))
					must(io.ReadFull(response.Body, make([]byte, 1)))
					first = append(first, time.Since(start).Seconds())
					must(io.Copy(io.Discard, response.Body))
					last = append(last, time.Since(start).Seconds())
					response.Body.Close()
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1e3*median(first), "first-byte-ms")
			b.ReportMetric(1e3*median(last), "last-byte-ms")
		})
	}
}
