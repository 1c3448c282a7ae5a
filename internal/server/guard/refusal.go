package guard

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
)

// isNavigation reports whether a browser is going to show the response as a page.
func isNavigation(h http.Header) bool {
	if mode := h.Get("Sec-Fetch-Mode"); mode != "" {
		return mode == "navigate"
	}
	// Browsers send no Sec-Fetch-Mode over plain HTTP.
	return h.Get("Sec-Fetch-Dest") == "document" || strings.Contains(h.Get("Accept"), "text/html")
}

// refuse sends a refusal. The body is the page, in the encoding that the headers
// of w name, so that an app still starts for a person. Whoever wanted a file gets
// a line of text.
func (v *visit) refuse(w http.ResponseWriter, body []byte) {
	h, status := w.Header(), v.guard.config.Status
	wantsFile := v.isSubresource || v.guard.IsAsset(v.URL.Path()) && !v.isNavigation
	if len(body) == 0 || wantsFile {
		body = []byte(strconv.Itoa(status) + " " + http.StatusText(status) + "\n")
		h.Set("Content-Type", "text/plain; charset=utf-8")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Del("Content-Encoding")
	}
	sendRefusal(w, status, body, v.isHead)
}

func sendRefusal(w http.ResponseWriter, status int, body []byte, isHead bool) {
	h := w.Header()
	hold.ForbidCaching(h)
	h.Del("Accept-Ranges")
	h.Del("Content-Range")
	h.Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	if !isHead {
		_, _ = w.Write(body) // a client that has gone needs no answer
	}
}
