package page

import (
	"bytes"
	"regexp"
	"strings"
)

// difference is the first place where two bodies disagree: ours is the
// fingerprint's body, theirs is the other, and both are equal before the index at.
type difference struct {
	ours, theirs []byte
	at           int
	final        bool // whether theirs is complete
}

// skip says how many bytes of each body a difference takes up. One count is
// negative where a quote ended before the difference showed.
type skip struct {
	ours, theirs int
	needsMore    bool
}

func (s skip) found() bool { return s.ours != 0 || s.theirs != 0 }

// quote skips the difference if each body holds its own URL there. The two lists
// are the ways in which each page may write it.
func (d difference) quote(ours, theirs []string) skip {
	var best skip
	for _, a := range ours {
		for _, b := range theirs {
			shared := commonPrefix(a, b)
			// Where one URL starts the other, the text after it may agree a little longer.
			latest := shared
			if shared == min(len(a), len(b)) {
				latest = max(len(a), len(b))
			}
			for back := shared; back <= min(latest, d.at, shared+maxOverlap); back++ {
				start := d.at - back
				if !hasPrefix(d.ours[start:], a) {
					continue
				}
				rest := d.theirs[start:]
				if !d.final && len(rest) < len(b) && string(rest) == b[:len(rest)] {
					return skip{needsMore: true}
				}
				candidate := skip{ours: len(a) - back, theirs: len(b) - back}
				if hasPrefix(rest, b) && d.better(candidate, best) {
					best = candidate
				}
			}
		}
	}
	if best.found() && !d.final && len(d.theirs) == d.at+best.theirs {
		return skip{needsMore: true}
	}
	return best
}

// maxOverlap is how many bytes after the shorter URL may agree with the longer one by chance.
const maxOverlap = 4

// better prefers the skip after which the bodies agree again, and then the longer.
func (d difference) better(s, than skip) bool {
	score := func(s skip) int {
		ours, theirs := d.ours[d.at+s.ours:], d.theirs[d.at+s.theirs:]
		if len(ours) == 0 || len(theirs) == 0 || ours[0] == theirs[0] {
			return MaxBody + s.ours + s.theirs
		}
		return s.ours + s.theirs
	}
	return s.found() && (!than.found() || score(s) > score(than))
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

// timestamps matches a time of day with its date, a Unix time and a short
// duration. A date alone is content: it tells one day's page from the next.
var timestamps = regexp.MustCompile(
	`(?:(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|(?:[A-Z][a-z]{2,8},? )?(?:\d\d?[ /-][A-Z][a-z]{2,8}|[A-Z][a-z]{2,8} +\d\d?(?:st|nd|rd|th)?)(?:,?[ /-]\d{2,4})?)` +
		`(?:[T:]|,? (?:at |@ )?)\d\d?:\d\d(?::\d\d)?|\d\d?:\d\d:\d\d)(?:[.,]\d+)?(?: ?[AaPp]\.?[Mm]\b)?` +
		`|\b[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b` +
		`|\b\d+(?:\.\d+)? ?(?:[mµun]s|secs?|(?:milli)?seconds)\b|\b\d+\.\d+ ?s\b`)

const maxTimestamp = 64

// timestamp skips the difference if both bodies hold a time there.
func (d difference) timestamp() skip {
	start, end := timestampAt(d.ours, d.at)
	if start < 0 {
		return skip{}
	}
	if !d.final && len(d.theirs) < d.at+maxTimestamp {
		return skip{needsMore: true}
	}
	if otherStart, otherEnd := timestampAt(d.theirs, d.at); otherStart == start {
		return skip{ours: end - d.at, theirs: otherEnd - d.at}
	}
	return skip{}
}

// timestampAt returns the timestamp that holds or ends at a position, or -1.
func timestampAt(b []byte, at int) (start, end int) {
	from := max(0, at-maxTimestamp)
	window := b[from:min(len(b), at+maxTimestamp)]
	if !bytes.ContainsAny(window, digits) {
		return -1, -1
	}
	for _, m := range timestamps.FindAllIndex(window, -1) {
		if from+m[0] <= at && at <= from+m[1] {
			return from + m[0], from + m[1]
		}
	}
	return -1, -1
}

const (
	digits = "0123456789"
	// maxWord is long enough for a view state or a signed token.
	maxWord = 16 << 10
)

func endsWord(c byte) bool { return c <= ' ' || strings.IndexByte(`"'<>,(){}[]`+"`", c) >= 0 }

func wordStart(b []byte, at int) int {
	for limit := max(0, at-maxWord); at > limit && !endsWord(b[at-1]); {
		at--
	}
	return at
}

func wordEnd(b []byte, at int) int {
	for limit := min(len(b), at+maxWord); at < limit && !endsWord(b[at]); {
		at++
	}
	return at
}

// word skips the difference if the two words could be nonces of one kind.
func (d difference) word() skip {
	start, end, otherEnd := wordStart(d.ours, d.at), wordEnd(d.ours, d.at), wordEnd(d.theirs, d.at)
	if !d.final && otherEnd == len(d.theirs) {
		return skip{needsMore: true}
	}
	a, b := d.ours[start:end], d.theirs[start:otherEnd]
	if !couldBeNonce(a) || !couldBeNonce(b) || max(len(a), len(b))-min(len(a), len(b)) > 8+len(a)/2 {
		return skip{}
	}
	return skip{ours: end - d.at, theirs: otherEnd - d.at}
}

// couldBeNonce rules out the words of a language, which are short and hold no
// digit and no capital after their first letter.
func couldBeNonce(word []byte) bool {
	return len(word) >= 16 || bytes.ContainsAny(word, digits) ||
		len(word) >= 6 && bytes.ContainsFunc(word[1:], func(r rune) bool { return 'A' <= r && r <= 'Z' })
}

var nonceLabel = regexp.MustCompile(`(?i)(?:nonce|[cx]srf[\w-]*|authenticity_token|request[_-]?id|trace[_-]?id)["']?(?: (?:value|content))?\s*[=:-]\s*["']?[\w+/=-]*$`)

// labelledNonce reports whether the page itself calls this place a nonce. That
// covers one that a page cache repeats for each URL, which cannot be learned.
func (d difference) labelledNonce() bool {
	return nonceLabel.Match(d.ours[max(0, d.at-96):d.at])
}
