// Package page tells whether two responses are the same page.
//
// Two bodies are the same page when they agree byte for byte, apart from
// timestamps, nonces and places where each quotes its own URL. A page that
// writes its parts in a random order is compared part by part. There is no
// similarity score, so one changed word in a heavy template is another page.
package page

import (
	"hash/maphash"
	"io"
	"net/http"
	"slices"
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
	// FromErrorRoutes reports that a handler failed, and Caddy's error routes wrote this response.
	FromErrorRoutes bool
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

// ReadBody sets the body from r, which is in the given Content-Encoding, up to
// a limit on its decoded size.
func (r *Response) ReadBody(encoding string, encoded io.Reader, limit int) error {
	decoded, err := Decode(encoding, encoded)
	if err != nil {
		return err
	}
	defer decoded.Close()
	if encoding != "" {
		r.Header.Del("Content-Encoding")
		r.Header.Del("Content-Length")
	}
	r.Body, err = io.ReadAll(io.LimitReader(decoded, int64(limit)+1))
	r.Truncated = len(r.Body) > limit
	if r.Truncated {
		r.Body = r.Body[:limit]
	}
	return err
}

// Size returns about how many bytes the response holds, its headers included.
func (r *Response) Size() int {
	const fields, perHeader = 400, 100
	size := fields + len(r.URL.Host) + len(r.URL.Target) + cap(r.Body)
	for name, values := range r.Header {
		for _, value := range values {
			size += perHeader + len(name) + len(value)
		}
	}
	return size
}

// CookieNames returns the names of the cookies that the response sets.
func (r *Response) CookieNames() []string {
	var names []string
	for _, line := range r.Header["Set-Cookie"] {
		name, _, _ := strings.Cut(line, "=")
		names = append(names, strings.Clone(strings.TrimSpace(name)))
	}
	return names
}

// IsStream reports whether headers announce a body that is sent as things happen.
func IsStream(h http.Header) bool {
	mediaType := MediaType(h)
	return slices.Contains(streamTypes, mediaType) || strings.HasPrefix(mediaType, "application/grpc") ||
		strings.EqualFold(h.Get("X-Accel-Buffering"), "no") && !IsHTML(mediaType)
}

var streamTypes = []string{
	"text/event-stream", "multipart/x-mixed-replace", "application/x-ndjson", "application/jsonl", "application/json-seq", "application/stream+json",
}

var hashSeed = maphash.MakeSeed()

// Hash returns a hash of the whole body, or 0 if only its start was read.
func (r *Response) Hash() uint64 {
	if r.Truncated {
		return 0
	}
	return maphash.Bytes(hashSeed, r.Body)
}

// BareETag returns an ETag without what nginx and Caddy add when they compress.
func BareETag(h http.Header) string {
	etag := strings.Trim(strings.TrimPrefix(h.Get("Etag"), "W/"), `"`)
	for _, encoding := range []string{"-gzip", "-zstd", "-br"} {
		etag = strings.TrimSuffix(etag, encoding)
	}
	return etag
}
