package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// origin is a Go server that remembers its requests.
type origin struct {
	address string
	mu      sync.Mutex
	seen    []*http.Request
}

func newOrigin(t testing.TB, handler http.HandlerFunc) *origin {
	o := &origin{}
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.mu.Lock()
		o.seen = append(o.seen, r)
		o.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	o.address = s.Listener.Addr().String()
	return o
}

func (o *origin) proxy() string { return "\nreverse_proxy " + o.address + "\n" }

// take returns the requests since the last call.
func (o *origin) take() []*http.Request {
	o.mu.Lock()
	defer o.mu.Unlock()
	seen := o.seen
	o.seen = nil
	return seen
}

func isProbe(r *http.Request) bool { return r.UserAgent() == "caddy-canonical-probe" }

func (o *origin) probes() []*http.Request {
	return slices.DeleteFunc(o.take(), func(r *http.Request) bool { return !isProbe(r) })
}

// clients is take without the probes.
func (o *origin) clients() []*http.Request { return slices.DeleteFunc(o.take(), isProbe) }

func echo(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) }

func html(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, format, args...)
}

// pages serves HTML by exact path, and 404 for the rest. A body of digits is a
// status, and one that starts with "-> " a redirect.
func pages(site map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		path, _, _ := strings.Cut(r.RequestURI, "?")
		body, ok := site[path]
		var status int
		if to, redirects := strings.CutPrefix(body, "-> "); redirects {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusMovedPermanently)
		} else if _, err := fmt.Sscanf(body+"\n", "%d\n", &status); err == nil {
			w.WriteHeader(status)
		} else if !ok {
			http.NotFound(w, r)
		} else if strings.HasSuffix(path, ".txt") || strings.HasSuffix(path, ".xml") || strings.HasSuffix(path, ".png") {
			w.Header().Set("Content-Type", map[string]string{".txt": "text/plain", ".xml": "application/xml", ".png": "image/png"}[filepath.Ext(path)])
			fmt.Fprint(w, body)
		} else {
			html(w, "%s", body)
		}
	}
}

func nginx(t testing.TB, server string) *process {
	t.Helper()
	program, address := testenv.Program(t, "nginx"), freeAddress()
	dir := folder(t, map[string]string{"nginx.conf": `daemon off; pid nginx.pid; error_log stderr; events {}
http {
	types { text/html html; text/css css; text/javascript js; image/png png; image/gif gif; image/svg+xml svg; image/jpeg jpg; text/plain txt; }
	default_type application/octet-stream; access_log off; gzip on; gzip_min_length 1;
	client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
	server { listen ` + address + `; ` + server + ` }
}`})
	return launch(t, exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "stderr"), address)
}

func varnish(t testing.TB, backend string) *process {
	t.Helper()
	program, address := testenv.Program(t, "varnishd"), freeAddress()
	p := launch(t, exec.Command(program, "-F", "-j", "none", "-a", address, "-b", backend, "-T", "none", "-n", folder(t, nil), "-s", "malloc,16m"), address)
	eventually(t, "Varnish answer", func() bool { _, err := p.try("POST", "example.com", "/", "Content-Length: 0"); return err == nil })
	return p
}

func django(t testing.TB) *process {
	t.Helper()
	python, address := testenv.Program(t, "/usr/bin/python3"), freeAddress()
	if exec.Command(python, "-c", "import django").Run() != nil {
		testenv.Missing(t, "Django")
	}
	return launch(t, exec.Command(python, "testdata/django_site.py", port(address)[1:]), address)
}

func phpFPM(t testing.TB) *process {
	t.Helper()
	program, address := testenv.Program(t, "php-fpm", "php-fpm*"), freeAddress()
	config := file(t, "fpm.conf", "[global]\nerror_log = /dev/null\n[www]\nlisten = "+address+"\npm = static\npm.max_children = 2\n")
	return launch(t, exec.Command(program, "-F", "-R", "-n", "-y", config), address)
}
