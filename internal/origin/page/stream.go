package page

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// Decode unpacks a body in the given Content-Encoding.
func Decode(encoding string, body io.Reader) (io.Reader, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return body, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "deflate":
		return zlib.NewReader(body)
	case "br":
		return brotli.NewReader(body), nil
	case "zstd":
		// One decoder starts no goroutine, and so needs no Close. RFC 9659 sets the window.
		return zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20))
	}
	return nil, fmt.Errorf("unknown Content-Encoding %q", encoding)
}

// Stream compares a body with a fingerprint while it is being written, so that
// another page is known as such from its first different byte.
type Stream struct {
	likeness Likeness
	// decoded and decoder are the bytes that the copy of the body and its decoder take.
	decoded, decoder int
	input            []byte
	ended            bool
	resume           func() (struct{}, bool)
	stop             func()
}

// Stream starts a comparison with the body of u in the given Content-Encoding.
// The caller must call [Stream.End].
func (f *Fingerprint) Stream(u canon.URL, encoding string) *Stream {
	s := &Stream{decoder: decoderSizes[strings.ToLower(encoding)]}
	// Decoders pull their input and handlers push it: a coroutine joins the two.
	s.resume, s.stop = iter.Pull(func(yield func(struct{}) bool) {
		s.likeness = s.read(f.compare(u), encoding, readerFunc(func(p []byte) (int, error) {
			for len(s.input) == 0 {
				if s.ended || !yield(struct{}{}) {
					s.ended = true
					return 0, io.EOF
				}
			}
			n := copy(p, s.input)
			s.input = s.input[n:]
			return n, nil
		}))
	})
	return s
}

// Write takes the next bytes. It reports whether the body could still be the same page.
func (s *Stream) Write(p []byte) bool {
	s.input = p
	s.resume()
	s.input = nil
	return s.likeness != Different
}

// decoderSizes are estimates, by Content-Encoding, for the windows that web servers use.
var decoderSizes = map[string]int{"gzip": 64 << 10, "x-gzip": 64 << 10, "deflate": 64 << 10, "br": 2 << 20, "zstd": 2 << 20}

// Size returns about how many bytes the comparison holds now.
func (s *Stream) Size() int { return s.decoded + s.decoder }

// End ends the body, and reports whether it was the same page.
func (s *Stream) End() bool {
	s.ended = true
	s.resume()
	s.stop()
	return s.likeness == Same
}

// read compares the body piece by piece, until that settles whether it is the same page.
func (s *Stream) read(c *comparison, encoding string, encoded io.Reader) Likeness {
	r, err := Decode(encoding, encoded)
	var body []byte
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

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
