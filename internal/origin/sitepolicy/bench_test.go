package sitepolicy

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const benchOptions = `"redirects": [FILE], "host": "example.com", "lowercase_path": true, "strip_index": true, "trailing_slash": "add"`

// manyLines writes a file in which # stands for each line's number.
func manyLines(b *testing.B, name, line string, n int) (file string, size int) {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(i)) + "\n")
	}
	return write(filepath.Join(b.TempDir(), name), text.String()), text.Len()
}

// BenchmarkLoad loads a million exact redirects, which includes the search for cycles.
func BenchmarkLoad(b *testing.B) {
	for _, format := range [][2]string{{"_redirects", "/old/page-# /new/page-#/ 301!"}, {"moved.csv", "/old/page-#,/new/page-#"}} {
		b.Run(format[0], func(b *testing.B) {
			name, size := manyLines(b, format[0], format[1], 1_000_000)
			policy := compile(benchOptions, name)
			for b.Loop() {
				before := testenv.Heap()
				loaded := must(Read(policy, nil))
				b.ReportMetric(float64(testenv.Heap()-before)/float64(size), "heap/file")
				runtime.KeepAlive(loaded)
			}
		})
	}
}

// BenchmarkLookUp asks lists of growing length for a few thousand random paths.
func BenchmarkLookUp(b *testing.B) {
	for _, list := range []struct {
		kind, line string
		n          int
	}{
		{"exact", "/old/page-# /new/page-#/", 1000}, {"exact", "/old/page-# /new/page-#/", 1_000_000},
		{"splat", "/old/page-#/* /new/page-#/:splat", 10}, {"splat", "/old/page-#/* /new/page-#/:splat", 10_000},
	} {
		name, _ := manyLines(b, "_redirects", list.line, list.n)
		policy := must(Read(compile(benchOptions, name), nil))
		hits, misses := make([]rules.Request, 4096), make([]rules.Request, 4096)
		random := rand.New(rand.NewPCG(1, 1))
		for i := range hits {
			hits[i], misses[i] = get(fmt.Sprint("/old/page-", random.IntN(list.n), "/")), get(fmt.Sprint("/old/page-", random.IntN(list.n), "x/"))
		}
		b.Run(fmt.Sprint(list.kind, "/", list.n, "/miss"), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if !policy.Clean(&misses[i%len(misses)].URL) {
					b.Fatal("a miss is not clean")
				}
			}
		})
		b.Run(fmt.Sprint(list.kind, "/", list.n, "/hit"), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if len(policy.Moves(hits[i%len(hits)])) != 1 {
					b.Fatal("a hit is not one move")
				}
			}
		})
	}
}
