// Package sites finds the policy that a server's configuration gives a request.
package sites

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/url/forwarded"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// maxRecent is how many hosts' choices are remembered.
const maxRecent = 10_000

// Sites is a configuration. It is not safe for concurrent use.
type Sites struct {
	// Warnings say what the policies lack here that they have in the server.
	Warnings []string

	servers  []server
	handlers []*Handler
	chosen   *canon.URL // by Choose
	recent   map[[2]string]choice
}

type server struct {
	listen []string
	routes []*site
}

// site is one of a server's top routes.
type site struct {
	hosts    []string // none for any host
	terminal bool
	handlers []*Handler
}

// choice is what serves one scheme and host.
type choice struct {
	handlers []*Handler
	matched  bool
}

// Handler is one canonical directive.
type Handler struct {
	Policy *rules.Policy

	hosts          []string
	text           string // its JSON, to tell two handlers apart
	conditions     []Condition
	proxies        []netip.Prefix
	trustsUnlisted bool // a module supplies the trusted proxies, so they cannot be listed here
	trustsHost     bool // trust_forwarded_host

	judge       *suspect.Judge
	judgeLoaded bool
}

// Bare returns a configuration that gives every request the spelling rules alone.
func Bare() *Sites { return Of(bare) }

var bare, _ = rules.Compile(rules.Config{}) // the zero value is valid

// Of returns a configuration that gives every request one policy.
func Of(policy *rules.Policy) *Sites {
	handlers := []*Handler{{Policy: policy, trustsHost: policy.Config().TrustForwardedHost}}
	return &Sites{handlers: handlers, servers: []server{{routes: []*site{{handlers: handlers}}}}}
}

// Choose makes one site's policy hold for every host. The name is a host, with
// an optional scheme and port.
func (s *Sites) Choose(name string) error {
	if !strings.Contains(name, "://") {
		name = "https://" + name
	}
	if scheme, port, ok := strings.Cut(name, "://:"); ok {
		name = scheme + "://localhost:" + port
	}
	u, err := canon.Parse(name)
	if err != nil {
		return err
	}
	if c := s.find(u); !c.matched || len(c.handlers) == 0 {
		return fmt.Errorf("no site with a canonical directive serves %s: name one of %s", u.Host, s.names())
	}
	s.chosen = &u
	return nil
}

