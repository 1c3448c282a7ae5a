package redirectscheck

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// site says what the new site has at an address, without the lines that are being checked.
type site interface {
	// owns reports whether a host is one of the site's.
	owns(u canon.URL) bool
	look(ctx context.Context, u canon.URL) answer
}

// outcome is how a request ends.
type outcome int

const (
	noPage outcome = iota
	isPage
	// gone is a 410, which says that the page was removed on purpose.
	gone
	// elsewhere is an address on another site, which is not checked.
	elsewhere
	unknown
)

// answer is what a site has at an address.
type answer struct {
	outcome outcome
	// why completes a sentence about the address, if it is no page or unknown.
	why string
	// isRedirected reports that the site itself sends the address to another, beyond its spelling.
	isRedirected bool
	// ignoresQuery reports a page that is listed only without the address's query.
	ignoresQuery bool
	// isShell reports that the address gets what every unknown path does, and that this is the home page too.
	isShell bool
}

// hasPage reports whether a line would yield to this answer.
func (a answer) hasPage() bool { return a.outcome == isPage && !a.isRedirected }

// listedSite is a site that is known from a list of its pages.
type listedSite struct{ pages *inventory.List }

func (s listedSite) owns(u canon.URL) bool { return s.pages.HasSite(u.Host) }

func (s listedSite) look(_ context.Context, u canon.URL) answer {
	p, exact := s.pages.Find(u)
	if p == nil {
		return answer{why: "is no page of the new site"}
	}
	return answer{outcome: isPage, ignoresQuery: !exact}
}

// runningSite is a site that is asked. It may serve the lines already, or be the origin behind them.
type runningSite struct {
	client  *web.Client
	missing *missing.Memo
	home    web.Trail
}

func newRunningSite(ctx context.Context, client *web.Client) (*runningSite, error) {
	top := client.Site
	top.Target = "/"
	s := &runningSite{client: client, missing: missing.NewMemo(client.GetPatiently), home: web.Follow(ctx, client.Get, top)}
	if s.home.First == 0 {
		return nil, fmt.Errorf("--against: %w", s.home.Err)
	}
	return s, nil
}

func (s *runningSite) owns(u canon.URL) bool { return s.client.Owns(u) }

// look asks the named site for an address's path and query, whatever its host.
func (s *runningSite) look(ctx context.Context, u canon.URL) answer {
	u.Scheme, u.Host = s.client.Site.Scheme, s.client.Site.Host
	var responses []*page.Response
	trail := web.Follow(ctx, func(ctx context.Context, u canon.URL) (*page.Response, error) {
		r, err := s.client.GetPatiently(ctx, u)
		if err == nil {
			responses = append(responses, r)
		}
		return r, err
	}, u)
	a := s.judge(ctx, &trail, responses)
	a.isRedirected = a.isRedirected || weburl.Stem(trail.End()) != weburl.Stem(u)
	if trail.Hops() > 0 && trail.Err == nil && a.why != "" {
		a.why = fmt.Sprintf("redirects to %.200s, which %s", trail.End().Target, a.why)
	}
	return a
}

// judge says how a trail ends. A page behind a login is there.
func (s *runningSite) judge(ctx context.Context, trail *web.Trail, responses []*page.Response) answer {
	switch {
	case errors.Is(trail.Err, web.ErrOffSite):
		return answer{outcome: elsewhere}
	case errors.Is(trail.Err, web.ErrLoop):
		return answer{why: fmt.Sprintf("redirects without end: %.1000s", trail)}
	case trail.Err != nil:
		return answer{outcome: unknown, why: fmt.Sprintf("could not be checked: %v", trail.Err)}
	}
	last := trail.Response
	switch status := last.Status; {
	case status == http.StatusGone:
		return answer{outcome: gone, why: "answers 410"}
	case status == http.StatusTooManyRequests:
		return answer{outcome: unknown, why: "could not be checked, since the site answers 429: pass a lower --rate"}
	case status >= http.StatusBadRequest && status != http.StatusUnauthorized && status != http.StatusForbidden:
		return answer{why: fmt.Sprint("answers ", status)}
	}
	for _, r := range responses {
		if a, isSoft := s.softMissing(ctx, r); isSoft {
			return a
		}
	}
	_, refreshes := page.RefreshesTo(last.URL, last.Document())
	return answer{outcome: isPage, isRedirected: refreshes}
}

// softMissing returns the answer for a response that any unknown path would get, though it is no 404.
func (s *runningSite) softMissing(ctx context.Context, r *page.Response) (answer, bool) {
	isHome := r.URL.Path() == "/" && r.URL.Query() == "" || s.home.Err == nil && r.URL.Target == s.home.End().Target
	if isHome || r.Status == http.StatusUnauthorized {
		return answer{}, false
	}
	usual, err := s.missing.Answer(ctx, missing.ExactScopeOf(r.URL))
	switch {
	case err != nil:
		return answer{outcome: unknown, why: fmt.Sprintf("could not be told from a missing page: %v", err)}, true
	case !usual.Matches(r):
		return answer{}, false
	case r.OK():
		return answer{why: "answers 200 with the page that any unknown path gets", isShell: s.home.Err == nil && usual.Matches(s.home.Response)}, true
	}
	return answer{why: "is what any unknown path gets"}, true
}
