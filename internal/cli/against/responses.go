package against

import (
	"context"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// maxKeptBytes bounds the responses that a site keeps. Past it, the oldest are forgotten.
const maxKeptBytes = 128 << 20

// responses holds what a site has answered.
type responses struct {
	mu    sync.Mutex
	kept  map[copyKey]*answer
	order []copyKey // of the answers that have come, the oldest first
	bytes int
}

type copyKey struct {
	url    canon.URL
	number int
}

type answer struct {
	once     sync.Once
	response *page.Response
	err      error
	size     int
}

// Get returns one copy of a response, counted from 0. Each copy is requested once if the
// site is [Remembering]. A second one shows which words of a page change by themselves.
func (s *Site) Get(ctx context.Context, u canon.URL, number int) (*page.Response, error) {
	if s.responses == nil {
		return s.fetch(ctx, u)
	}
	key := copyKey{u, number}
	a := s.responses.entry(key)
	a.once.Do(func() {
		a.response, a.err = s.fetch(ctx, u)
		s.responses.count(key, a)
	})
	return a.response, a.err
}

func (r *responses) entry(key copyKey) *answer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.kept[key] == nil {
		r.kept[key] = &answer{}
	}
	return r.kept[key]
}

// count adds an answer's size, and makes room for it.
func (r *responses) count(key copyKey, a *answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a.response != nil {
		a.size = a.response.Size()
	}
	r.order, r.bytes = append(r.order, key), r.bytes+a.size
	for r.bytes > maxKeptBytes {
		r.bytes -= r.kept[r.order[0]].size
		delete(r.kept, r.order[0])
		r.order = r.order[1:]
	}
}