func (s *Sites) names() string {
	var names []string
	for _, server := range s.servers {
		for _, route := range server.routes {
			if len(route.handlers) > 0 && route.hosts == nil {
				names = append(names, server.listen...)
			} else if len(route.handlers) > 0 {
				names = append(names, route.hosts...)
			}
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// hasOnePolicy reports whether the whole configuration has one policy, or one site.
func (s *Sites) hasOnePolicy() bool {
	first := s.handlers[0]
	return !slices.ContainsFunc(s.handlers, func(h *Handler) bool {
		return h.text != first.text && (first.hosts == nil && len(s.servers) > 1 || !slices.Equal(h.hosts, first.hosts))
	})
}

// Home returns the root of the site that a request without a host is taken to
// be for: the chosen one, or the only one.
func (s *Sites) Home() (canon.URL, error) {
	if s.chosen != nil {
		return canon.URL{Scheme: s.chosen.Scheme, Host: s.chosen.Host, Target: "/"}, nil
	}
	if !s.hasOnePolicy() {
		return canon.URL{}, s.Ambiguous("a request without a host")
	}
	h := s.handlers[0]
	u := canon.URL{Scheme: "http", Host: "localhost", Target: "/"}
	if len(h.hosts) > 0 {
		u.Host = strings.ReplaceAll(h.hosts[0], "*", "any")
	}
	if slices.ContainsFunc(s.servers, func(one server) bool { return one.listensOn(":443") }) {
		u.Scheme = "https"
	}
	u, _ = h.Policy.Declared().Canonical(u, ^(rules.Scheme | rules.Host | rules.WWW))
	return u, nil
}

// Ambiguous returns the error for something that no site is known to serve.
func (s *Sites) Ambiguous(what string) error {
	return fmt.Errorf("cannot tell which site serves %s: pass --site with one of %s", what, s.names())
}

// For returns the handler that a request meets, or nil. A host that no site
// address matches is given to the only site, if there is one, with matched false.
func (s *Sites) For(r *rules.Request) (h *Handler, matched bool) {
	u := r.URL
	if s.chosen != nil {
		u = *s.chosen
	}
	c, known := s.recent[[2]string{u.Scheme, u.Host}]
	if !known {
		c = s.find(u)
		if s.recent == nil || len(s.recent) > maxRecent {
			s.recent = map[[2]string]choice{}
		}
		s.recent[[2]string{u.Scheme, strings.Clone(u.Host)}] = c
	}
	for _, h := range c.handlers {
		if h.conditions == nil || h.takes(*r) {
			return h, c.matched
		}
	}
	return nil, c.matched
}

// Canonical returns the declared form of a URL from a list. A list may hold other
// sites' URLs too, which must not be moved to this one: they are only respelled.
func (s *Sites) Canonical(u canon.URL, skip rules.Set) canon.URL {
	h, _ := s.For(&rules.Request{Method: http.MethodGet, URL: u})
	u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	switch {
	case h != nil && h.serves(u.Host):
	case h != nil && s.chosen != nil:
		skip |= rules.Scheme | rules.Host | rules.WWW
	default:
		u, _ = bare.Canonical(u, skip)
		return u
	}
	u, _ = h.Policy.Declared().Canonical(u, skip)
	return u
}

func (h *Handler) serves(host string) bool {
	return h.hosts == nil || slices.ContainsFunc(h.hosts, func(own string) bool {
		return weburl.SameSite(own, host) || hostMatches(own, weburl.HostName(host))
	})
}

func (h *Handler) takes(r rules.Request) bool {
	return !slices.ContainsFunc(h.conditions, func(meets Condition) bool { return !meets(r) })
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// find tries the servers on the URL's port first, since a log or a list may
// come from the other side of a proxy.
func (s *Sites) find(u canon.URL) choice {
	name, port := urlbyte.SplitHostPort(u.Host)
	port = cmp.Or(port, defaultPorts[u.Scheme])
	for _, samePort := range []bool{true, false} {
		for _, server := range s.servers {
			if server.listensOn(port) != samePort {
				continue
			}
			if c := server.find(name); c.matched {
				return c
			}
		}
	}
	if respelled := weburl.HostName(name); respelled != strings.ToLower(name) {
		u.Host = respelled + port
		return choice{handlers: s.find(u).handlers}
	}
	if s.hasOnePolicy() {
		return choice{handlers: s.handlers}
	}
	return choice{}
}

func (s server) listensOn(colonPort string) bool {
	return slices.ContainsFunc(s.listen, func(address string) bool { return strings.HasSuffix(address, colonPort) })
}

func (s server) find(name string) (c choice) {
	for _, route := range s.routes {
		if route.hosts != nil && !slices.ContainsFunc(route.hosts, func(pattern string) bool { return hostMatches(pattern, name) }) {
			continue
		}
		c.handlers = append(c.handlers, route.handlers...)
		c.matched = c.matched || route.hosts != nil || route.handlers != nil
		if route.terminal {
			break
		}
	}
	return c
}

// hostMatches lets "*" stand for one label, as Caddy does.
func hostMatches(pattern, name string) bool {
	if u, err := canon.Parse("http://" + pattern); err == nil {
		pattern = u.Host
	}
	return slices.EqualFunc(strings.Split(strings.Trim(pattern, "[]"), "."), strings.Split(strings.Trim(name, "[]"), "."),
		func(want, label string) bool { return want == "*" || strings.EqualFold(want, label) })
}

// Trusts reports whether a logged peer is one of the server's trusted proxies.
// Where a module supplies those, the log shows it by naming another client.
func (h *Handler) Trusts(peer, client string) bool {
	if h.proxies == nil {
		return h.trustsUnlisted && client != "" && client != peer
	}
	address, _ := netip.ParseAddr(peer)
	return slices.ContainsFunc(h.proxies, func(p netip.Prefix) bool { return p.Contains(address) })
}

// ReadForwarded amends a request that came from a trusted proxy, as the server does.
func (h *Handler) ReadForwarded(r *rules.Request) { forwarded.Read(r, h.trustsHost) }

// Judge returns the handler's guard, or nil. Only the first call can fail.
func (h *Handler) Judge() (judge *suspect.Judge, err error) {
	if !h.judgeLoaded {
		h.judge, err = suspect.NewJudge(h.Policy)
		if err != nil {
			h.judge = nil
		}
		h.judgeLoaded = true
	}
	return h.judge, err
}
