package edge

import (
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// withLinkHeader gives a page its rel=canonical Link. The page is held to the end
// of its head, and gets no header unless that shows that its own tag does not disagree.
func (v *visit) withLinkHeader(p *plan, send handler) handler {
	if v.Method != http.MethodGet || v.policy.Exemption(v.Request) != "" {
		return send
	}
	// Of the request's host, not even the port may reach a header that caches keep.
	own := canon.URL{Scheme: p.URL.Scheme}
	own.Host, _, _ = canon.All.Host(own.Scheme, v.config.Host)
	own.Target, _ = canon.Escape.Target(p.URL.Target)
	return func(w http.ResponseWriter) error {
		addLink := func(seen *hold.Record) {
			start := seen.Start(own)
			tag := start.Head().Canonical
			if start.IsHTML() && (tag.Host == "" || weburl.Respell(tag) == weburl.Respell(own) && tag.Target == own.Target) {
				w.Header().Add("Link", "<"+own.String()+`>; rel="canonical"`)
			}
		}
		held := hold.New(w, v.allowance, &v.clock, func(h *hold.Response) hold.Choice {
			mediaType := page.MediaType(h.Head)
			switch {
			case h.Status != http.StatusOK || mediaType != "" && !page.IsHTML(mediaType) || page.CanonicalHeader(h.Head) != "":
				return hold.Release
			case h.HasWholeHead(own):
				addLink(&h.Record)
				return hold.Release
			}
			return hold.Keep
		})
		defer held.Close()
		err := held.Run(send)
		if !held.Sent() && held.Status != 0 {
			addLink(&held.Record)
		}
		return err
	}
}
