package page

import (
	"bytes"
	"hash/maphash"
	"iter"
	"slices"
)

// Some pages never give the same bytes twice, since they write icons, scripts or the keys of
// an object in a random order. Two such bodies are compared as heaps of pieces. Every
// piece of one must be in the other, so that one changed word still makes another page.

// pieceStarts are the bytes before which a body is cut.
const pieceStarts = "<\n,"

func piecesOf(body []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(body) > 0 {
			end := len(body)
			if next := bytes.IndexAny(body[1:], pieceStarts); next >= 0 {
				end = 1 + next
			}
			if !yield(body[:end]) {
				return
			}
			body = body[end:]
		}
	}
}

func hashOf(piece []byte) uint64 { return maphash.Bytes(hashSeed, piece) }

// piecesNotIn returns the pieces of a body that another lacks, in their order.
func piecesNotIn(body, other []byte) (rest [][]byte) {
	counts := map[uint64]int{}
	for piece := range piecesOf(other) {
		counts[hashOf(piece)]++
	}
	for piece := range piecesOf(body) {
		counts[hashOf(piece)]--
		if counts[hashOf(piece)] < 0 {
			rest = append(rest, piece)
		}
	}
	return rest
}

// hasSamePieces reports whether another body has the reference's pieces, in any order. Those that
// are left over must differ only in quotes, timestamps and nonces. A piece that is among changing may hold an unlabelled one.
func (ref *Reference) hasSamePieces(other *Response, changing []uint64) bool {
	body := ref.response.Body
	if bytes.Count(body, []byte("<")) != bytes.Count(other.Body, []byte("<")) {
		return false
	}
	ours, theirs := piecesNotIn(body, other.Body), piecesNotIn(other.Body, body)
	if len(ours) != len(theirs) {
		return false
	}
	otherQuotes := quotes(other.URL)
	for i, piece := range ours {
		_, changes := slices.BinarySearch(changing, hashOf(piece))
		c := comparison{Fingerprint: &Fingerprint{body: piece, quotes: ref.fingerprint.quotes}, otherQuotes: otherQuotes, learning: changes}
		if c.advance(theirs[i], true) != Same {
			return false
		}
	}
	return true
}

// learnPieces takes a second copy of the page, and reports whether that has the same pieces.
func (ref *Reference) learnPieces(second *Response) bool {
	var changing []uint64
	for _, piece := range piecesNotIn(ref.response.Body, second.Body) {
		changing = append(changing, hashOf(piece))
	}
	slices.Sort(changing)
	if !ref.hasSamePieces(second, changing) {
		return false
	}
	ref.changing = changing
	return true
}

// matchesInAnyOrder reports whether another body is the page with its pieces in another order.
// The order of its main text counts, unless the page has been seen to change its order by itself.
func (ref *Reference) matchesInAnyOrder(other *Response) bool {
	return (ref.reorders || other.IsHTML()) && ref.hasSamePieces(other, ref.changing) &&
		(ref.reorders || ref.response.MainText() == other.MainText())
}
