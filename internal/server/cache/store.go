package cache

import (
	"math"
	"sync"

	"github.com/dgraph-io/ristretto/v2"
)

// Store is the one Ristretto that many caches keep their entries in. An instance
// costs megabytes before it holds anything, which thousands of sites cannot each pay.
//
// Ristretto knows nothing of whose an entry is, so it gets no limit, and each
// [Cache] evicts its own. It gets no expiry times either: it would keep a map for
// every five seconds in which something expires, and a flood would grow the heap
// for a whole cache life.
type Store struct {
	items func() *ristretto.Cache[uint64, *entry]
}

// NewStore returns a store that starts nothing until it is used.
func NewStore() *Store {
	return &Store{items: sync.OnceValue(func() *ristretto.Cache[uint64, *entry] {
		// NewCache fails only for a zero setting.
		items, _ := ristretto.NewCache(&ristretto.Config[uint64, *entry]{NumCounters: 1024, MaxCost: math.MaxInt64 / 2, BufferItems: 64})
		return items
	})}
}

// Close stops the store's goroutines. No cache of it may be in use.
func (s *Store) Close() { s.items().Close() }

func (s *Store) get(hash uint64) *entry {
	e, _ := s.items().Get(hash)
	return e
}

// put returns once the entry can be read. Ristretto sets in the background, and
// drops what does not fit its queue.
func (s *Store) put(e *entry) bool {
	const tries = 3
	for range tries {
		s.items().Set(e.hash, e, e.cost)
		s.items().Wait()
		if s.get(e.hash) == e {
			return true
		}
	}
	return false
}

func (s *Store) remove(e *entry) { s.items().Del(e.hash) }
