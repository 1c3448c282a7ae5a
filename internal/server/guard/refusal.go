package guard

import (
	"maps"
	"net/http"
	"strconv"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// cacheHeaders would let a cache keep a refusal, or turn it into a 304.
var cacheHeaders = []string{
	"Etag", "Last-Modified", "Expires", "Age", "Accept-Ranges", "Content-Range",
	"Cdn-Cache-Control", "Cloudflare-Cdn-Cache-Control", "Surrogate-Control",
}

// refuse sends a refusal. The body is the page in the encoding that the headers
// of w name. A file, or a page with no body, gets a line of text.
func (v *visit) refuse(w http.ResponseWriter, body []byte) {
	h, status := w.Header(), v.guard.policy.Config().Guard.Status
	if len(body) == 0 || v.guard.IsAsset(v.URL.Path()) {
		body = []byte(strconv.Itoa(status) + " " + http.StatusText(status) + "\n")
		h.Set("Content-Type", "text/plain; charset=utf-8")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Del("Content-Encoding")
	}
	for _, name := range cacheHeaders {
		delete(h, name)
	}
	h.Set("Cache-Control", "no-store")
	h.Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	if !v.head {
		_, _ = w.Write(body) // a client that has gone needs no answer
	}
}

// refuseWith sends a revealed page in place of the response that hid it. The
// headers are the page's own, since a nonce in one must match the body.
func (v *visit) refuseWith(w http.ResponseWriter, r *page.Response) {
	w.Header().Del("Content-Encoding")
	w.Header().Del("Content-Type")
	maps.Copy(w.Header(), r.Header)
	v.refuse(w, r.Body)
}
