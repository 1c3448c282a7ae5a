// Package cache keeps the decisions that took a probe, in Ristretto.
//
// It makes up for what Ristretto leaves out: keys are compared and not only
// hashed, a value can be read as soon as it is put, each site has a bound of its
// own, and Close may race with anything.
package cache

import (
	"container/list"
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Key names a decision. A cache belongs to one policy, so that is part of every key.
type Key struct {
	// Kind is a constant that tells one user of the cache from another.
	Kind         string
	Scheme, Host string
	// Via is the other host of a request through a proxy, which names two. It is usually empty.
	Via  string
	Path string
	// Other is whatever else the decision depends on.
	Other string
}

// Value is a decision. It must be comparable, and never change once it is put.
type Value interface {
	// Size returns about how many bytes the value holds.
	Size() int
}

const (
	// entryOverhead is what an entry costs beside its key's text and its value: its
	// own fields, its place in the queue, and Ristretto's slots in maps that eviction keeps sparse.
	entryOverhead = 640
	// sweepEvery is how often entries that have expired are freed.
	sweepEvery = time.Minute
)

type entry struct {
	key          Key
	hash         uint64
	value        Value
	cost         int64
	due, expires time.Duration // since the cache's start
	place        *list.Element
	wasRead      atomic.Bool
	refreshing   atomic.Bool
}

func (e *entry) isLive(now time.Duration) bool { return now < e.expires || e.refreshing.Load() }

// Cache holds one handler's decisions. It is safe for concurrent use.
type Cache struct {
	store *Store
	size  int64
	seed  maphash.Seed
	start time.Time
	bytes atomic.Int64

	mu      sync.Mutex // for changes; reading takes no lock of ours
	queue   list.List  // of *entry, the next to be evicted first
	sweeper *time.Timer
	closed  bool

	flightsMu sync.Mutex
	flights   map[Key]*Flight
}

// New returns a cache of at most size bytes. It takes memory only as it fills.
func (s *Store) New(size int64) *Cache {
	return &Cache{store: s, size: size, seed: maphash.MakeSeed(), start: time.Now(), flights: map[Key]*Flight{}}
}

// Get returns a live value or nil, and whether it is old enough to be refreshed.
func (c *Cache) Get(key Key) (value Value, due bool) {
	e, now := c.findLive(key)
	if e == nil {
		return nil, false
	}
	if !e.wasRead.Load() {
		e.wasRead.Store(true)
	}
	return e.value, now >= e.due && !e.refreshing.Load()
}

func (c *Cache) find(key Key) *entry {
	if c.bytes.Load() == 0 {
		return nil
	}
	if e := c.store.get(maphash.Comparable(c.seed, key)); e != nil && e.key == key {
		return e
	}
	return nil
}

func (c *Cache) findLive(key Key) (*entry, time.Duration) {
	e := c.find(key)
	if e == nil {
		return nil, 0
	}
	now := time.Since(c.start)
	if !e.isLive(now) {
		return nil, 0
	}
	return e, now
}

// Put stores a value for its life. The next Get sees it, unless it is too large
// for the cache or the cache is closed.
func (c *Cache) Put(key Key, value Value, life time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(key, value, life)
}

func (c *Cache) put(key Key, value Value, life time.Duration) {
	now := time.Since(c.start)
	e := &entry{key: key, hash: maphash.Comparable(c.seed, key), value: value, due: now + life/4*3, expires: now + life}
	e.cost = int64(entryOverhead + value.Size())
	for _, text := range []*string{&e.key.Host, &e.key.Via, &e.key.Path, &e.key.Other} {
		*text = strings.Clone(*text) // it may be a small part of a long request
		e.cost += int64(len(*text))
	}
	old := c.find(key)
	if c.closed || e.cost > c.size {
		c.remove(old)
		return
	}
	// The old value stays readable until the new one takes its slot.
	var freed int64
	if old != nil {
		c.queue.Remove(old.place)
		freed = old.cost
	}
	for c.bytes.Load()-freed+e.cost > c.size {
		c.evictOne(now)
	}
	c.bytes.Add(e.cost - freed)
	e.place = c.queue.PushBack(e)
	if !c.store.put(e) {
		c.remove(e)
	}
	if c.sweeper == nil {
		c.sweeper = time.AfterFunc(sweepEvery, c.sweep)
	}
}

// evictOne removes the oldest entry that nobody has read since it was last passed
// over. A flood of paths that are asked for once so spares those that are in use.
func (c *Cache) evictOne(now time.Duration) {
	for range c.queue.Len() {
		e := c.queue.Front().Value.(*entry)
		if !e.wasRead.Load() || !e.isLive(now) {
			break
		}
		e.wasRead.Store(false)
		c.queue.MoveToBack(e.place)
	}
	c.remove(c.queue.Front().Value.(*entry))
}

func (c *Cache) remove(e *entry) {
	if e != nil {
		c.queue.Remove(e.place)
		c.store.remove(e)
		c.bytes.Add(-e.cost)
	}
}

// removeAll removes each entry that the test picks.
func (c *Cache) removeAll(picks func(*entry) bool) {
	for place := c.queue.Front(); place != nil; {
		e := place.Value.(*entry)
		place = place.Next()
		if picks(e) {
			c.remove(e)
		}
	}
}

func (c *Cache) sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Since(c.start)
	c.removeAll(func(e *entry) bool { return !e.isLive(now) })
	c.sweeper = nil
	if c.queue.Len() > 0 {
		c.sweeper = time.AfterFunc(sweepEvery, c.sweep)
	}
}

// Marker is an empty value, for keys whose presence is all that matters.
type Marker struct{}

// Size implements [Value].
func (Marker) Size() int { return 0 }

// Once reports true for a key at most once in each life.
func (c *Cache) Once(key Key, life time.Duration) bool {
	if value, _ := c.Get(key); value != nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, _ := c.Get(key); value != nil {
		return false
	}
	c.put(key, Marker{}, life)
	return true
}

// Delete forgets a value, and the result of its flight if one is under way.
func (c *Cache) Delete(key Key) {
	c.flightsMu.Lock()
	delete(c.flights, key)
	c.flightsMu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(c.find(key))
}

// Bytes returns the cost of what is stored.
func (c *Cache) Bytes() int64 { return c.bytes.Load() }

// Clear forgets every value, and the results of the flights under way.
func (c *Cache) Clear() {
	c.flightsMu.Lock()
	clear(c.flights)
	c.flightsMu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeAll(func(*entry) bool { return true })
}

// Close frees the cache. Flights still run for the requests that are left, but
// nothing more is stored.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.removeAll(func(*entry) bool { return true })
	if c.sweeper != nil {
		c.sweeper.Stop()
	}
}
