package probe

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/page"
)

func get(t *testing.T, handler http.HandlerFunc) (*page.Response, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	return Entrance{Server: handler}.Get(ctx, canon.URL{Scheme: "https", Host: "example.com", Target: "/a%2Fb|"})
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

func TestLooksSecret(t *testing.T) {
	for path, want := range map[string]bool{
		"/confirm/123E4567-e89b-12d3-a456-426614174000": true,
		"/r/a1b2c3d4e5f6g7h8i9j0/":                      true,
		"/r/a1b2c3d4e5f6g7h8i9j":                        false,
		"/donaudampfschifffahrtsgesellschaft":           false,
		"/123456789012345678901234":                     false,
		"/blog/2024-01-05-ten-things-about-http2":       false,
	} {
		if got := LooksSecret(path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
