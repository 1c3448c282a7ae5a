package integration

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// realPage returns 60 KB of HTML, of which the head has 10 KB. Its tag is relative, so that it names any address that serves it.
func realPage() []byte {
	random := rand.New(rand.NewPCG(1, 1))
	vocabulary := strings.Fields(readDoc("docs/rules.md"))
	marks := regexp.MustCompile(`\W`)
	word := func() string { return marks.ReplaceAllString(vocabulary[random.IntN(len(vocabulary))], "") }
	var page bytes.Buffer
	page.WriteString("<!doctype html>\n<html lang=\"en\">\n<head>\n<title>A page</title>\n")
	for page.Len() < 5_000 {
		fmt.Fprintf(&page, "<meta property=\"og:%s\" content=\"%s %s %s\">\n<link rel=\"preload\" as=\"script\" href=\"/assets/%s.%x.js\">\n", word(), word(), word(), word(), word(), random.Uint32())
	}
	page.WriteString("<style>")
	for page.Len() < 10_000 {
		fmt.Fprintf(&page, ".%s-%s{color:#%06x;margin:%dpx}", word(), word(), random.IntN(1<<24), random.IntN(40))
	}
	page.WriteString("</style>\n<link rel=\"canonical\" href=\"#\">\n</head>\n<body><main>")
	for page.Len() < 60_000 {
		fmt.Fprintf(&page, "<p class=%s>%s %s %s <a href=\"/%s/\">%s</a> %s %s.</p>\n", word(), word(), word(), word(), word(), word(), word(), word())
	}
	return append(page.Bytes(), "</main></body></html>\n"...)
}

// encodings holds each Content-Encoding with the ending of its precompressed file.
var encodings = []struct{ name, ending string }{{"identity", ""}, {"gzip", ".gz"}, {"br", ".br"}, {"zstd", ".zst"}}

func packed(encoding string, body []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w = must(zstd.NewWriter(&out))
	default:
		return body
	}
	must(w.Write(body))
	_ = w.Close() // a buffer takes all
	return out.Bytes()
}

// pageSources returns a folder and an origin that both serve one page, in every encoding, under /page<n> and /page<n>/.
func pageSources(b *testing.B) (sites map[string]string) {
	page, root, bodies := realPage(), folder(b, nil), map[string][]byte{}
	for _, encoding := range encodings {
		bodies[encoding.name] = packed(encoding.name, page)
		check(b, os.WriteFile(filepath.Join(root, "page.html"+encoding.ending), bodies[encoding.name], 0o644))
	}
	isPage := regexp.MustCompile(`^/page\d+/?$`)
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isPage.MatchString(r.URL.Path) {
			http.NotFound(w, r)
			return
		}
		encoding := r.Header.Get("Accept-Encoding")
		if encoding != "identity" {
			w.Header().Set("Content-Encoding", encoding)
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(len(bodies[encoding])))
		_, _ = w.Write(bodies[encoding])
	}))
	b.Cleanup(origin.Close)
	return map[string]string{
		"file_server":   "root " + root + "\n@page path_regexp " + isPage.String() + "\nrewrite @page /page.html\nfile_server {\nprecompressed gzip br zstd\n}",
		"reverse_proxy": "reverse_proxy " + origin.Listener.Addr().String(),
	}
}

// recipe is a canonical block of the manual.
type recipe struct{ name, block string }

// manualsRecipes leaves out the lines that the benchmark's site cannot serve: HTTPS, and the files of a build.
func manualsRecipes() (all []recipe) {
	unserved := regexp.MustCompile(`(?m)^\s*(scheme|listed_form dist).*\n`)
	for _, doc := range []string{"docs/recipes.md", "docs/applications.md"} {
		for _, section := range strings.Split(readDoc(doc), "\n## ")[1:] {
			name, _, _ := strings.Cut(section, "\n")
			if text := firstBlock(section); text != "" {
				all = append(all, recipe{name, unserved.ReplaceAllString(text, "")})
			}
		}
	}
	return all
}

