// Package page tells whether two responses are the same page.
//
// Two bodies are the same page when they agree byte for byte, apart from
// timestamps, nonces and places where each quotes its own URL. There is no
// similarity score, so one changed word in a heavy template is another page.
package page

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// MaxBody is how much of a body is read and compared.
const MaxBody = 1 << 20

// Response is what a site answered to a GET.
type Response struct {
	URL    canon.URL
	Status int
	Header http.Header
	// Body is decoded, and ends early if Truncated.
	Body      []byte
	Truncated bool
	// Unhandled reports that no handler wrote anything, which Caddy sends as an empty 200.
	Unhandled bool
}

// OK reports whether a handler answered with a 2xx status.
func (r *Response) OK() bool { return r.Status/100 == 2 && !r.Unhandled }

// Missing reports whether the status is 404 or 410.
func (r *Response) Missing() bool {
	return r.Status == http.StatusNotFound || r.Status == http.StatusGone
}

// Denied reports whether the status is 401 or 403.
func (r *Response) Denied() bool {
	return r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden
}

// Redirect returns where the response sends a client, if it does.
func (r *Response) Redirect() (canon.URL, bool) {
	location := r.Header.Get("Location")
	if r.Status/100 != 3 || location == "" {
		return canon.URL{}, false
	}
	return weburl.Resolve(r.URL, location)
}

// IsHTML reports whether the body is HTML, by its type or else by its first bytes.
func (r *Response) IsHTML() bool {
	mediaType := MediaType(r.Header)
	return IsHTML(mediaType) || mediaType == "" && strings.HasPrefix(http.DetectContentType(r.Body), "text/html")
}

// IsHTML reports whether a media type is one of HTML's.
func IsHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

// MediaType returns the Content-Type in lower case, without its parameters.
func MediaType(h http.Header) string {
	mediaType, _, _ := strings.Cut(h.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// Likeness is the outcome of comparing two responses.
type Likeness uint8

// The outcomes of a comparison.
const (
	// Unclear means that more of the body is needed, or that none would settle it.
	Unclear Likeness = iota
	Same
	Different
)

// Compare tells whether a and b are the same page. Where they differ in a way
// that could be a nonce, it calls again for a second copy of a, to see which
// words change by themselves. Again returns nil if it has none.
func Compare(a, b *Response, again func() *Response) Likeness {
	if MediaType(a.Header) != MediaType(b.Header) {
		return Different
	}
	if a.Truncated || b.Truncated {
		return compareHeads(a, b)
	}
	if bytes.Equal(a.Body, b.Body) {
		return Same
	}
	fingerprint := NewFingerprint(a)
	if (!isFile(a) || !isFile(b)) && fingerprint.Matches(b) {
		return Same
	}
	second := again()
	switch {
	case second == nil || second.Status != a.Status || second.Truncated:
		return Unclear
	case bytes.Equal(a.Body, second.Body):
		return Different
	case !fingerprint.Learn(second):
		return Unclear
	case fingerprint.Matches(b):
		return Same
	}
	return Different
}

// compareHeads judges bodies past MaxBody by their starts and declared lengths.
func compareHeads(a, b *Response) Likeness {
	length := a.Header.Get("Content-Length")
	switch {
	case length != "" && length == b.Header.Get("Content-Length") && bytes.Equal(a.Body, b.Body):
		return Same
	case isFile(a) && isFile(b), a.Truncated != b.Truncated:
		return Different
	}
	return Unclear
}

// isFile recognises a static file, which neither quotes its URL nor tells the time.
func isFile(r *Response) bool {
	return r.Header.Get("Etag") != "" && r.Header.Get("Last-Modified") != ""
}

// ReadBody sets the body from r, which is in the given Content-Encoding, up to
// a limit on its decoded size.
func (r *Response) ReadBody(encoding string, encoded io.Reader, limit int) error {
	decoded, err := Decode(encoding, encoded)
	if err != nil {
		return err
	}
	if encoding != "" {
		r.Header.Del("Content-Encoding")
		r.Header.Del("Content-Length")
	}
	r.Body, err = io.ReadAll(io.LimitReader(decoded, int64(limit)+1))
	if r.Truncated = len(r.Body) > limit; r.Truncated {
		r.Body = r.Body[:limit]
	}
	return err
}
