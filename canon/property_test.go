package canon_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

var targetPieces = []string{
	"/", "/", "/", "//", ".", "..", "%2e", "%2E", "a", "B", "6", "%", "%41", "%7e", "%2f", "%2F", "%25", "%c3%A9",
	"é", "\xff", " ", "\t", "#", `\`, "|", "[]", "+", ";", "=", "?", "&", "://", ":", "%3F", "%26",
}

func TestTargetProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		target := "/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(targetPieces), 0, 14).Draw(t, "pieces"), "")
		checkTarget(t, target, canon.All)
		checkTarget(t, target, canon.Rules(rapid.Uint16().Draw(t, "rules")))
	})
}

func FuzzTarget(f *testing.F) {
	for _, seed := range []string{"a/%2e%2E/b", "go/https://x/../..//c", "s?q=%%36%36&&r=%41", "%%32%45/\\é?"} {
		f.Add(seed, uint16(canon.All))
		f.Add(seed, uint16(canon.Unreserved|canon.MergeSlashes))
	}
	f.Fuzz(func(t *testing.T, rest string, rules uint16) { checkTarget(t, "/"+rest, canon.Rules(rules)) })
}

func checkTarget(t rapid.TB, target string, r canon.Rules) {
	got, fired := r.Target(target)
	if want := slowTarget(target, r); got != want {
		t.Fatalf("rules %b on %q: got %q, the reference gives %q", r, target, got, want)
	}
	if (fired != 0) != (got != target) || fired&^r != 0 {
		t.Fatalf("rules %b on %q: got %q, with %b said to have fired", r, target, got, fired)
	}
	if again, fired := r.Target(got); again != got || fired != 0 {
		t.Fatalf("rules %b on %q: %q is no fixed point, it becomes %q", r, target, got, again)
	}
	if before, after := meaning(target, r), meaning(got, r); !slices.Equal(before, after) {
		t.Fatalf("rules %b on %q: the meaning %q became %q", r, target, before, after)
	}
}

// meaning lists the decoded segments, "?", and the decoded names and values.
// Empty pieces are left out, and dot segments resolved as the rules would.
func meaning(target string, r canon.Rules) (pieces []string) {
	path, query, _ := strings.Cut(target, "?")
	for _, raw := range strings.Split(path, "/")[1:] {
		segment := slowDecode(raw)
		resolves := r&canon.DotSegments != 0 && (raw == segment || r&canon.Unreserved != 0)
		switch {
		case segment == "" && r&canon.MergeSlashes != 0, segment == "." && resolves:
		case segment == ".." && resolves:
			pieces = pieces[:max(0, len(pieces)-1)]
		default:
			pieces = append(pieces, segment)
		}
	}
	pieces = append(slices.DeleteFunc(pieces, func(s string) bool { return s == "" }), "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, hasValue := strings.Cut(strings.ReplaceAll(pair, "+", " "), "="); hasValue {
			pieces = append(pieces, slowDecode(name)+"=", slowDecode(value))
		} else if name != "" {
			pieces = append(pieces, slowDecode(name))
		}
	}
	return pieces
}

func FuzzNormalize(f *testing.F) {
	for _, seed := range []string{"HTTP://Bücher.example.:080?a#b", "https://u:p@[::1]:443/./a", " http://a%2Eb/ ", "http://./"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) { checkNormalize(t, s) })
}

// checkNormalize holds Normalize to its parts, and to being a fixed point.
func checkNormalize(t *testing.T, s string) {
	got, err := canon.Normalize(s)
	u, parseErr := canon.Parse(s)
	if (err == nil) != (parseErr == nil) {
		t.Fatalf("%q: Normalize says %v, Parse says %v", s, err, parseErr)
	}
	if err != nil {
		return
	}
	u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	u.Target = slowTarget(u.Target, canon.All)
	if got != u.String() {
		t.Fatalf("%q: got %q, its parts give %q", s, got, u)
	}
	if again, err := canon.Normalize(got); again != got {
		t.Fatalf("%q: %q is no fixed point, it becomes %q (%v)", s, got, again, err)
	}
}
