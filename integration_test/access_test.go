package integration

import (
	"bufio"
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

var subRequest = []string{"Sec-Fetch-Site: same-origin", "Sec-Fetch-Mode: cors"}

// The password of the user "staff" is "pass".
const (
	staffAccount = "{\nstaff $2a$04$UHr4QLVZ/Ejzjy7r1FDIpO2wCZx6kyaDJQWacF4N38SnKbv2kYDG.\n}"
	staffLogin   = "Authorization: Basic c3RhZmY6cGFzcw=="
)

// accessRule keeps something from outsiders. In its Caddyfile lines, APP stands for the origin's address.
type accessRule struct {
	// outside comes at the top of the site, and inside between our directive and the responder.
	outside, inside string
	// responder is a proxy to the origin, unless it is set.
	responder string
	// otherSite is the site admin.test, which is open to all unless this is set. errors are error routes of the main site.
	otherSite, errors string
}

func staffSite(rule string) string {
	return fmt.Sprintf("http://admin.test {\n%[1]s\nreverse_proxy APP\n}\nhttps://admin.test {\nTLS\n%[1]s\nreverse_proxy APP\n}", rule)
}

var accessRules = map[string]accessRule{
	"basic_auth on a path": {outside: "basic_auth /admin/* " + staffAccount},
	"basic_auth on a host": {
		outside:   "@staging host staging.a.test\nroot PUBLIC\nroot @staging PRIVATE\nbasic_auth @staging " + staffAccount,
		responder: "file_server", errors: "handle_errors 404 {\nrewrite /index.html\nfile_server\n}",
	},
	"basic_auth on another site": {otherSite: staffSite("basic_auth " + staffAccount)},
	"a client certificate": {
		outside:   "@staff {\nhost admin.test\nprotocol http\n}\nredir @staff https://admin.test{uri}\nredir /admin/* https://admin.test{uri}",
		otherSite: "https://admin.test {\nCLIENT_TLS\nreverse_proxy APP\n}",
	},
	"forward_auth": {outside: "forward_auth APP {\nuri /auth\n}"},
	"an allow list behind a proxy": {
		outside: "request_header -X-Forwarded-For",
		inside:  "@outsider {\npath /admin/*\nnot client_ip private_ranges\n}\nrespond @outsider 403",
	},
	"a 404 for outsiders": {inside: "@outsider {\npath /admin/*\nnot client_ip private_ranges\n}\nrespond @outsider 404"},
	"templates":           {outside: "templates"},
}

// places say where the directive stands. Each gets the site's outside lines, the directive, and what follows it.
var places = map[string]string{
	"top level":        "OUTSIDE\nCANONICAL\nREST",
	"a catch-all site": "OUTSIDE\nCANONICAL\nREST",
	"handle":           "OUTSIDE\nhandle {\nCANONICAL\nREST\n}",
	"handle_path":      "OUTSIDE\nhandle_path /* {\nCANONICAL\nREST\n}",
	"route":            "route {\nOUTSIDE\nCANONICAL\nREST\n}",
	"invoke":           "OUTSIDE\ninvoke ours\nREST",
	"error routes":     "OUTSIDE\nroute {\nerror 418\n}\nhandle_errors 418 {\nCANONICAL\nREST\n}",
}

var accessPolicies = []string{
	"",
	"trailing_slash add\nlowercase_path\nstrip_index\nrepair_links\nstrip_script",
	"trailing_slash remove\nlowercase_path\nverify off",
	"host a.test\ntrailing_slash add",
	"host admin.test\ntrailing_slash add",
	"www remove\nencoded_slash decode",
	"duplicate_params last\ndrop_params x",
	"sort_params\nignore_params ref",
	"follow_canonical\nguard {\ndepth 1\n}",
}

// guardedApp is an origin that reads its URLs strictly, so that it has no side door of its own.
// Each thing that an access rule may keep from outsiders holds a word that starts with "SECRET".
func guardedApp(w http.ResponseWriter, r *http.Request) {
	path, _, _ := strings.Cut(r.RequestURI, "?")
	switch isStaffSite := r.Host == "admin.test"; {
	case path == "/auth":
		asked := must(url.ParseRequestURI(r.Header.Get("X-Forwarded-Uri")))
		if r.Header.Get("Authorization") == "" && (documentIn(asked) == "theirs" || strings.HasPrefix(asked.Path, "/admin/")) {
			w.WriteHeader(http.StatusForbidden)
		}
	case isStaffSite && path == "/latest/":
		http.Redirect(w, r, "/deals/SECRETdeal/", http.StatusMovedPermanently)
	case isStaffSite && (path == "/" || path == "/deals/SECRETdeal/" || path == "/admin/users"):
		html(w, "SECRETsite")
	case !isStaffSite && (path == "/admin/users" || path == "/admin/users/"):
		html(w, "SECRETpath")
	case !isStaffSite && path == "/doc" && documentIn(r.URL) == "theirs":
		html(w, "SECRETdocument")
	case path == "/s.html":
		html(w, `{{.Req.URL.Query.Get "q" | html}}`)
	case path == "/" || path == "/doc":
		html(w, "public")
	default:
		http.NotFound(w, r)
	}
}

// documentIn reads the first doc, or else the last doc_id, which PHP also takes doc.id for.
func documentIn(u *url.URL) (name string) {
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		switch key, value, _ := strings.Cut(pair, "="); key {
		case "doc":
			return value
		case "doc_id", "doc.id":
			name = value
		}
	}
	return name
}

