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

func newCache(t *testing.T, size int64) *Cache {
	store := NewStore()
	c := store.New(size)
	t.Cleanup(func() {
		c.Close()
		store.Close()
	})
	return c
}

func always() bool { return true }

// The clock is simulated, since the heap depends on how long a flood lasts.
func TestALongFloodStaysInBoundsAndLosesNoFreshValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 4 << 20
		before := testenv.Heap()
		c := newCache(t, size)
		for i := range 200_000 {
			if i%1000 == 0 {
				time.Sleep(5 * time.Second)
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
		c := newCache(t, 1<<20)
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

func TestEachCacheOfAStoreKeepsItsOwnBound(t *testing.T) {
	store := NewStore()
	defer store.Close()
	quiet, flooded := store.New(64<<10), store.New(64<<10)
	quiet.Put(key(0), number(-1), time.Hour)
	flooded.Put(key(0), number(0), time.Hour)
	for i := 1; i <= 1000; i++ {
		flooded.Put(key(i), number(i), time.Hour)
		if inUse, _ := flooded.Get(key(0)); inUse != number(0) || flooded.Bytes() > 64<<10 {
			t.Fatalf("after %d: the value in use is %v, and the cache has %d bytes", i, inUse, flooded.Bytes())
		}
	}
	flooded.Close()
	if got, _ := quiet.Get(key(0)); got != number(-1) || flooded.Bytes() != 0 {
		t.Errorf("the other cache has %v, and the closed one %d bytes", got, flooded.Bytes())
	}
}

func TestAnEmptyCacheOfAnySizeIsSmall(t *testing.T) {
	before := testenv.Heap()
	c := newCache(t, 16<<30)
	c.Put(key(0), number(0), time.Hour)
	if grown := testenv.Heap() - before; grown > 10e6 || c.Bytes() == 0 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func TestConcurrentFillsShareOneJob(t *testing.T) {
	c := newCache(t, 1<<20)
	var jobs atomic.Int32
	var wg sync.WaitGroup
	for range 1000 {
		wg.Go(func() {
			f := c.Fill(key(1), nil, always, func(context.Context) Result { return Result{Value: number(jobs.Add(1)), Life: time.Hour} })
			<-f.Done()
			if got := f.Value(); got != number(1) {
				t.Errorf("got %v", got)
			}
		})
	}
	wg.Wait()
}

func TestAValueInUseOutlivesItsRefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, 1<<20)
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
		f := c.Fill(key(1), number(1), always, func(context.Context) Result {
			time.Sleep(3 * time.Second)
			return Result{Value: number(2), Life: 4 * time.Second}
		})
		time.Sleep(time.Second)
		if got := f.Value(); got != nil {
			t.Fatalf("too early: %v", got)
		}
		expect(time.Second, number(1), false)
		expect(2*time.Second, number(2), false)
		expect(4*time.Second, nil, false)
	})
}

func TestCloseAndClearRaceWithUse(t *testing.T) {
	store := NewStore()
	defer store.Close()
	for range 100 {
		c := store.New(64 << 10)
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
