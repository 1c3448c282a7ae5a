package known

import (
	"context"
	"sync/atomic"

	"github.com/caddycanonical/caddy-canonical/internal/origin/watch"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Source holds the last good list of a policy that has a guard.
type Source struct {
	paths atomic.Pointer[Paths]
	files *watch.Files
}

// Load reads the routes and files. Its error names the file and line.
func Load(policy *rules.Policy) (*Source, error) {
	s := &Source{}
	read := func(opening func(name string)) (*Paths, error) { return load(policy, opening) }
	var err error
	s.files, err = watch.Load(read, s.paths.Store)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Lookup is [Paths.Lookup] on the current list.
func (s *Source) Lookup(path string) Match { return s.paths.Load().Lookup(path) }

// Empty reports whether the current list knows no path.
func (s *Source) Empty() bool {
	p := s.paths.Load()
	return p.used == 0 && p.tree.literals == nil && p.tree.variable == nil && !p.tree.open
}

// Watch reads the files again whenever they change, until ctx ends. It calls
// warn once for each way in which they are broken.
func (s *Source) Watch(ctx context.Context, warn func(error)) { s.files.Watch(ctx, warn) }
