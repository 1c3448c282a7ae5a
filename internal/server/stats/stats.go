// Package stats counts what handlers do, for the metrics and the live report.
// Every label comes from a fixed list, and no counter takes a lock.
package stats

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/format/livereport"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/topk"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Action is what was done with a request, or what a rule in shadow would have done.
type Action uint8

// The actions. Each request has exactly one of those up to Refuse.
const (
	Pass Action = iota
	Exempt
	Redirect
	Rewrite
	Reject
	Refuse
	NoIndex
	WouldRedirect
	WouldRewrite
	WouldReject
	WouldRefuse
	WouldNoIndex
	actions
)

// String returns the action's label.
func (a Action) String() string {
	return [actions]string{
		"pass", "exempt", "redirect", "rewrite", "reject", "refuse", "noindex",
		"would_redirect", "would_rewrite", "would_reject", "would_refuse", "would_noindex",
	}[a]
}

// Would returns the counterpart in shadow of an action from Redirect to NoIndex.
func (a Action) Would() Action { return a + WouldRedirect - Redirect }

// Of returns the action that a decision stands for.
func Of(d *rules.Decision) Action {
	if d.Action == rules.Pass && d.Exempt {
		return Exempt
	}
	return [...]Action{rules.Pass: Pass, rules.Redirect: Redirect, rules.Rewrite: Rewrite, rules.Reject: Reject}[d.Action]
}

// Event is anything else that is counted.
type Event uint8

// The events.
const (
	Probes Event = iota
	CacheHits
	CacheMisses
	DroppedLogLines
	events
)

// shards spreads the count of requests, so that cores do not share its cache line.
const shards = 100

// Stats holds the counts of any number of handlers.
type Stats struct {
	requests [shards]struct {
		by [actions]atomic.Int64
		_  [64]byte
	}
	hits       [32][actions]atomic.Int64
	conflicts  [verify.ConflictCount]atomic.Int64
	unverified [verify.UnverifiedCount]atomic.Int64
	events     [events]atomic.Int64

	since  time.Time
	mu     sync.Mutex
	top    [lists]*topk.Counter[uint64, place] // by the hash of a line
	routes refusedRoutes
}

// New returns counts that start now.
func New() *Stats {
	s := &Stats{since: time.Now()}
	for i := range s.top {
		s.top[i] = topk.New[uint64, place](keptPlaces)
	}
	return s
}

// Request counts an action and the rules behind it. The client's address only picks a shard.
func (s *Stats) Request(client string, a Action, fired rules.Set) {
	shard := uint(0)
	if n := len(client); n >= 2 {
		shard = (uint(client[n-2])*10 + uint(client[n-1])) % shards
	}
	s.requests[shard].by[a].Add(1)
	for ; fired != 0; fired &= fired - 1 {
		s.hits[bits.TrailingZeros32(uint32(fired))][a].Add(1)
	}
}

// Unverified counts a request that kept its shape for want of proof.
func (s *Stats) Unverified(d verify.Unverified) { s.unverified[d].Add(1) }

// Add counts an event.
func (s *Stats) Add(e Event) { s.events[e].Add(1) }

// Count returns the count of an event.
func (s *Stats) Count(e Event) int64 { return s.events[e].Load() }

// Totals reads the counters.
func (s *Stats) Totals() livereport.Totals {
	t := livereport.Totals{
		Requests:   map[string]int64{},
		ByRule:     map[string]map[string]int64{},
		Conflicts:  map[string]int64{},
		Unverified: map[string]int64{},
	}
	for a := range actions {
		for i := range s.requests {
			t.Requests[a.String()] += s.requests[i].by[a].Load()
		}
		for rule := range (^rules.Set(0)).Each() {
			if n := s.hits[bits.TrailingZeros32(uint32(rule))][a].Load(); n > 0 {
				if t.ByRule[rule.String()] == nil {
					t.ByRule[rule.String()] = map[string]int64{}
				}
				t.ByRule[rule.String()][a.String()] = n
			}
		}
	}
	for c := verify.Collision; c < verify.ConflictCount; c++ {
		t.Conflicts[c.String()] = s.conflicts[c].Load()
	}
	for d := verify.Secret; d < verify.UnverifiedCount; d++ {
		t.Unverified[d.String()] = s.unverified[d].Load()
	}
	return t
}
