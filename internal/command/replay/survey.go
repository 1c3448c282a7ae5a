package replay

import (
	"context"
	"errors"
	"io"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Survey is a first reading of logs for which there is no configuration. It
// finds the policy that they suggest, under which they are then replayed.
type Survey struct {
	options Options
	home    canon.URL
	traffic *adviser.Traffic
}

// NewSurvey returns an empty survey.
func NewSurvey(options Options) *Survey {
	return &Survey{options: options, home: canon.URL{Scheme: "https", Host: "localhost"}, traffic: adviser.NewTraffic(options.Site != nil)}
}

var spellingOnly, _ = rules.Compile(rules.Config{}) // the zero value is valid

// Read reads one log. What is harmless, it leaves to the replay to report.
func (s *Survey) Read(name string, source io.Reader) error {
	reader := accesslog.Reader{Format: s.options.Format, Entry: func(e *accesslog.Entry) error {
		if !e.IsRead() || !s.options.includes(e.Time) {
			return nil
		}
		if asked, arrives := askedURL(e, &s.home); arrives {
			s.traffic.Add(e, asked, spellingOnly)
		}
		return nil
	}}
	err := reader.Read(name, source)
	if errors.Is(err, accesslog.ErrTruncated) || errors.Is(err, accesslog.ErrEmpty) {
		return nil
	}
	return err
}

// Replay returns an empty replay of the suggested policy, which is first tried if there is a site
// to ask. The host may be empty, or else is the one that lines without one are for.
func (s *Survey) Replay(ctx context.Context, host string) (*Replay, error) {
	policy := s.traffic.Advise(spellingOnly, rules.Spelling, &adviser.Endless{}).Policy
	var tried *adviser.Advice
	if s.options.Site != nil {
		var err error
		tried, err = s.options.Site.try(ctx, sites.Bare(), s.traffic)
		if err != nil {
			return nil, err
		}
		if tried.Trial.Stopped == "" {
			policy = tried.Policy
		}
	}
	all := sites.Of(policy)
	if host != "" {
		if err := all.Choose(host); err != nil {
			return nil, err
		}
	}
	p := New(all, s.options)
	// A log that names no scheme or host gives no reason to redirect for them.
	p.home, _ = policy.Canonical(p.home, 0)
	p.traffic, p.surveyed, p.tried = s.traffic, true, tried
	return p, nil
}
