package edge

import (
	"io"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// headerEdits changes a response's headers just before they are sent.
type headerEdits struct {
	hold.Wrapper
	policy *rules.Policy
	asked  rules.Request
	// upstream is the answer under which the request went to the origin.
	upstream              *plan.Answer
	noIndex, noVarySearch bool

	sent bool
}

func (h *headerEdits) isNeeded() bool { return h.noIndex || h.noVarySearch || h.hidesParams() }

func (h *headerEdits) hidesParams() bool { return h.upstream.Rules&rules.IgnoreParams != 0 }

func (h *headerEdits) WriteHeader(status int) {
	h.edit(status)
	h.ResponseWriter.WriteHeader(status)
}

func (h *headerEdits) Write(p []byte) (int, error) {
	h.edit(http.StatusOK)
	return h.ResponseWriter.Write(p)
}

func (h *headerEdits) ReadFrom(r io.Reader) (int64, error) {
	h.edit(http.StatusOK)
	return io.Copy(h.ResponseWriter, r)
}

func (h *headerEdits) Flush() { _ = h.FlushError() }

func (h *headerEdits) FlushError() error {
	h.edit(http.StatusOK)
	return http.NewResponseController(h.ResponseWriter).Flush()
}

func (h *headerEdits) edit(status int) {
	if h.sent || status < http.StatusOK {
		return
	}
	h.sent = true
	header := h.Header()
	if isRedirect(status) {
		if location := header.Get("Location"); h.hidesParams() && location != "" {
			header.Set("Location", h.withIgnoredParams(location))
		}
		return
	}
	if h.noIndex {
		header.Add("X-Robots-Tag", "noindex, nofollow")
	}
	if h.noVarySearch && len(header["No-Vary-Search"]) == 0 && h.policy.Exemption(h.asked) == "" {
		served := h.asked
		served.URL, served.Skip = h.upstream.URL, h.upstream.Skipped
		if value := h.policy.NoVarySearchFor(served); value != "" {
			header.Set("No-Vary-Search", value)
		}
	}
}

func isRedirect(status int) bool { return status/100 == 3 && status != http.StatusNotModified }

// withIgnoredParams gives the ignored parameters to a Location within the site,
// unless it has them already or is signed.
func (h *headerEdits) withIgnoredParams(location string) string {
	asked := h.asked.URL
	to, ok := weburl.Resolve(asked, location)
	isWithinSite := ok && (weburl.SameSite(to.Host, asked.Host) || weburl.SameSite(to.Host, h.upstream.URL.Host))
	if !isWithinSite || h.policy.Exemption(rules.Request{Method: h.asked.Method, URL: to}) != "" {
		return location
	}
	address, _, _ := strings.Cut(location, "#")
	ignored := plan.IgnoredPairs(h.policy, asked, h.upstream.Skipped, to.Query())
	if address == "" || ignored == "" { // an empty address means the client's own
		return location
	}
	path, ownQuery, _ := strings.Cut(address, "?")
	return path + "?" + strings.TrimPrefix(ownQuery+"&"+ignored, "&") + location[len(address):]
}
