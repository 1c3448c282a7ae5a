// Package against puts the server's questions to a live site, for the commands
// that take --against. It runs the server's own verification code.
package against

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Probe is one request that was sent, with its answer.
type Probe struct {
	URL      string `json:"url"`
	Status   int    `json:"status,omitempty"`
	Location string `json:"location,omitempty"`
	Bytes    int    `json:"bytes"`
	Error    string `json:"error,omitempty"`
}

// Site is the site that --against names. It is safe for concurrent use.
type Site struct {
	// Sent, if set, is told of each probe, one at a time.
	Sent func(Probe)

	client *web.Client
	memo   *missing.Memo
	mu     sync.Mutex
}

// Reach returns the client's site, or an error if nothing answers there.
func Reach(ctx context.Context, client *web.Client) (*Site, error) {
	s := &Site{client: client}
	s.memo = missing.NewMemo(s.fetch)
	root := s.At("/")
	if _, err := client.Get(ctx, root); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("cannot reach %s: %w", root, err)
	}
	return s, nil
}

// At returns the address of a path on the site.
func (s *Site) At(path string) canon.URL {
	return canon.URL{Scheme: s.client.Site.Scheme, Host: s.client.Site.Host, Target: path}
}

func (s *Site) fetch(ctx context.Context, u canon.URL) (*page.Response, error) {
	r, err := s.client.Get(ctx, u)
	s.note(u, r, err)
	return r, err
}

func (s *Site) note(u canon.URL, r *page.Response, err error) {
	if s.Sent == nil {
		return
	}
	p := Probe{URL: u.String()}
	if err != nil {
		p.Error = err.Error()
	} else {
		p.Status, p.Location, p.Bytes = r.Status, r.Header.Get("Location"), len(r.Body)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Sent(p)
}

func (s *Site) origin(policy *rules.Policy) verify.Origin {
	return verify.Origin{Policy: policy, Fetch: s.fetch, Missing: s.memo.Answer}
}

// Move asks about a change of shape. A path that may hold a one-time link is not
// tried, since no client has gone first.
func (s *Site) Move(ctx context.Context, policy *rules.Policy, m verify.Move) *verify.Verdict {
	if secret.MayBeIn(m.From.Target) {
		return &verify.Verdict{Doubt: verify.Secret}
	}
	m.From, m.To = s.At(m.From.Target), s.At(m.To.Target)
	return s.origin(policy).Check(ctx, m)
}

// Gone asks whether the site lacks a page at the source of a redirects line.
func (s *Site) Gone(ctx context.Context, policy *rules.Policy, m *rules.Move) *verify.Verdict {
	if secret.MayBeIn(m.Source.Path()) {
		return &verify.Verdict{Doubt: verify.Secret}
	}
	return s.origin(policy).CheckGone(ctx, s.At(m.Source.Path()), m.Canonical.Path())
}

// FollowTag asks whether the page at a path is a duplicate of the one that its tag names.
func (s *Site) FollowTag(ctx context.Context, policy *rules.Policy, path string) *verify.Verdict {
	if secret.MayBeIn(path) {
		return &verify.Verdict{Doubt: verify.Secret}
	}
	return s.origin(policy).CheckTag(ctx, s.At(path), policy.ActionOf(rules.FollowCanonical) == rules.Rewrite)
}

// Spelling asks whether the page that a respelled path leads to names another spelling in its tag.
func (s *Site) Spelling(ctx context.Context, policy *rules.Policy, path string) *verify.Verdict {
	if secret.MayBeIn(path) {
		return &verify.Verdict{Doubt: verify.Secret}
	}
	r, err := s.fetch(ctx, s.At(path))
	switch {
	case err != nil:
		return &verify.Verdict{Doubt: verify.DoubtOf(err)}
	case page.IsFault(r.Status):
		return &verify.Verdict{Doubt: verify.Fault}
	case r.OK() && r.IsHTML():
		if _, fired := verify.TagAgainstPolicy(policy, r.URL, r.Head()); fired&rules.HexCase != 0 {
			return &verify.Verdict{Conflict: verify.CanonicalTag, Advice: verify.TagAdvice(fired)}
		}
	}
	return &verify.Verdict{Basis: verify.SamePage, To: path}
}

// Host asks for the root under the host that a rule moves clients to. The request
// goes to the named site's address all the same, which may be a staging server's.
func (s *Site) Host(ctx context.Context, host string) *verify.HostVerdict {
	name, _ := urlbyte.SplitHostPort(host)
	_, port := urlbyte.SplitHostPort(s.client.Site.Host)
	root := s.At("/")
	root.Host = name + port
	return verify.CheckHost(ctx, func(ctx context.Context, u canon.URL) (*page.Response, error) {
		r, err := s.client.GetAs(ctx, u)
		s.note(u, r, err)
		return r, err
	}, root)
}
