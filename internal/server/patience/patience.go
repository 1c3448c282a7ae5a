// Package patience keeps count of how long the handler has made one client wait.
package patience

import (
	"sync/atomic"
	"time"
)

// Limit is the longest that a client waits, all waits together. It stays a little
// under two seconds, which leaves room for the work between the waits.
const Limit = 1950 * time.Millisecond

// Clock adds up one request's waits. It is safe for concurrent use.
type Clock struct {
	spent      atomic.Int64
	firstFlush atomic.Pointer[time.Time]
}

// Left returns how much longer the client may be kept waiting.
func (c *Clock) Left() time.Duration { return max(0, Limit-time.Duration(c.spent.Load())) }

// Waited counts a wait that began at the given time and ends now.
func (c *Clock) Waited(since time.Time) { c.spent.Add(int64(time.Since(since))) }

// SinceFirstFlush is called when a handler flushes, and returns how long ago it first did.
func (c *Clock) SinceFirstFlush() time.Duration {
	c.firstFlush.CompareAndSwap(nil, new(time.Now()))
	return time.Since(*c.firstFlush.Load())
}
