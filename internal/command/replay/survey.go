package replay

import (
	"errors"
	"io"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Survey is a first reading of logs for which there is no configuration. It
// finds the policy that they suggest, under which they are then replayed.
type Survey struct {
	options  Options
	home     canon.URL
	evidence *evidence
}

// NewSurvey returns an empty survey.
func NewSurvey(options Options) *Survey {
	return &Survey{options: options, home: canon.URL{Scheme: "https", Host: "localhost"}, evidence: newEvidence()}
}

var spellingOnly, _ = rules.Compile(rules.Config{}) // the zero value is valid

// Read reads one log. What is harmless, it leaves to the replay to report.
func (s *Survey) Read(name string, source io.Reader) error {
	reader := accesslog.Reader{Format: s.options.Format, Entry: func(e *accesslog.Entry) error {
		if !e.IsRead() || !s.options.includes(e.Time) {
			return nil
		}
		if asked, arrives := askedURL(e, &s.home); arrives {
			s.evidence.add(e, asked, spellingOnly)
		}
		return nil
	}}
	err := reader.Read(name, source)
	if errors.Is(err, accesslog.ErrTruncated) || errors.Is(err, accesslog.ErrEmpty) {
		return nil
	}
	return err
}

// Replay returns an empty replay of the suggested policy. The site may be empty,
// or else is the host that lines without one are for.
func (s *Survey) Replay(site string) (*Replay, error) {
	var config rules.Config
	for _, advice := range s.evidence.advise(rules.Spelling) {
		if advice.Suggested {
			advice.configure(&config)
		}
	}
	policy, err := rules.Compile(config)
	if err != nil {
		return nil, err
	}
	all := sites.Of(policy)
	if site != "" {
		if err := all.Choose(site); err != nil {
			return nil, err
		}
	}
	p := New(all)
	// A log that names no scheme or host gives no reason to redirect for them.
	p.home, _ = policy.Canonical(p.home, 0)
	p.Options, p.evidence, p.surveyed = s.options, s.evidence, true
	return p, nil
}
