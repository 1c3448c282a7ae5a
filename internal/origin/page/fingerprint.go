package page

import (
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// Fingerprint is a page that other bodies are compared with. Once it has
// learned, it is safe for concurrent use.
type Fingerprint struct {
	body   []byte
	quotes []string
	loose  []int  // the ends of the words that change by themselves, ascending
	holes  []hole // only in the answer to a random path
}

// NewFingerprint returns the fingerprint of a response.
func NewFingerprint(r *Response) *Fingerprint {
	return &Fingerprint{body: r.Body, quotes: quotes(r.URL)}
}

// NewRandomFingerprint is [NewFingerprint] for the answer to a random path. No page
// holds its random words by chance, so each of them is a quote, in whatever dress.
func NewRandomFingerprint(r *Response, isRandom func(word string) bool) *Fingerprint {
	return &Fingerprint{body: r.Body, quotes: quotes(r.URL), holes: holesIn(r, isRandom)}
}

// Size returns about how many bytes the fingerprint holds beside the body, which is its response's.
func (f *Fingerprint) Size() int {
	size := 8*cap(f.loose) + 16*cap(f.holes)
	for _, quote := range f.quotes {
		size += 16 + len(quote)
	}
	return size
}

// Learn takes a second copy of the page, and from then on lets the words that
// differ between the two vary. It reports false if more than nonces changed.
func (f *Fingerprint) Learn(second *Response) bool {
	c := f.compare(second.URL)
	c.learning = true
	if c.advance(second.Body, true) != Same {
		f.loose = nil
		return false
	}
	return true
}

// Matches reports whether a whole response is the same page.
func (f *Fingerprint) Matches(r *Response) bool {
	return !r.Truncated && f.compare(r.URL).advance(r.Body, true) == Same
}

func (f *Fingerprint) compare(u canon.URL) *comparison {
	return &comparison{Fingerprint: f, url: u}
}

// comparison walks the fingerprint's body and another in step.
type comparison struct {
	*Fingerprint
	url         canon.URL
	otherQuotes []string // made at the first difference
	otherWords  words
	at, otherAt int
	agreed      int // how many bytes before both positions are equal
	learning    bool
}

// advance goes on through other, which is all of the body so far.
func (c *comparison) advance(other []byte, final bool) Likeness {
	for {
		n := commonPrefix(c.body[c.at:], other[c.otherAt:])
		c.at, c.otherAt, c.agreed = c.at+n, c.otherAt+n, c.agreed+n
		if c.otherAt == len(other) {
			if !final {
				return Unclear
			}
			if c.at == len(c.body) {
				return Same
			}
		}
		d := difference{ours: c.body[c.at-c.agreed:], theirs: other[c.otherAt-c.agreed:], at: c.agreed, final: final}
		s := c.excuse(d)
		switch {
		case s.needsMore:
			return Unclear
		case !s.found():
			return Different
		}
		c.at, c.otherAt, c.agreed = c.at+s.ours, c.otherAt+s.theirs, 0
	}
}

// excuse finds the reason why two copies of one page may differ here.
func (c *comparison) excuse(d difference) skip {
	if c.otherQuotes == nil {
		c.otherQuotes = quotes(c.url)
		if len(c.holes) > 0 {
			c.otherWords = wordsOf(c.url)
		}
	}
	if s := d.fill(c.holes, c.at-d.at, c.otherWords); s.found() || s.needsMore {
		return s
	}
	if s := d.quote(c.quotes, c.otherQuotes); s.found() || s.needsMore {
		return s
	}
	if s := d.timestamp(); s.found() || s.needsMore {
		return s
	}
	end := c.at + wordEnd(d.ours, d.at) - d.at
	_, loose := slices.BinarySearch(c.loose, end)
	if !loose && !c.learning && !d.labelledNonce() {
		return skip{}
	}
	s := d.word()
	if c.learning && s.found() {
		c.loose = append(c.loose, end)
	}
	return s
}

func commonPrefix[T string | []byte](a, b T) int {
	const stride = 64
	n, limit := 0, min(len(a), len(b))
	for n+stride <= limit && string(a[n:n+stride]) == string(b[n:n+stride]) {
		n += stride
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
