package known

import (
	"context"
	"fmt"
	"maps"
	"os"
	"sync/atomic"
	"time"

	"github.com/caddycanonical/caddy-canonical/rules"
)

const (
	pollEvery = 400 * time.Millisecond
	// retryPolls is how often a broken list is read again though no file of it
	// changed: the part that an index lacked may have come.
	retryPolls = 12
)

// Source holds the last good list of a policy that has a guard.
type Source struct {
	policy *rules.Policy
	paths  atomic.Pointer[Paths]
	stamps stamps
}

// Load reads the routes and files. Its error names the file and line.
func Load(policy *rules.Policy) (*Source, error) {
	paths, read, err := load(policy)
	if err != nil {
		return nil, err
	}
	s := &Source{policy: policy, stamps: read}
	s.paths.Store(paths)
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
func (s *Source) Watch(ctx context.Context, warn func(error)) {
	if len(s.stamps) == 0 {
		return
	}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	tried, last, broken := s.stamps, s.stamps, ""
	for poll := 1; ; poll++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Half a list would refuse real pages, so a file must first stop changing.
		now := tried.again()
		settled := maps.Equal(now, last)
		if last = now; !settled || maps.Equal(now, tried) && (broken == "" || poll%retryPolls != 0) {
			continue
		}
		var err error
		if tried, err = s.reload(); err == nil {
			broken = ""
		} else if err.Error() != broken {
			broken = err.Error()
			warn(err)
		}
	}
}

func (s *Source) reload() (stamps, error) {
	paths, read, err := load(s.policy)
	if err != nil {
		return read, err
	}
	for name, now := range read {
		if now.size == 0 && s.stamps[name].size > 0 {
			return read, fmt.Errorf("%s is empty, as after a failed build: if that is meant, put a # comment in it", name)
		}
	}
	s.stamps = read
	s.paths.Store(paths)
	return read, nil
}

type stamp struct{ size, modified int64 }

type stamps map[string]stamp

func (s stamps) add(name string) {
	s[name] = stamp{size: -1}
	if info, err := os.Stat(name); err == nil {
		s[name] = stamp{info.Size(), info.ModTime().UnixNano()}
	}
}

func (s stamps) again() stamps {
	now := stamps{}
	for name := range s {
		now.add(name)
	}
	return now
}
