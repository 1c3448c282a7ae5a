package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
)

const (
	// ProbeAgent is the User-Agent that names a probe to the origin.
	ProbeAgent = "caddy-canonical-probe"
	// Accept makes a fallback that is meant for browsers answer a probe too.
	Accept = "text/html,*/*;q=0.8"
)

// Fetch sends an anonymous GET, and follows no redirect. It is safe for concurrent use.
type Fetch func(context.Context, canon.URL) (*Response, error)

// ErrRate means that a probe was not sent, because its turn would come too late.
var ErrRate = errors.New("probe_rate is used up")

// IsFault reports whether a status says that the origin cannot answer right now:
// 5xx, 429 or 408. Like a time-out, such an answer proves nothing about a page.
func IsFault(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// ErrFault is wrapped by the error for an answer whose status is a fault.
var ErrFault = errors.New("the origin is failing")

// FetchBoth runs two requests at once. A panic in the second becomes its error.
func FetchBoth(getFirst, getSecond func() (*Response, error)) (first, second *Response, err error) {
	var secondErr error
	var running sync.WaitGroup
	running.Go(func() {
		defer Recover(&secondErr)
		second, secondErr = getSecond()
	})
	first, err = getFirst()
	running.Wait()
	return first, second, cmp.Or(err, secondErr)
}

// Recover turns a panic into an error. A goroutine that reads an origin's answer
// defers it, since a panic there would end the whole server.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}

// PartialOrConditional holds the request headers that can get a client less than the whole page.
var PartialOrConditional = []string{"Range", "If-Range", "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since"}

// IsPartialOrConditional reports whether a request has any of [PartialOrConditional].
func IsPartialOrConditional(h http.Header) bool {
	return slices.ContainsFunc(PartialOrConditional, func(name string) bool { return len(h[name]) > 0 })
}

// MayRenewSession reports whether a response may have replaced a cookie that its request had. That
// request must not be sent again, since the origin may take the old cookie only once.
func MayRenewSession(request, response http.Header) bool {
	return len(request["Cookie"]) > 0 && len(response["Set-Cookie"]) > 0
}
