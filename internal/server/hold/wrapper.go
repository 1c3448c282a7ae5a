package hold

import (
	"bufio"
	"maps"
	"net"
	"net/http"
)

// Wrapper is embedded by a writer that stands before another, and keeps what that one offers within reach.
type Wrapper struct{ http.ResponseWriter }

// Unwrap serves [http.ResponseController].
func (w Wrapper) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Push implements [http.Pusher], which ResponseController does not cover.
func (w Wrapper) Push(target string, options *http.PushOptions) error {
	if pusher, ok := w.ResponseWriter.(http.Pusher); ok {
		return pusher.Push(target, options)
	}
	return http.ErrNotSupported
}

// Hijack implements [http.Hijacker], which some WebSocket libraries look for without [Wrapper.Unwrap].
func (w Wrapper) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return http.NewResponseController(w.ResponseWriter).Hijack()
}

// SetHeader makes a writer's header equal to another.
func SetHeader(w http.ResponseWriter, header http.Header) {
	own := w.Header()
	clear(own)
	maps.Copy(own, header)
}

// cacheHeaders would let a cache keep a response, or turn it into a 304.
var cacheHeaders = []string{"Etag", "Last-Modified", "Expires", "Age", "Cdn-Cache-Control", "Cloudflare-Cdn-Cache-Control", "Surrogate-Control"}

// ForbidCaching marks a response so that nobody keeps it.
func ForbidCaching(h http.Header) {
	for _, name := range cacheHeaders {
		delete(h, name)
	}
	h.Set("Cache-Control", "no-store")
}
