package page

import (
	"io"
	"iter"
	"strings"
)

// feed runs a function that reads a body while a handler is still writing it.
// Decoders pull their input and handlers push it, so a coroutine joins the two.
type feed struct {
	// decoderSize is about how many bytes the decoder holds.
	decoderSize int
	input       []byte
	ended       bool
	resume      func() (struct{}, bool)
	stop        func()
}

// newFeed starts read on the decoded body. For a body that cannot be decoded, read is never called.
func newFeed(encoding string, decode func(string, io.Reader) (io.ReadCloser, error), read func(decoded io.Reader)) *feed {
	f := &feed{decoderSize: decoderSizes[strings.ToLower(encoding)]}
	f.resume, f.stop = iter.Pull(func(wait func(struct{}) bool) {
		decoded, err := decode(encoding, readerFunc(func(p []byte) (int, error) { return f.take(p, wait) }))
		if err != nil {
			return
		}
		defer decoded.Close()
		read(decoded)
	})
	return f
}

// mostAtOnce keeps a decoder from running far ahead of its reader: brotli unpacks all that it is given.
const mostAtOnce = 1 << 10

// take hands over what has been written, and waits for more if there is none.
func (f *feed) take(p []byte, wait func(struct{}) bool) (int, error) {
	for len(f.input) == 0 {
		if f.ended || !wait(struct{}{}) {
			f.ended = true
			return 0, io.EOF
		}
	}
	n := copy(p, f.input[:min(len(f.input), mostAtOnce)])
	f.input = f.input[n:]
	return n, nil
}

// write passes on the next bytes, and reports whether the function wants more.
func (f *feed) write(p []byte) (wantsMore bool) {
	f.input = p
	_, wantsMore = f.resume()
	f.input = nil
	return wantsMore
}

// end ends the body, and returns once the function has.
func (f *feed) end() {
	f.ended = true
	f.resume()
	f.stop()
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