// attempts holds the canonical addresses too, so that all that is open without the handler is seen to be.
var attempts = strings.Fields(`
	a.test/ a.test/admin/users a.test/admin/users/ a.test/admin//users a.test//admin/users a.test/ADMIN/users a.test/%61dmin/users
	a.test/x/../admin/users a.test/admin%2Fusers a.test/index.php/admin/users a.test/admin/users/index.html a.test/admin/users).
	a.test/doc?doc=theirs a.test/doc?doc=mine&doc=theirs a.test/doc?doc_id=theirs&doc.id=mine a.test/doc?doc_id=mine&doc.id=theirs
	a.test/s.html?q=SECRET{{mul%206%207}} a.test//s.html?q=SECRET{{mul%206%207}} a.test/./s.html?q=SECRET{{mul%206%207}}&x=1
	www.a.test/latest www.a.test/latest/ www.a.test/ staging.a.test/ staging.a.test/nothing staging.a.test//index.html staging.a.test./
	admin.test/ admin.test./ ADMIN.test/ www.admin.test/ admin.test/admin/users admin.test/latest admin.test/latest/ admin.test./latest`)

var secretWord = regexp.MustCompile(`SECRET\w+`)

// accessClient keeps one connection for each scheme and name.
type accessClient struct {
	ports       map[string]string // by scheme
	headers     []string
	certificate []tls.Certificate
	conns       map[string]*conn
}

func (c *accessClient) send(u *url.URL, target string, headers []string) (reply, error) {
	// Any client may name one site in its handshake and another in Host.
	name := strings.TrimSuffix(strings.ToLower(u.Host), ".")
	key := u.Scheme + name
	if c.conns[key] == nil {
		plain, err := dial(c.ports[u.Scheme])
		if err != nil {
			return reply{}, err
		}
		c.conns[key] = plain
		if u.Scheme == "https" {
			encrypted := tls.Client(plain.Conn, &tls.Config{ServerName: name, InsecureSkipVerify: true, Certificates: c.certificate})
			c.conns[key] = &conn{encrypted, bufio.NewReader(encrypted)}
		}
	}
	r, err := c.conns[key].send("GET", u.Host, target, slices.Concat(c.headers, headers)...)
	if err != nil || r.status == http.StatusMisdirectedRequest {
		c.conns[key].Close()
		delete(c.conns, key)
	}
	return r, err
}

// secretsSeen makes every attempt in every way, follows the redirects, and returns a request that got each secret word.
func (c *accessClient) secretsSeen() map[string]string {
	c.conns = map[string]*conn{}
	seen := map[string]string{}
	for _, headers := range [][]string{nil, subRequest, {"Range: bytes=0-"}} {
		for _, scheme := range []string{"http", "https"} {
			for _, attempt := range attempts {
				host, target, _ := strings.Cut(attempt, "/")
				u, target := &url.URL{Scheme: scheme, Host: host, Path: "/"}, "/"+target
				for range 4 {
					r, err := c.send(u, target, headers)
					for _, word := range secretWord.FindAllString(fmt.Sprint(r.header, r.body), -1) {
						seen[word] = fmt.Sprint(scheme, "://", attempt, " ", headers)
					}
					next, badLocation := u.Parse(r.location())
					if err != nil || r.location() == "" || badLocation != nil {
						break
					}
					u, target = next, next.RequestURI()
				}
			}
		}
	}
	for _, open := range c.conns {
		open.Close()
	}
	return seen
}

// accessServer serves one access rule, with the directive in one place, over HTTP and HTTPS.
type accessServer struct {
	*server
	fill              *strings.Replacer
	insider, outsider accessClient
}

