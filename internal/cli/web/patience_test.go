package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
)

func clientOf(t *testing.T, header http.Header, site http.HandlerFunc) *Client {
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	u, _ := canon.Parse(server.URL)
	return New(u, Options{Rate: 1e6, Timeout: time.Minute, Header: header})
}

func TestABusySiteIsAskedAgainWhenItSays(t *testing.T) {
	t.Parallel()
	ready := time.Now().Add(time.Second)
	var requests atomic.Int32
	c := clientOf(t, nil, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		if time.Now().Before(ready) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	if r, err := c.GetPatiently(t.Context(), c.Site); err != nil || r.Status != 200 || requests.Load() > 2 {
		t.Errorf("got %+v, %v after %d requests", r, err, requests.Load())
	}
}

func TestASiteThatStaysBusyIsLeftAlone(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	c := clientOf(t, nil, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	var err error
	for range 2 * maxBusyInARow {
		_, err = c.GetPatiently(t.Context(), c.Site)
	}
	if !errors.Is(err, ErrLeftAlone) || requests.Load() != maxBusyInARow {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]time.Duration{"3": 3 * time.Second, "Mon, 01 Jan 2024 00:01:00 GMT": time.Minute, "soon": 0, "-1": 0, "NaN": 0} {
		if got := retryAfter(http.Header{"Retry-After": {value}, "Date": {"Mon, 01 Jan 2024 00:00:00 GMT"}}, time.Now()); got != want {
			t.Errorf("%q: got %v", value, got)
		}
	}
}

func TestRobotsIsFollowedToAnotherHostWithoutTheUsersHeaders(t *testing.T) {
	t.Parallel()
	other := clientOf(t, nil, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/failing" {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, "User-agent: *\nDisallow: /private", r.Header.Get("X-Token"))
	})
	for path, readable := range map[string]bool{"robots.txt": true, "failing": false} {
		c := clientOf(t, http.Header{"X-Token": {"secret"}}, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other.Site.String()+path, http.StatusMovedPermanently)
		})
		file, err := c.Robots(t.Context(), c.Site)
		if readable && (err != nil || file.Blocks(Agent, "/private") != 2) || !readable && (file != nil || err == nil) {
			t.Errorf("%s: got %v, %v", path, file, err)
		}
	}
}

func TestARedirectLeadsIntoNoNetworkThatTheSiteIsNotOn(t *testing.T) {
	t.Parallel()
	for pair, want := range map[string]bool{
		"192.0.2.1 198.51.100.1": true, "127.0.0.1 ::1": true, "10.0.0.1 10.0.0.2": true,
		"192.0.2.1 127.0.0.1": false, "192.0.2.1 ::ffff:10.0.0.1": false, "192.0.2.1 0.0.0.0": false, "192.0.2.1 100.64.0.1": false, "10.0.0.1 169.254.0.1": false,
	} {
		site, to, _ := strings.Cut(pair, " ")
		if mayLeadTo(netip.MustParseAddr(site), netip.MustParseAddr(to)) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func TestTheUsersHeadersGoToTheNamedHostAlone(t *testing.T) {
	t.Parallel()
	c := New(canon.URL{Scheme: "https", Host: "example.com"}, Options{Header: http.Header{"X-Token": {"secret"}}})
	for address, want := range map[string]string{
		"https://example.com/": "secret", "https://EXAMPLE.com.:443/": "secret", "https://www.example.com/": "", "http://example.com/": "",
	} {
		u, _ := canon.Parse(address)
		if got := c.newRequest(u).Header.Get("X-Token"); got != want {
			t.Errorf("%s: got %q", address, got)
		}
	}
}
