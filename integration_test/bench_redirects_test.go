package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// redirectServers returns, by name, a command for each server that holds the
// same n redirects and answers 200 to any other path.
func redirectServers(b *testing.B, n int, address string) map[string]*exec.Cmd {
	var lines, caddyMap, nginxMap strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "/old/page-%d /new/page-%[1]d 301!\n", i)
		fmt.Fprintf(&caddyMap, `,{"input":"/old/page-%d","outputs":["/new/page-%[1]d"]}`, i)
		fmt.Fprintf(&nginxMap, "/old/page-%d /new/page-%[1]d;\n", i)
	}
	// Both Caddys get JSON, which spares the map the time that adapting a Caddyfile takes.
	const caddy = `{"admin": {"disabled": true, "config": {"persist": false}}, "apps": {"http": {"servers": {"s": {"listen": [%q],
		"automatic_https": {"disable": true}, "routes": [%s, {"handle": [{"handler": "static_response", "body": "ok"}]}]}}}}}`
	dir := folder(b, map[string]string{
		"_redirects":     lines.String(),
		"canonical.json": fmt.Sprintf(caddy, address, `{"handle": [{"handler": "canonical", "redirects": ["_redirects"]}]}`),
		"map.json": fmt.Sprintf(caddy, address, `{"handle": [{"handler": "map", "source": "{http.request.uri.path}", "destinations": ["{to}"], "defaults": ["none"],
			"mappings": [`+caddyMap.String()[1:]+`]}]}, {"match": [{"not": [{"vars": {"{to}": ["none"]}}]}],
			"handle": [{"handler": "static_response", "status_code": 301, "headers": {"Location": ["{to}"]}}]}`),
		"nginx.conf": fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {}
			http { access_log off; keepalive_requests 1000000000; map_hash_max_size %d; map_hash_bucket_size 512;
			client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			map $uri $to { %s } server { listen %s; absolute_redirect off; if ($to) { return 301 $to; } return 200 ok; } }`, 4*n, &nginxMap, address),
	})
	servers := map[string]*exec.Cmd{
		"canonical":   caddyCommand(b, "run", "--config", filepath.Join(dir, "canonical.json")),
		"Caddy's map": caddyCommand(b, "run", "--config", filepath.Join(dir, "map.json")),
		"nginx's map": exec.Command(testenv.Program(b, "nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr"),
	}
	for _, cmd := range servers {
		cmd.Dir = dir
	}
	return servers
}

// cpuPerRequest sends one request after another for a second, and returns the server's CPU microseconds for each.
func cpuPerRequest(b *testing.B, p *process, target string, status int) float64 {
	c := must(dial(p.address))
	defer c.Close()
	before, requests := p.cpuMicros(), 0
	for start := time.Now(); time.Since(start) < time.Second; requests++ {
		if r := must(c.send("GET", "example.com", target)); r.status != status {
			b.Fatalf("%s gets %d, want %d", target, r.status, status)
		}
	}
	return (p.cpuMicros() - before) / float64(requests)
}

// BenchmarkRedirectLists prints what a thousand to a million exact redirects
// cost here, in Caddy's map and in nginx's. The hit is the middle of the list.
func BenchmarkRedirectLists(b *testing.B) {
	fmt.Println("\n| lines | server | seconds to start | resident MB | CPU µs a hit | CPU µs a miss |\n| ---: | --- | ---: | ---: | ---: | ---: |")
	for b.Loop() {
		for _, n := range []int{1000, 100_000, 1_000_000} {
			address := freeAddress()
			servers := redirectServers(b, n, address)
			for _, name := range []string{"canonical", "Caddy's map", "nginx's map"} {
				if name == "Caddy's map" && n > 100_000 {
					continue // it may take longer to start than launch waits
				}
				start := time.Now()
				p := launch(b, servers[name], address)
				equal(b, name, p.get("/old/page-7").location(), "/new/page-7")
				seconds := time.Since(start).Seconds()
				status := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))))
				kB := must(strconv.Atoi(regexp.MustCompile(`VmRSS:\s+(\d+)`).FindStringSubmatch(status)[1]))
				hit, miss := cpuPerRequest(b, p, fmt.Sprint("/old/page-", n/2), 301), cpuPerRequest(b, p, "/new/page-7", 200)
				fmt.Printf("| %d | %s | %.1f | %d | %.0f | %.0f |\n", n, name, seconds, kB>>10, hit, miss)
				p.stop()
			}
		}
	}
}