// firstBlock returns the first canonical directive with options in a text, or "".
func firstBlock(text string) string {
	_, rest, found := strings.Cut(text, "canonical {\n")
	for depth, i := 1, 0; found; i++ {
		depth += strings.Count(rest[i:i+1], "{") - strings.Count(rest[i:i+1], "}")
		if depth == 0 {
			return "canonical {\n" + rest[:i+1] + "\n"
		}
	}
	return ""
}

// cpuNanos returns the time that a process's threads have run, which the kernel counts exactly.
func (p *process) cpuNanos() (total float64) {
	for _, name := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.pid))) {
		text, _ := os.ReadFile(name) // a thread may just have ended
		ran, _, _ := strings.Cut(string(text), " ")
		nanos, _ := strconv.ParseFloat(ran, 64)
		total += nanos
	}
	return total
}

// allocatedBytes returns all that the server has allocated so far.
func (s *server) allocatedBytes() float64 { return float64(s.metric("go_memstats_alloc_bytes_total")) }

// fetchRaw reads a response without decoding it, so that the client takes little of the machine.
func (c *conn) fetchRaw(b *testing.B, target string, headers ...string) *http.Response {
	must(io.WriteString(c, request("GET", "example.com", target, headers...)))
	response := must(http.ReadResponse(c.in, nil))
	must(io.Copy(io.Discard, response.Body))
	check(b, response.Body.Close())
	return response
}

// pair is stock Caddy's handlers and the same behind ours, each in a process with a connection to it.
type pair struct {
	servers [2]*server
	conns   [2]*conn
}

func newPair(b *testing.B) (p pair) {
	for i := range p.servers {
		p.servers[i] = serve(b, "")
	}
	return p
}

func (p *pair) load(directive, site string) {
	for i, text := range []string{site, directive + site} {
		p.servers[i].reload(text)
		if p.conns[i] != nil {
			p.conns[i].Close()
		}
		p.conns[i] = must(dial(p.servers[i].address))
	}
}

// compare gives the two servers short turns at the same requests. It returns stock Caddy's CPU
// microseconds for one request and the ratio of ours to that, both over all turns.
func (p *pair) compare(turns, requests int, send func(c *conn, number int)) (stockMicros, ratio float64) {
	var before [2]float64
	for i, s := range p.servers {
		before[i] = s.cpuNanos()
	}
	for turn := range turns {
		for _, i := range [][]int{{0, 1}, {1, 0}}[turn%2] {
			for n := range requests {
				send(p.conns[i], turn*requests+n)
			}
		}
	}
	stock, ours := p.servers[0].cpuNanos()-before[0], p.servers[1].cpuNanos()-before[1]
	return stock / 1e3 / float64(turns*requests), ours / stock
}

// browserHeaders are what Chromium sends for a page, but for Accept-Encoding.
var browserHeaders = []string{
	"User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
	"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8", "Accept-Language: en", "Upgrade-Insecure-Requests: 1",
	"Sec-Fetch-Site: none", "Sec-Fetch-Mode: navigate", "Sec-Fetch-Dest: document",
}

