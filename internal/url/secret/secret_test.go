package secret

import "testing"

func TestLooksSecret(t *testing.T) {
	for path, want := range map[string]bool{
		"/confirm/123E4567-e89b-12d3-a456-426614174000": true,
		"/r/a1b2c3d4e5f6g7h8i9j0/":                      true,
		"/r/a1b2c3d4e5f6g7h8i9j":                        false,
		"/donaudampfschifffahrtsgesellschaft":           false,
		"/123456789012345678901234":                     false,
		"/blog/2024-01-05-ten-things-about-http2":       false,
	} {
		if got := In(path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
