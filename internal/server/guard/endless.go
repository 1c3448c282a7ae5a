package guard

import (
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
)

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
