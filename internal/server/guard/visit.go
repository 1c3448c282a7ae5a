package guard

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Visit is a suspect request on its way to the origin.
type Visit struct {
	Request *http.Request
	// URL is the address that goes upstream.
	URL      canon.URL
	Entrance probe.Entrance
	// ErrorRoutes reports that the server has routes that answer a handler's error.
	ErrorRoutes bool
}

// visit is what enforcing and shadowing have in common.
type visit struct {
	Visit
	guard *Guard
	head  bool
	// pristine is the request before later handlers changed its headers. It is
	// kept only where the response may come without its whole body.
	pristine *http.Request
}

func (g *Guard) newVisit(v Visit) visit {
	r := v.Request
	n := visit{Visit: v, guard: g, head: r.Method == http.MethodHead}
	if n.head || v.ErrorRoutes || len(r.Header["Range"])+len(r.Header["If-None-Match"])+len(r.Header["If-Modified-Since"]) > 0 {
		n.pristine = &http.Request{Header: r.Header.Clone(), RemoteAddr: r.RemoteAddr, TLS: r.TLS}
	}
	return n
}

// showing is how much of a page a response shows.
type showing uint8

const (
	noPage showing = iota
	wholePage
	hiddenPage // by HEAD, 304 or 206
)

func (v *visit) shows(status int, h http.Header) showing {
	switch {
	case status == http.StatusOK && missing.IsPage(h) && !v.head:
		return wholePage
	case v.pristine == nil:
	case status == http.StatusOK && missing.IsPage(h), status == http.StatusNotModified,
		status == http.StatusPartialContent && (missing.IsPage(h) || isMultipart(h)):
		return hiddenPage
	}
	return noPage
}

func isMultipart(h http.Header) bool { return page.MediaType(h) == "multipart/byteranges" }

// couldHide reports whether the headers of a HEAD, 304 or 206 fit the catch-all.
func couldHide(c *missing.CatchAll, status int, h http.Header) bool {
	switch {
	case c == nil || c.Sample.Unhandled:
		return false
	case status == http.StatusNotModified:
		return validators(c.Sample.Header) != ""
	case isMultipart(h):
		return true
	case page.MediaType(h) != "" && !c.HasType(h):
		return false
	}
	length := h.Get("Content-Length")
	if status == http.StatusPartialContent {
		_, length, _ = strings.Cut(h.Get("Content-Range"), "/")
	}
	n, err := strconv.Atoi(length)
	return !c.Fixed || err != nil || n == 0 || n == len(c.Sample.Body) || h.Get("Content-Encoding") != ""
}

func validators(h http.Header) string { return h.Get("Etag") + h.Get("Last-Modified") }

// reveal asks again for the body that a response kept back, as the same client,
// and returns it if it is the catch-all. A real page is remembered by its
// validators, so that its 304s and ranges cost one such request in a cache life.
func (v *visit) reveal(c *probe.Caller, catchAll *missing.CatchAll, h http.Header) *page.Response {
	signed := v.guard.policy.Exemption(rules.Request{Method: v.guard.policy.Config().Methods[0], URL: v.URL}) != ""
	if signed || secret.In(urlbyte.Decode(v.URL.Target)) {
		return nil
	}
	prober := v.guard.prober
	key := c.Key("real page", v.URL, validators(h))
	if seen, _ := prober.Cache.Get(key); seen != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.Context, probe.Patience)
	defer cancel()
	r, err := v.Entrance.Repeat(ctx, v.pristine, v.URL)
	switch {
	case err != nil:
	case catchAll.Matches(r):
		return r
	case key.Other != "" && r.OK() && !catchAll.HasType(r.Header):
		prober.Cache.Once(key, prober.Life)
	case key.Other != "" && r.OK():
		// It may be a new deployment's catch-all, which is learned within seconds.
		prober.Cache.Once(key, min(prober.Life, 2*recheckEvery))
	}
	return nil
}

// doubt has the catch-all checked again, since a response did not match it.
func (v *visit) doubt() { v.guard.catchAll(&probe.Caller{Entrance: v.Entrance}, v.URL, true) }
