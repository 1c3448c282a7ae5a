package hold

import (
	"bytes"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Record is as much of a response as has been seen.
type Record struct {
	// Status is 0 until the handler answers.
	Status int
	// Head is the header that went with the status.
	Head http.Header
	// Body is still in its Content-Encoding.
	Body []byte
	// Full reports that the body goes on past what was kept.
	Full bool
}

// Page returns the response, decoded, as the answer for a URL. A body that is cut
// short or cannot be decoded is marked as truncated.
func (r *Record) Page(u canon.URL) *page.Response {
	if r.Status == 0 {
		return &page.Response{URL: u, Status: http.StatusOK, Header: r.Head, Unhandled: true}
	}
	const limit = page.MaxBody
	p := &page.Response{URL: u, Status: r.Status, Header: r.Head}
	encoding := r.Head.Get("Content-Encoding")
	if encoding == "" || len(r.Body) == 0 {
		p.Body, p.Truncated = r.Body[:min(len(r.Body), limit)], r.Full || len(r.Body) > limit
		return p
	}
	p.Header = r.Head.Clone()
	err := p.ReadBody(encoding, bytes.NewReader(r.Body), limit)
	p.Truncated = p.Truncated || r.Full || err != nil
	return p
}
