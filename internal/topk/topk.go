// Package topk counts the most frequent of endlessly many keys in bounded memory.
package topk

import (
	"cmp"
	"maps"
	"slices"
)

// Counter keeps at most twice its capacity of keys. When it is full it forgets
// the rarer half, so a count is a lower bound once [Counter.Lossy] is true. It
// is not safe for concurrent use.
type Counter[K comparable, V any] struct {
	capacity int
	entries  map[K]*Entry[K, V]
	// floor is the most that a forgotten key had. A new key starts from it, as in
	// the space-saving algorithm, so that old keys do not keep newcomers out.
	floor, added int64
}

// Entry is a key with its count and whatever the caller keeps beside it.
type Entry[K comparable, V any] struct {
	Key          K
	Count        int64
	Value        V
	floor, order int64
}

// New returns an empty counter.
func New[K comparable, V any](capacity int) *Counter[K, V] {
	return &Counter[K, V]{capacity: capacity, entries: map[K]*Entry[K, V]{}}
}

// Add counts a key. A new one is stored as own returns it, which lets the caller
// copy strings that are part of something larger; own may be nil. Its entry has
// a Count of 1.
func (c *Counter[K, V]) Add(key K, own func(K) K) *Entry[K, V] {
	e := c.entries[key]
	if e == nil {
		if len(c.entries) >= 2*c.capacity {
			c.forget()
		}
		c.added++
		if own != nil {
			key = own(key)
		}
		e = &Entry[K, V]{Key: key, floor: c.floor, order: c.added}
		c.entries[e.Key] = e
	}
	e.Count++
	return e
}

// Get returns a key's entry, or nil.
func (c *Counter[K, V]) Get(key K) *Entry[K, V] { return c.entries[key] }

func (c *Counter[K, V]) forget() {
	weights := make([]int64, 0, len(c.entries))
	for _, e := range c.entries {
		weights = append(weights, e.Count+e.floor)
	}
	slices.Sort(weights)
	c.floor = weights[len(weights)/2]
	for key, e := range c.entries {
		if e.Count+e.floor <= c.floor {
			delete(c.entries, key)
		}
	}
}

// Lossy reports whether any key has been forgotten.
func (c *Counter[K, V]) Lossy() bool { return c.floor > 0 }

// Sorted returns the entries, most frequent first and otherwise oldest first.
func (c *Counter[K, V]) Sorted() []*Entry[K, V] {
	list := slices.Collect(maps.Values(c.entries))
	slices.SortFunc(list, func(a, b *Entry[K, V]) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.order, b.order))
	})
	return list
}

// Top returns the first n of [Counter.Sorted].
func (c *Counter[K, V]) Top(n int) []*Entry[K, V] {
	list := c.Sorted()
	return list[:min(n, len(list))]
}
