package page

import "bytes"

// Likeness is the outcome of comparing two responses.
type Likeness uint8

// The outcomes of a comparison.
const (
	// Unclear means that more of the body is needed, or that none would settle it.
	Unclear Likeness = iota
	Same
	Different
)

// Reference is a page that other responses are compared with.
type Reference struct {
	response    *Response
	fingerprint *Fingerprint
	// changing holds the sorted hashes of the pieces that a second copy lacked, and
	// reorders reports that the second copy had its pieces in another order.
	changing []uint64
	reorders bool
}

// NewReference keeps a response for comparisons.
func NewReference(r *Response) *Reference {
	return &Reference{response: r, fingerprint: NewFingerprint(r)}
}

// Compare is [Reference.Compare] for a page that is compared only once.
func Compare(a, b *Response, again func() *Response) Likeness {
	return NewReference(a).Compare(b, again)
}

// Compare tells whether other is the same page. Where the two differ in a way
// that could be a nonce, it calls again for a second copy of the reference, and
// remembers which words change by themselves. Again returns nil if it has none.
func (ref *Reference) Compare(other *Response, again func() *Response) Likeness {
	first := ref.response
	switch {
	case MediaType(first.Header) != MediaType(other.Header):
		return Different
	case first.Truncated || other.Truncated:
		return compareStarts(first, other)
	case ref.Matches(other):
		return Same
	}
	second := again()
	switch {
	case second == nil || second.Status != first.Status || second.Truncated:
		return Unclear
	case bytes.Equal(first.Body, second.Body):
		return Different
	}
	isInOrder, hasSamePieces := ref.fingerprint.Learn(second), ref.learnPieces(second)
	ref.reorders = !isInOrder && hasSamePieces
	switch {
	case !isInOrder && !hasSamePieces:
		return Unclear
	case ref.Matches(other):
		return Same
	}
	return Different
}

// Matches reports whether other is the same page, by what is known so far. It is
// safe for concurrent use.
func (ref *Reference) Matches(other *Response) bool {
	first := ref.response
	switch {
	case MediaType(first.Header) != MediaType(other.Header):
		return false
	case first.Truncated || other.Truncated:
		return compareStarts(first, other) == Same
	case isFile(first) && isFile(other):
		return bytes.Equal(first.Body, other.Body)
	}
	return ref.fingerprint.Matches(other) || ref.matchesInAnyOrder(other)
}

// Size returns about how many bytes the reference holds.
func (ref *Reference) Size() int {
	return ref.response.Size() + ref.fingerprint.Size() + 8*cap(ref.changing)
}

// compareStarts judges bodies past MaxBody. Their ends are not seen, so only an
// ETag can vouch for those, together with the length and the start.
func compareStarts(a, b *Response) Likeness {
	length, etag := a.Header.Get("Content-Length"), BareETag(a.Header)
	haveOneStart := length == b.Header.Get("Content-Length") && bytes.Equal(a.Body, b.Body)
	switch {
	case haveOneStart && length != "" && etag != "" && etag == BareETag(b.Header):
		return Same
	case isFile(a) && isFile(b), a.Truncated != b.Truncated:
		return Different
	}
	return Unclear
}

// isFile recognises a static file, which neither quotes its URL nor tells the time.
func isFile(r *Response) bool {
	return r.Header.Get("Etag") != "" && r.Header.Get("Last-Modified") != ""
}

// Hash returns the hash of the reference's own response.
func (ref *Reference) Hash() uint64 { return ref.response.Hash() }
