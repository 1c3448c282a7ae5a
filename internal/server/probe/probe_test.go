package probe

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

func get(t *testing.T, handler http.HandlerFunc) (*page.Response, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	return Entrance{Routes: handler}.Get(ctx, canon.URL{Scheme: "https", Host: "example.com", Target: "/a%2Fb|"})
}

func TestProbeIsMarkedAndKeepsItsPath(t *testing.T) {
	r, err := get(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		if Is(r) && r.TLS != nil {
			_, _ = io.WriteString(w, r.Host+r.URL.RequestURI())
		}
	})
	if err != nil || !r.OK() || string(r.Body) != "example.com/a%2Fb%7C" {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestMisbehavingHandlers(t *testing.T) {
	if r, err := get(t, func(http.ResponseWriter, *http.Request) {}); err != nil || !r.Unhandled {
		t.Errorf("silent: %+v, %v", r, err)
	}
	if _, err := get(t, func(http.ResponseWriter, *http.Request) { panic("boom") }); !errors.Is(err, errAborted) {
		t.Errorf("panic: %v", err)
	}
	if _, err := get(t, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("hang: %v", err)
	}
	r, err := get(t, func(w http.ResponseWriter, _ *http.Request) {
		for {
			if _, err := w.Write(make([]byte, 5000)); err != nil {
				panic(http.ErrAbortHandler)
			}
		}
	})
	if err != nil || !r.Truncated || len(r.Body) != page.MaxBody {
		t.Errorf("endless: %v", err)
	}
}
