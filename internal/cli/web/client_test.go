package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
)

func TestClientSendsRawBytesToItsOwnSiteAlone(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, r.RequestURI) }))
	defer site.Close()
	c := New(canon.URL{Scheme: "http", Host: "example.com", Target: "/"}, Options{ConnectTo: site.Listener.Addr().String(), Rate: 1e6, Timeout: time.Minute})
	for _, u := range []canon.URL{
		{Host: "example.com", Target: "/a/../%7e%2f//b?"}, {Host: "EXAMPLE.com.:80", Target: "//a/./%61?b=%"}, {Host: "www.example.com", Target: "/"},
	} {
		u.Scheme = "http"
		if r, err := c.Get(t.Context(), u); err != nil || string(r.Body) != u.Host+u.Target {
			t.Errorf("%s: got %+v, %v", u, r, err)
		}
	}
	for _, host := range []string{"example.net", "a.example.com", "example.com:81", "example.com.example.net", ""} {
		if _, err := c.Get(t.Context(), canon.URL{Scheme: "http", Host: host, Target: "/"}); !errors.Is(err, ErrOffSite) {
			t.Errorf("%q: got %v", host, err)
		}
	}
}
