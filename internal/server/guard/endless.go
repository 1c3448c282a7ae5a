package guard

import (
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/crawler"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// RefusesEndless reports whether the policy says "endless refuse".
func (g *Guard) RefusesEndless() bool { return g.config.Endless == "refuse" }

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

// endlessPage gives a person one click to go on. The link's own referrer policy
// outranks the site's, so the next request shows that it came from here.
const endlessPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex, nofollow">
<title>One more click</title>
<h1>One more click</h1>
<p>This view is kept from crawlers, since there is no end to such views.</p>
<p><a href="%s" rel="nofollow" referrerpolicy="same-origin">Continue to the page</a></p>
</html>
`

// RefuseEndless answers a request for a target without asking the origin.
func (g *Guard) RefuseEndless(w http.ResponseWriter, method, target string) {
	href, _ := canon.Escape.Target(target)
	if strings.HasPrefix(href, "//") {
		href = "/." + href // it would name another host
	}
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("X-Robots-Tag", "noindex, nofollow")
	sendRefusal(w, g.config.Status, fmt.Appendf(nil, endlessPage, html.EscapeString(href)), method == http.MethodHead)
}
