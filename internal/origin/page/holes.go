package page

import (
	"bytes"
	"html"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// A "not found" page may quote its path in any dress: /guide/x/y as guide:x:y, as "Guide » X",
// or escaped twice. So the answer to a random path is read as a form with holes. A hole is a
// run of the path's words that holds a random one. Another response is the same page if it
// fills each hole with words of its own URL, and agrees in all else.

// hole is a span of a body.
type hole struct{ start, end int }

// words holds the words of a URL in lower case. A word is letters and digits that stand together.
type words map[string]bool

func wordsOf(u canon.URL) words {
	all := words{}
	target := []byte(u.Target)
	for at := 0; at < len(target); {
		var word string
		word, at = nextWord(target, at)
		all[word] = true
	}
	return all
}

// nextWord reads a word in any dress. If none starts here, it passes one character and returns "".
func nextWord(b []byte, at int) (word string, end int) {
	const longest = 4 << 10
	var text strings.Builder
	for end = at; end < len(b) && text.Len() < longest; {
		c, next := undress(b, end)
		if !unicode.IsLetter(c) && !unicode.IsDigit(c) && !unicode.IsMark(c) {
			if end == at {
				return "", next
			}
			break
		}
		text.WriteRune(unicode.ToLower(c))
		end = next
	}
	return text.String(), end
}

var (
	entity     = regexp.MustCompile(`^&#?\w{1,8};`)
	jsonEscape = regexp.MustCompile(`^\\(?:u[[:xdigit:]]{4}|x[[:xdigit:]]{2})`)
)

// undress reads one character, which may be written as percent-escapes, an HTML entity or an escape of JSON.
func undress(b []byte, at int) (c rune, end int) {
	start := b[at:min(len(b), at+32)]
	switch b[at] {
	case '%':
		var decoded []byte
		for end = at; end < len(b) && !utf8.FullRune(decoded); {
			value, next := escapedByte(b, end)
			decoded, end = append(decoded, value), next
		}
		c, _ = utf8.DecodeRune(decoded)
		return c, end
	case '&':
		if found := entity.Find(start); found != nil {
			c, _ = utf8.DecodeRuneInString(html.UnescapeString(string(found)))
			return c, at + len(found)
		}
	case '\\':
		if found := jsonEscape.Find(start); found != nil {
			value, _ := strconv.ParseUint(string(found[2:]), 16, 16) // the pattern takes only hex digits
			return rune(value), at + len(found)
		}
	}
	c, size := utf8.DecodeRune(start)
	return c, at + size
}

// escapedByte reads one byte, which may be escaped any number of times.
func escapedByte(b []byte, at int) (value byte, end int) {
	value, end = b[at], at+1
	for value == '%' && end+2 <= len(b) {
		inner, isEscape := urlbyte.Escape("%"+string(b[end:end+2]), 0)
		if !isEscape {
			break
		}
		value, end = inner, end+2
	}
	return value, end
}

// maxSeparator is how many characters may stand between two words of a quote, as " » " does.
const maxSeparator = 4

// holesIn finds the holes of the answer to a random path.
func holesIn(r *Response, isRandom func(word string) bool) (holes []hole) {
	own := wordsOf(r.URL)
	var run hole
	hasRandom, gap := false, maxSeparator+1
	for at := 0; at < len(r.Body); {
		word, end := nextWord(r.Body, at)
		switch {
		case word == "" && !endsQuote(r.Body[at]):
			gap++
		case word == "" || !own[word]:
			gap = maxSeparator + 1
		case gap > maxSeparator:
			run, hasRandom, gap = hole{at, end}, isRandom(word), 0
		default:
			run.end, hasRandom, gap = end, hasRandom || isRandom(word), 0
		}
		if hasRandom && gap == 0 {
			if last := len(holes) - 1; last >= 0 && holes[last].start == run.start {
				holes = holes[:last]
			}
			holes = append(holes, run)
		}
		at = end
	}
	return holes
}

// endsQuote reports whether a byte is markup, which no quote reaches across.
func endsQuote(c byte) bool { return bytes.IndexByte([]byte("<>\"\n"), c) >= 0 }

// maxFilling bounds the text that may fill one hole. It is above the longest URL, escaped.
const maxFilling = 64 << 10

// fill skips the difference if it lies in a hole, which the other body fills with words of its own.
// The difference's bodies start at the offset in the fingerprint's.
func (d difference) fill(holes []hole, offset int, own words) skip {
	i := sort.Search(len(holes), func(i int) bool { return holes[i].end >= offset+d.at })
	if i == len(holes) || holes[i].start < offset || holes[i].start > offset+d.at {
		return skip{}
	}
	start, end := holes[i].start-offset, holes[i].end-offset
	// A filling may end after any word or separator. The right end is the one after which the bodies agree longest.
	const lookAhead = 64
	var best skip
	agreement, gap := 0, 0
	for at := start; at-start < maxFilling; {
		if !d.final && len(d.theirs) < at+lookAhead {
			return skip{needsMore: true}
		}
		// An empty filling may take a slash with it, as /a/b/ does when it becomes /.
		for ourEnd := end; ourEnd <= min(len(d.ours), end+1) && (ourEnd == end || d.ours[end] == '/'); ourEnd++ {
			ours, theirs := d.ours[ourEnd:], d.theirs[at:]
			agreed := commonPrefix(ours[:min(len(ours), lookAhead)], theirs)
			if len(ours) == 0 && len(theirs) == 0 {
				agreed = lookAhead
			}
			if s := (skip{ours: ourEnd - d.at, theirs: at - d.at}); agreed > agreement && s.found() {
				best, agreement = s, agreed
			}
		}
		if at == len(d.theirs) {
			break
		}
		word, next := nextWord(d.theirs, at)
		if !d.final && next == len(d.theirs) {
			return skip{needsMore: true}
		}
		gap++
		if word != "" {
			gap = 0
		}
		if word != "" && !own[word] || gap > 2*maxSeparator || word == "" && endsQuote(d.theirs[at]) {
			break
		}
		at = next
	}
	return best
}