// BenchmarkRecipes prints what a canonical request for a real page costs under each recipe of the
// manual, as a multiple of stock Caddy's CPU time. CANONICAL_BENCH_RECIPE keeps the recipes whose heading has that text.
func BenchmarkRecipes(b *testing.B) {
	const turns, requests = 30, 50
	b.Setenv("GOMAXPROCS", "1") // or the time would include idle threads looking for work
	sources, p, nextPage := pageSources(b), newPair(b), 1
	for b.Loop() {
		fmt.Println("\n| recipe | source | stock µs | seen before: plain, gzip, br, zstd | first sight | kB more allocated at first sight |\n| --- | --- | ---: | --- | --- | ---: |")
		for _, r := range manualsRecipes() {
			if !strings.Contains(r.name, os.Getenv("CANONICAL_BENCH_RECIPE")) {
				continue
			}
			slash := map[bool]string{true: "/"}[strings.Contains(r.block, "trailing_slash add")]
			for _, source := range []string{"file_server", "reverse_proxy"} {
				p.load(r.block, sources[source])
				var stock, seen, first, allocated []float64
				for _, encoding := range encodings {
					headers := append(slices.Clone(browserHeaders), "Accept-Encoding: "+encoding.name)
					get := func(c *conn, page int) {
						equal(b, r.name+": status", c.fetchRaw(b, fmt.Sprint("/page", page, slash), headers...).StatusCode, 200)
					}
					p.compare(2, requests, func(c *conn, _ int) { get(c, 0) })
					micros, ratio := p.compare(turns, requests, func(c *conn, _ int) { get(c, 0) })
					stock, seen = append(stock, micros), append(seen, ratio)

					before := p.servers[1].allocatedBytes() - p.servers[0].allocatedBytes()
					_, ratio = p.compare(turns/3, requests, func(c *conn, n int) { get(c, nextPage+n) })
					nextPage += turns * requests
					more := p.servers[1].allocatedBytes() - p.servers[0].allocatedBytes() - before
					first, allocated = append(first, ratio), append(allocated, more/1000/(turns/3*requests))
				}
				fmt.Printf("| %s | %s | %.0f | %.2f | %.2f | %.0f |\n", r.name, source, median(stock), seen, first, slices.Max(allocated))
			}
		}
	}
}

// BenchmarkBusySite prints the CPU time for a busy site under each recipe that reads pages: 50,000 pages, asked
// for by Zipf's law, one request in ten misspelt and half of them with a cookie. Stock Caddy serves a
// misspelling as it is. Ours redirects it, and the request that follows is counted too.
func BenchmarkBusySite(b *testing.B) {
	const pages, turns, requests = 50_000, 400, 100
	b.Setenv("GOMAXPROCS", "1")
	sources, p := pageSources(b), newPair(b)
	for b.Loop() {
		fmt.Println("\n| recipe | source | stock µs a visit | CPU, times stock | p99 of canonical requests: stock µs | ours |\n| --- | --- | ---: | ---: | ---: | ---: |")
		for _, r := range manualsRecipes() {
			if !strings.Contains(r.block, "trailing_slash add") || !regexp.MustCompile("link_header|follow_canonical").MatchString(r.block) || !strings.Contains(r.name, os.Getenv("CANONICAL_BENCH_RECIPE")) {
				continue
			}
			for _, source := range []string{"file_server", "reverse_proxy"} {
				p.load(r.block, sources[source])
				waits := map[*conn][]float64{}
				visit := func(c *conn, number int) {
					random := rand.New(rand.NewPCG(uint64(number), 1))
					target, headers := fmt.Sprint("/page", rand.NewZipf(random, 1.1, 1, pages-1).Uint64()), append(slices.Clone(browserHeaders), "Accept-Encoding: gzip")
					if random.IntN(2) == 0 {
						headers = append(headers, "Cookie: session=1")
					}
					if random.IntN(10) == 0 && c.fetchRaw(b, target, headers...).StatusCode == http.StatusOK {
						return
					}
					start := time.Now()
					equal(b, "status", c.fetchRaw(b, target+"/", headers...).StatusCode, 200)
					waits[c] = append(waits[c], float64(time.Since(start).Microseconds()))
				}
				micros, ratio := p.compare(turns, requests, visit)
				p99 := func(c *conn) float64 { return slices.Sorted(slices.Values(waits[c]))[len(waits[c])*99/100] }
				fmt.Printf("| %s | %s | %.0f | %.2f | %.0f | %.0f |\n", r.name, source, micros, ratio, p99(p.conns[0]), p99(p.conns[1]))
			}
		}
	}
}
