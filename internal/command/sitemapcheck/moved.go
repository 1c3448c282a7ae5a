package sitemapcheck

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// inspectToEnd is [Inspector.Inspect], but follows a redirect and says where it ends.
// One that ends at no page is broken, since to list its end would mend nothing.
func (i *Inspector) inspectToEnd(ctx context.Context, u canon.URL) Inspection {
	in := i.Inspect(ctx, u)
	if in.redirect == nil {
		return in
	}
	trail := web.Follow(ctx, func(ctx context.Context, next canon.URL) (*page.Response, error) {
		if next == u {
			return in.redirect, nil
		}
		return i.client.GetPatiently(ctx, next)
	}, u)
	code, ending := i.judgeEnd(ctx, &trail)
	in.Findings = nil
	in.add(finding.Error, code, "redirects with %d %s", trail.First, ending)
	return in
}

func (i *Inspector) judgeEnd(ctx context.Context, trail *web.Trail) (code, ending string) {
	const mend = "mend the redirect, or remove the entry"
	end := fmt.Sprintf("and ends at %.500s", trail.End())
	switch r := trail.Response; {
	case errors.Is(trail.Err, web.ErrLoop):
		return "broken", "and never ends: " + mend
	case errors.Is(trail.Err, web.ErrOffSite):
		return "redirects", fmt.Sprintf("to %.500s, which is on another site and was not requested: list the final address in that site's sitemap", trail.End())
	case trail.Err != nil || web.IsBusy(r.Status):
		return "redirects", fmt.Sprintf("to %.500s, which could not be checked: list the final address instead", trail.End())
	case r.Status != http.StatusOK:
		return "broken", fmt.Sprintf("%s, which answers %d: %s", end, r.Status, mend)
	}
	if catchAll := i.catchAlls.Of(ctx, trail.Response); catchAll != nil && !catchAll.Shell {
		return "soft_404", end + ", which is the page that any unknown path gets: " + mend
	}
	return "redirects", end + ", which is a page: list that address instead"
}

// leastMoved is how many listed pages must redirect before a sitemap is taken for an old one.
const leastMoved = 2

// noteMove points to the command for a moved site, if a tenth of the fetched pages redirect.
func (r *run) noteMove(name string, redirected, fetched int) {
	if redirected >= leastMoved && 10*redirected >= fetched {
		r.add(finding.Info, "moved", listing{place: place{file: name}}, "%d of %d listed pages redirect. If this is the sitemap from before a move, that is as it should be: "+
			"to see only what the move lost, run caddy canonical redirects check FILE --old SITEMAP --against URL", redirected, fetched)
	}
}
