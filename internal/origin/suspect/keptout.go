package suspect

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/crawler"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// RefusesEndless reports whether the policy says "endless refuse".
func (j *Judge) RefusesEndless() bool { return j.config.Endless == "refuse" }

// IsKeptOut reports whether a client is refused the pages past facets and calendar.
// That is a declared crawler, or one that has no cookie and did not come from the site.
func IsKeptOut(h http.Header, host string) bool {
	if _, isCrawler := crawler.Identify(h.Get("User-Agent")); isCrawler {
		return true
	}
	return len(h["Cookie"])+len(h["Authorization"]) == 0 && !cameFromSite(h, host)
}

func cameFromSite(h http.Header, host string) bool {
	if site := h.Get("Sec-Fetch-Site"); site == "same-origin" || site == "same-site" {
		return true
	}
	for _, name := range []string{"Referer", "Origin"} {
		if from, err := canon.Parse(h.Get(name)); err == nil && weburl.SameSite(from.Host, host) {
			return true
		}
	}
	return false
}
