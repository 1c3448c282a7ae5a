package probe

import (
	"context"
	"hash/maphash"
	"math"
	"sync"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

const (
	// maxJobs bounds what a hanging origin can tie up.
	maxJobs = 256
	// usageSlots is how many hosts, and how many clients, are told apart.
	usageSlots = 256
)

// budget keeps a handler's probes to its probe_rate, and shares them out.
//
// It is a token bucket with a reserve. The more probes a host and a client have
// had in the last seconds, the more tokens they must leave in the bucket. So one
// busy client gets the whole rate while nobody else wants it, and whoever has had
// little always finds tokens left.
type budget struct {
	rate float64
	seed maphash.Seed

	mu               sync.Mutex
	tokens           float64
	refilled, halved time.Time
	usage            *usage // made by the first probe
	jobs             int
}

// usage counts recent probes. Each count is halved once a second.
type usage struct{ hosts, clients [usageSlots]float32 }

// account says which counts a job's probes go to.
type account struct{ host, client uint64 }

func newBudget(perSecond int) *budget {
	now := time.Now()
	return &budget{rate: float64(perSecond), tokens: float64(perSecond), seed: maphash.MakeSeed(), refilled: now, halved: now}
}

func (b *budget) accountOf(host, client string) account {
	return account{maphash.String(b.seed, host) % usageSlots, maphash.String(b.seed, client) % usageSlots}
}

// admit pays for a job's first probe, or reports false. New jobs must leave a
// little more than running ones, so that a flood does not leave each half done.
func (b *budget) admit(a account) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	reserve := b.reserveFor(a)
	if float64(b.jobs) >= maxJobs*(1-reserve) || !b.take(a, reserve*1.25) {
		return false
	}
	b.jobs++
	return true
}

// finish ends a job that was admitted.
func (b *budget) finish() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.jobs--
}

// await pays for one more probe of a running job, and waits its turn if need be.
func (b *budget) await(ctx context.Context, a account) error {
	pause := max(5*time.Millisecond, time.Duration(float64(time.Second)/b.rate/4))
	for {
		b.mu.Lock()
		paid := b.take(a, b.reserveFor(a))
		b.mu.Unlock()
		if paid {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return page.ErrRate
		}
	}
}

// reserveFor returns the share of the bucket that an account must leave, from 0 to 0.3.
func (b *budget) reserveFor(a account) float64 {
	b.catchUp()
	weight := func(used float32) float64 { return float64(used) / (float64(used) + b.rate) }
	return 0.15 * (weight(b.usage.hosts[a.host]) + weight(b.usage.clients[a.client]))
}

func (b *budget) take(a account, reserve float64) bool {
	if b.tokens < 1+math.Floor(reserve*b.rate) {
		return false
	}
	b.tokens--
	b.usage.hosts[a.host]++
	b.usage.clients[a.client]++
	return true
}

// catchUp adds the tokens and forgets the usage that the time since the last call stands for.
func (b *budget) catchUp() {
	now := time.Now()
	b.tokens = min(b.rate, b.tokens+now.Sub(b.refilled).Seconds()*b.rate)
	b.refilled = now
	if b.usage == nil {
		b.usage = &usage{}
	}
	if seconds := now.Sub(b.halved).Seconds(); seconds >= 1 {
		factor := float32(math.Exp2(-seconds))
		for i := range usageSlots {
			b.usage.hosts[i] *= factor
			b.usage.clients[i] *= factor
		}
		b.halved = now
	}
}
