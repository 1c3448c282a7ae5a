package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// compareWithPeer runs one of our commands and a peer in turn, three times each.
// It reports the medians of their time, CPU time and peak memory, and ours over the peer's.
func compareWithPeer(b *testing.B, name string, ours []string, peer func() *exec.Cmd) {
	b.Run(name, func(b *testing.B) {
		const rounds = 3
		units := []string{"s", "CPU-s", "MB"}
		for b.Loop() {
			samples := map[string][]float64{}
			measure := func(who string, cmd *exec.Cmd) {
				start := time.Now()
				peak := peakMB(b, cmd)
				cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				for i, value := range []float64{time.Since(start).Seconds(), cpu.Seconds(), float64(peak)} {
					samples[who+units[i]] = append(samples[who+units[i]], value)
				}
			}
			for range rounds {
				measure("our-", caddyCommand(b, append([]string{"canonical"}, ours...)...))
				measure("peer-", peer())
			}
			median := func(metric string) float64 { return slices.Sorted(slices.Values(samples[metric]))[rounds/2] }
			for metric := range samples {
				b.ReportMetric(median(metric), metric)
			}
			b.ReportMetric(median("our-s")/median("peer-s"), "time-ratio")
			b.ReportMetric(median("our-CPU-s")/median("peer-CPU-s"), "CPU-ratio")
		}
		b.ReportMetric(0, "ns/op")
	})
}

// BenchmarkDedupe reads 5 million lines beside mawk, which only compares them.
func BenchmarkDedupe(b *testing.B) {
	const lines = 5_000_000
	urls := testenv.URLs(b)
	for _, input := range []struct {
		name string
		line func(i int) string
	}{
		// Real URLs over and over, and on every fifth line one of a million others.
		{"million", func(i int) string {
			if i%5 == 0 {
				return fmt.Sprintf("https://example.com/items/%d/", i)
			}
			return urls[i%len(urls)]
		}},
		// Each of a million URLs five times, far apart.
		{"million-scattered", func(i int) string {
			n := i * 7919 % 1_000_000
			return fmt.Sprintf("https://example.com/shop/%d/item-%d/", n%1000, n)
		}},
		{"repeated", func(i int) string { return urls[i%len(urls)] }},
	} {
		list := generate(b, "urls.txt", lines, input.line)
		compareWithPeer(b, input.name+"/mawk", []string{"dedupe", list}, func() *exec.Cmd {
			return exec.Command(testenv.Program(b, "mawk"), "!seen[$0]++", list)
		})
	}
}

// BenchmarkSitemap builds a sitemap of a million URLs beside gzip of its output,
// and checks it beside xmllint, which only parses it.
func BenchmarkSitemap(b *testing.B) {
	out := b.TempDir()
	list := generate(b, "urls.csv", 1_000_000, func(i int) string {
		return fmt.Sprintf("https://example.com/shop/%d/item-%d/?a=1&b=2,2024-%02d-%02d", i%1000, i, 1+i%12, 1+i%28)
	})
	build := []string{"sitemap", "build", "--base", "https://example.com", "--out", out, list}
	equal(b, "exit code", canonical(b, build...).code, 0)
	files := must(filepath.Glob(filepath.Join(out, "*.xml")))
	compareWithPeer(b, "build/gzip", build, func() *exec.Cmd {
		return exec.Command(testenv.Program(b, "gzip"), append([]string{"--stdout"}, files...)...)
	})
	compareWithPeer(b, "check/xmllint", []string{"sitemap", "check", filepath.Join(out, "sitemap.xml")}, func() *exec.Cmd {
		return exec.Command(testenv.Program(b, "xmllint"), append([]string{"--stream", "--noout"}, files...)...)
	})
}
