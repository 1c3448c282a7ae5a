package page

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// decoder is one that can be used again for another body.
type decoder interface {
	io.Reader
	Reset(io.Reader) error
}

// The decoders are pooled, since each allocates its window, which for zstd has megabytes.
var (
	gzipDecoders   = sync.Pool{New: func() any { return new(gzip.Reader) }}
	brotliDecoders = sync.Pool{New: func() any { return brotli.NewReader(nil) }}
	zstdDecoders   = sync.Pool{New: func() any {
		// One decoder starts no goroutine, and so needs no Close. RFC 9659 sets the window.
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20)) // these options are valid
		return d
	}}
)

// pooled goes back to its pool when it is closed.
type pooled struct {
	decoder
	pool *sync.Pool
}

func (p pooled) Close() error {
	p.pool.Put(p.decoder)
	return nil
}

// Decode unpacks a body in the given Content-Encoding. The caller must close the
// result once, and not read it afterwards.
func Decode(encoding string, body io.Reader) (io.ReadCloser, error) {
	var pool *sync.Pool
	switch strings.ToLower(encoding) {
	case "", "identity":
		return io.NopCloser(body), nil
	case "deflate":
		return zlib.NewReader(body)
	case "gzip", "x-gzip":
		pool = &gzipDecoders
	case "br":
		pool = &brotliDecoders
	case "zstd":
		pool = &zstdDecoders
	default:
		return nil, fmt.Errorf("unknown Content-Encoding %q", encoding)
	}
	return decodeWith(pool, body)
}

func decodeWith(pool *sync.Pool, body io.Reader) (io.ReadCloser, error) {
	d := pool.Get().(decoder)
	if err := d.Reset(body); err != nil {
		return nil, err
	}
	return pooled{d, pool}, nil
}

// startDecoder unpacks the start of a gzip body. It checks no sum, and ends with the first member.
type startDecoder struct {
	input  bufio.Reader
	header gzip.Reader
	io.Reader
}

var startDecoders = sync.Pool{New: func() any { return &startDecoder{Reader: flate.NewReader(nil)} }}

// filler takes up all but 12 KB of flate's window. The decoder returns nothing until that window is full,
// so without it 32 KB would be unpacked for the shortest head. No valid body refers to it.
var filler = make([]byte, 20<<10)

func (d *startDecoder) Reset(body io.Reader) error {
	d.input.Reset(body)
	if err := d.header.Reset(&d.input); err != nil {
		return err
	}
	return d.Reader.(flate.Resetter).Reset(&d.input, filler)
}

// decodeStart is [Decode] for a caller that will stop early.
func decodeStart(encoding string, body io.Reader) (io.ReadCloser, error) {
	if strings.EqualFold(encoding, "gzip") {
		return decodeWith(&startDecoders, body)
	}
	return Decode(encoding, body)
}

// decoderSizes are estimates, by Content-Encoding, for the windows that web servers use.
var decoderSizes = map[string]int{"gzip": 64 << 10, "x-gzip": 64 << 10, "deflate": 64 << 10, "br": 2 << 20, "zstd": 2 << 20}
