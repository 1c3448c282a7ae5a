package edge

import (
	"crypto/tls"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// world is an origin with its clients, and with or without the handler between them.
type world struct {
	origin *modelOrigin
	nodes  []*site
	setup  edgeSetup

	mu sync.Mutex
	// balancer picks the node for each request.
	balancer *rand.Rand
	kept     map[string]keptRedirect // by visitor and URL
	// session is in the cookie jar of the member who has one.
	session string
}

// keptRedirect is in a browser's cache.
type keptRedirect struct {
	location string
	isOurs   bool
	until    time.Time
}

// ending is where a visit ended.
type ending struct {
	status       int
	page, member string
	body         string
	// wasMissing reports that the origin's answer for a missing name was on the way.
	wasMissing, gotReferral bool
	trail                   []string
	// ourHops counts the redirects that were not the origin's, and firstStatus is the status of the first answer.
	ourHops, firstStatus int
}

const browserHops = 20

func (e ending) loops() bool { return len(e.trail) > browserHops }

// visit follows redirects to the end, as a browser or a script would.
func (w *world) visit(e errand) ending {
	var end ending
	for u, _ := url.Parse(e.address()); !end.loops(); {
		end.trail = append(end.trail, u.String())
		key := e.Who.Name + u.String()
		w.mu.Lock()
		next := w.kept[key]
		w.mu.Unlock()
		if !time.Now().Before(next.until) {
			h := w.send(e, u, &end)
			next = keptRedirect{h.Get("Location"), h.Get("X-Page") == "", time.Now().Add(redirectLife)}
			if next.location == "" {
				break
			}
			if e.Who.isBrowser && !strings.Contains(h.Get("Cache-Control"), "no-store") {
				w.mu.Lock()
				w.kept[key] = next
				w.mu.Unlock()
			}
		}
		if next.isOurs {
			end.ourHops++
		}
		u, _ = u.Parse(next.location)
	}
	return end
}

// send makes one request, notes its answer, and returns the header of that.
func (w *world) send(e errand, u *url.URL, end *ending) http.Header {
	w.mu.Lock()
	node, r := pick(w.balancer, w.nodes...), w.request(e, u)
	w.mu.Unlock()
	recorder := httptest.NewRecorder()
	node.ServeHTTP(recorder, r)

	response := recorder.Result()
	h := response.Header
	end.status, end.page, end.member, end.body = response.StatusCode, h.Get("X-Page"), h.Get("X-Member"), ""
	if decoded, err := page.Decode(h.Get("Content-Encoding"), response.Body); err == nil {
		body, _ := io.ReadAll(decoded) // a body that is cut short fails the comparison
		end.body = string(body)
		_ = decoded.Close()
	}
	end.wasMissing = end.wasMissing || h.Get("X-Missing") != ""
	if end.firstStatus == 0 {
		end.firstStatus = end.status
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, cookie := range response.Cookies() {
		end.gotReferral = end.gotReferral || cookie.Name == "referral"
		if cookie.Name == "session" && e.Who.Name == "alice" {
			w.session = cookie.Value
		}
	}
	return h
}

func (w *world) request(e errand, u *url.URL) *http.Request {
	h := http.Header{"User-Agent": {e.Who.Agent}, "Accept-Encoding": {"gzip"}}
	switch {
	case e.Who.Credential != "":
		h.Set(e.Who.Credential, e.Who.Member)
	case e.Who.Member != "":
		h.Set("Cookie", "session="+w.session)
	}
	switch e.Partial {
	case "Range":
		h.Set("Range", "bytes=0-9")
	case "If-None-Match":
		h.Set("If-None-Match", `"guide", "shell"`)
	}
	r := &http.Request{
		Method: e.Method, Host: u.Host, RequestURI: u.RequestURI(), URL: &url.URL{Path: u.Path, RawPath: u.RawPath, RawQuery: u.RawQuery},
		Header: h, RemoteAddr: e.Who.Name,
	}
	if w.setup.BehindProxy {
		h.Set("X-Forwarded-Proto", u.Scheme)
	} else if u.Scheme == "https" {
		r.TLS = &tls.ConnectionState{}
	}
	return r
}
