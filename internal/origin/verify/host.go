package verify

import (
	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// checkHost asks for the root of the host that a rule moves clients to.
func (q *inquiry) checkHost(root canon.URL) Verdict {
	location, redirects := q.get(root).Redirect()
	if !redirects || weburl.HostName(location.Host) == weburl.HostName(root.Host) {
		return Verdict{}
	}
	location.Target = location.Path()
	v := conflict(Loop, "the origin redirects %s to %s, which the policy would send back, so the rule is suspended: declare the origin's host, or change the origin's own address", root, location)
	v.SentTo = &location
	return v
}

// SendsBack reports whether a verdict on [KeepsHost] shows that the origin undoes the
// move of a client between two hosts. A redirect to an unrelated host, such as a login service, does not.
func (v *Verdict) SendsBack(from, to string) bool {
	return v.SentTo != nil && (weburl.SameSite(v.SentTo.Host, to) || weburl.HostName(v.SentTo.Host) == weburl.HostName(from))
}
