// Package cache keeps the decisions that took a probe, in Ristretto.
//
// It makes up for what Ristretto leaves out: keys are compared and not only
// hashed, a value can be read as soon as it is put, one that Ristretto turns
// away is kept in a small overflow, and Close may race with anything.
package cache

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/ristretto/v2"
)

// Key names a decision. A cache belongs to one policy, which is so part of every key.
type Key struct {
	// Kind is a constant that tells one user of the cache from another.
	Kind         string
	Scheme, Host string
	// ProxyHost is the Host behind an X-Forwarded-Host, or empty.
	ProxyHost string
	Path      string
	// Other is whatever else the decision depends on.
	Other string
}

// Value is a decision. It must be comparable, and never change once it is put.
type Value interface {
	// Size returns about how many bytes the value holds.
	Size() int
}

// entryOverhead is what an entry costs beside its key's text and its value: its
// own fields, and Ristretto's slots for the item, its cost and its expiry, in maps
// that eviction keeps sparse.
const entryOverhead = 560

type entry struct {
	key          Key
	value        Value
	cost         int64
	due, expires time.Duration // since the cache's start
	refreshing   atomic.Bool
}

// Cache is safe for concurrent use.
type Cache struct {
	size  int64
	seed  maphash.Seed
	start time.Time

	putting sync.Mutex // makes puts take turns, so that none overtakes another
	mu      sync.RWMutex
	store   *ristretto.Cache[uint64, *entry] // made by the first put
	spill   overflow
	closed  bool

	flying  sync.Mutex
	flights map[Key]*Flight
}

// New returns a cache of at most size bytes. It starts nothing until it is used.
func New(size int64) *Cache {
	return &Cache{size: size, seed: maphash.MakeSeed(), start: time.Now(), spill: overflow{limit: size / 8}, flights: map[Key]*Flight{}}
}

// Get returns a live value or nil, and whether it is old enough to be refreshed.
func (c *Cache) Get(key Key) (value Value, due bool) {
	if e, now := c.find(key); e != nil {
		return e.value, now >= e.due && !e.refreshing.Load()
	}
	return nil, false
}

func (c *Cache) find(key Key) (*entry, time.Duration) {
	hash := maphash.Comparable(c.seed, key)
	c.mu.RLock()
	e, _ := c.store.Get(hash)
	if e == nil {
		e = c.spill.get(hash)
	}
	c.mu.RUnlock()
	if e == nil || e.key != key {
		return nil, 0
	}
	now := time.Since(c.start)
	if now >= e.expires && !e.refreshing.Load() {
		return nil, 0
	}
	return e, now
}

// Put stores a value for its life. The next Get sees it, unless it is too large
// for the cache or the cache is closed.
func (c *Cache) Put(key Key, value Value, life time.Duration) {
	c.putting.Lock()
	defer c.putting.Unlock()
	c.put(key, value, life)
}

// put needs c.putting, under which only it changes c.store.
func (c *Cache) put(key Key, value Value, life time.Duration) {
	now := time.Since(c.start)
	e := &entry{key: key, value: value, cost: int64(entryOverhead + value.Size()), due: now + life/4*3, expires: now + life}
	for _, text := range []*string{&e.key.Host, &e.key.ProxyHost, &e.key.Path, &e.key.Other} {
		*text = strings.Clone(*text) // it may be a small part of a long request
		e.cost += int64(len(*text))
	}
	if c.closed {
		return
	}
	if c.store == nil {
		// NewCache fails only for a zero setting.
		store, _ := ristretto.NewCache(&ristretto.Config[uint64, *entry]{
			NumCounters: max(1024, 10*c.size/entryOverhead), MaxCost: c.size - c.spill.limit, BufferItems: 64, IgnoreInternalCost: true,
		})
		c.mu.Lock()
		c.store = store
		c.mu.Unlock()
	}
	hash := maphash.Comparable(c.seed, key)
	// Ristretto lets an update grow past its limit, so the old value goes first.
	// The overflow stands in meanwhile, and for good if the new one is turned away.
	c.mu.Lock()
	c.spill.put(hash, e)
	c.mu.Unlock()
	if old, ok := c.store.Get(hash); ok && old.cost < e.cost {
		c.store.Del(hash)
	}
	c.store.SetWithTTL(hash, e, e.cost, retention(now, life))
	c.store.Wait()
	if stored, _ := c.store.Get(hash); stored == e {
		c.mu.Lock()
		c.spill.remove(hash)
		c.mu.Unlock()
	}
}

// retention returns how long Ristretto holds an entry: past its life and a refresh,
// up to a moment shared with others of that life. Ristretto keeps a map for every
// five seconds in which something expires, and eviction never shrinks one, so exact
// times would let a flood grow the heap for a whole life.
func retention(now, life time.Duration) time.Duration {
	period := life + FlightLimit
	return 2*period - now%period
}

// Marker is the value of a key that says all by being there.
type Marker struct{}

// Size implements [Value].
func (Marker) Size() int { return 0 }

// Once reports true for a key at most once in each life.
func (c *Cache) Once(key Key, life time.Duration) bool {
	if e, _ := c.find(key); e != nil {
		return false
	}
	c.putting.Lock()
	defer c.putting.Unlock()
	if e, _ := c.find(key); e != nil {
		return false
	}
	c.put(key, Marker{}, life)
	return true
}

// Bytes returns the cost of what is stored.
func (c *Cache) Bytes() int64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.store == nil {
		return 0
	}
	return c.store.MaxCost() - c.store.RemainingCost() + c.spill.bytes()
}

// Clear forgets every value, and the results of the flights under way.
func (c *Cache) Clear() {
	c.flying.Lock()
	clear(c.flights)
	c.flying.Unlock()
	c.empty(false)
}

// Close frees the cache. Flights still run for the requests that are left, but
// nothing more is stored.
func (c *Cache) Close() { c.empty(true) }

func (c *Cache) empty(closing bool) {
	c.putting.Lock()
	defer c.putting.Unlock()
	c.mu.Lock()
	store := c.store
	c.store, c.spill, c.closed = nil, overflow{limit: c.spill.limit}, c.closed || closing
	c.mu.Unlock()
	store.Close()
}
