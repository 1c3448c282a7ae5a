package caddymodule

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddytls"
)

// gate is a server that asks some clients for a certificate, or drops their handshakes.
type gate struct {
	server *caddyhttp.Server
	// choose returns the configuration that a handshake would get. It fails for one that is dropped.
	choose func(*tls.ClientHelloInfo) (*tls.Config, error)
}

func gatesOf(ctx caddy.Context) (gates []gate) {
	app, err := ctx.App("http")
	if err != nil {
		return nil // a handler runs only within that app
	}
	for _, s := range app.(*caddyhttp.App).Servers {
		checksClients := slices.ContainsFunc(s.TLSConnPolicies, func(p *caddytls.ConnectionPolicy) bool { return p.Drop || asksForCertificate(p.TLSConfig) })
		if checksClients {
			// The policies' matchers are not exported. The last policy takes the names that this server does not know.
			policies := append(slices.Clip(s.TLSConnPolicies), &caddytls.ConnectionPolicy{TLSConfig: &tls.Config{}})
			gates = append(gates, gate{s, policies.TLSConfig(ctx).GetConfigForClient})
		}
	}
	return gates
}

func asksForCertificate(c *tls.Config) bool { return c != nil && c.ClientAuth != tls.NoClientCert }

// Admits reports true if no server checks the clients of a host, or if the request's
// own connection was made under the very policy that its server has for that host.
func (s *server) Admits(r *http.Request, host string) bool {
	home := s.homeOf(r)
	isChecked := false
	for _, g := range home.gates() {
		config, err := g.choose(helloFor(r, host))
		if err == nil && !asksForCertificate(config) {
			continue
		}
		isChecked = true
		if err == nil && g.server == home.server && r.TLS != nil {
			own, _ := g.choose(helloFor(r, r.TLS.ServerName))
			return own == config
		}
	}
	return !isChecked
}

// helloFor returns the start of a handshake for a name, from the request's own address.
func helloFor(r *http.Request, name string) *tls.ClientHelloInfo {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // a Unix socket has none, and matches no range
	conn := addressedConn{local: &net.TCPAddr{}, remote: net.TCPAddrFromAddrPort(remote)}
	if local, known := r.Context().Value(http.LocalAddrContextKey).(net.Addr); known {
		conn.local = local
	}
	return &tls.ClientHelloInfo{ServerName: name, Conn: conn}
}

// addressedConn has only the addresses that a handshake's matchers read.
type addressedConn struct {
	net.Conn
	local, remote net.Addr
}

func (c addressedConn) LocalAddr() net.Addr  { return c.local }
func (c addressedConn) RemoteAddr() net.Addr { return c.remote }
