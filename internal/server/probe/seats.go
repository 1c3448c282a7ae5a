package probe

import "sync"

// Seats keeps probes from filling an upstream that has a cap on its requests. Clients
// are never held back for a probe, so probes must leave room for those that may come
// meanwhile: they go only while the upstream is under half full, and take a quarter
// of it at most. The zero value is ready.
type Seats struct {
	mu    sync.Mutex
	taken map[string]int // by upstream address
}

// Take finds a probe a seat at an upstream that is serving so many clients, and returns
// the function that frees it. A limit of 0 is none. If there is no seat, isBusy tells
// whether clients are the reason; otherwise one comes free when another probe ends.
func (s *Seats) Take(address string, clients, limit int) (free func(), isBusy bool) {
	if limit == 0 {
		return func() {}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	half, probes := (limit+1)/2, s.taken[address]
	if clients+probes >= half || probes >= max(1, limit/4) {
		return nil, clients >= half
	}
	if s.taken == nil {
		s.taken = map[string]int{}
	}
	s.taken[address]++
	return func() { s.free(address) }, false
}

func (s *Seats) free(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[address]--
	if s.taken[address] == 0 {
		delete(s.taken, address)
	}
}
