package web

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

const (
	// A busy site is asked so often for one address, and after any other fault twice.
	busyAttempts = 5
	// firstWait doubles with each attempt, where the site names no time.
	firstWait = 250 * time.Millisecond
	// maxWait is the longest Retry-After that is waited for.
	maxWait = 2 * time.Minute
	// maxBusyInARow is for how many addresses in a row a site may stay busy before it is left alone.
	maxBusyInARow = 10
)

// ErrLeftAlone is the error of a patient request once the site has stayed busy for too long.
var ErrLeftAlone = errors.New("the site stayed busy for 10 addresses in a row, so it was asked no more")

// IsBusy reports whether a status is one of the faults that ask a client to come back later.
func IsBusy(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable || status == http.StatusRequestTimeout
}

// GetPatiently is [Client.ReadPatiently] as a [page.Fetch].
func (c *Client) GetPatiently(ctx context.Context, u canon.URL) (*page.Response, error) {
	return c.ReadPatiently(ctx, u, MaxPage)
}

// ReadPatiently is [Client.Read] that asks again after a fault. While it waits as
// Retry-After says, the client sends nothing else. It returns the last answer,
// which may still be a fault.
func (c *Client) ReadPatiently(ctx context.Context, u canon.URL, limit int) (*page.Response, error) {
	if c.pace.isLeftAlone() {
		return nil, ErrLeftAlone
	}
	for attempt := 1; ; attempt++ {
		r, err := c.Read(ctx, u, limit)
		busy := err == nil && IsBusy(r.Status)
		failed := err != nil && ctx.Err() == nil && !errors.Is(err, ErrOffSite) || err == nil && page.IsFault(r.Status)
		wait := firstWait << (attempt - 1)
		if err == nil {
			wait = max(wait, retryAfter(r.Header, time.Now()))
		}
		if !failed || !busy && attempt > 1 || attempt == busyAttempts || wait > maxWait {
			c.pace.noteOutcome(busy)
			return r, err
		}
		if busy {
			c.pace.pause(wait)
		} else if err := sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// retryAfter reads the header's seconds or date (RFC 9110 section 10.2.3). It is 0 without one.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The site's clock may differ from ours.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return until.Sub(now)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pace spaces a client's requests.
type pace struct {
	limiter *rate.Limiter
	most    rate.Limit

	mu         sync.Mutex
	resume     time.Time
	busyInARow int
}

// awaitTurn returns when the next request may be sent.
func (p *pace) awaitTurn(ctx context.Context) error {
	for {
		if err := sleep(ctx, p.limiter.Reserve().Delay()); err != nil {
			return err
		}
		p.mu.Lock()
		paused := time.Until(p.resume)
		p.mu.Unlock()
		if paused <= 0 {
			return nil
		}
		if err := sleep(ctx, paused); err != nil {
			return err
		}
	}
}

// adapt halves the rate after a 429, and lets it grow back by a tenth with each other answer.
func (p *pace) adapt(status int) {
	least := max(min(1, p.most), p.most/32)
	if status == http.StatusTooManyRequests {
		p.limiter.SetLimit(max(least, p.limiter.Limit()/2))
	} else if p.limiter.Limit() < p.most {
		p.limiter.SetLimit(min(p.most, p.limiter.Limit()*1.1))
	}
}

func (p *pace) pause(duration time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(duration); until.After(p.resume) {
		p.resume = until
	}
}

func (p *pace) noteOutcome(stayedBusy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if stayedBusy {
		p.busyInARow++
	} else if p.busyInARow < maxBusyInARow {
		p.busyInARow = 0
	}
}

func (p *pace) isLeftAlone() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.busyInARow >= maxBusyInARow
}
