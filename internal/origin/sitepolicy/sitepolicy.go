// Package sitepolicy gives a policy the files that its options redirects and
// listed_form name, and keeps them current.
package sitepolicy

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/caddycanonical/caddy-canonical/internal/origin/watch"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Source holds a policy with its last good lists.
type Source struct {
	bare    *rules.Policy
	current atomic.Pointer[rules.Policy]
	files   *watch.Files
	notice  func(message string)

	mu    sync.Mutex // orders the changes of what follows, and of current
	local *contents
	// fetched holds the paths that each sitemap of the origin lists. It is nil
	// until the first attempt to read them has ended.
	fetched map[string][]string
}

// Load reads the files that a policy names. Its error names the file, the line
// and the fix. The function notice hears of lines that are left out, in one
// message, and of doubtful ones in another, now and whenever a reload changes them.
func Load(policy *rules.Policy, notice func(message string)) (*Source, error) {
	s := &Source{bare: policy, notice: notice}
	s.current.Store(policy)
	if policy.Declared().Active()&(rules.Redirects|rules.ListedForm) == 0 {
		return s, nil
	}
	var err error
	s.files, err = watch.Load(s.readFiles, s.publishFiles)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Read is [Load] for a command, which reads the files once and asks no origin.
func Read(policy *rules.Policy, notice func(message string)) (*rules.Policy, error) {
	s, err := Load(policy, notice)
	if err != nil {
		return nil, err
	}
	if paths := s.OriginPaths(); len(paths) > 0 {
		notice("only the server reads listed_form url " + strings.Join(paths, " ") + ", so what that lists is left out here")
		s.publishFetched(nil)
	}
	return s.Policy(), nil
}

// ReadWithCycles is [Read] for a command that reports cycles and left-out lines itself.
func ReadWithCycles(policy *rules.Policy) (*rules.Policy, error) {
	c, err := readContents(policy, nil, func(string) {})
	if err != nil {
		return nil, err
	}
	return c.policy(policy, map[string][]string{}), nil
}

// Policy returns the policy with the current lists, at the cost of one atomic
// load. A request should keep one result throughout. For a policy that names no
// file, it is the one given to [Load].
func (s *Source) Policy() *rules.Policy { return s.current.Load() }

// Watch reads the files again whenever they change, until ctx ends. While they
// are broken the last good lists stay, and it calls warn once for each fault.
// It returns at once if there is no file.
func (s *Source) Watch(ctx context.Context, warn func(error)) {
	if s.files != nil {
		s.files.Watch(ctx, warn)
	}
}

// OriginPaths returns the paths of the sitemaps that "listed_form url" names.
// If there are any, the owner must call [Source.ReadOrigin], and again each
// cache life. Until the first call ends, no path under that option changes shape.
func (s *Source) OriginPaths() []string {
	if s.bare.Declared().Active()&rules.ListedForm == 0 {
		return nil
	}
	config := s.bare.Config()
	_, all := match.SplitSources(config.ListedForm.Names)
	for _, block := range config.Path {
		_, paths := match.SplitSources(block.ListedForm.Names)
		all = append(all, paths...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// ReadOrigin reads the sitemaps of [Source.OriginPaths], and the parts of any
// index among them. The function fetch returns the body of the origin's 200 for
// a path with an optional query, and an error for any other answer. If anything
// fails, the last good list stays.
func (s *Source) ReadOrigin(fetch func(target string) (io.ReadCloser, error)) error {
	fetched := map[string][]string{}
	for _, target := range s.OriginPaths() {
		paths, err := readFromOrigin(target, fetch)
		if err != nil {
			s.publishFetched(nil)
			return fmt.Errorf("listed_form: %w", err)
		}
		fetched[target] = paths
	}
	if len(fetched) > 0 {
		s.publishFetched(fetched)
	}
	return nil
}

func (s *Source) readFiles(opening func(name string)) (*contents, error) {
	s.mu.Lock()
	previous := s.local
	s.mu.Unlock()
	c, err := readContents(s.bare, previous, opening)
	if err != nil {
		return nil, err
	}
	return c, c.checkCycles(s.bare)
}

func (s *Source) publishFiles(c *contents) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range c.warningsSince(s.local) {
		s.notice(message)
	}
	s.local = c
	s.current.Store(c.policy(s.bare, s.fetched))
}

// publishFetched takes nil for an attempt that failed.
func (s *Source) publishFetched(fetched map[string][]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case fetched != nil:
		s.fetched = fetched
	case s.fetched == nil:
		s.fetched = map[string][]string{}
	default:
		return
	}
	s.current.Store(s.local.policy(s.bare, s.fetched))
}
