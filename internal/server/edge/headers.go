package edge

import (
	"io"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// headerEdits changes a response's headers just before they are sent.
type headerEdits struct {
	hold.Wrapper
	visit   *visit
	plan    *plan
	noIndex bool

	sent bool
	// location is the origin's own, once ignored parameters are added to it.
	location string
}

func (h *headerEdits) isNeeded() bool {
	return h.noIndex || h.visit.addsHeaders && h.visit.config.NoVarySearch || h.plan.Rules&rules.IgnoreParams != 0
}

func (h *headerEdits) wrap(w http.ResponseWriter) http.ResponseWriter {
	h.ResponseWriter = w
	return h
}

// originLocation returns the Location that the origin sent, or "".
func (h *headerEdits) originLocation(sent http.Header) string {
	if h.location != "" {
		return h.location
	}
	return sent.Get("Location")
}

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
	header, v := h.Header(), h.visit
	if isRedirect(status) {
		if h.plan.Rules&rules.IgnoreParams != 0 && header.Get("Location") != "" {
			h.location = header.Get("Location")
			header.Set("Location", h.withIgnoredParams(h.location))
		}
		return
	}
	if h.noIndex {
		header.Add("X-Robots-Tag", "noindex, nofollow")
	}
	if v.addsHeaders && v.config.NoVarySearch && len(header["No-Vary-Search"]) == 0 && v.policy.Exemption(v.Request) == "" {
		served := v.Request
		served.URL, served.Skip = h.plan.URL, h.plan.skipped
		if value := v.policy.NoVarySearchFor(served); value != "" {
			header.Set("No-Vary-Search", value)
		}
	}
}

func isRedirect(status int) bool { return status/100 == 3 && status != http.StatusNotModified }

// withIgnoredParams gives the ignored parameters to a Location within the site,
// unless it has them already or is signed.
func (h *headerEdits) withIgnoredParams(location string) string {
	v, upstream := h.visit, h.plan.URL
	to, ok := weburl.Resolve(v.URL, location)
	isWithinSite := ok && (weburl.SameSite(to.Host, v.URL.Host) || weburl.SameSite(to.Host, upstream.Host))
	if !isWithinSite || v.policy.Exemption(rules.Request{Method: v.Method, URL: to}) != "" {
		return location
	}
	address, fragment, hasFragment := strings.Cut(location, "#")
	if address == "" {
		return location // it means the client's own address
	}
	taken := map[string]bool{"": true}
	for pair := range strings.SplitSeq(upstream.Query()+"&"+to.Query(), "&") {
		taken[foldedName(pair)] = true
	}
	withIgnored, _ := v.policy.Canonical(v.URL, h.plan.skipped|rules.IgnoreParams|rules.Redirects)
	withIgnored.Target, _ = canon.Escape.Target(withIgnored.Target)
	var ignored []string
	for pair := range strings.SplitSeq(withIgnored.Query(), "&") {
		if !taken[foldedName(pair)] {
			ignored = append(ignored, pair)
		}
	}
	if len(ignored) == 0 {
		return location
	}
	path, ownQuery, _ := strings.Cut(address, "?")
	location = path + "?" + strings.TrimPrefix(ownQuery+"&"+strings.Join(ignored, "&"), "&")
	if hasFragment {
		location += "#" + fragment
	}
	return location
}

func foldedName(pair string) string { return strings.ToLower(urlbyte.Decode(match.Name(pair))) }
