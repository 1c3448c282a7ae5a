package hold

import "sync/atomic"

// Memory counts the bytes that all held responses of a process take. The zero value is ready.
type Memory struct{ used atomic.Int64 }

// Used returns the bytes that are held now.
func (m *Memory) Used() int64 { return m.used.Load() }

// Allowance is one handler's view of the process's memory.
type Allowance struct {
	Memory *Memory
	// Limit is the use, by all handlers together, past which this one holds nothing.
	Limit int64
}

// claim is what one response has of the memory.
type claim struct {
	Allowance
	bytes int64
}

// perResponse stands for a held response's headers, timers and stacks.
const perResponse = 8 << 10

// growTo raises the claim to so many bytes of body, or reports that the limit does not allow it.
func (c *claim) growTo(bodyBytes int) bool {
	more := int64(perResponse+bodyBytes) - c.bytes
	if more <= 0 {
		return true
	}
	used := c.Memory.used.Add(more)
	if used > c.Limit {
		c.Memory.used.Add(-more)
		return false
	}
	c.bytes += more
	return true
}

// append adds to a body, which shares the claim with so many other bytes. It
// reports false, and adds nothing, if the limit does not allow it.
func (c *claim) append(body, p []byte, others int) ([]byte, bool) {
	needed := len(body) + len(p)
	if needed <= cap(body) {
		return append(body, p...), true
	}
	size := max(needed, 2*cap(body))
	if !c.growTo(size + others) {
		return body, false
	}
	return append(append(make([]byte, 0, size), body...), p...), true
}

func (c *claim) free() {
	if c.bytes > 0 {
		c.Memory.used.Add(-c.bytes)
		c.bytes = 0
	}
}
