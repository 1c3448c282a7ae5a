// Package web sends a command's requests: to one site only, as raw bytes, at a
// bounded rate, and never following a redirect by itself.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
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
}

// Client is safe for concurrent use.
type Client struct {
	// Site is the address that the user named.
	Site canon.URL

	timeout   time.Duration
	transport *http.Transport
	limiter   *rate.Limiter
	bytes     atomic.Int64
}

// New returns a client for one site.
func New(site canon.URL, o Options) *Client {
	site.Host, _, _ = canon.All.Host(site.Scheme, site.Host)
	return &Client{Site: site, timeout: o.Timeout, limiter: rate.NewLimiter(rate.Limit(o.Rate), 1), transport: &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return (&net.Dialer{Timeout: o.Timeout}).DialContext(ctx, network, cmp.Or(o.ConnectTo, address))
		},
		TLSClientConfig:        &tls.Config{InsecureSkipVerify: o.Insecure},
		TLSHandshakeTimeout:    o.Timeout,
		MaxIdleConnsPerHost:    parallel,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}}
}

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
	turn := time.NewTimer(c.limiter.Reserve().Delay())
	defer turn.Stop()
	select {
	case <-turn.C:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	r, err := c.send(limited, u, limit)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("no whole answer within %v: %w", c.timeout, context.DeadlineExceeded)
	}
	return r, err
}

func (c *Client) send(ctx context.Context, u canon.URL, limit int) (*page.Response, error) {
	target, _ := canon.Escape.Target(u.Target)
	address := &url.URL{Scheme: u.Scheme, Opaque: target}
	address.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	if path, query, hasQuery := strings.Cut(target, "?"); strings.HasPrefix(path, "//") {
		// net/http would send such an Opaque as an absolute URL.
		address.Opaque, address.Path, address.RawPath, address.RawQuery, address.ForceQuery = "", urlbyte.Decode(path), path, query, hasQuery
	}
	request := &http.Request{Method: http.MethodGet, URL: address, Host: u.Host, Header: http.Header{"User-Agent": {Agent}, "Accept": {page.Accept}}}
	if user, err := url.Parse("//" + c.Site.User + "host"); err == nil && user.User != nil && u.Scheme == c.Site.Scheme {
		password, _ := user.User.Password()
		request.SetBasicAuth(user.User.Username(), password)
	}
	response, err := c.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusTooManyRequests {
		c.limiter.SetLimit(max(min(1, c.limiter.Limit()), c.limiter.Limit()/2))
	}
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
