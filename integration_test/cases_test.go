package integration

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quic-go/quic-go/http3"
)

// edgeCase is one line of testdata/cases.
type edgeCase struct {
	place, policy, method, host, target, outcome, value string
	headers                                             []string
}

func readCases(pattern string) (cases []edgeCase) {
	for _, name := range must(filepath.Glob("testdata/cases/" + pattern)) {
		policy := ""
		for i, line := range strings.Split(string(must(os.ReadFile(name))), "\n") {
			ask, answer, isCase := strings.Cut(line, " => ")
			switch {
			case line == "" || line[0] == '#':
			case strings.HasPrefix(line, "canonical"):
				policy = line + "\n"
			case !isCase:
				policy += line + "\n"
			default:
				words := strings.Fields(ask)
				c := edgeCase{place: fmt.Sprint(name, ":", i+1), policy: policy, method: words[0], host: words[1], target: words[2], headers: words[3:]}
				c.outcome, c.value, _ = strings.Cut(answer, " ")
				cases = append(cases, c)
			}
		}
	}
	return cases
}

// judge compares an answer, and what the origin got, with the case.
func (c *edgeCase) judge(t *testing.T, r reply, upstream []*http.Request) {
	t.Helper()
	// The origin may have seen the request as it came before a redirect or a rewrite.
	got := fmt.Sprint("reject ", r.status)
	switch {
	case r.status == http.StatusPermanentRedirect:
		got = "redirect " + r.location()
	case len(upstream) == 1 && upstream[0].RequestURI == c.target:
		got = "pass "
	case len(upstream) > 0:
		got = "rewrite " + upstream[len(upstream)-1].RequestURI
	}
	equal(t, c.place+" "+c.target, got, c.outcome+" "+c.value)
}

func TestCases(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, echo)
	s, policy, cases := serve(t, ""), "", readCases("*.txt")
	equal(t, "cases", len(cases), 190)
	for _, c := range cases {
		if c.policy != policy {
			policy = c.policy
			s.reload(policy + o.proxy())
		}
		r := s.send(c.method, c.host, c.target, c.headers...)
		c.judge(t, r, o.clients())
		if c.outcome != "redirect" || strings.HasPrefix(c.value, "https:") {
			continue
		}
		host, target := c.host, c.value
		if rest, absolute := strings.CutPrefix(target, "http://"); absolute {
			host, target = rest[:strings.IndexByte(rest, '/')], rest[strings.IndexByte(rest, '/'):]
		}
		equal(t, c.place+" second request", s.send(c.method, host, target, c.headers...).status, 200)
		o.take()
	}
}

// explain must say what the server does.
func TestExplainAgreesWithCases(t *testing.T) {
	t.Parallel()
	groups := map[string][]edgeCase{}
	for _, c := range readCases("*.txt") {
		if strings.HasPrefix(c.target, "/") && !strings.Contains(c.target, "#") && (c.outcome != "reject" || c.host == "example.com") {
			key := fmt.Sprint(c.policy, c.method, c.headers)
			groups[key] = append(groups[key], c)
		}
	}
	for _, cases := range groups {
		args := []string{"explain", "--config", file(t, "any name", ":80 {\n"+cases[0].policy+"}\n"), "--method", cases[0].method}
		for _, header := range cases[0].headers {
			args = append(args, "--header", header)
		}
		for _, c := range cases {
			args = append(args, "http://"+c.host+c.target)
		}
		for i, e := range canonicalJSON[[]explanation](t, 0, args...) {
			c := cases[i]
			equal(t, c.place, e.Enforced, c.outcome)
			if c.outcome != "pass" && c.outcome != "reject" && !strings.HasSuffix(e.EnforcedURL, c.value) {
				t.Errorf("%s: got %s, want %s", c.place, e.EnforcedURL, c.value)
			}
		}
	}
}

// certificate returns the tls directive of a self-signed certificate.
func certificate(t testing.TB) string {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{"example.com", "www.example.com"}, NotAfter: time.Now().Add(time.Hour)}
	save := func(kind string, der []byte) string {
		return file(t, "pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return fmt.Sprintf("tls %s %s\n", save("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))),
		save("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(key))))
}

func TestCasesOverHTTP2AndHTTP3(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, echo)
	cases := readCases("site.txt")
	s := serve(t, certificate(t)+cases[0].policy+o.proxy())
	config := &tls.Config{InsecureSkipVerify: true, ServerName: "example.com"}
	quic := &http3.Transport{TLSClientConfig: config.Clone()}
	defer quic.Close()
	for major, transport := range map[int]http.RoundTripper{2: &http.Transport{TLSClientConfig: config.Clone(), ForceAttemptHTTP2: true}, 3: quic} {
		sent := 0
		for _, c := range cases {
			if c.policy != cases[0].policy || len(c.headers) > 0 || strings.HasPrefix(c.target, "//") || c.target[0] != '/' || strings.Contains(c.host, ":") {
				continue
			}
			response, err := transport.RoundTrip(&http.Request{Method: c.method, Host: c.host, Header: http.Header{}, URL: &url.URL{Scheme: "https", Host: s.address, Opaque: c.target}})
			check(t, err)
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
			equal(t, "protocol", response.ProtoMajor, major)
			c.place, c.value = c.place+" HTTP/"+strconv.Itoa(major), strings.Replace(c.value, "http://example.com", "https://example.com", 1)
			c.judge(t, reply{status: response.StatusCode, header: response.Header}, o.clients())
			sent++
		}
		if t.Logf("%d cases over HTTP/%d", sent, major); sent < 30 {
			t.Error("the sample is too small")
		}
	}
}
