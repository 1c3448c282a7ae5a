// Package missing learns what a site answers for a name that cannot exist.
package missing

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// CatchAll is what a site answers, with 200, for a path that cannot exist. A nil
// one matches nothing.
type CatchAll struct {
	// Sample is one such answer.
	Sample      *page.Response
	Fingerprint *page.Fingerprint
	Fixed       bool // whether it is the same bytes for every path
}

// Scope is where a catch-all holds.
type Scope struct {
	// Base has an empty target for a whole site, or a first segment such as "/app".
	Base canon.URL
	// Slash reports that paths end in a slash.
	Slash bool
}

// random returns a URL in the scope. Its words are lower-case letters, which no
// rule moves and nobody takes for a secret.
func (s Scope) random(segments int) canon.URL {
	path := []byte(s.Base.Target)
	for range segments {
		path = append(path, '/')
		for range 8 + segments {
			path = append(path, byte('a'+rand.IntN(26)))
		}
	}
	if s.Slash {
		path = append(path, '/')
	}
	s.Base.Target = string(path)
	return s.Base
}

var errFault = errors.New("the origin is failing")

func (s Scope) sample(ctx context.Context, fetch page.Fetch, segments int) (*page.Response, error) {
	r, err := fetch(ctx, s.random(segments))
	if err == nil && page.IsFault(r.Status) {
		err = errFault
	}
	return r, err
}

// Learn finds the scope's catch-all, which is nil if there is none. It takes one
// probe where the answer is one of those expected, and otherwise two at different
// depths, so that only a page that is the same for any path counts.
func (s Scope) Learn(ctx context.Context, fetch page.Fetch, expected ...*CatchAll) (*CatchAll, error) {
	first, err := s.sample(ctx, fetch, 4)
	if err != nil || !couldBeCatchAll(first) {
		return nil, err
	}
	for _, c := range expected {
		if c.Matches(first) {
			return c, nil
		}
	}
	second, err := s.sample(ctx, fetch, 5)
	if err != nil || !couldBeCatchAll(second) || first.Unhandled != second.Unhandled {
		return nil, err
	}
	c := &CatchAll{Sample: first, Fingerprint: page.NewRandomFingerprint(first), Fixed: bytes.Equal(first.Body, second.Body)}
	if !c.Fingerprint.Learn(second) {
		return nil, nil
	}
	return c, nil
}

func couldBeCatchAll(r *page.Response) bool {
	if r.Unhandled {
		return true
	}
	body := bytes.TrimSpace(r.Body)
	isJSON := len(body) > 0 && (body[0] == '{' || body[0] == '[') && json.Valid(body)
	return r.Status == http.StatusOK && !r.Truncated && IsPage(r.Header) && !isJSON && (len(body) > 0 || page.MediaType(r.Header) != "")
}

// IsPage reports whether headers leave room for a page of HTML or plain text.
func IsPage(h http.Header) bool {
	mediaType := page.MediaType(h)
	disposition := h.Get("Content-Disposition")
	return (mediaType == "" || mediaType == "text/plain" || page.IsHTML(mediaType)) &&
		(disposition == "" || disposition[0]|0x20 == 'i') && len(h["Trailer"]) == 0
}

// Matches reports whether a whole response is the catch-all.
func (c *CatchAll) Matches(r *page.Response) bool {
	if c == nil || r.Status != http.StatusOK || r.Unhandled != c.Sample.Unhandled {
		return false
	}
	return r.Unhandled || c.HasType(r.Header) && c.Fingerprint.Matches(r)
}

func (c *CatchAll) HasType(h http.Header) bool {
	return !c.Sample.Unhandled && IsPage(h) && page.MediaType(h) == page.MediaType(c.Sample.Header)
}

func (c *CatchAll) Size() int {
	const headers = 1024
	if c == nil {
		return 0
	}
	return headers + c.Fingerprint.Size()
}
