// Package secret recognises text that may hold a one-time secret.
package secret

import "github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"

// In reports whether text may hold a one-time secret, which a GET could
// use up: a UUID, or 20 or more letters and digits unbroken, with some of each.
func In(text string) bool {
	var letters, digits int
	for i := range len(text) {
		switch c := urlbyte.Lower(text[i]); {
		case c-'a' < 26:
			letters++
		case c-'0' < 10:
			digits++
		case c == '-' && i >= 8 && isUUID(text[i-8:]):
			return true
		default:
			letters, digits = 0, 0
		}
		if letters+digits >= 20 && letters > 0 && digits > 0 {
			return true
		}
	}
	return false
}

func isUUID(text string) bool {
	const shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		c := urlbyte.Lower(text[i])
		if shape[i] == '-' && c != '-' || shape[i] == 'x' && c-'0' >= 10 && c-'a' >= 6 {
			return false
		}
	}
	return true
}
