package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/landing"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// arrival is a request for an address that we have moved clients to, by a
// redirect or by this request's own rewrite. A verdict can go stale and a browser
// keeps our redirect, so the origin's answer here is the last check on the move.
type arrival struct {
	*visit
	plan *plan
	// watch is nil if no redirect has led here.
	watch   *landing.Watch
	sources []landing.Source
}

// watched runs a handler, and looks at its response if the request is an arrival.
func (v *visit) watched(w http.ResponseWriter, p *plan, send handler) error {
	if v.landings == nil || !v.isGetOrHead() {
		return send(w)
	}
	a := &arrival{visit: v, plan: p, watch: v.landings.Find(v.URL.Host, v.URL.Path())}
	if source := p.source(); source.Path != "" {
		a.sources = []landing.Source{source}
	} else if a.watch != nil {
		a.sources = a.watch.Sources()
	}
	if a.watch == nil && a.sources == nil && v.dueSuspension == nil || v.policy.Exemption(v.Request) != "" {
		return send(w)
	}
	if v.Method == http.MethodGet && (v.dueSuspension != nil || a.watch != nil && a.watch.TagIsDue) {
		send = a.readingPage(send)
	}
	v.keepPristine()
	held := hold.New(w, v.allowance, &v.clock, a.judge)
	defer held.Close()
	err := held.Run(send)
	if held.Sent() {
		return err
	}
	own := v.ownResponse(&held.Record, p.URL, err)
	switch {
	case own.Missing() || own.Unhandled:
		return a.rescue(w, held, err)
	case a.isSentBack():
		return a.serveOriginsAddress(w, held)
	case isRedirect(own.Status):
		a.straighten(w.Header())
	}
	a.endVerdictsIfLost(own.Response)
	return err
}

// judge holds the short responses that may have to be replaced. A page passes at once.
func (a *arrival) judge(h *hold.Response) hold.Choice {
	if isRedirect(h.Status) || a.sources != nil && h.Status/100 == 4 {
		return hold.Keep
	}
	return hold.Release
}

// movedBy returns the rules that have led clients here.
func (a *arrival) movedBy() rules.Set {
	if a.watch == nil {
		return a.plan.Rules
	}
	return a.plan.Rules | a.watch.Rules
}

// straighten gives the origin's redirect the spelling that we would send its client
// on to. That client has had one hop from us already.
func (a *arrival) straighten(h http.Header) {
	location := h.Get("Location")
	to, ok := weburl.Resolve(a.URL, location)
	if !ok || a.watch == nil || a.undone != nil || to.Scheme != a.URL.Scheme || to.Host != a.URL.Host {
		return
	}
	to.Target, _ = canon.Escape.Target(to.Target)
	onward := a.newVisit(a.policy, a.pristine, &exchange{
		Request:  rules.Request{Method: a.Method, URL: to, Header: a.Header, Source: a.Source},
		original: a.pristine.URL, requestURI: a.pristine.RequestURI, proxyRead: true,
	})
	p, known := onward.planFromCache()
	if known && p.Action == rules.Redirect && !p.leaves() && p.Rules&rules.Redirects == 0 {
		h.Set("Location", p.Location+fragmentOf(location))
		onward.watchLanding(&p)
	}
}

// endVerdictsIfLost has the moves to here proved again if the target is no page any
// more. Only 404 and 410 are replaced in place: any other answer may be an access rule's.
func (a *arrival) endVerdictsIfLost(r *page.Response) {
	for _, source := range a.sources {
		from := withTarget(a.plan.URL, source.Path)
		for _, kind := range []questionKind{mayRedirect, mayRewrite, mayFollowTag} {
			key := a.way.Key(string(kind), from)
			value, _ := a.prober.Cache.Get(key)
			verdict, cached := value.(*verify.Verdict)
			if cached && verdict.ExpectsPage() && a.missingAnswer(from).Matches(r) {
				a.prober.Cache.Delete(key)
			}
		}
	}
}

// readingPage looks at a page once it has been sent, for its canonical tag and for the catch-all.
func (a *arrival) readingPage(send handler) handler {
	return func(w http.ResponseWriter) error {
		seen := hold.NewCopy(w, a.allowance, startOfHTML)
		defer seen.Close()
		err := send(seen)
		if err != nil || seen.Status != http.StatusOK {
			return err
		}
		if a.watch != nil {
			a.landings.TagWasRead(a.watch)
		}
		if len(seen.Body) == 0 {
			return nil
		}
		start := seen.Start(a.plan.URL)
		a.checkTag(start.Head(), a.watch)
		a.endVerdictsIfLost(start)
		return nil
	}
}

// startOfHTML says how much of a response to copy for its head.
func startOfHTML(status int, h http.Header) int {
	if status == http.StatusOK && page.IsHTML(page.MediaType(h)) {
		return hold.MaxHead
	}
	return 0
}
