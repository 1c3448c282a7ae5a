package edge

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// exemptingHeaders are those that can spare a request its redirect. A browser must
// not answer a request that has one with the redirect that it kept from another.
const exemptingHeaders = "Origin, Upgrade, Service-Worker, Authorization, Sec-Fetch-Site, Sec-Fetch-Mode"

// writeRedirect sends a redirect, beside the headers that earlier directives have set.
func writeRedirect(w http.ResponseWriter, a *plan.Answer, cacheControl string) {
	h := w.Header()
	values := []string{a.Location, cacheControl, vary(a)} // one allocation for the three headers
	h["Location"], h["Cache-Control"] = values[0:1:1], values[1:2:2]
	if siteVary := h["Vary"]; len(siteVary) > 0 {
		h["Vary"] = append(slices.Clip(siteVary), values[2])
	} else {
		h["Vary"] = values[2:]
	}
	w.WriteHeader(a.Status)
}

func hasNoStore(cacheControl string) bool {
	return strings.Contains(strings.ToLower(cacheControl), "no-store")
}

// vary names each header that could have led to another answer.
func vary(a *plan.Answer) string {
	list := exemptingHeaders
	for _, verdict := range [...]*verify.Verdict{a.Proof, a.DependsOn} {
		if verdict == nil || verdict.SpeaksForNobody() { // such a redirect is not kept at all
			continue
		}
		names := verdict.Vary
		if verdict.IsForStrangers() || verdict.Onward != "" {
			names = append(slices.Clip(names), "Cookie")
		}
		for _, name := range names {
			if !slices.Contains(strings.Split(list, ", "), name) {
				list += ", " + name
			}
		}
	}
	return list
}

// writeRejection writes its answer, since error routes could turn an error into a page.
func writeRejection(w http.ResponseWriter, d *rules.Decision) {
	message := "the Host header is not a host name with a port number"
	switch d.Rules {
	case rules.EncodedSlash:
		message = "this site takes no %2F in a path"
	case rules.Redirects:
		message = strconv.Itoa(d.Status) + " " + http.StatusText(d.Status)
	}
	http.Error(w, message, d.Status)
}
