package probe

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/cache"
	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
	"github.com/caddycanonical/caddy-canonical/internal/server/stats"
)

func TestTheRateIsSharedOutByHostAndClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rate, seconds = 100, 10
		b := newBudget(rate)
		flooder, neighbour, otherHost := account{1, 1}, account{1, 2}, account{2, 1}
		admitted := map[account]int{}
		try := func(a account) {
			if b.admit(a) {
				admitted[a]++
				b.finish()
			}
		}
		for tick := range 1000 * seconds {
			try(flooder)
			if tick%100 == 50 {
				try(neighbour)
				try(otherHost)
			}
			time.Sleep(time.Millisecond)
		}
		total := admitted[flooder] + admitted[neighbour] + admitted[otherHost]
		if admitted[neighbour] != 10*seconds || admitted[otherHost] != 10*seconds || total > rate*(seconds+1) || total < rate*seconds {
			t.Errorf("admitted %v", admitted)
		}
	})
}

func TestTheLowestRateStillAdmits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(1)
		for range 5 {
			if !b.admit(account{}) || b.admit(account{}) {
				t.Fatal("not one job a second")
			}
			time.Sleep(time.Second)
		}
	})
}

func TestAPanicInBackgroundWorkIsReported(t *testing.T) {
	store := cache.NewStore()
	defer store.Close()
	panics := make(chan error, 2)
	p := New(10, store.New(1<<20), time.Minute, stats.New(), func(err error) { panics <- err })
	p.Later(func() { panic("later") })
	value, reason := p.Ask(Entrance{}, cache.Key{}, func(context.Context, page.Fetch) cache.Result { panic("job") }).Wait(t.Context(), &patience.Clock{})
	if value != nil || reason == 0 || <-panics == nil || <-panics == nil {
		t.Errorf("got %v with the reason %q", value, reason)
	}
}
