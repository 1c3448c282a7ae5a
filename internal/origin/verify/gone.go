package verify

import (
	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// checkLineSource asks whether the origin has no page at the source of a redirects line
// that would yield to one, either as it was asked for or at its canonical path.
// The line applies if the verdict allows a move.
func (q *inquiry) checkLineSource(u canon.URL, canonicalPath string) Verdict {
	v := q.checkGone(u)
	if v.Allows() && canonicalPath != u.Target && canonicalPath != v.askedLocation {
		if other := q.checkGone(weburl.WithTarget(u, canonicalPath)); !other.Allows() {
			v = other
		}
	}
	return v
}

func (q *inquiry) checkGone(u canon.URL) Verdict {
	source := q.get(u)
	v := Verdict{Basis: Gone, Vary: varyOf(source), targetCookies: source.CookieNames()}
	last := source
	// An origin may send any name to its own spelling before it says whether that exists.
	if location, redirects := source.Redirect(); redirects && weburl.SameSite(location.Host, u.Host) && weburl.Stem(location) == weburl.Stem(u) {
		v.askedLocation = location.Path()
		last = q.get(weburl.WithTarget(u, v.askedLocation))
	}
	var answer *missing.Answer
	if q.failure() == 0 && !answer.Matches(last) {
		answer = q.answerFor(u)
	}
	if !answer.Matches(last) || isHomePage(last) {
		return Verdict{}
	}
	if !last.Missing() && !last.Unhandled {
		// It may be a bot challenge or a login wall that only probes get, so it speaks for nobody.
		v.Vary = forNobody
	}
	if source.OK() {
		v.askedETag = page.BareETag(source.Header)
	}
	return v
}

// isHomePage reports whether a response is the site's root, which is real even where it is the catch-all too.
func isHomePage(r *page.Response) bool { return r.OK() && weburl.Stem(r.URL) == "" }

// GoneForOneClient returns a verdict that speaks for nobody, and that only a
// missing answer bears out. It stands in where no probe could be sent.
func GoneForOneClient(own *page.Response) *Verdict {
	if isHomePage(own) {
		return &Verdict{}
	}
	return &Verdict{Basis: Gone, Vary: forNobody}
}
