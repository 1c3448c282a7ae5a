package cache

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

type number int

func (number) Size() int { return 8 }

func key(i int) Key { return Key{Kind: "test", Path: "/" + strconv.Itoa(i)} }

func always() bool { return true }

// The clock is simulated, since the heap depends on how long a flood lasts.
func TestALongFloodStaysInBoundsAndLosesNoFreshValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 4 << 20
		before := testenv.Heap()
		c := New(size)
		defer c.Close()
		for i := range 200_000 {
			if i%1000 == 0 {
				time.Sleep(5 * time.Second)
			}
			// Only a key that is asked for displaces another.
			for range 3 {
				c.Get(key(i))
			}
			c.Put(key(i), number(i), time.Hour)
			if got, _ := c.Get(key(i)); got != number(i) {
				t.Fatalf("put %d, got %v", i, got)
			}
		}
		grown := testenv.Heap() - before
		t.Logf("counted %d bytes, grew by %d", c.Bytes(), grown)
		if c.Bytes() > size || grown > size {
			t.Errorf("the bound is %d", size)
		}
	})
}

func TestAValueLastsItsLifeAndIsThenFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const life = time.Minute
		c := New(1 << 20)
		defer c.Close()
		for i := range 200 {
			c.Put(key(i), number(i), life)
			if got, _ := c.Get(key(i - 59)); i >= 59 && got != number(i-59) {
				t.Fatalf("after %d s: got %v for a value of 59 s", i, got)
			}
			if got, _ := c.Get(key(i - 60)); got != nil {
				t.Fatalf("after %d s: got %v for a value of 60 s", i, got)
			}
			time.Sleep(time.Second)
		}
		time.Sleep(3 * life)
		if c.Bytes() != 0 {
			t.Errorf("%d bytes are left", c.Bytes())
		}
	})
}

func TestWhatRistrettoTurnsAwayIsKeptInBounds(t *testing.T) {
	c := New(1 << 20)
	defer c.Close()
	c.Put(key(0), number(0), time.Hour)
	c.store.UpdateMaxCost(1)
	for i := 1; i <= 1000; i++ {
		c.Put(key(i), number(i), time.Hour)
		if got, _ := c.Get(key(i)); got != number(i) || c.spill.bytes() == 0 || c.spill.bytes() > c.spill.limit {
			t.Fatalf("put %d, got %v, with %d bytes in the overflow", i, got, c.spill.bytes())
		}
	}
}

func TestConcurrentFillsShareOneJob(t *testing.T) {
	c := New(1 << 20)
	defer c.Close()
	var jobs atomic.Int32
	var wg sync.WaitGroup
	for range 1000 {
		wg.Go(func() {
			f := c.Fill(key(1), nil, always, func(context.Context) (Value, time.Duration) { return number(jobs.Add(1)), time.Hour })
			if got := f.Wait(t.Context(), time.Minute); got != number(1) {
				t.Errorf("got %v", got)
			}
		})
	}
	wg.Wait()
}

func TestAValueInUseOutlivesItsRefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(1 << 20)
		defer c.Close()
		c.Put(key(1), number(1), 4*time.Second)
		expect := func(after time.Duration, want Value, wantDue bool) {
			t.Helper()
			time.Sleep(after)
			if got, due := c.Get(key(1)); got != want || due != wantDue {
				t.Fatalf("got %v, due %v", got, due)
			}
		}
		expect(time.Second, number(1), false)
		expect(2*time.Second, number(1), true)
		f := c.Fill(key(1), number(1), always, func(context.Context) (Value, time.Duration) {
			time.Sleep(3 * time.Second)
			return number(2), 4 * time.Second
		})
		if got := f.Wait(t.Context(), time.Second); got != nil {
			t.Fatalf("waited for %v", got)
		}
		expect(time.Second, number(1), false)
		expect(2*time.Second, number(2), false)
		expect(4*time.Second, nil, false)
	})
}

func TestCloseAndClearRaceWithUse(t *testing.T) {
	for range 100 {
		c := New(64 << 10)
		var wg sync.WaitGroup
		for i := range 4 {
			wg.Go(func() {
				for j := range 50 {
					c.Once(key(i*50+j), time.Hour)
					c.Bytes()
				}
			})
		}
		wg.Go(c.Clear)
		wg.Go(c.Close)
		wg.Wait()
		if got, _ := c.Get(key(1)); got != nil {
			t.Fatal("a closed cache holds a value")
		}
	}
}
