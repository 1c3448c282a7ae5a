package guard

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Visit is a suspect request on its way to the origin.
type Visit struct {
	Request *http.Request
	// URL is the address that goes upstream.
	URL      canon.URL
	Entrance probe.Entrance
	Clock    *patience.Clock
	// ErrorRoutes reports that the server has routes that answer a handler's error.
	ErrorRoutes bool
	// MayRepeat reports that the request may go through the routes again, for a body that its response hides.
	MayRepeat bool
	// IsNotFound reports whether a handler's error stands for a 404.
	IsNotFound func(error) bool
}

// visit is what enforcing and shadowing have in common.
type visit struct {
	Visit
	guard  *Guard
	scope  missing.Scope
	isHead bool
	// isNavigation and isSubresource say what a browser wants the response for.
	isNavigation, isSubresource bool
	// pristine is the request before later handlers changed its headers. It is
	// kept only where the response may come without its whole body.
	pristine *http.Request

	// before is the response's header ahead of the handler.
	before http.Header

	section      probe.Pending
	sectionAsked bool
}

func (g *Guard) newVisit(v Visit) *visit {
	g.suspectsSinceRecheck.Add(1)
	r := v.Request
	n := &visit{Visit: v, guard: g, scope: missing.ExactScopeOf(v.URL), isHead: r.Method == http.MethodHead}
	if n.isHead || v.ErrorRoutes || page.IsPartialOrConditional(r.Header) {
		n.pristine = &http.Request{Host: r.Host, Header: r.Header.Clone(), RemoteAddr: r.RemoteAddr, TLS: r.TLS}
	}
	return n
}

// askSection starts to learn the visit's section, if need be. It is called only
// once a response could be a catch-all, so other responses cause no probe.
func (v *visit) askSection() probe.Pending {
	if !v.sectionAsked {
		v.section, v.sectionAsked = v.guard.prober.Section(v.Entrance, v.scope), true
	}
	return v.section
}

// peekCatchAll returns the catch-all if there is one, and whether that is still being learned.
func (v *visit) peekCatchAll() (catchAll *missing.CatchAll, coming bool) {
	value, coming := v.askSection().Peek()
	return v.catchAllIn(value), coming
}

// awaitCatchAll returns nil where there is none, and also where that is not known in time.
func (v *visit) awaitCatchAll(ctx context.Context, clock *patience.Clock) *missing.CatchAll {
	value, _ := v.askSection().Wait(ctx, clock)
	return v.catchAllIn(value)
}

func (v *visit) catchAllIn(section cache.Value) *missing.CatchAll {
	return probe.SectionOf(section).Answer.CatchAllFor(v.scope, v.URL.Path())
}

// noteOtherPage is told of a page that is not the catch-all, which may have changed.
func (v *visit) noteOtherPage(catchAll *missing.CatchAll, seen *hold.Record) {
	value, _ := v.section.Peek()
	v.guard.recheck(v.Entrance, v.scope, probe.SectionOf(value), catchAll != nil && isAboutAsLong(seen, catchAll))
}

// isAboutAsLong is true of a compressed page too, whose length says little.
func isAboutAsLong(seen *hold.Record, catchAll *missing.CatchAll) bool {
	length, err := strconv.Atoi(seen.Head.Get("Content-Length"))
	if err != nil {
		length = len(seen.Body)
	}
	sample := len(catchAll.Sample.Body)
	if seen.Head.Get("Content-Encoding") != "" {
		return length <= sample
	}
	return max(length, sample)-min(length, sample) <= 32+sample/10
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
	case status == http.StatusOK && missing.IsPage(h) && !v.isHead:
		return wholePage
	case v.pristine == nil:
		return noPage
	case status == http.StatusOK && missing.IsPage(h), status == http.StatusNotModified,
		status == http.StatusPartialContent && (missing.IsPage(h) || isMultipart(h)):
		return hiddenPage
	}
	return noPage
}

func isMultipart(h http.Header) bool { return page.MediaType(h) == "multipart/byteranges" }

// couldHide reports whether the headers of a HEAD, 304 or 206 fit the catch-all.
func couldHide(c *missing.CatchAll, status int, h http.Header) bool {
	if c == nil || c.Sample.Unhandled {
		return false
	}
	etag, sampleETag := page.BareETag(h), page.BareETag(c.Sample.Header)
	switch {
	case status == http.StatusNotModified && c.Fixed && etag != "" && sampleETag != "":
		return etag == sampleETag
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

// fetchHiddenCatchAll asks again for the body that a response kept back, as the same
// client, and returns it if it is the catch-all. A real page is remembered by its
// validators, so that its 304s and ranges cost one such request in a cache life.
func (v *visit) fetchHiddenCatchAll(catchAll *missing.CatchAll, h http.Header) *page.Response {
	policy, prober := v.guard.policy, v.guard.prober
	isSigned := policy.Exemption(rules.Request{Method: policy.Config().Methods[0], URL: v.URL}) != ""
	if !v.MayRepeat || page.MayRenewSession(v.pristine.Header, h) || isSigned || secret.MayBeIn(v.URL.Target) {
		return nil
	}
	key := v.Entrance.Key("real page", v.URL)
	key.Other = validators(h)
	if seen, _ := prober.Cache.Get(key); seen != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(v.Request.Context(), v.Clock.Left())
	defer cancel()
	defer v.Clock.Waited(time.Now())
	r, err := v.Entrance.Repeat(ctx, v.pristine, v.URL)
	if err != nil {
		return nil
	}
	if catchAll.Matches(r) {
		return r
	}
	if key.Other != "" && r.OK() {
		prober.Cache.Once(key, prober.Life)
	}
	return nil
}
