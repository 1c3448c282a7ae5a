package page

import (
	"errors"
	"io"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// Stream compares a body with a fingerprint while it is being written, so that
// another page is known as such from its first different byte.
type Stream struct {
	feed   *feed
	isSame bool
	// decoded is how many bytes the copy of the body takes.
	decoded int
}

// Stream starts a comparison with the body of u in the given Content-Encoding.
// The caller must call [Stream.End].
func (f *Fingerprint) Stream(u canon.URL, encoding string) *Stream {
	s := &Stream{}
	s.feed = newFeed(encoding, Decode, func(body io.Reader) { s.isSame = s.read(f.compare(u), body) == Same })
	return s
}

// Write takes the next bytes. It reports whether the body could still be the same page.
func (s *Stream) Write(p []byte) bool { return s.feed.write(p) || s.isSame }

// Size returns about how many bytes the comparison holds now.
func (s *Stream) Size() int { return s.decoded + s.feed.decoderSize }

// End ends the body, and reports whether it was the same page.
func (s *Stream) End() bool {
	s.feed.end()
	return s.isSame
}

// read compares the body piece by piece, until that settles whether it is the same page.
func (s *Stream) read(c *comparison, r io.Reader) Likeness {
	var body []byte
	var err error
	for err == nil && len(body) <= 2*MaxBody {
		var n int
		body = slices.Grow(body, max(1024, len(body)/2))
		s.decoded = cap(body)
		n, err = r.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if likeness := c.advance(body, errors.Is(err, io.EOF)); likeness != Unclear {
			return likeness
		}
	}
	return Different
}
