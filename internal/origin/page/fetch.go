package page

import (
	"context"
	"errors"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/canon"
)

const (
	// ProbeAgent is the User-Agent that names a probe to the origin.
	ProbeAgent = "caddy-canonical-probe"
	// Accept makes a fallback that is meant for browsers answer a probe too.
	Accept = "text/html,*/*;q=0.8"
)

// Fetch sends an anonymous GET, and follows no redirect.
type Fetch func(context.Context, canon.URL) (*Response, error)

// ErrRate means that a probe was not sent, because its turn would come too late.
var ErrRate = errors.New("probe_rate is used up")

// IsFault reports whether a status says that the origin cannot answer right now:
// 5xx, 429 or 408. Like a time-out, such an answer proves nothing about a page.
func IsFault(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}
