package web

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

const maxHops = 10

// ErrLoop ends a trail that comes back to an address, or is longer than browsers follow.
var ErrLoop = errors.New("redirects without end")

// Trail is where a request led.
type Trail struct {
	// URLs are the address asked for and each Location after it.
	URLs []canon.URL
	// First is the status of the first answer, or 0.
	First int
	// Response is the last answer, and nil if there is an error.
	Response *page.Response
	Err      error
}

// Follow requests a URL and then each Location.
func Follow(ctx context.Context, fetch page.Fetch, u canon.URL) Trail {
	t := Trail{URLs: []canon.URL{u}}
	for {
		r, err := fetch(ctx, t.End())
		if err != nil {
			t.Err = err
			return t
		}
		if t.First == 0 {
			t.First = r.Status
		}
		next, redirects := r.Redirect()
		if !redirects {
			t.Response = r
			return t
		}
		next.Target, _ = canon.Escape.Target(next.Target)
		again := slices.Contains(t.URLs, next)
		t.URLs = append(t.URLs, next)
		if again || t.Hops() > maxHops {
			t.Err = ErrLoop
			return t
		}
	}
}

// End returns the last address.
func (t *Trail) End() canon.URL { return t.URLs[len(t.URLs)-1] }

// Hops returns the number of redirects.
func (t *Trail) Hops() int { return len(t.URLs) - 1 }

// String joins the addresses with arrows.
func (t *Trail) String() string {
	texts := make([]string, len(t.URLs))
	for i, u := range t.URLs {
		texts[i] = u.String()
	}
	return strings.Join(texts, " -> ")
}

// Each runs work on a few items at a time, and hands the results to take in the
// items' order, on the caller's goroutine. Once ctx has ended it takes no more.
func Each[T, R any](ctx context.Context, items []T, work func(T) R, take func(T, R)) {
	results := make(chan chan R, parallel-1)
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		defer close(results)
		for _, item := range items {
			if ctx.Err() != nil {
				return
			}
			result := make(chan R, 1)
			results <- result
			workers.Go(func() { result <- work(item) })
		}
	})
	i := 0
	for result := range results {
		r := <-result
		if ctx.Err() == nil {
			take(items[i], r)
		}
		i++
	}
}
