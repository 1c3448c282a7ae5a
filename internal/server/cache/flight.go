package cache

import (
	"context"
	"time"
)

const (
	// FlightLimit is the longest that finding a value may take.
	FlightLimit = 10 * time.Second
	// FaultLife is how long the outcome of a time-out or a 5xx is kept.
	FaultLife = 3 * time.Second
)

// Flight is one search for a value, shared by all who ask meanwhile.
type Flight struct {
	// Started is when the search began.
	Started time.Time

	done  chan struct{}
	value Value
}

// Result is what a search found.
type Result struct {
	// Value goes to those who wait. It is nil if the search broke down.
	Value Value
	// Stored, if set, is a smaller form that is cached in its place.
	Stored Value
	// Life is how long it is cached. With none it is not.
	Life time.Duration
}

// Job finds a value. It runs in a goroutine of its own, and must not panic.
type Job func(context.Context) Result

// Fill returns the flight for a key. It starts job unless one is under way or the
// cache has a newer value than seen, which is what Get returned. A value that is
// being refreshed stays live. The result is nil if admit refuses.
func (c *Cache) Fill(key Key, seen Value, admit func() bool, job Job) *Flight {
	c.flightsMu.Lock()
	defer c.flightsMu.Unlock()
	if f := c.flights[key]; f != nil {
		return f
	}
	f := &Flight{Started: time.Now(), done: make(chan struct{})}
	current, _ := c.findLive(key)
	if current != nil && current.value != seen {
		f.value = current.value
		close(f.done)
		return f
	}
	if !admit() {
		return nil
	}
	if current != nil {
		current.refreshing.Store(true)
	}
	c.flights[key] = f
	go c.fly(key, f, current, job)
	return f
}

func (c *Cache) fly(key Key, f *Flight, replaced *entry, job Job) {
	ctx, cancel := context.WithTimeout(context.Background(), FlightLimit)
	defer cancel()
	result := job(ctx)
	f.value = result.Value
	if result.Stored == nil {
		result.Stored = result.Value
	}

	c.flightsMu.Lock()
	if c.flights[key] == f {
		if result.Life > 0 {
			c.Put(key, result.Stored, result.Life)
		}
		delete(c.flights, key)
	}
	c.flightsMu.Unlock()
	if replaced != nil {
		replaced.refreshing.Store(false)
	}
	close(f.done)
}

// Done is closed when the search has ended.
func (f *Flight) Done() <-chan struct{} { return f.done }

// Value returns what was found, or nil while the search goes on.
func (f *Flight) Value() Value {
	select {
	case <-f.done:
		return f.value
	default:
		return nil
	}
}
