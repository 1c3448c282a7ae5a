package hashset

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func TestSetAgreesWithAMap(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var set Set
	want := map[uint64]bool{}
	for range 20_000 {
		hash := random.Uint64N(5000) * 0x9e3779b97f4a7c15
		if set.Has(hash) != want[hash|1] || set.Add(hash) == want[hash|1] {
			t.Fatalf("%x: the set and the map disagree", hash)
		}
		want[hash|1] = true
	}
	if all := slices.Collect(set.All()); len(all) != len(want) || set.Len() != len(want) {
		t.Errorf("%d and %d hashes, want %d", len(all), set.Len(), len(want))
	}
}

func BenchmarkMillion(b *testing.B) {
	const n = 1_000_000
	fill := func(name string, newSet func() (add func(uint64))) {
		b.Run(name, func(b *testing.B) {
			before := testenv.Heap()
			var add func(uint64)
			for b.Loop() {
				add = newSet()
				for range n {
					add(rand.Uint64())
				}
			}
			b.ReportMetric(float64(testenv.Heap()-before)/n, "B/hash")
			runtime.KeepAlive(add)
		})
	}
	fill("hashset", func() func(uint64) {
		set := &Set{}
		return func(hash uint64) { set.Add(hash) }
	})
	fill("map", func() func(uint64) {
		set := map[uint64]struct{}{}
		return func(hash uint64) { set[hash] = struct{}{} }
	})
}
