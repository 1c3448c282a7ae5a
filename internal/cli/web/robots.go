package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/robots"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Robots returns the robots.txt of a URL's host, as RFC 9309 section 2.3.1 says.
// A missing one allows everything, and redirects are followed, also to another host.
//
// If it cannot be read, the error says why. The file is then nil, since crawlers
// must keep off the whole site, unless the error is [ErrLoop], which they take
// for a missing file.
func (c *Client) Robots(ctx context.Context, u canon.URL) (*robots.File, error) {
	u.User, u.Target = "", "/robots.txt"
	t := Follow(ctx, c.getRobots, u)
	name := u.String()
	if t.Hops() > 0 {
		name = fmt.Sprintf("%s, which redirects to %.300s,", u, t.End())
	}
	switch r := t.Response; {
	case errors.Is(t.Err, ErrLoop):
		return &robots.File{}, fmt.Errorf("%s could not be read, since it %w", u, t.Err)
	case t.Err != nil:
		return nil, fmt.Errorf("%s could not be read: %w", name, t.Err)
	case page.IsFault(r.Status):
		return nil, fmt.Errorf("%s answers %d, which tells crawlers to keep off the whole site: make it answer 200 or 404", name, r.Status)
	case !r.OK() && !c.Owns(t.End()) && c.options.ConnectTo != "":
		return nil, fmt.Errorf("%s could not be read, since --connect-to leads to a server that answers %d for that host", name, r.Status)
	case r.OK() && r.Truncated:
		return robots.Parse(r.Body[:bytes.LastIndexAny(r.Body, "\r\n")+1]), nil
	case r.OK():
		return robots.Parse(r.Body), nil
	}
	return &robots.File{}, nil
}

// getRobots makes the only requests that may leave the site. Those carry none of
// the user's headers or credentials.
func (c *Client) getRobots(ctx context.Context, u canon.URL) (*page.Response, error) {
	if c.Owns(u) {
		return c.ReadPatiently(ctx, u, robots.MaxBytes)
	}
	options := c.options
	options.Header, u.User = nil, ""
	other := New(u, options)
	defer other.transport.CloseIdleConnections()
	other.dialer.Control = func(_, address string, _ syscall.RawConn) error {
		to, _ := netip.ParseAddrPort(address)
		if own := c.address.Load(); own == nil || !mayLeadTo(*own, to.Addr()) {
			return fmt.Errorf("%s is on a private network that the site is not on", to.Addr())
		}
		return nil
	}
	return other.ReadPatiently(ctx, u, robots.MaxBytes)
}

// carrierNAT is private in use, though not by [netip.Addr.IsPrivate] (RFC 6598).
var carrierNAT = netip.MustParsePrefix("100.64.0.0/10")

// mayLeadTo keeps a site from sending us into our own machine or network, unless it is there itself.
func mayLeadTo(site, to netip.Addr) bool {
	site, to = site.Unmap(), to.Unmap()
	isPrivate := func(a netip.Addr) bool { return a.IsPrivate() || carrierNAT.Contains(a) }
	switch {
	case to.IsLoopback():
		return site.IsLoopback()
	case isPrivate(to):
		return isPrivate(site)
	}
	return to.IsGlobalUnicast()
}

// noteAddress remembers where the site was reached.
func (c *Client) noteAddress(conn net.Conn) {
	if address, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		c.address.CompareAndSwap(nil, new(address.AddrPort().Addr()))
	}
}
