// Package secret recognises text that may hold a one-time secret, which a GET
// could use up. No test can be sure, so there are two: [In] for the long tokens
// that are unmistakable, and [MayBeIn] for short ones as well.
package secret

import (
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

const (
	// longWord is the length from which unbroken letters and digits are a token, whatever they spell.
	longWord = 20
	// longRun and shortRun are the least lengths of a token that only its mixture gives away.
	longRun  = 16
	shortRun = 6
)

// In reports whether a raw path or target holds a UUID, 20 unbroken letters or
// digits, or 16 characters of base64 or a like alphabet that do not read as words.
func In(raw string) bool {
	for text := range strings.FieldsFuncSeq(urlbyte.Decode(raw), endsRun) {
		r := measure(text)
		if r.longestWord >= longWord || holdsUUID(text) || len(text) >= longRun && r.disorder >= 4 && 6*r.disorder >= len(text) {
			return true
		}
	}
	return false
}

// MayBeIn is [In], and also reports true for six or more characters that do not
// read as words, and for a code after a word such as "confirm".
func MayBeIn(raw string) bool {
	announced := false
	for text := range strings.FieldsFuncSeq(urlbyte.Decode(raw), endsRun) {
		r := measure(text)
		if len(text) >= shortRun && r.disorder >= 3 && 4*r.disorder >= len(text) {
			return true
		}
		if announced && len(text) >= 4 && (r.hasDigit || r.disorder > 0) {
			return true
		}
		announced = announced || announcesToken(text)
	}
	return In(raw)
}

var announcers = strings.Fields(`accept activate activation auth confirm confirmation invitation invite login magic
	once otp recover redeem reset signin token unlock unsubscribe verification verify`)

func announcesToken(text string) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isJoiner) {
		if slices.Contains(announcers, word) {
			return true
		}
	}
	return false
}

// isJoiner reports whether a character may stand inside a token, and also between the words of a slug.
func isJoiner(c rune) bool { return strings.ContainsRune("-_+.~", c) }

func endsRun(c rune) bool { return classOf(c) == other && !isJoiner(c) }

type class uint8

const (
	other class = iota
	lower
	upper
	digit
)

func classOf(c rune) class {
	switch {
	case 'a' <= c && c <= 'z':
		return lower
	case 'A' <= c && c <= 'Z':
		return upper
	case '0' <= c && c <= '9':
		return digit
	}
	return other
}

// run describes letters, digits and joiners that stand together.
type run struct {
	longestWord int
	hasDigit    bool
	// disorder counts what words seldom do: 1 for each step between a letter and a
	// digit, and 2 for each capital inside a word that also has small letters.
	disorder int
}

func measure(text string) run {
	var r run
	for word := range strings.FieldsFuncSeq(text, isJoiner) {
		r.longestWord = max(r.longestWord, len(word))
		hasLower := word != strings.ToUpper(word)
		previous := other
		for _, c := range word {
			current := classOf(c)
			r.hasDigit = r.hasDigit || current == digit
			if previous != other && (previous == digit) != (current == digit) {
				r.disorder++
			}
			if previous != other && current == upper && hasLower {
				r.disorder += 2
			}
			previous = current
		}
	}
	return r
}

func holdsUUID(text string) bool {
	const shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	for start := 0; start+len(shape) <= len(text); start++ {
		if hasShape(text[start:], shape) {
			return true
		}
	}
	return false
}

// hasShape reports whether text starts with a hex digit for each x of shape, and with its hyphens.
func hasShape(text, shape string) bool {
	for i := range len(shape) {
		isHex := strings.IndexByte("0123456789abcdefABCDEF", text[i]) >= 0
		if shape[i] == '-' && text[i] != '-' || shape[i] == 'x' && !isHex {
			return false
		}
	}
	return true
}
