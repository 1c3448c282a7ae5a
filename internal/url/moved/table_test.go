package moved

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

func trimSlash(path string) string { return strings.TrimRight(path, "/") }

func newBuilder(size int) *Builder {
	b := NewBuilder(Folding{Path: trimSlash, Host: strings.ToLower}, size)
	b.StartFile("lines")
	return b
}

// slowMatch is the reference for the tree and the hash table: one regular expression a line.
func slowMatch(source, path string) bool {
	expression := regexp.QuoteMeta(trimSlash(source))
	if folder, isFolder := strings.CutSuffix(expression, `/\*`); isFolder {
		expression = folder + "(/.*)?"
	}
	expression = regexp.MustCompile(`:p\d`).ReplaceAllString(strings.ReplaceAll(expression, `\*`, ".*"), "[^/]+")
	return regexp.MustCompile("^" + expression + "/?$").MatchString(path)
}

func TestTheFirstMatchIsThatOfTryingEachLine(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		drawPath := func(segments ...string) string {
			drawn := rapid.SliceOfN(rapid.SampledFrom(segments), 0, 3).Draw(t, "segments")
			for i := range drawn {
				drawn[i] = "/" + strings.ReplaceAll(drawn[i], ":p", fmt.Sprint(":p", i))
			}
			return strings.Join(drawn, "")
		}
		path := drawPath("a", "ab", "abc", "b", "a.x") + rapid.SampledFrom([]string{"/a", "/", "/b/"}).Draw(t, "end")
		b, want := newBuilder(0), 0
		for number := 1; number <= 4; number++ {
			source := "/" + strings.TrimPrefix(drawPath("a", "ab", "abc", "b", ":p", ":p.x", "*", "a*", "*.x"), "/")
			if b.Add(Line{Number: number, Source: source, Target: "https://other.example/"}) == nil && want == 0 && slowMatch(source, path) {
				want = number
			}
		}
		s := Spelling{Path: path, Key: trimSlash(path)}
		if m, _ := b.Table().Find(&Request{Asked: s, Canonical: s}, 0); m.Line != want {
			t.Fatalf("%s matches line %d, want %d", path, m.Line, want)
		}
	})
}

// BenchmarkExactBesideMap fills the packed table and a Go map with a million lines.
func BenchmarkExactBesideMap(b *testing.B) {
	const lines = 1_000_000
	line := func(i int) (string, string) { return fmt.Sprint("/old/page-", i), fmt.Sprint("/new/page-", i) }
	b.Run("packed", func(b *testing.B) {
		for b.Loop() {
			before, builder := testenv.Heap(), newBuilder(0)
			for i := range lines {
				source, target := line(i)
				builder.addRecord(record{entry{order: i + 1, status: 301, yields: true}, "", source, target})
			}
			table := builder.Table()
			b.ReportMetric(float64(testenv.Heap()-before)/lines, "B/line")
			runtime.KeepAlive(table)
		}
	})
	b.Run("map", func(b *testing.B) {
		type value struct {
			target string
			order  int32
			status int16
		}
		for b.Loop() {
			before, table := testenv.Heap(), map[string]value{}
			for i := range lines {
				source, target := line(i)
				table[source] = value{target, int32(i), 301}
			}
			b.ReportMetric(float64(testenv.Heap()-before)/float64(len(table)), "B/line")
			runtime.KeepAlive(table)
		}
	})
}
