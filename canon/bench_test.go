package canon_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/purell"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// BenchmarkCorpus compares one URL's cost with net/url and purell, on real links.
func BenchmarkCorpus(b *testing.B) {
	all := testenv.URLs(b)
	var clean, changed []string
	for _, s := range all {
		if got, err := canon.Normalize(s); got == s {
			clean = append(clean, s)
		} else if err == nil {
			changed = append(changed, s)
		}
	}
	ours := func(s string) { _, _ = canon.Normalize(s) }
	run := func(name string, urls []string, each func(string)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i == len(urls) {
					i = 0
				}
				each(urls[i])
			}
		})
	}
	run("clean/canon", clean, ours)
	run("clean/net-url", clean, func(s string) {
		if u, err := url.Parse(s); err == nil {
			_ = u.String()
		}
	})
	run("changed/canon", changed, ours)
	run("all/canon", all, ours)
	run("all/purell", all, func(s string) { _, _ = purell.NormalizeURLString(s, purell.FlagsSafe) })
}

// BenchmarkLength shows linear time: the bytes a second stay level as input grows.
func BenchmarkLength(b *testing.B) {
	for _, unit := range []string{"/a/..", "/a//", "/?&k=%41"} {
		for _, size := range []int{1 << 10, 1 << 16} {
			target := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%s/%dKB", strings.ReplaceAll(unit, "/", "_"), size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(target)))
				for b.Loop() {
					canon.All.Target(target)
				}
			})
		}
	}
}
