package plain

import (
	"hash/maphash"
	"math/bits"
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	t.Parallel()
	s := NewScanner("A;")
	for target, want := range map[string]bool{
		"/": true, "/a/b.c": true, "/a?A;b=|&c": true, "/%E4%B8%AD?%C3%A9": true,
		"": false, "a": false, "//": false, "/.a": false, "/A": false, "/a;b": false, "/a|": false, "/a b": false, "/é": false,
		"/%e4": false, "/%41": false, "/%E": false, "/?": false, "/?a&": false, "/?&a": false, "/?%41": false,
	} {
		isPlain, hasQuery := s.Scan(target)
		if isPlain != want || isPlain && hasQuery != strings.Contains(target, "?") {
			t.Errorf("%q: plain %v, with a query %v", target, isPlain, hasQuery)
		}
	}
}

// pathFacts is what the guard, the landing watch and redirects ask of a path.
type pathFacts struct {
	isPlain       bool
	length, depth int
	ending        string
	hash          uint64
}

func endingOf(path string) string {
	for i := len(path) - 1; i >= 0 && path[i] != '/'; i-- {
		if path[i] == '.' {
			return path[i:]
		}
	}
	return ""
}

var seed = maphash.MakeSeed()

func inSeveralPasses(s *Scanner, target string) pathFacts {
	isPlain, _ := s.Scan(target)
	path, _, _ := strings.Cut(target, "?")
	return pathFacts{isPlain, len(path), strings.Count(path, "/"), endingOf(path), maphash.String(seed, path)}
}

func inOnePass(s *Scanner, target string) pathFacts {
	state, hash, depth, length := uint64(atStart), uint64(1), 0, 0
	for ; length < len(target) && target[length] != '?'; length++ {
		c := target[length]
		state = s[c] >> (state & 63)
		hash = bits.RotateLeft64(hash, 7) + s[c] + uint64(c)
		if c == '/' {
			depth++
		}
	}
	for i := length; i < len(target); i++ {
		state = s[target[i]] >> (state & 63)
	}
	return pathFacts{state&63 != doubtful, length, depth, endingOf(target[:length]), hash * 0x9e3779b97f4a7c15}
}

// BenchmarkPasses is why Scan yields no more than it does. The standard library
// searches, counts and hashes many bytes at a time, so its passes together cost
// about what one loop over the bytes does, even with a weak hash in that loop.
func BenchmarkPasses(b *testing.B) {
	s := NewScanner("")
	targets := []string{"/blog/hello-world/", "/docs/assets/app.3f9a2c.js", "/search/?page=2&q=caddy", "/blog/2024/05/how-we-made-the-whole-site-faster/"}
	for name, scan := range map[string]func(*Scanner, string) pathFacts{"several": inSeveralPasses, "one": inOnePass} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				scan(s, targets[i%len(targets)])
			}
		})
	}
}