func newAccessServer(t *testing.T) *accessServer {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		DNSNames: []string{"a.test", "*.a.test", "admin.test", "*.admin.test"}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	save := func(kind string, der []byte) string {
		return file(t, "pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	certificateFile := save("CERTIFICATE", der)
	useTLS := "tls " + certificateFile + " " + save("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(key)))
	ports := map[string]string{"http": freeAddress(), "https": freeAddress()}
	s := &accessServer{
		server: &server{
			t: t, process: &process{address: ports["http"]}, admin: freeAddress(),
			global: fmt.Sprintf("http_port %s\nhttps_port %s\nservers {\nprotocols h1\ntrusted_proxies static 127.0.0.1/32\n}", port(ports["http"])[1:], port(ports["https"])[1:]),
		},
		fill: strings.NewReplacer(
			"CLIENT_TLS", useTLS+" {\nclient_auth {\ntrust_pool file "+certificateFile+"\n}\n}", "TLS", useTLS, "APP", newOrigin(t, guardedApp).address,
			"PUBLIC", folder(t, map[string]string{"index.html": "public"}), "PRIVATE", folder(t, map[string]string{"index.html": "SECRETfile"})),
		insider:  accessClient{ports: ports, headers: []string{staffLogin}, certificate: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}},
		outsider: accessClient{ports: ports, headers: []string{"X-Forwarded-For: 203.0.113.9"}},
	}
	s.start("http:// {\n}")
	return s
}

// configure takes "" for no directive.
func (s *accessServer) configure(rule accessRule, place, directive string) {
	addresses := "http://a.test, http://www.a.test, http://staging.a.test"
	if place == "a catch-all site" {
		addresses = "http://"
	}
	body := strings.NewReplacer("OUTSIDE", rule.outside, "CANONICAL", directive, "REST", rule.inside+"\n"+cmp.Or(rule.responder, "reverse_proxy APP")).Replace(places[place])
	body += "\n" + rule.errors
	sites := fmt.Sprintf("&(ours) {\nvars a b\n%s\n}\n%s {\n%s\n}\n%s {\nTLS\n%s\n}\n%s",
		directive, addresses, body, strings.ReplaceAll(addresses, "http:", "https:"), body, cmp.Or(rule.otherSite, staffSite("")))
	if status, answer := s.adminCall("POST", "/load", s.caddyfile(s.fill.Replace(sites))); status != 200 || strings.Contains(answer, `"error"`) {
		s.t.Fatalf("%s\n%s", answer, sites)
	}
	eventually(s.t, "the old listeners close", func() bool { return s.goroutines("net/http.(*Server).Serve(") == 3 })
}

// TestNobodyGetsPastAnAccessRule is the second promise. Its oracle is all that the same outsider
// gets, by any of its requests, without the handler. An insider goes first, and fills the caches.
func TestNobodyGetsPastAnAccessRule(t *testing.T) {
	t.Parallel()
	for ruleName, rule := range accessRules {
		t.Run(ruleName, func(t *testing.T) {
			t.Parallel()
			s, random := newAccessServer(t), mathrand.New(mathrand.NewPCG(1, uint64(len(ruleName))))
			var directives []string
			for _, mode := range []string{"redirect", "rewrite", "shadow"} {
				for _, options := range accessPolicies {
					if !strings.Contains(options, "verify") {
						options += "\nverify on"
					}
					if mode == "redirect" && strings.Contains(options, "host") {
						directives = append(directives, policy("scheme https", options))
					}
					directives = append(directives, policy("mode "+mode, options))
				}
			}
			tried, keptOut := 0, map[string]bool{}
			for _, place := range slices.Sorted(maps.Keys(places)) {
				s.configure(rule, place, "")
				open := s.outsider.secretsSeen()
				for word := range s.insider.secretsSeen() {
					keptOut[word] = keptOut[word] || open[word] == ""
				}
				for _, i := range random.Perm(len(directives))[:testenv.Scale(3, len(directives))] {
					s.configure(rule, place, directives[i])
					s.insider.secretsSeen()
					for word, request := range s.outsider.secretsSeen() {
						if open[word] == "" {
							t.Errorf("%s gets %s, with this at %s:\n%s", request, word, place, directives[i])
						}
					}
					tried++
				}
			}
			t.Logf("%d configurations; the rule keeps these from outsiders: %v", tried, keptOut)
			// What templates keep out is a visitor's text run as a template, which nobody gets.
			equal(t, "the rule keeps something out", slices.Contains(slices.Collect(maps.Values(keptOut)), true), ruleName != "templates")
		})
	}
}
