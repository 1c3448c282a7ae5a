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

	// maxFlights bounds what a hanging origin can tie up.
	maxFlights = 256
)

// Flight is one search for a value, shared by all who ask meanwhile.
type Flight struct {
	started time.Time
	done    chan struct{}
	value   Value
}

// Job finds a value and says how long it lives. With no life it is not stored.
type Job func(context.Context) (Value, time.Duration)

// Fill returns the flight for a key. It starts job unless one is under way or the
// cache has a newer value than seen, which is what Get returned. A value that is
// being refreshed stays live. The result is nil if admit refuses or too much is in flight.
func (c *Cache) Fill(key Key, seen Value, admit func() bool, job Job) *Flight {
	c.flying.Lock()
	defer c.flying.Unlock()
	if f := c.flights[key]; f != nil {
		return f
	}
	f := &Flight{started: time.Now(), done: make(chan struct{})}
	current, _ := c.find(key)
	if current != nil && current.value != seen {
		f.value = current.value
		close(f.done)
		return f
	}
	if len(c.flights) >= maxFlights || !admit() {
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
	var life time.Duration
	f.value, life = job(ctx)

	c.flying.Lock()
	if c.flights[key] == f {
		if life > 0 {
			c.Put(key, f.value, life)
		}
		delete(c.flights, key)
	}
	c.flying.Unlock()
	if replaced != nil {
		replaced.refreshing.Store(false)
	}
	close(f.done)
}

// Wait returns the value, or nil once the flight is older than patience or ctx
// ends. So those who join a slow flight do not each wait for it afresh.
func (f *Flight) Wait(ctx context.Context, patience time.Duration) Value {
	timer := time.NewTimer(patience - time.Since(f.started))
	defer timer.Stop()
	select {
	case <-f.done:
	case <-timer.C:
	case <-ctx.Done():
	}
	select {
	case <-f.done:
		return f.value
	default:
		return nil
	}
}
