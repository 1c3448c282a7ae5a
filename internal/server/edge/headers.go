package edge

import (
	"io"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// headerEdits changes a response's headers just before they are sent.
type headerEdits struct {
	http.ResponseWriter
	engine   *Engine
	request  rules.Request
	upstream canon.URL

	describes, noIndex, ignored, sent bool
	// location is the origin's own, once ignored parameters are added to it.
	location string
}

func (e *Engine) editHeaders(w http.ResponseWriter, x *exchange, o *outcome, noIndex bool) *headerEdits {
	h := &headerEdits{
		ResponseWriter: w, engine: e, request: x.Request, upstream: o.URL, noIndex: noIndex,
		describes: e.addsHeaders && e.policy.Exemption(x.Request) == "", ignored: o.Rules&rules.IgnoreParams != 0,
	}
	h.request.Header, h.request.Skip = nil, o.skipped
	return h
}

func (h *headerEdits) Unwrap() http.ResponseWriter { return h.ResponseWriter }

func (h *headerEdits) WriteHeader(status int) {
	h.edit(status, nil)
	h.ResponseWriter.WriteHeader(status)
}

func (h *headerEdits) Write(p []byte) (int, error) {
	h.edit(http.StatusOK, p)
	return h.ResponseWriter.Write(p)
}

func (h *headerEdits) ReadFrom(r io.Reader) (int64, error) {
	h.edit(http.StatusOK, nil)
	return io.Copy(h.ResponseWriter, r)
}

func (h *headerEdits) Flush() { _ = h.FlushError() }

func (h *headerEdits) FlushError() error {
	h.edit(http.StatusOK, nil)
	return http.NewResponseController(h.ResponseWriter).Flush()
}

func (h *headerEdits) edit(status int, body []byte) {
	if h.sent || status < http.StatusOK {
		return
	}
	h.sent = true
	header, config := h.Header(), &h.engine.config
	if status/100 == 3 && status != http.StatusNotModified {
		if h.ignored && header.Get("Location") != "" {
			h.location = header.Get("Location")
			header.Set("Location", h.addBack(h.location))
		}
		return
	}
	if h.noIndex {
		header.Add("X-Robots-Tag", "noindex, nofollow")
	}
	if !h.describes {
		return
	}
	if config.NoVarySearch && len(header["No-Vary-Search"]) == 0 {
		if value := h.engine.policy.NoVarySearch(h.upstream.Path()); value != "" {
			header.Set("No-Vary-Search", value)
		}
	}
	response := page.Response{Status: status, Header: header, Body: body}
	if config.LinkHeader && response.OK() && response.IsHTML() && page.CanonicalHeader(header) == "" {
		// Of the request's host, not even the port may reach a header that caches keep.
		u := canon.URL{Scheme: h.upstream.Scheme}
		u.Host, _, _ = canon.All.Host(u.Scheme, config.Host)
		u.Target, _ = canon.Escape.Target(h.upstream.Target)
		header.Add("Link", "<"+u.String()+`>; rel="canonical"`)
	}
}

// addBack gives the ignored parameters to a Location within the site, unless it
// has them already or is signed.
func (h *headerEdits) addBack(location string) string {
	policy, request := h.engine.policy, h.request
	to, ok := weburl.Resolve(request.URL, location)
	if !ok || !weburl.SameSite(to.Host, request.URL.Host) && !weburl.SameSite(to.Host, h.upstream.Host) ||
		policy.Exemption(rules.Request{Method: request.Method, URL: to}) != "" {
		return location
	}
	address, fragment, hasFragment := strings.Cut(location, "#")
	if address == "" {
		return location // it means the client's own address
	}
	taken := map[string]bool{"": true}
	for pair := range strings.SplitSeq(h.upstream.Query()+"&"+to.Query(), "&") {
		taken[strings.ToLower(urlbyte.Decode(match.Name(pair)))] = true
	}
	request.Skip |= rules.IgnoreParams
	whole, _ := canon.Escape.Target(policy.Decide(request).URL.Target)
	_, query, _ := strings.Cut(whole, "?")
	_, own, _ := strings.Cut(address, "?")
	pairs := []string{own}
	for pair := range strings.SplitSeq(query, "&") {
		if !taken[strings.ToLower(urlbyte.Decode(match.Name(pair)))] {
			pairs = append(pairs, pair)
		}
	}
	if len(pairs) == 1 {
		return location
	}
	path, _, _ := strings.Cut(address, "?")
	if location = path + "?" + strings.TrimPrefix(strings.Join(pairs, "&"), "&"); hasFragment {
		location += "#" + fragment
	}
	return location
}
