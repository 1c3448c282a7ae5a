package missing

import (
	"net/http"
	"slices"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// Answer is what the missing names of a scope get. It never changes, so scopes
// may share one. A nil one knows only what is missing on every site.
type Answer struct {
	statuses  []int    // of 400 and above
	locations []string // of redirects, as destinationOf writes them
	// deep is the 200 for paths several segments below the scope, and shallow the
	// one for names directly in it. On most sites they are one.
	deep, shallow *CatchAll
	// shallowIsNoIndex reports that the shallow page keeps search engines away.
	shallowIsNoIndex bool
}

// Matches reports whether a whole response says that its path is missing.
func (a *Answer) Matches(r *page.Response) bool {
	switch {
	case r.Missing() || r.Unhandled:
		return true
	case a == nil:
		return false
	case r.Status == http.StatusOK:
		return a.deep.Matches(r) || a.shallow != a.deep && a.shallow.Matches(r)
	}
	if destination := destinationOf(r); destination != "" {
		return slices.Contains(a.locations, destination)
	}
	return slices.Contains(a.statuses, r.Status)
}

// CouldMatch reports whether a response that starts so may turn out to be the missing answer.
func (a *Answer) CouldMatch(status int, h http.Header) bool {
	if status != http.StatusOK {
		return status/100 != 2
	}
	return a != nil && (a.deep != nil && a.deep.HasType(h) || a.shallow != nil && a.shallow.HasType(h))
}

// CatchAllFor returns the page that may be refused when a path of the scope gets it, or nil.
//
// A page that only names directly in the scope get could be a real one, such as
// the search results of /search/:term. It counts only if it says noindex, as the
// "not found" page of Next.js does when it is streamed with status 200.
func (a *Answer) CatchAllFor(s Scope, path string) *CatchAll {
	if a == nil {
		return nil
	}
	c := a.deep
	if a.shallowIsNoIndex && s.holdsDirectly(path) {
		c = a.shallow
	}
	if c == nil || !c.isPage {
		return nil
	}
	return c
}

// Size returns about how many bytes the answer holds.
func (a *Answer) Size() int {
	size := 128 + a.deep.size()
	if a.shallow != a.deep {
		size += a.shallow.size()
	}
	for _, location := range a.locations {
		size += len(location)
	}
	return size
}

// IsPlain reports whether missing names get nothing but 404 or 410.
func (a *Answer) IsPlain() bool {
	isOther := func(status int) bool { return status != http.StatusNotFound && status != http.StatusGone }
	return a != nil && !a.HasPage() && len(a.locations) == 0 && !slices.ContainsFunc(a.statuses, isOther)
}

// HasPage reports whether the answer holds a body, and so is worth sharing.
func (a *Answer) HasPage() bool { return a.deep != nil || a.shallow != nil }

// destinationOf returns the host and path that a response redirects to, or "". The
// query is left out, since a login page's names the path that was asked for.
func destinationOf(r *page.Response) string {
	location, redirects := r.Redirect()
	if !redirects {
		return ""
	}
	return weburl.HostName(location.Host) + location.Path()
}
