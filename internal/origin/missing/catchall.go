package missing

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// CatchAll is a body that a site sends, with 200, for paths that cannot exist. A
// nil one matches nothing.
type CatchAll struct {
	// Sample is one such response.
	Sample *page.Response
	// Fixed reports that it is the same bytes for every path.
	Fixed bool

	fingerprint *page.Fingerprint
	isPage      bool // as opposed to JSON, a file or an empty body
}

// newCatchAll returns nil unless the answers to two random paths are one body.
func newCatchAll(first, second *page.Response) *CatchAll {
	if !isWhole200(first) || !isWhole200(second) || first.Unhandled != second.Unhandled || page.MediaType(first.Header) != page.MediaType(second.Header) {
		return nil
	}
	c := &CatchAll{Sample: first, Fixed: bytes.Equal(first.Body, second.Body), fingerprint: page.NewRandomFingerprint(first, isRandomWord), isPage: holdsPage(first)}
	if !c.fingerprint.Learn(second) {
		return nil
	}
	return c
}

func isWhole200(r *page.Response) bool { return r.Status == http.StatusOK && !r.Truncated }

func holdsPage(r *page.Response) bool {
	body := bytes.TrimSpace(r.Body)
	isJSON := len(body) > 0 && (body[0] == '{' || body[0] == '[') && json.Valid(body)
	return r.Unhandled || IsPage(r.Header) && !isJSON && (len(body) > 0 || page.MediaType(r.Header) != "")
}

// IsPage reports whether headers leave room for a page of HTML or plain text,
// which is no download and has no trailers.
func IsPage(h http.Header) bool {
	mediaType := page.MediaType(h)
	disposition := strings.ToLower(h.Get("Content-Disposition"))
	return (mediaType == "" || mediaType == "text/plain" || page.IsHTML(mediaType)) &&
		(disposition == "" || strings.HasPrefix(disposition, "inline")) && len(h["Trailer"]) == 0
}

// Matches reports whether a whole response is the catch-all.
func (c *CatchAll) Matches(r *page.Response) bool {
	if c == nil || r.Status != http.StatusOK || r.Unhandled != c.Sample.Unhandled {
		return false
	}
	return r.Unhandled || c.HasType(r.Header) && c.fingerprint.Matches(r)
}

// HasType reports whether a response with these headers is of the catch-all's kind.
func (c *CatchAll) HasType(h http.Header) bool {
	return !c.Sample.Unhandled && IsPage(h) == IsPage(c.Sample.Header) && page.MediaType(h) == page.MediaType(c.Sample.Header)
}

// Stream starts to compare the catch-all with a body that is still arriving.
func (c *CatchAll) Stream(u canon.URL, encoding string) *page.Stream {
	return c.fingerprint.Stream(u, encoding)
}

func (c *CatchAll) size() int {
	if c == nil {
		return 0
	}
	return c.Sample.Size() + c.fingerprint.Size()
}
