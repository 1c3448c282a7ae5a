// Package hold keeps a response back from its client while it is judged.
//
// Holding always ends in the client's favour. The response is released as it is
// when the client's patience or the process's memory runs out, when the handler
// streams, and when the handler fails half-way.
package hold

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
)

const (
	// MaxBody bounds what is held of one response. It is a little past what is compared.
	MaxBody = page.MaxBody + 64<<10
	// DefaultPause is how long a flush is put off. It cannot count at once, since
	// reverse_proxy flushes each piece of any page whose length it does not know.
	DefaultPause = 250 * time.Millisecond
	// leastHold lets a body that is ready be judged even when patience has run out.
	leastHold = 15 * time.Millisecond
)

// Choice is what a judge does with a response that is still being written.
type Choice uint8

// The choices.
const (
	// Keep goes on holding. For a response that is full it means Release.
	Keep Choice = iota
	// Release sends what was held, and lets the rest pass.
	Release
	// Drop lets the handler write the rest into the void. The response cannot be released afterwards.
	Drop
)

// Judge is asked when the status is known, and after each piece of the body.
type Judge func(*Response) Choice

type state uint8

const (
	unanswered state = iota
	holding
	passing
	dropping
)

// Response stands between a handler and its client.
type Response struct {
	Wrapper
	Record
	// Pause is how long the first flush is put off. A judge may change it.
	Pause time.Duration
	// JudgeSize is how many bytes the judge holds for this response, which count toward the limit too.
	JudgeSize int

	judge Judge
	clock *patience.Clock
	// private takes the handler's header changes once the body is held, when a timer
	// may be sending the client's.
	private http.Header

	mu        sync.Mutex
	state     state
	ended     bool
	since     time.Time
	timer     *time.Timer
	flushed   bool
	dropped   int
	claim     claim
	stream    *page.Stream
	compared  int // how much of the body the stream has had
	discarded bool
}

// New returns a writer that holds a response as the judge says. The caller must call [Response.Close].
func New(w http.ResponseWriter, a Allowance, clock *patience.Clock, judge Judge) *Response {
	return &Response{Wrapper: Wrapper{w}, Pause: DefaultPause, judge: judge, clock: clock, claim: claim{Allowance: a}}
}

// Run calls the handler and returns its error. Afterwards, unless [Response.Sent]
// is true, the caller may read the record, and may [Response.Discard] the response.
func (h *Response) Run(handler func(http.ResponseWriter) error) (err error) {
	returned := false
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.state == dropping && !returned {
			// reverse_proxy panics when a write fails, as ours does to end a long body.
			if cause := recover(); cause != nil && cause != any(http.ErrAbortHandler) {
				panic(cause)
			}
		}
		h.end(returned && err == nil)
	}()
	err = handler(h)
	returned = true
	return err
}

func (h *Response) end(succeeded bool) {
	h.StopClock()
	h.ended = true
	switch {
	case h.state == unanswered:
		h.Head = h.ResponseWriter.Header().Clone()
	case h.state == holding && !succeeded:
		h.release()
	case h.state == passing:
		h.sendTrailers()
	}
}

// Sent reports whether the response has gone to the client.
func (h *Response) Sent() bool { return h.state == passing }

// Discard gives up the response, so that the caller can answer in its place. The
// client's header goes back to before, which the caller has copied ahead of the handler.
func (h *Response) Discard(before http.Header) {
	SetHeader(h.ResponseWriter, before)
	h.discarded = true
}

// Close sends a response that is still held and was not discarded, and frees its memory.
func (h *Response) Close() {
	if h.state == holding && !h.discarded {
		h.release()
	}
	h.free()
}

func (h *Response) free() {
	if h.stream != nil {
		h.stream.End()
		h.stream = nil
	}
	h.Body = nil
	h.claim.free()
}

// Header implements [http.ResponseWriter].
func (h *Response) Header() http.Header {
	if h.private != nil {
		return h.private
	}
	return h.ResponseWriter.Header()
}

// WriteHeader implements [http.ResponseWriter].
func (h *Response) WriteHeader(status int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.state == passing, h.state == unanswered && status < http.StatusOK:
		h.ResponseWriter.WriteHeader(status)
	case h.state == unanswered:
		h.begin(status)
	}
}

// begin takes the final status, unless the handler has given one.
func (h *Response) begin(status int) {
	if h.state != unanswered {
		return
	}
	h.Status, h.Head = status, h.ResponseWriter.Header()
	choice := h.judge(h)
	if choice == Keep && (page.IsStream(h.Head) || len(h.Head["Trailer"]) > 0 || !h.claim.growTo(0)) {
		choice = Release
	}
	if choice == Release {
		h.release()
		return
	}
	h.Head = h.Head.Clone()
	h.private = h.Head.Clone()
	if choice == Drop {
		h.state = dropping
		return
	}
	h.state, h.since = holding, time.Now()
	h.timer = time.AfterFunc(max(h.clock.Left(), leastHold), h.giveUp)
}

var errDropped = errors.New("the response has been replaced")

