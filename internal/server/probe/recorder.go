package probe

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Recorder keeps a probe's response up to a limit, and then cancels its request. Of a stream it keeps only the headers.
type Recorder struct {
	// FromErrorRoutes is set by the routes, when a handler's error goes to the error routes.
	FromErrorRoutes bool

	header, sent http.Header
	status       int
	body         []byte
	limit        int
	stop         func()

	truncated, declined atomic.Bool
}

type recorderKey struct{}

// RecorderOf returns the recorder of a probe's request, or nil for any other.
func RecorderOf(r *http.Request) *Recorder {
	w, _ := r.Context().Value(recorderKey{}).(*Recorder)
	return w
}

// HasEnough reports that the rest of the body is not wanted.
func (w *Recorder) HasEnough() bool { return w.truncated.Load() }

// Decline ends a probe for which the upstream has no room. It fails as if probe_rate were used up.
func (w *Recorder) Decline() {
	w.declined.Store(true)
	w.stop()
}

var errFull = errors.New("the probe has read enough")

// Header implements [http.ResponseWriter].
func (w *Recorder) Header() http.Header { return w.header }

// WriteHeader implements [http.ResponseWriter].
func (w *Recorder) WriteHeader(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.status, w.sent = status, w.header.Clone()
		if page.IsStream(w.sent) {
			w.cutShort()
		}
	}
}

// Write fails only once the limit has been passed, so that a proxy can end its copy quietly before that.
func (w *Recorder) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if w.HasEnough() {
		return 0, errFull
	}
	n := min(len(p), w.limit-len(w.body))
	w.body = append(w.body, p[:n]...)
	if n < len(p) {
		w.cutShort()
	}
	return len(p), nil
}

func (w *Recorder) cutShort() {
	w.truncated.Store(true)
	w.stop()
}

// Flush implements [http.Flusher].
func (w *Recorder) Flush() {}

func (w *Recorder) response(u canon.URL) (*page.Response, error) {
	if w.status == 0 {
		return &page.Response{URL: u, Status: http.StatusOK, Header: w.header, Unhandled: true}, nil
	}
	r := &page.Response{URL: u, Status: w.status, Header: w.sent, Body: w.body, Truncated: w.HasEnough(), FromErrorRoutes: w.FromErrorRoutes}
	if length, err := strconv.Atoi(w.sent.Get("Content-Length")); err == nil && length > len(w.body) && !r.Truncated {
		return nil, io.ErrUnexpectedEOF
	}
	if encoding := w.sent.Get("Content-Encoding"); encoding != "" && len(w.body) > 0 && !r.Truncated {
		return r, r.ReadBody(encoding, bytes.NewReader(w.body), w.limit)
	}
	return r, nil
}
