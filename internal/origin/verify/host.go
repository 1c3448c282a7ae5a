package verify

import (
	"context"
	"fmt"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// HostVerdict is what the origin answers on the root of the host that a rule moves clients to.
type HostVerdict struct {
	// Root is the address that was asked for.
	Root canon.URL
	// SentTo is where the origin redirects it, if that is on another host.
	SentTo canon.URL
	// Doubt is set if the origin did not answer.
	Doubt Doubt
}

// CheckHost asks for the root of a URL's host.
func CheckHost(ctx context.Context, fetch page.Fetch, u canon.URL) *HostVerdict {
	q := &inquiry{Origin: Origin{Fetch: fetch}, ctx: ctx}
	v := &HostVerdict{Root: withPath(u, "/")}
	location, redirects := q.get(v.Root).Redirect()
	if redirects && weburl.HostName(location.Host) != weburl.HostName(u.Host) {
		v.SentTo = withPath(location, location.Path())
	}
	v.Doubt = q.failure()
	return v
}

// SendsBack reports whether the origin undoes the move of a client from a host.
// A redirect to an unrelated host, such as a login service, does not.
func (v *HostVerdict) SendsBack(from string) bool {
	return v.SentTo.Host != "" && (weburl.SameSite(v.SentTo.Host, v.Root.Host) || weburl.HostName(v.SentTo.Host) == weburl.HostName(from))
}

// Advice says what was seen and what to change, for a verdict that sends back.
func (v *HostVerdict) Advice() string {
	return fmt.Sprintf("the origin redirects %s to %s, which the policy would send back, so the rule waits: declare the origin's host, or change the origin's own address", v.Root, v.SentTo)
}

// Size returns about how many bytes the verdict holds.
func (v *HostVerdict) Size() int { return 140 + len(v.Root.String()) + len(v.SentTo.String()) }
