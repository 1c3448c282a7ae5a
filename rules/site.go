package rules

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// applySite runs the rules for the scheme and the host.
func (p *Policy) applySite(f *form, on Set, source Source) {
	u := &f.url
	upgrade := on&Scheme != 0 && u.Scheme == "http"
	if !upgrade && u.Host == p.hostName && p.hostPort == "" && u.Host != "" {
		return // the declared host is respelled already
	}
	if source != FromClient {
		on &^= hostSpelling & p.redirect
	}
	host, respelled, err := canon.Rules(on&hostSpelling).Host(u.Scheme, u.Host)
	if err != nil {
		f.badHost = true
		return
	}
	u.Host = host
	f.fired |= Set(respelled)
	if !upgrade && on&(Host|WWW) == 0 {
		return
	}

	name, port := urlbyte.SplitHostPort(host)
	var moved Set
	if upgrade {
		u.Scheme, port, moved = "https", "", Scheme
	}
	switch {
	case on&Host != 0:
		if !strings.EqualFold(strings.TrimRight(name, "."), p.hostName) {
			name, moved = p.hostName, moved|Host
		}
		// A proxy's port is never a reason to move, but a move takes the declared one.
		if p.hostPort != "" && (source == FromClient || moved != 0) && !samePort(u.Scheme, port, p.hostPort) {
			port, moved = p.hostPort, moved|Host
			if urlbyte.IsDefaultPort(u.Scheme, port) {
				port = ""
			}
		}
	case on&WWW != 0:
		if other := withWWW(name, p.config.WWW == "add"); other != name {
			name, moved = other, moved|WWW
		}
	}
	if moved == 0 {
		return
	}
	f.fired |= moved
	u.Host = name + port
	if source != FromClient {
		u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	}
}

func samePort(scheme, a, b string) bool {
	if urlbyte.IsDefaultPort(scheme, a) || urlbyte.IsDefaultPort(scheme, b) {
		return urlbyte.IsDefaultPort(scheme, a) == urlbyte.IsDefaultPort(scheme, b)
	}
	return strings.TrimLeft(a, ":0") == strings.TrimLeft(b, ":0")
}

// withWWW adds or removes "www.", between two domain names only.
func withWWW(name string, add bool) string {
	hasWWW := func(s string) bool { return len(s) > 4 && strings.EqualFold(s[:4], "www.") }
	if add {
		if !hasWWW(name) && isDomain(name) {
			return "www." + name
		}
		return name
	}
	for hasWWW(name) && isDomain(name[4:]) {
		name = name[4:]
	}
	return name
}

// isDomain reports whether a name has two labels or more and is no IP address.
// Browsers take any name whose last label is a number for IPv4.
func isDomain(name string) bool {
	name = strings.TrimRight(name, ".")
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || name[0] == '.' || name[0] == '[' {
		return false
	}
	last := name[dot+1]
	return last < '0' || last > '9'
}
