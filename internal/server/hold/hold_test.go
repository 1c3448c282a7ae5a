package hold

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/server/patience"
)

func keep(*Response) Choice { return Keep }

// held starts to hold a response for a client that has a header of its own already.
func held(limit int64, judge Judge) (*Response, *httptest.ResponseRecorder) {
	client := httptest.NewRecorder()
	client.Header().Set("Site", "1")
	return New(client, Allowance{Memory: &Memory{}, Limit: limit}, &patience.Clock{}, judge), client
}

func writing(body string) func(http.ResponseWriter) error {
	return func(w http.ResponseWriter) error {
		w.Header().Set("Origin", "1")
		_, err := io.Copy(w, strings.NewReader(body))
		w.Header().Set(http.TrailerPrefix+"Sum", "42")
		return err
	}
}

func TestAHeldResponseIsSentWholeOrLeavesNoTrace(t *testing.T) {
	h, client := held(1<<20, keep)
	if err := h.Run(writing("page")); err != nil || h.Sent() || client.Body.Len() > 0 {
		t.Fatalf("sent early: %v", err)
	}
	h.Close()
	if r := client.Result(); client.Body.String() != "page" || r.Header.Get("Origin") != "1" || r.Trailer.Get("Sum") != "42" {
		t.Errorf("got %q with %v and %v", client.Body, r.Header, r.Trailer)
	}

	h, client = held(1<<20, keep)
	before := client.Header().Clone()
	_ = h.Run(writing("page"))
	h.Discard(before)
	h.Close()
	if client.Body.Len() > 0 || len(client.Header()) != 1 || h.claim.Memory.Used() != 0 {
		t.Errorf("left %q, %v and %d bytes", client.Body, client.Header(), h.claim.Memory.Used())
	}
}

func TestWhatCannotBeHeldIsServed(t *testing.T) {
	for name, c := range map[string]struct {
		limit int64
		size  int
	}{"past the process's bound": {64 << 10, 100 << 10}, "with no memory at all": {1, 10}, "past one response's bound": {1 << 30, 2 * MaxBody}} {
		h, client := held(c.limit, keep)
		body := strings.Repeat("0123456789", c.size/10)
		if err := h.Run(writing(body)); err != nil || !h.Sent() || client.Body.String() != body || h.claim.Memory.Used() != 0 {
			t.Errorf("%s: %v, %d of %d bytes", name, err, client.Body.Len(), len(body))
		}
	}
}

func TestHoldingEndsInTime(t *testing.T) {
	for name, c := range map[string]struct {
		mediaType string
		flushes   bool
		want      time.Duration
	}{"a slow body": {"text/html", false, patience.Limit}, "a flush": {"text/html", true, DefaultPause}, "a stream": {"text/event-stream", false, 0}} {
		synctest.Test(t, func(t *testing.T) {
			h, _ := held(1<<20, keep)
			_ = h.Run(func(w http.ResponseWriter) error {
				w.Header().Set("Content-Type", c.mediaType)
				_, _ = io.WriteString(w, "start")
				if c.flushes {
					h.Flush()
				}
				time.Sleep(time.Minute)
				return nil
			})
			if waited := patience.Limit - h.clock.Left(); !h.Sent() || waited != c.want {
				t.Errorf("%s: held for %v", name, waited)
			}
		})
	}
}

func TestAHandlerThatFailsHalfWayHasItsBytesSent(t *testing.T) {
	h, client := held(1<<20, keep)
	err := h.Run(func(w http.ResponseWriter) error {
		_, _ = io.WriteString(w, "half")
		return errors.New("broken")
	})
	if err == nil || client.Body.String() != "half" {
		t.Errorf("got %q, %v", client.Body, err)
	}
}

func TestADroppedResponseEndsAnEndlessProxy(t *testing.T) {
	h, client := held(1<<20, func(*Response) Choice { return Drop })
	_ = h.Run(func(w http.ResponseWriter) error {
		for {
			if _, err := w.Write(make([]byte, 32<<10)); err != nil {
				panic(http.ErrAbortHandler)
			}
		}
	})
	if h.Sent() || client.Body.Len() > 0 {
		t.Errorf("the client got %d bytes", client.Body.Len())
	}
}

func TestACopyKeepsTheStartAndPassesAll(t *testing.T) {
	client := httptest.NewRecorder()
	c := NewCopy(client, Allowance{Memory: &Memory{}, Limit: 1 << 20}, func(int, http.Header) int { return 4 })
	_, err := c.ReadFrom(strings.NewReader("0123456789"))
	if err != nil || string(c.Body) != "0123" || !c.Full || client.Body.String() != "0123456789" {
		t.Errorf("kept %q, sent %q, %v", c.Body, client.Body, err)
	}
}

type pusher struct {
	http.ResponseWriter
	pushed string
}

func (p *pusher) Push(target string, _ *http.PushOptions) error {
	p.pushed = target
	return nil
}

func TestPushReachesTheClient(t *testing.T) {
	client := &pusher{ResponseWriter: httptest.NewRecorder()}
	var w http.ResponseWriter = New(client, Allowance{}, nil, keep)
	if err := w.(http.Pusher).Push("/a.css", nil); err != nil || client.pushed != "/a.css" {
		t.Errorf("pushed %q, %v", client.pushed, err)
	}
}

func TestAHandlerThatLooksForAHijackerFindsOne(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := Wrapper{w}.Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 204 No Content\r\n\r\n")
	}))
	defer server.Close()
	r, err := http.Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Body.Close()
	if r.StatusCode != http.StatusNoContent {
		t.Errorf("got %d", r.StatusCode)
	}
}
