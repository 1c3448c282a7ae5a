package probe

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// recorder keeps a response up to a limit, and then cancels its request. Of a stream it keeps only the headers.
type recorder struct {
	header, sent http.Header
	status       int
	body         []byte
	truncated    bool
	limit        int
	stop         func()
}

var errFull = errors.New("the probe has read enough")

func (w *recorder) Header() http.Header { return w.header }

func (w *recorder) WriteHeader(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.status, w.sent = status, w.header.Clone()
		if page.IsStream(w.sent) {
			w.limit, w.truncated = 0, true
			w.stop()
		}
	}
}

func (w *recorder) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	n := min(len(p), w.limit-len(w.body))
	w.body = append(w.body, p[:n]...)
	if n < len(p) {
		w.truncated = true
		w.stop()
		return n, errFull
	}
	return n, nil
}

func (w *recorder) Flush() {}

func (w *recorder) response(u canon.URL) (*page.Response, error) {
	if w.status == 0 {
		return &page.Response{URL: u, Status: http.StatusOK, Header: w.header, Unhandled: true}, nil
	}
	r := &page.Response{URL: u, Status: w.status, Header: w.sent, Body: w.body, Truncated: w.truncated}
	if length, err := strconv.Atoi(w.sent.Get("Content-Length")); err == nil && length > len(w.body) && !w.truncated {
		return nil, io.ErrUnexpectedEOF
	}
	if encoding := w.sent.Get("Content-Encoding"); encoding != "" && len(w.body) > 0 && !w.truncated {
		return r, r.ReadBody(encoding, bytes.NewReader(w.body), w.limit)
	}
	return r, nil
}
