package integration

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

const trafficPolicy = "host example.com\ntrailing_slash add\nstrip_index\ndrop_params utm_*\nsort_params\nverify off\n}\n"

// sendLog sends each request of the public access log, and hands on its answer.
func sendLog(t *testing.T, s *server, each func(c *conn, method, target string, r reply)) {
	t.Helper()
	c := must(dial(s.address))
	defer c.Close()
	lines := testenv.Lines(t, "access-log/combined.log.gz")
	equal(t, "lines", len(lines), 10_000)
	for _, line := range lines {
		words := strings.Fields(strings.Split(line, `"`)[1])
		each(c, words[0], words[1], must(c.send(words[0], "example.com", words[1])))
	}
}

type replayResult struct {
	Requests      int
	SkippedLines  int            `json:"skipped_lines"`
	WouldRedirect int            `json:"would_redirect"`
	ByRule        map[string]int `json:"by_rule"`
	Findings      findings
	Skipped       []struct{ Line int }
	Caddyfile     string
}

func TestRealTraffic(t *testing.T) {
	t.Parallel()
	log := testenv.Data(t, "access-log/combined.log.gz")
	o := newOrigin(t, echo)
	accessLog := filepath.Join(t.TempDir(), "access.log")
	enforcing := serve(t, "canonical {\n"+trafficPolicy+o.proxy())
	redirects := map[string]string{}
	sendLog(t, enforcing, func(c *conn, method, target string, r reply) {
		if r.status == 308 {
			redirects["http://example.com"+target] = r.location()
			r = must(c.send(method, "example.com", r.location()))
		}
		equal(t, target, r.status, 200)
	})
	o.take()

	// transcript is all that client and origin see.
	transcript := func(s *server) (seen []string) {
		sendLog(t, s, func(_ *conn, _, _ string, r reply) {
			r.header.Del("Date")
			seen = append(seen, fmt.Sprint(r))
		})
		for _, r := range o.take() {
			seen = append(seen, fmt.Sprint(r.Method, r.Host, r.RequestURI, r.Header))
		}
		return seen
	}
	shadow := serve(t, "log {\noutput file "+accessLog+"\n}\ncanonical {\nmode shadow\n"+trafficPolicy+o.proxy())
	if !slices.Equal(transcript(shadow), transcript(serve(t, o.proxy()))) {
		t.Error("shadow mode changed what the client or the origin sees")
	}
	live := enforcing.actions("redirect")
	equal(t, "would_redirect", shadow.actions("would_redirect"), live)
	lines := shadow.logged("would redirect")
	equal(t, "lines logged and dropped", len(lines)+shadow.metric("caddy_canonical_dropped_log_lines_total"), live)
	for _, line := range lines {
		equal(t, line.URL, line.Location, redirects[line.URL])
	}
	t.Logf("%d of 10,000 requests are redirected", live)

	for _, name := range []string{log, accessLog} {
		r := canonicalJSON[replayResult](t, 0, "replay", "--config", shadow.config, name)
		equal(t, name, fmt.Sprint(r.Requests, r.SkippedLines, r.WouldRedirect), fmt.Sprint(10_000, 0, live))
		for _, rule := range append(slices.Collect(maps.Keys(r.ByRule)), "trailing_slash", "merge_slashes", "drop_params") {
			equal(t, rule, r.ByRule[rule], enforcing.metric(`caddy_canonical_rule_hits_total{action="redirect",rule="`+rule+`"}`))
		}
	}
}

// The log of a server with two sites, a matcher and a trusted proxy must be read as that server read its requests.
func TestReplayOfCaddysOwnLog(t *testing.T) {
	t.Parallel()
	accessLog := filepath.Join(t.TempDir(), "access.log")
	s := serve(t, "", "servers {\ntrusted_proxies static private_ranges\n}")
	config := fmt.Sprintf(`(logged) {
	log {
		output file %s
	}
	respond ok
}
http://example.com%[2]s {
	import logged
	handle /api/* {
	}
	handle {
		canonical {
			scheme https
			sort_params
		}
	}
}
http://*.example.net%[2]s {
	import logged
	@pages not path /raw/*
	canonical @pages {
		drop_params ref
	}
}
http://example.org%[2]s {
	import logged
}`, accessLog, port(s.address))
	s.load(config)
	sent := 0
	for _, host := range []string{"example.com", "a.example.net", "example.org"} {
		for _, target := range []string{"/", "/a//b", "/api//x", "/raw//x", "/?b=1&a=2", "/?ref=1", "http://" + host + "/x/./y"} {
			for _, header := range []string{"X-Forwarded-Proto: https", "X-Forwarded-Proto: http", "Origin: https://example.net"} {
				s.send(http.MethodGet, host, target, header)
				sent++
			}
		}
	}
	r := canonicalJSON[replayResult](t, 0, "replay", "--config", file(t, "Caddyfile", s.caddyfile(config)), accessLog)
	equal(t, "requests", r.Requests, sent)
	equal(t, "redirects", r.WouldRedirect, s.actions("redirect"))
	equal(t, "redirects of both sites", r.ByRule["sort_params"] > 0 && r.ByRule["drop_params"] > 0, true)
}
