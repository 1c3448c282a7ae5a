package sites

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"slices"

	"github.com/caddycanonical/caddy-canonical/internal/origin/sitepolicy"
	"github.com/caddycanonical/caddy-canonical/internal/url/placeholder"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Condition says whether a route takes a request.
type Condition func(rules.Request) bool

// Matcher turns a route's matcher sets into a condition. It returns nil for
// one that cannot be judged away from the server.
type Matcher func(sets []MatcherSet) Condition

// MatcherSet holds Caddy's matchers by name.
type MatcherSet = map[string]json.RawMessage

// The parts of Caddy's JSON that lead to a handler.
type (
	configJSON struct {
		Apps struct {
			HTTP struct{ Servers map[string]serverJSON }
		}
	}
	serverJSON struct {
		Listen         []string
		Routes         []routeJSON
		NamedRoutes    map[string]routeJSON       `json:"named_routes"`
		TrustedProxies *struct{ Ranges []string } `json:"trusted_proxies"`
	}
	routeJSON struct {
		Group    string
		Match    []MatcherSet
		Handle   []json.RawMessage
		Terminal bool
	}
)

// maxNesting ends named routes that invoke each other.
const maxNesting = 32

// Load finds the canonical handlers in Caddy's JSON configuration, and reads
// the files that their options redirects and listed_form name.
func Load(config []byte, matcher Matcher) (*Sites, error) {
	return load(config, loader{matcher: matcher, readsFiles: true})
}

// LoadWithoutFiles is [Load] for a command that checks those files itself.
func LoadWithoutFiles(config []byte, matcher Matcher) (*Sites, error) {
	return load(config, loader{matcher: matcher})
}

func load(config []byte, l loader) (*Sites, error) {
	var parsed configJSON
	if err := json.Unmarshal(config, &parsed); err != nil {
		return nil, err
	}
	s := &Sites{}
	servers := parsed.Apps.HTTP.Servers
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		l.sites, l.server = s, servers[name]
		if err := l.readServer(); err != nil {
			return nil, err
		}
	}
	if len(s.handlers) == 0 {
		return nil, errors.New("has no canonical directive: add one to a site, or leave out --config")
	}
	return s, nil
}

type loader struct {
	sites      *Sites
	matcher    Matcher
	readsFiles bool
	server     serverJSON
	site       *site
}

func (l *loader) readServer() error {
	var routes []*site
	for i, route := range l.server.Routes {
		l.site = &site{}
		onlyHosts := true
		for _, set := range route.Match {
			var hosts []string
			_ = json.Unmarshal(set["host"], &hosts) // a set need not have one
			l.site.hosts = append(l.site.hosts, hosts...)
			onlyHosts = onlyHosts && len(set) == 1 && hosts != nil
		}
		if onlyHosts {
			route.Match = nil
		}
		l.site.terminal = route.Terminal && onlyHosts
		if err := l.readRoute(route, l.server.Routes[:i], nil, 0); err != nil {
			return err
		}
		routes = append(routes, l.site)
	}
	l.sites.servers = append(l.sites.servers, server{listen: l.server.Listen, routes: routes})
	return nil
}

// requirement is a route's matchers, and whether a request must meet them or miss them.
type requirement struct {
	sets []MatcherSet
	meet bool
}

// readRoute reads a route that stands after others. Of a group, only the first match runs.
func (l *loader) readRoute(route routeJSON, earlier []routeJSON, requirements []requirement, depth int) error {
	requirements = slices.Clip(requirements)
	if len(route.Match) > 0 {
		requirements = append(requirements, requirement{route.Match, true})
	}
	for _, other := range earlier {
		if other.Group != "" && other.Group == route.Group {
			requirements = append(requirements, requirement{other.Match, false})
		}
	}
	for _, raw := range route.Handle {
		var h struct {
			Handler, Name string
			Routes        []routeJSON
		}
		if json.Unmarshal(raw, &h) != nil || depth > maxNesting {
			continue // another module's field of the same name
		}
		switch h.Handler {
		case "canonical":
			if err := l.readHandler(raw, requirements); err != nil {
				return fmt.Errorf("canonical: %w", err)
			}
		case "invoke":
			h.Routes = []routeJSON{l.server.NamedRoutes[h.Name]}
		}
		for i, inner := range h.Routes {
			if err := l.readRoute(inner, h.Routes[:i], requirements, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// compile builds a policy as the server does. Files that are not here, as when
// the command runs away from the server, leave their rules out with a warning.
func (l *loader) compile(config rules.Config) (*rules.Policy, error) {
	config, err := placeholder.ExpandAll(config)
	if err != nil {
		return nil, err
	}
	policy, err := rules.Compile(config)
	if err != nil || !l.readsFiles {
		return policy, err
	}
	loaded, err := sitepolicy.Read(policy, l.sites.warn)
	if errors.Is(err, fs.ErrNotExist) {
		l.sites.warn(fmt.Sprintf("redirects and listed_form are left out: %v. Run from the server's working folder", err))
		return policy, nil
	}
	return loaded, err
}

func (s *Sites) warn(message string) {
	if !slices.Contains(s.Warnings, message) {
		s.Warnings = append(s.Warnings, message)
	}
}

func (l *loader) readHandler(raw json.RawMessage, requirements []requirement) error {
	var config struct {
		Handler string `json:"handler"`
		ID      string `json:"@id"`
		rules.Config
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&config); err != nil {
		return err
	}
	policy, err := l.compile(config.Config)
	if err != nil {
		return err
	}
	h := &Handler{Policy: policy, hosts: l.site.hosts, text: string(raw), trustsHost: config.TrustForwardedHost}
	for _, required := range requirements {
		if meets := l.matcher(required.sets); meets != nil {
			h.conditions = append(h.conditions, func(r rules.Request) bool { return meets(r) == required.meet })
		}
	}
	if proxies := l.server.TrustedProxies; proxies != nil {
		h.trustsUnlisted = proxies.Ranges == nil
		for _, text := range proxies.Ranges {
			if address, err := netip.ParseAddr(text); err == nil {
				text = fmt.Sprint(address, "/", address.BitLen())
			}
			if prefix, err := netip.ParsePrefix(text); err == nil {
				h.proxies = append(h.proxies, prefix)
			}
		}
	}
	l.site.handlers = append(l.site.handlers, h)
	l.sites.handlers = append(l.sites.handlers, h)
	return nil
}