// Write implements [http.ResponseWriter].
func (h *Response) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.begin(http.StatusOK)
	switch h.state {
	case passing:
		return h.ResponseWriter.Write(p)
	case dropping:
		h.dropped += len(p)
		if h.dropped > MaxBody {
			return 0, errDropped
		}
		return len(p), nil
	}
	taken, choice := h.take(p)
	switch choice {
	case Drop:
		h.StopClock()
		h.state = dropping
	case Release:
		h.release()
		n, err := h.ResponseWriter.Write(p[taken:])
		return taken + n, err
	}
	return len(p), nil
}

// take holds as much of a piece as may be held, and asks the judge.
func (h *Response) take(p []byte) (taken int, choice Choice) {
	taken = min(len(p), MaxBody-len(h.Body))
	// The first piece is often all that a judge needs, so it is copied only once it is to be kept.
	isBorrowed, allowed := len(h.Body) == 0, true
	if isBorrowed {
		h.Body = p[:taken]
	} else {
		h.Body, allowed = h.claim.append(h.Body, p[:taken], h.sizeBesideBody())
	}
	if !allowed {
		return 0, Release
	}
	h.Full = taken < len(p)
	choice = h.judge(h)
	switch {
	case choice == Drop:
		h.Body = nil
	case choice == Keep && h.Full:
		choice = Release
	case choice == Keep && !h.keep(isBorrowed):
		choice = Release
	}
	return taken, choice
}

// keep reports whether the limit on memory lets the body be held on.
func (h *Response) keep(isBorrowed bool) bool {
	if !isBorrowed {
		return h.claim.growTo(cap(h.Body) + h.sizeBesideBody())
	}
	body, allowed := h.claim.append(nil, h.Body, h.sizeBesideBody())
	if allowed {
		h.Body = body
	}
	return allowed
}

// release sends what was held, and lets the rest pass. A write that fails shows again in the next.
func (h *Response) release() {
	h.StopClock()
	h.state = passing
	h.ResponseWriter.WriteHeader(h.Status)
	if len(h.Body) > 0 {
		_, _ = h.ResponseWriter.Write(h.Body)
	}
	if h.flushed {
		_ = http.NewResponseController(h.ResponseWriter).Flush()
	}
	if h.ended {
		h.sendTrailers()
	}
	h.free()
}

func (h *Response) sendTrailers() {
	for name, values := range h.private {
		if strings.HasPrefix(name, http.TrailerPrefix) {
			h.ResponseWriter.Header()[name] = values
		}
	}
}

// StopClock counts the time held so far. A judge calls it before it waits for
// something, and must then choose Release or Drop.
func (h *Response) StopClock() {
	if h.timer != nil {
		h.timer.Stop()
		h.timer = nil
		h.clock.Waited(h.since)
	}
}

// giveUp runs on the timer's goroutine, where a panic of an outer writer would end the process.
func (h *Response) giveUp() {
	var err error
	defer page.Recover(&err)
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.ended && h.state == holding {
		h.release()
	}
}

// pieceSize holds the head of most pages.
const pieceSize = 16 << 10

var pieces = sync.Pool{New: func() any { return new([pieceSize]byte) }}

// ReadFrom leaves the rest of a real file to the client's writer, which may use sendfile.
func (h *Response) ReadFrom(r io.Reader) (total int64, err error) {
	for !h.isPassing() {
		piece := pieces.Get().(*[pieceSize]byte)
		copied, err := io.CopyBuffer(onlyWriter{h}, io.LimitReader(r, pieceSize), piece[:])
		pieces.Put(piece)
		total += copied
		if err != nil || copied < pieceSize {
			return total, err
		}
	}
	rest, err := io.Copy(h.ResponseWriter, r)
	return total + rest, err
}

func (h *Response) isPassing() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.begin(http.StatusOK)
	return h.state == passing
}

// Flush implements [http.Flusher].
func (h *Response) Flush() { _ = h.FlushError() }

// FlushError serves [http.ResponseController].
func (h *Response) FlushError() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.begin(http.StatusOK)
	if h.state == passing {
		return http.NewResponseController(h.ResponseWriter).Flush()
	}
	if h.timer != nil && !h.flushed {
		// One response may pass through several holds, whose pauses must not add up.
		h.timer.Reset(max(min(h.Pause-h.clock.SinceFirstFlush(), h.clock.Left()-time.Since(h.since)), leastHold))
	}
	h.flushed = true
	return nil
}

// CouldBe reports whether the body so far could still be a catch-all, as the answer
// for u. It lets a judge release another page at its first different byte.
func (h *Response) CouldBe(c *missing.CatchAll, u canon.URL) bool {
	if h.Status != http.StatusOK || !c.HasType(h.Head) {
		return false
	}
	if len(h.Body) == h.compared {
		return true
	}
	if h.stream == nil {
		h.stream = c.Stream(u, h.Head.Get("Content-Encoding"))
	}
	piece := h.Body[h.compared:]
	h.compared = len(h.Body)
	return h.stream.Write(piece)
}

// Is reports whether the whole response, which has ended, is a catch-all.
func (h *Response) Is(c *missing.CatchAll, u canon.URL) bool {
	if h.stream == nil {
		return c.Matches(h.Page(u))
	}
	return h.CouldBe(c, u) && h.stream.End()
}

func (h *Response) sizeBesideBody() int {
	if h.stream == nil {
		return h.JudgeSize
	}
	return h.JudgeSize + h.stream.Size()
}
