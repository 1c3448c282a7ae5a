package integration

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// server is the built binary, running.
type server struct {
	*process
	t                     testing.TB
	admin, config, global string
	// binary is set for another build than the usual one.
	binary string
}

// serve starts a site that accepts every host.
func serve(t testing.TB, site string, global ...string) *server {
	t.Helper()
	s := &server{t: t, process: &process{address: freeAddress()}, admin: freeAddress(), global: strings.Join(global, "\n")}
	s.start(s.site(site))
	return s
}

func (s *server) site(body string) string { return fmt.Sprintf("%s {\n%s\n}\n", port(s.address), body) }

func (s *server) caddyfile(sites string) string {
	return fmt.Sprintf("{\nadmin %s\nauto_https off\npersist_config off\ndefault_bind 127.0.0.1\n%s\n}\n%s", s.admin, s.global, sites)
}

func (s *server) start(sites string) {
	s.t.Helper()
	s.config = write(s.t, filepath.Join(s.t.TempDir(), "Caddyfile"), s.caddyfile(sites))
	cmd := caddyCommand(s.t, "run", "--config", s.config)
	cmd.Path = cmp.Or(s.binary, cmd.Path)
	p := launch(s.t, cmd, s.address, s.admin)
	s.process = p
	eventually(s.t, "Caddy start", func() bool { return strings.Contains(p.output(), "serving initial configuration") })
	s.t.Cleanup(func() {
		if at := regexp.MustCompile(`DATA RACE|panic`).FindStringIndex(p.output()); at != nil {
			s.t.Errorf("the server logged:\n%.6000s", p.output()[at[0]:])
		}
	})
}

func (s *server) adminCall(method, path, body string) (int, string) {
	var r reply
	// A reload replaces the endpoint, and the old one resets what it accepts while it closes.
	eventually(s.t, "the admin endpoint answer", func() bool {
		c, err := dial(s.admin)
		if err == nil {
			defer c.Close()
			fmt.Fprint(c, request(method, s.admin, path, "Content-Type: text/caddyfile", "Cache-Control: must-revalidate", fmt.Sprint("Content-Length: ", len(body))), body)
			r, err = c.read(method)
		}
		return err == nil
	})
	return r.status, r.body
}

// goroutines counts the stacks that hold any of the texts.
func (s *server) goroutines(texts ...string) (n int) {
	_, profile := s.adminCall("GET", "/debug/pprof/goroutine?debug=2", "")
	for stack := range strings.SplitSeq(profile, "\n\n") {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(stack, text) }) {
			n++
		}
	}
	return n
}

func (s *server) load(sites string) {
	s.t.Helper()
	if status, body := s.adminCall("POST", "/load", s.caddyfile(sites)); status != 200 || strings.Contains(body, `"error"`) {
		s.t.Fatalf("reload: %d %s", status, body)
	}
	eventually(s.t, "the old listeners close", func() bool { return s.goroutines("net/http.(*Server).Serve(") == 2 })
}

func (s *server) reload(site string) { s.t.Helper(); s.load(s.site(site)) }

// metric returns a series by its whole name, or 0.
func (s *server) metric(series string) int {
	_, body := s.adminCall("GET", "/metrics", "")
	_, rest, _ := strings.Cut(body, "\n"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseFloat(value, 64)
	return int(n)
}

func (s *server) actions(action string) int {
	return s.metric(`caddy_canonical_requests_total{action="` + action + `"}`)
}

// logLine holds the documented fields.
type logLine struct {
	Level, Logger, Msg, URL, Location, Kind, Advice string
	Status                                          int
	Rules                                           []string
	Verified                                        bool
	CanonicalRules                                  []string `json:"canonical_rules"`
	Request                                         struct{ URI, Host string }
}

func (s *server) logged(message string) (lines []logLine) {
	for text := range strings.Lines(s.output()) {
		var line logLine
		if json.Unmarshal([]byte(text), &line) == nil && strings.HasPrefix(line.Msg, message) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *server) conflicts(kind, path string) (n int) {
	for _, line := range s.logged("conflict") {
		if line.Kind == kind && strings.HasSuffix(line.URL, path) && line.Level == "warn" && line.Advice != "" && line.Location != "" {
			n++
		}
	}
	return n
}

// reply is a response with its body decoded.
type reply struct {
	status          int
	header, trailer http.Header
	body            string
}

func (r reply) location() string { return r.header.Get("Location") }

// conn sends requests as raw bytes, since an HTTP client would respell them.
type conn struct {
	net.Conn
	in *bufio.Reader
}

func dial(address string) (*conn, error) {
	c, err := net.Dial("tcp", address)
	return &conn{c, bufio.NewReader(c)}, err
}

func request(method, host, target string, headers ...string) string {
	return fmt.Sprintf("%s %s HTTP/1.1\r\n%s\r\n\r\n", method, target, strings.Join(append([]string{"Host: " + host}, headers...), "\r\n"))
}

func (c *conn) send(method, host, target string, headers ...string) (reply, error) {
	if _, err := io.WriteString(c, request(method, host, target, headers...)); err != nil {
		return reply{}, err
	}
	return c.read(method)
}

func (c *conn) read(method string) (reply, error) {
	_ = c.SetDeadline(time.Now().Add(time.Minute))
	response, err := http.ReadResponse(c.in, &http.Request{Method: method})
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if encoding := response.Header.Get("Content-Encoding"); err == nil && encoding != "" && len(body) > 0 && response.StatusCode != http.StatusPartialContent {
		body, err = io.ReadAll(must(page.Decode(encoding, bytes.NewReader(body))))
	}
	return reply{response.StatusCode, response.Header, response.Trailer, string(body)}, err
}

func (p *process) try(method, host, target string, headers ...string) (reply, error) {
	c, err := dial(p.address)
	if err != nil {
		return reply{}, err
	}
	defer c.Close()
	return c.send(method, host, target, headers...)
}

func (p *process) send(method, host, target string, headers ...string) reply {
	return must(p.try(method, host, target, headers...))
}

func (p *process) get(target string, headers ...string) reply {
	return p.send("GET", "example.com", target, headers...)
}

// follow returns the last answer and the number of redirects, which is 10 for a loop.
// Like a load balancer, it sends every host to the one server.
func (p *process) follow(target string) (last reply, end string, hops int) {
	u := must(url.Parse("http://example.com" + target))
	for ; hops < 10; hops++ {
		last = p.send("GET", u.Host, u.RequestURI())
		if last.location() == "" {
			break
		}
		u = must(u.Parse(last.location()))
	}
	return last, u.RequestURI(), hops
}

// expect checks a request's status and Location.
func (s *server) expect(target string, status int, location string, headers ...string) reply {
	s.t.Helper()
	r := s.get(target, headers...)
	if r.status != status || r.location() != location {
		s.t.Errorf("%s %v: got %d %q, want %d %q", target, headers, r.status, r.location(), status, location)
	}
	return r
}
