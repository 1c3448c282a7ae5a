package missing

import (
	"context"
	"slices"
	"sync"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Source gives the answer of a scope, by whatever means.
type Source func(context.Context, Scope) (*Answer, error)

// Memo learns each scope once, for a command that runs and ends. It is safe for concurrent use.
type Memo struct {
	fetch page.Fetch

	mu       sync.Mutex
	byScope  map[Scope]*Answer
	distinct []*Answer // those with a page
}

// NewMemo returns a memo that learns with fetch.
func NewMemo(fetch page.Fetch) *Memo { return &Memo{fetch: fetch, byScope: map[Scope]*Answer{}} }

// Answer is a [Source]. A scope that could not be learned is tried again the next time.
func (m *Memo) Answer(ctx context.Context, s Scope) (*Answer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.byScope[s]; known != nil {
		return known, nil
	}
	learned, err := s.Learn(ctx, m.fetch, m.distinct...)
	if err != nil {
		return nil, err
	}
	m.byScope[s] = learned
	if learned.HasPage() && !slices.Contains(m.distinct, learned) {
		m.distinct = append(m.distinct, learned)
	}
	return learned, nil
}
