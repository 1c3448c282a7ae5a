package guard

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
)

const (
	// maxHeld bounds the bytes that are held back or copied for one response.
	maxHeld = 2 * page.MaxBody
	// maxPause is how long a flush may wait. It cannot count at once, since
	// reverse_proxy flushes each piece of any chunked page.
	maxPause = time.Second
)

// Watcher stands between a suspect's handler and its client.
type Watcher interface {
	http.ResponseWriter
	// Finish must be called once the handler has ended, in whatever way. It reports
	// whether it sent a refusal, which then replaces the handler's error.
	Finish(Ending) bool
}

// Ending is how a handler ended.
type Ending uint8

// The endings.
const (
	// Failed is a panic, or any error but NotFound.
	Failed Ending = iota
	// Returned is no error.
	Returned
	// NotFound is an error with status 404.
	NotFound
)

type gateState uint8

const (
	unanswered gateState = iota
	holding
	passing
	refused
)

// gate holds a response back for as long as it could be the catch-all.
type gate struct {
	visit
	client http.ResponseWriter
	// private takes the handler's header changes once the body is held, when the
	// timer may be sending the client's. Only the handler's goroutine uses it.
	private http.Header

	mu     sync.Mutex
	state  gateState
	stream *page.Stream
	held   []byte
	timer  *time.Timer
}

// Enforce returns a watcher that refuses the catch-all.
func (g *Guard) Enforce(w http.ResponseWriter, v Visit) Watcher {
	return &gate{visit: g.newVisit(v), client: w}
}

func (g *gate) Unwrap() http.ResponseWriter { return g.client }

func (g *gate) Header() http.Header {
	if g.private != nil {
		return g.private
	}
	return g.client.Header()
}

func (g *gate) caller() *probe.Caller {
	return &probe.Caller{Entrance: g.Entrance, Context: g.Request.Context()}
}

func (g *gate) WriteHeader(status int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.state == passing, g.state == unanswered && status < http.StatusOK:
		g.client.WriteHeader(status)
	case g.state == unanswered:
		g.answer(status)
	}
}

func (g *gate) answer(status int) {
	h := g.client.Header()
	if shows := g.shows(status, h); shows != noPage {
		c := g.caller()
		catchAll := g.guard.catchAll(c, g.URL, false)
		if shows == wholePage && catchAll != nil && catchAll.HasType(h) {
			g.state, g.private = holding, h.Clone()
			g.stream = catchAll.Fingerprint.Stream(g.URL, h.Get("Content-Encoding"))
			return
		}
		if shows == hiddenPage && couldHide(catchAll, status, h) {
			if r := g.reveal(c, catchAll, h); r != nil {
				g.state = refused
				g.refuseWith(g.client, r)
				return
			}
		}
		g.doubt()
	}
	g.state = passing
	g.client.WriteHeader(status)
}

// begin sends the status that a write implies, and returns the state after it.
func (g *gate) begin() gateState {
	if g.state == unanswered {
		g.answer(http.StatusOK)
	}
	return g.state
}

func (g *gate) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch g.begin() {
	case refused:
		return len(p), nil
	case holding:
		if len(g.held)+len(p) <= maxHeld && g.stream.Write(p) {
			g.held = append(g.held, p...)
			return len(p), nil
		}
		g.release()
	}
	return g.client.Write(p)
}

// release sends what was held, and lets the rest pass. A failed write shows again in the next.
func (g *gate) release() {
	g.stream.End()
	g.state = passing
	g.client.WriteHeader(http.StatusOK)
	if len(g.held) > 0 {
		_, _ = g.client.Write(g.held)
	}
	g.held = nil
	g.doubt()
}

// ReadFrom leaves the rest of a real file to the client's writer, which may use sendfile.
func (g *gate) ReadFrom(r io.Reader) (n int64, err error) {
	for {
		g.mu.Lock()
		state := g.begin()
		g.mu.Unlock()
		if state == passing {
			rest, err := io.Copy(g.client, r)
			return n + rest, err
		}
		const piece = 8 << 10
		copied, err := io.Copy(struct{ io.Writer }{g}, io.LimitReader(r, piece))
		if n += copied; err != nil || copied < piece {
			return n, err
		}
	}
}

func (g *gate) Flush() { _ = g.FlushError() }

func (g *gate) FlushError() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch g.begin() {
	case passing:
		return http.NewResponseController(g.client).Flush()
	case holding:
		if g.timer == nil {
			g.timer = time.AfterFunc(maxPause, g.giveUp)
		}
	}
	return nil
}

func (g *gate) giveUp() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.state == holding {
		g.release()
		_ = http.NewResponseController(g.client).Flush()
	}
}

func (g *gate) Finish(ending Ending) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.timer != nil {
		g.timer.Stop()
	}
	switch {
	case g.state == holding && ending == Returned && g.stream.End():
		g.state = refused
		g.refuse(g.client, g.held)
	case g.state == holding:
		g.release()
		if g.timer != nil {
			_ = http.NewResponseController(g.client).Flush() // the handler did, and trailers depend on it
		}
	case g.state == unanswered && ending == Returned:
		if catchAll := g.guard.catchAll(g.caller(), g.URL, true); catchAll != nil && catchAll.Sample.Unhandled {
			g.state = refused
			g.refuse(g.client, nil)
		}
	case g.state == unanswered && ending == NotFound && g.ErrorRoutes:
		// The error routes run outside the guard, and may hold the fallback.
		c := g.caller()
		if catchAll := g.guard.catchAll(c, g.URL, true); catchAll != nil {
			if r := g.reveal(c, catchAll, nil); r != nil {
				g.state = refused
				g.refuseWith(g.client, r)
			}
		}
	}
	for name, values := range g.private {
		if g.state == passing && strings.HasPrefix(name, http.TrailerPrefix) {
			g.client.Header()[name] = values
		}
	}
	return g.state == refused
}
