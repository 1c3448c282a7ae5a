package guard

import (
	"maps"
	"net/http"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
)

// matchingPause is how long a flush is put off while the page is still the same as the catch-all.
const matchingPause = time.Second

// Enforce runs a suspect's handler, and refuses its response if that is the
// catch-all. A refusal replaces the handler's error.
func (g *Guard) Enforce(w http.ResponseWriter, request Visit, handler func(http.ResponseWriter) error) (refused bool, err error) {
	v := g.newVisit(request)
	v.isNavigation, v.isSubresource = isNavigation(v.Request.Header), suspect.WantsSubresource(v.Request.Header)
	v.before = w.Header().Clone()
	held := hold.New(w, g.allowance, v.Clock, v.judge)
	defer held.Close()
	err = held.Run(handler)
	// The error routes run outside the guard, and may hold the fallback.
	goesToErrorRoutes := err != nil && v.ErrorRoutes && v.IsNotFound(err)
	if held.Sent() || err != nil && !goesToErrorRoutes {
		return false, err
	}
	catchAll := v.awaitCatchAll(v.Request.Context(), v.Clock)
	if catchAll == nil || !v.refuseIfCatchAll(w, held, catchAll, goesToErrorRoutes) {
		return false, err
	}
	g.lookForShell(v.Entrance, v.scope, catchAll)
	return true, nil
}

// judge holds a response for as long as it could be the catch-all.
func (v *visit) judge(held *hold.Response) hold.Choice {
	shows := v.shows(held.Status, held.Head)
	if shows == noPage {
		return hold.Release
	}
	catchAll, coming := v.peekCatchAll()
	switch {
	case coming, shows == hiddenPage && couldHide(catchAll, held.Status, held.Head):
		return hold.Keep
	case shows == wholePage && catchAll != nil && held.CouldBe(catchAll, v.URL):
		held.Pause = matchingPause
		return hold.Keep
	}
	v.noteOtherPage(catchAll, &held.Record)
	return hold.Release
}

// refuseIfCatchAll judges a response that has ended and was not sent.
func (v *visit) refuseIfCatchAll(w http.ResponseWriter, held *hold.Response, catchAll *missing.CatchAll, goesToErrorRoutes bool) bool {
	isHidden := goesToErrorRoutes || v.shows(held.Status, held.Head) == hiddenPage
	if !isHidden {
		if !held.Is(catchAll, v.URL) {
			v.noteOtherPage(catchAll, &held.Record)
			return false
		}
		held.Discard(held.Head)
		v.refuse(w, held.Body)
		return true
	}
	if !goesToErrorRoutes && !couldHide(catchAll, held.Status, held.Head) {
		return false
	}
	whole := v.fetchHiddenCatchAll(catchAll, held.Head)
	if whole == nil {
		return false
	}
	held.Discard(v.before)
	// The headers are the page's own, since a nonce in one must match the body.
	maps.Copy(w.Header(), whole.Header)
	v.refuse(w, whole.Body)
	return true
}
