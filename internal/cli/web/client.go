// Package web sends a command's requests: to one site only, as raw bytes, at a
// bounded rate, and never following a redirect by itself.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

const (
	// Agent is the commands' name in User-Agent and robots.txt.
	Agent = "caddy-canonical"
	// MaxPage is how much of a page is read.
	MaxPage = 8 << 20

	parallel = 4
)

// Options say how a site is reached.
type Options struct {
	// ConnectTo, if set, is the host and port that every request is sent to.
	ConnectTo string
	// Rate is the most requests in a second.
	Rate float64
	// Timeout bounds one request with its body.
	Timeout time.Duration
	// Insecure accepts any certificate.
	Insecure bool
	// UserAgent, if set, stands in for [Agent].
	UserAgent string
	// Header is sent to the named host alone, and never over a weaker scheme than the one named.
	Header http.Header
}

// Client is safe for concurrent use.
type Client struct {
	// Site is the address that the user named.
	Site canon.URL

	options   Options
	dialer    net.Dialer
	transport *http.Transport
	pace      pace
	bytes     atomic.Int64
	address   atomic.Pointer[netip.Addr] // at which the site was first reached
}

// New returns a client for one site.
func New(site canon.URL, o Options) *Client {
	site.Host, _, _ = canon.All.Host(site.Scheme, site.Host)
	c := &Client{Site: site, options: o, dialer: net.Dialer{Timeout: o.Timeout}}
	c.pace.most = rate.Limit(o.Rate)
	c.pace.limiter = rate.NewLimiter(c.pace.most, 1)
	c.transport = &http.Transport{
		DialContext:            c.dial,
		TLSClientConfig:        &tls.Config{InsecureSkipVerify: o.Insecure},
		TLSHandshakeTimeout:    o.Timeout,
		MaxIdleConnsPerHost:    parallel,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}
	return c
}

func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.dialer.DialContext(ctx, network, cmp.Or(c.options.ConnectTo, address))
	if err == nil {
		c.noteAddress(conn)
	}
	return conn, err
}

// UserAgent returns the name that the client gives itself.
func (c *Client) UserAgent() string { return cmp.Or(c.options.UserAgent, Agent) }

// Owns reports whether a URL is on the site, or on its www or other-scheme twin.
func (c *Client) Owns(u canon.URL) bool {
	host, _, err := canon.All.Host(u.Scheme, u.Host)
	_, port := urlbyte.SplitHostPort(host)
	_, ownPort := urlbyte.SplitHostPort(c.Site.Host)
	return err == nil && port == ownPort && (host == c.Site.Host || host == WWWTwin(c.Site.Host))
}

// WWWTwin returns a host with "www." added or removed, or "" if it is no domain name.
func WWWTwin(host string) string {
	bare, had := strings.CutPrefix(host, "www.")
	switch name := weburl.HostName(bare); {
	case IsAddress(name) || !strings.Contains(name, "."):
		return ""
	case had:
		return bare
	}
	return "www." + host
}

// IsAddress reports whether a host is an IP address.
func IsAddress(host string) bool {
	_, err := netip.ParseAddr(strings.Trim(weburl.HostName(host), "[]"))
	return err == nil
}

// ErrOffSite is the error for a URL that the client does not own.
var ErrOffSite = errors.New("is on another site, so it is not requested")

// Get is a [page.Fetch] that reads up to [MaxPage].
func (c *Client) Get(ctx context.Context, u canon.URL) (*page.Response, error) {
	return c.Read(ctx, u, MaxPage)
}

// Read returns a response with at most limit bytes of its body. Of a body that
// is not HTML, [Client.Get] reads no more than [page.MaxBody].
func (c *Client) Read(ctx context.Context, u canon.URL, limit int) (*page.Response, error) {
	if !c.Owns(u) {
		return nil, fmt.Errorf("%.200s %w", u, ErrOffSite)
	}
	if err := c.pace.awaitTurn(ctx); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	r, err := c.send(limited, u, limit)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("no whole answer within %v: %w", c.options.Timeout, context.DeadlineExceeded)
	}
	return r, err
}

func (c *Client) newRequest(u canon.URL) *http.Request {
	target, _ := canon.Escape.Target(u.Target)
	address := &url.URL{Scheme: u.Scheme, Opaque: target}
	address.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	if path, query, hasQuery := strings.Cut(target, "?"); strings.HasPrefix(path, "//") {
		// net/http would send such an Opaque as an absolute URL.
		address.Opaque, address.Path, address.RawPath, address.RawQuery, address.ForceQuery = "", urlbyte.Decode(path), path, query, hasQuery
	}
	request := &http.Request{Method: http.MethodGet, URL: address, Host: u.Host, Header: http.Header{"User-Agent": {c.UserAgent()}, "Accept": {page.Accept}}}
	if user, err := url.Parse("//" + c.Site.User + "host"); err == nil && user.User != nil && u.Scheme == c.Site.Scheme {
		password, _ := user.User.Password()
		request.SetBasicAuth(user.User.Username(), password)
	}
	isNamedHost := strings.EqualFold(address.Host, c.Site.Host)
	if isNamedHost && (u.Scheme == c.Site.Scheme || u.Scheme == "https") {
		maps.Copy(request.Header, c.options.Header)
	}
	return request
}

func (c *Client) send(ctx context.Context, u canon.URL, limit int) (*page.Response, error) {
	request := c.newRequest(u).WithContext(ctx)
	request.Host = hostAsked(ctx, u)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.pace.adapt(response.StatusCode)
	r := &page.Response{URL: u, Status: response.StatusCode, Header: response.Header}
	if mediaType := page.MediaType(r.Header); limit == MaxPage && mediaType != "" && !page.IsHTML(mediaType) {
		limit = page.MaxBody
	}
	err = r.ReadBody(r.Header.Get("Content-Encoding"), response.Body, limit)
	c.bytes.Add(int64(len(r.Body)))
	return r, err
}

// Bytes returns how much of bodies has been read.
func (c *Client) Bytes() int64 { return c.bytes.Load() }
