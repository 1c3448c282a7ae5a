package integration

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

const (
	loadRounds, loadSeconds    = 7, 3
	cleanTarget, anotherTarget = "/docs/guide/?page=2", "/docs/guide?page=2"
)

// contender is a server under one kind of request, with its results by round.
type contender struct {
	name, target string
	*process
	cpu, rate []float64
}

func contenders(b *testing.B) (all []*contender) {
	peers := filepath.Join(testenv.Root(), "bench", "peers")
	add := func(name string, p *process, targets ...string) {
		for _, target := range targets {
			r := p.get(target)
			check(b, exec.Command("taskset", "--all-tasks", "--pid", "1", p.worker()).Run())
			if r.status == 308 {
				r = p.get(strings.TrimPrefix(r.location(), "http://example.com"))
			} else {
				equal(b, name+" passes only", target, cleanTarget)
			}
			equal(b, name+" ends on", r.body, "ok")
			all = append(all, &contender{name: name, target: target, process: p})
		}
	}
	peer := func(name string, command func(address string) *exec.Cmd) {
		address := freeAddress()
		cmd := command(address)
		cmd.Env = append(cmd.Environ(), "PORT="+port(address)[1:])
		add(name, launch(b, cmd, address), cleanTarget, anotherTarget)
	}
	add("bare Caddy", serve(b, "respond ok").process, cleanTarget)
	add("Caddy's redir", serve(b, "redir /docs/guide {path}/?{query} 308\nrespond ok").process, anotherTarget)
	policy := "import " + filepath.Join(peers, "..", "policy.Caddyfile")
	add("canonical", serve(b, policy+"\nrespond ok").process, cleanTarget)
	// Were "ok" the answer to any path, it would be a catch-all, and no verdict would speak for a client.
	add("canonical", serve(b, policy+"\nrespond /docs/guide* ok\nrespond 404").process, anotherTarget)
	peer("stock directives", func(string) *exec.Cmd { return caddyCommand(b, "run", "--config", filepath.Join(peers, "Caddyfile")) })
	peer("HAProxy", func(string) *exec.Cmd {
		return exec.Command(testenv.Program(b, "haproxy"), "-db", "-f", filepath.Join(peers, "haproxy.cfg"))
	})
	peer("nginx", func(address string) *exec.Cmd {
		config := strings.Replace(string(must(os.ReadFile(filepath.Join(peers, "nginx.conf")))), "127.0.0.1:8080", address, 1)
		return exec.Command(testenv.Program(b, "nginx"), "-p", folder(b, map[string]string{"nginx.conf": config}), "-c", "nginx.conf", "-e", "stderr")
	})
	return all
}

// worker returns the process that serves: nginx's one child, and any other server itself.
func (p *process) worker() string {
	pid := strconv.Itoa(p.pid)
	return cmp.Or(strings.TrimSpace(string(must(os.ReadFile("/proc/"+pid+"/task/"+pid+"/children")))), pid)
}

// cpuMicros returns the worker's user and system time.
func (p *process) cpuMicros() float64 {
	const microsPerTick = 1e4
	fields := strings.Fields(string(must(os.ReadFile("/proc/" + p.worker() + "/stat"))))
	return microsPerTick * float64(must(strconv.Atoi(fields[13]))+must(strconv.Atoi(fields[14])))
}

func (c *contender) round(b *testing.B) {
	before := c.cpuMicros()
	out := finish(b, exec.Command("taskset", "2", testenv.Program(b, "wrk"), "-t1", "-c32", fmt.Sprint("-d", loadSeconds), "-H", "Host: example.com", "http://"+c.address+c.target)).stdout
	m := regexp.MustCompile(`(?s)(\d+) requests in.*Requests/sec: +([\d.]+)`).FindStringSubmatch(out)
	if m == nil || strings.Contains(out, "Non-2xx") || strings.Contains(out, "Socket errors") {
		b.Fatalf("%s:\n%s", c.name, out)
	}
	c.cpu = append(c.cpu, (c.cpuMicros()-before)/must(strconv.ParseFloat(m[1], 64)))
	c.rate = append(c.rate, must(strconv.ParseFloat(m[2], 64)))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// handlerCosts holds the nanoseconds that the handler takes on each kind of canonical
// request, by round. They are too few to show under wrk, so they come from BenchmarkClean.
type handlerCosts map[string][]float64

func (h handlerCosts) round(b *testing.B, testBinary string) {
	cmd := exec.Command("taskset", "1", testBinary, "-test.run=^$", "-test.bench=Clean", "-test.benchtime=0.3s")
	cmd.Dir = "../caddymodule"
	for _, m := range regexp.MustCompile(`BenchmarkClean/(\w+)\s+\d+\s+([\d.]+) ns/op`).FindAllStringSubmatch(finish(b, cmd).stdout, -1) {
		h[m[1]] = append(h[m[1]], must(strconv.ParseFloat(m[2], 64)))
	}
}

// BenchmarkLoad gives the contenders turns under wrk, and prints a table. Each server
// has one core and wrk another, so that the client's own cost does not cap the rate.
func BenchmarkLoad(b *testing.B) {
	testBinary, costs := filepath.Join(b.TempDir(), "handler.test"), handlerCosts{}
	check(b, exec.Command("go", "test", "-c", "-o", testBinary, "../caddymodule").Run())
	b.Setenv("GOMAXPROCS", "1")
	all := contenders(b)
	for b.Loop() {
		for range loadRounds {
			costs.round(b, testBinary)
			for _, c := range all {
				c.round(b)
			}
		}
	}
	fmt.Println("\n| server | request | CPU µs a request, median | least to most | requests a second |\n| --- | --- | ---: | ---: | ---: |")
	for _, c := range all {
		kind := map[string]string{cleanTarget: "canonical", anotherTarget: "redirected"}[c.target]
		fmt.Printf("| %s | %s | %.1f | %.1f to %.1f | %.0f |\n", c.name, kind, median(c.cpu), slices.Min(c.cpu), slices.Max(c.cpu), median(c.rate))
	}
	fmt.Println("\n| canonical request | handler's ns, median | least to most | share of bare Caddy |\n| --- | ---: | ---: | ---: |")
	for _, kind := range slices.Sorted(maps.Keys(costs)) {
		ns := costs[kind]
		fmt.Printf("| %s | %.0f | %.0f to %.0f | %.2f%% |\n", kind, median(ns), slices.Min(ns), slices.Max(ns), median(ns)/median(all[0].cpu)/10)
	}
}
