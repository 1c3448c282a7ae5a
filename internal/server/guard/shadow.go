package guard

import (
	"context"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// Shadow runs a suspect's handler, and changes and delays nothing. Where
// [Guard.Enforce] would refuse, it calls wouldRefuse, perhaps after the request has ended.
func (g *Guard) Shadow(w http.ResponseWriter, request Visit, handler func(http.ResponseWriter) error, wouldRefuse func()) error {
	v := g.newVisit(request)
	seen := hold.NewCopy(w, g.allowance, v.bytesToCopy)
	handedOver := false
	defer func() {
		if !handedOver {
			seen.Close()
		}
	}()
	err := handler(seen)
	goesToErrorRoutes := err != nil && seen.Status == 0 && v.ErrorRoutes && v.IsNotFound(err)
	if err != nil && !goesToErrorRoutes || seen.Status != 0 && v.shows(seen.Status, seen.Head) == noPage {
		return err
	}
	judge := func() {
		if v.wasCatchAll(&seen.Record, goesToErrorRoutes) {
			wouldRefuse()
		}
	}
	if _, coming := v.peekCatchAll(); !coming && !v.wasHidden(&seen.Record, goesToErrorRoutes) {
		judge()
		return err
	}
	handedOver = g.prober.Later(func() {
		defer seen.Close()
		judge()
	})
	return err
}

// bytesToCopy says how much of a body is needed to tell whether it is the catch-all.
func (v *visit) bytesToCopy(status int, h http.Header) int {
	if v.shows(status, h) != wholePage {
		return 0
	}
	catchAll, coming := v.peekCatchAll()
	switch {
	case coming:
		return hold.MaxBody
	case catchAll == nil:
		return 0
	}
	return min(hold.MaxBody, 2*len(catchAll.Sample.Body)+64<<10)
}

func (v *visit) wasHidden(seen *hold.Record, goesToErrorRoutes bool) bool {
	return goesToErrorRoutes || v.shows(seen.Status, seen.Head) == hiddenPage
}

// wasCatchAll may wait for probes, unless the section is known and the page was not hidden.
func (v *visit) wasCatchAll(seen *hold.Record, goesToErrorRoutes bool) bool {
	var clock patience.Clock
	catchAll := v.awaitCatchAll(context.Background(), &clock)
	if !v.wasHidden(seen, goesToErrorRoutes) {
		if catchAll != nil && catchAll.Matches(seen.Page(v.URL)) {
			v.guard.lookForShell(v.Entrance, v.scope, catchAll)
			return true
		}
		v.noteOtherPage(catchAll, seen)
		return false
	}
	// Shadow repeats no client's request, so it can speak only for anonymous ones.
	client := verify.Client{Header: v.pristine.Header, HasQuery: match.HasOtherThanTracking(v.URL.Query())}
	if catchAll == nil || !client.IsStranger() || !goesToErrorRoutes && !couldHide(catchAll, seen.Status, seen.Head) {
		return false
	}
	return v.guard.givesStrangersCatchAll(context.Background(), &clock, v.Entrance, v.URL)
}
