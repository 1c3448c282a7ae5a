package secret

import (
	"math/rand/v2"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func TestTokensAreToldFromSlugs(t *testing.T) {
	for path, want := range map[string][2]bool{
		"/confirm/123E4567-e89b-12d3-a456-426614174000": {true, true},
		"/r/a1b2c3d4e5f6g7h8i9j0/":                      {true, true},
		"/r/QmFzZTY-dXJs_GlrZVRoaXM":                    {true, true},
		"/r/%51mFzZTY-dXJs_GlrZVRoaXM":                  {true, true},
		"/r/qwxzkvbnmplrtsdfghjy":                       {true, true},
		"/123456789012345678901234":                     {true, true},
		"/s/x7Kq2b":                                     {false, true},
		"/verify-email/482913":                          {false, true},
		"/login/help":                                   {false, false},
		"/products/482913":                              {false, false},
		"/blog/2024-01-05-ten-things-about-http2":       {false, false},
		"/Apple-iPhone-15-Pro-Max-Review":               {false, false},
		"/ps5-vs-xbox-360-4k-review":                    {false, false},
		"/docs/GettingStarted.html":                     {false, false},
		"/%E5%85%B3%E4%BA%8E%E5%85%B3%E4%BA%8E":         {false, false},
	} {
		if got := [2]bool{In(path), MayBeIn(path)}; got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

func TestRandomTokensOfAnyAlphabetAreRecognised(t *testing.T) {
	const letters, capitals, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	const tokens = 20_000
	random := rand.New(rand.NewPCG(1, 2))
	for alphabet, mostMissed := range map[string]int{
		letters + capitals + digits + "-_": 10, letters + capitals + digits + "+": 10, letters + capitals + "-_": 20,
		letters + capitals + digits: 0, capitals + "234567": 0, digits + "abcdef": 0, letters: 0, digits: 0,
	} {
		missed := 0
		for range tokens {
			token := make([]byte, 20+random.IntN(24))
			for i := range token {
				token[i] = alphabet[random.IntN(len(alphabet))]
			}
			if !In("/t/" + string(token)) {
				missed++
			}
		}
		t.Logf("%s: %d of %d missed", alphabet, missed, tokens)
		if missed > mostMissed {
			t.Errorf("at most %d may be", mostMissed)
		}
	}
}

func TestFewRealPathsLookSecret(t *testing.T) {
	var paths, long, short int
	for _, text := range testenv.URLs(t) {
		u, err := canon.Parse(text)
		if err != nil {
			continue
		}
		paths++
		if In(u.Path()) {
			long++
		} else if MayBeIn(u.Path()) {
			short++
		}
	}
	t.Logf("of %d paths, %d look secret and %d more may be", paths, long, short)
	if long+short > paths/8 {
		t.Error("more than an eighth")
	}
}
