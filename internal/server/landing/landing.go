// Package landing remembers the addresses that clients have been redirected to,
// for as long as their browsers may keep the redirect.
//
// Every clean request looks here, so a look-up takes no lock and allocates
// nothing. That is why this is a table of its own and no Go map: a map that is
// written while it is read needs a lock (BenchmarkFind shows its price), and sync.Map has no bound.
package landing

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/caddycanonical/caddy-canonical/rules"
)

const (
	buckets    = 1 << 14
	bucketSize = 4
	// maxSources is how many old spellings are kept for one landing, and maxSourceBytes what all landings' may take.
	maxSources     = 3
	maxSourceBytes = 8 << 20
	// slack is added to each watch, so that a stream of redirects seldom has to renew it.
	slack = time.Minute
)

// Source is an old spelling whose move the origin bore out.
type Source struct {
	Path string
	// ForStrangers reports that the verdict held only for clients with no query and no credentials.
	ForStrangers bool
}

// Watch is what is known of the redirects to one address. A stored one never changes.
type Watch struct {
	// Rules are all the rules that have sent a client here.
	Rules rules.Set
	// TagIsDue reports that nobody has read the page's canonical tag since the last redirect.
	TagIsDue bool

	key      uint64
	sources  *[]Source // the newest first
	expires  uint32    // in seconds since the table was made
	fromHost uint32    // a hash of the last other host that a client was sent from
}

// Sources returns the old spellings, the newest first.
func (w *Watch) Sources() []Source {
	if w.sources == nil {
		return nil
	}
	return *w.sources
}

func (w *Watch) sourceBytes() (n int64) {
	for _, s := range w.Sources() {
		n += int64(48 + len(s.Path))
	}
	return n
}

// A bucket is replaced as a whole.
type bucket [bucketSize]Watch

// Table holds up to 65,536 landings. When it is full, those without a source go
// first, and then the oldest. It is safe for concurrent use.
type Table struct {
	seed        maphash.Seed
	start       time.Time
	buckets     [buckets]atomic.Pointer[bucket]
	sourceBytes atomic.Int64
	hand        atomic.Uint32 // the next bucket to clear when the sources take too much
}

// NewTable returns an empty table.
func NewTable() *Table { return &Table{seed: maphash.MakeSeed(), start: time.Now()} }

func (t *Table) keyOf(host, path string) uint64 {
	return 31*maphash.String(t.seed, host) + maphash.String(t.seed, path) | 1<<63
}

func (t *Table) now() uint32 { return uint32(time.Since(t.start) / time.Second) }

// Find returns the watch on an address, or nil.
func (t *Table) Find(host, path string) *Watch {
	key := t.keyOf(host, path)
	b := t.buckets[key%buckets].Load()
	if b == nil {
		return nil
	}
	for i := range b {
		if b[i].key == key && b[i].expires > t.now() {
			return &b[i]
		}
	}
	return nil
}

// Redirect describes a redirect that was sent.
type Redirect struct {
	Host, Path string
	// FromHost is the name of the client's own host, if that is another.
	FromHost string
	Rules    rules.Set
	// Source has an empty path unless the origin bore the move out.
	Source Source
	// Life is how long a browser may keep the redirect.
	Life time.Duration
}

// Add starts or renews the watch on a redirect's target.
func (t *Table) Add(r *Redirect) {
	now := t.now()
	needed := now + uint32(r.Life/time.Second) + 2
	t.update(t.keyOf(r.Host, r.Path), now, func(w Watch) Watch {
		if w.expires < needed {
			w.expires = needed + uint32(slack/time.Second)
		}
		w.Rules |= r.Rules
		w.TagIsDue = true
		if r.FromHost != "" {
			w.fromHost = t.hashHost(r.FromHost)
		}
		forEverybody := Source{Path: r.Source.Path}
		if r.Source.Path != "" && !slices.Contains(w.Sources(), r.Source) && !slices.Contains(w.Sources(), forEverybody) {
			sources := []Source{{strings.Clone(r.Source.Path), r.Source.ForStrangers}}
			for _, old := range w.Sources() {
				if old.Path != r.Source.Path && len(sources) < maxSources {
					sources = append(sources, old)
				}
			}
			w.sources = &sources
		}
		return w
	})
	for t.sourceBytes.Load() > maxSourceBytes {
		t.clearBucket(t.hand.Add(1) % buckets)
	}
}

func (t *Table) hashHost(name string) uint32 { return uint32(maphash.String(t.seed, name)) | 1 }

// CameFrom reports whether the last client that changed its host to get here came from this one.
func (t *Table) CameFrom(w *Watch, hostName string) bool { return w.fromHost == t.hashHost(hostName) }

// TagWasRead notes that the page's tag is not due until the next redirect.
func (t *Table) TagWasRead(w *Watch) {
	t.update(w.key, t.now(), func(w Watch) Watch {
		w.TagIsDue = false
		return w
	})
}

// update replaces the watch with a key by what change makes of it. A new one starts empty.
func (t *Table) update(key uint64, now uint32, change func(Watch) Watch) {
	slot := &t.buckets[key%buckets]
	for {
		old := slot.Load()
		var contents bucket
		if old != nil {
			contents = *old
		}
		i := contents.placeFor(key, now)
		replaced, current := contents[i], contents[i]
		if current.key != key || current.expires <= now {
			current = Watch{key: key}
		}
		contents[i] = change(current)
		if contents[i] == replaced {
			return
		}
		fresh := contents // only this copy goes to the heap
		if slot.CompareAndSwap(old, &fresh) {
			t.sourceBytes.Add(fresh[i].sourceBytes() - replaced.sourceBytes())
			return
		}
	}
}

// placeFor returns the index of a key's own watch, or else of the one that is missed least.
func (b *bucket) placeFor(key uint64, now uint32) int {
	worth := func(w *Watch) uint64 {
		if w.expires > now && w.sources != nil {
			return 1<<32 + uint64(w.expires)
		}
		return uint64(w.expires)
	}
	least := 0
	for i := range b {
		if b[i].key == key {
			return i
		}
		if worth(&b[i]) < worth(&b[least]) {
			least = i
		}
	}
	return least
}

func (t *Table) clearBucket(i uint32) {
	if old := t.buckets[i].Swap(nil); old != nil {
		for j := range old {
			t.sourceBytes.Add(-old[j].sourceBytes())
		}
	}
}

// Clear ends every watch.
func (t *Table) Clear() {
	for i := range uint32(buckets) {
		t.clearBucket(i)
	}
}
