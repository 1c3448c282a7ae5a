package edge

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// modelOrigin is a running origin, whose link is used up by its first GET. It tells the
// test what it served in headers, which are there after a HEAD too: X-Page names the page,
// X-Member the client that it recognised, and X-Missing marks its answer for a missing name.
type modelOrigin struct {
	*model
	mu                 sync.Mutex
	deployed, linkUsed bool
	requests, probes   int
	// session is the one good cookie of the member who has one.
	session string
	// leak describes a probe that carried something of a client's.
	leak string
	// wroteWordAsNonce reports a nonce without a digit, which nobody can tell from a changed word.
	wroteWordAsNonce atomic.Bool
}

const firstSession = "0"

func (o *modelOrigin) serve(w http.ResponseWriter, r *http.Request) error {
	time.Sleep(o.Latency)
	// Writing may wait for probes, so it is done without the lock.
	answer := httptest.NewRecorder()
	o.answer(answer, r)
	if o.ErrorRoutes && answer.Header().Get("X-Missing") != "" {
		for _, name := range []string{"Set-Cookie", "X-Member", "Vary"} {
			w.Header()[name] = answer.Header()[name]
		}
		return errNotFound
	}
	o.send(w, r, answer)
	return nil
}

func (o *modelOrigin) serveError(w http.ResponseWriter, r *http.Request) {
	answer := httptest.NewRecorder()
	o.serveMissing(answer, r)
	o.send(w, r, answer)
}

func (o *modelOrigin) send(w http.ResponseWriter, r *http.Request, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	if r.Method == http.MethodHead {
		return
	}
	if o.FlushPause > 0 && answer.Body.Len() > 0 {
		_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2))
		_ = http.NewResponseController(w).Flush()
		time.Sleep(o.FlushPause)
	}
	_, _ = w.Write(answer.Body.Bytes())
}

// recognise returns the member that a request comes from, and sets the session's cookie.
func (o *modelOrigin) recognise(w http.ResponseWriter, r *http.Request) string {
	member := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key")
	cookie, _ := r.Cookie("session")
	isSignedIn := cookie != nil && cookie.Value == o.session
	switch {
	case isSignedIn && o.Sessions == "rotated":
		o.session = fmt.Sprint(o.requests)
		w.Header().Add("Set-Cookie", "session="+o.session)
	case isSignedIn && o.Sessions == "set":
		w.Header().Add("Set-Cookie", "session="+o.session)
	case o.Sessions != "":
		w.Header().Add("Set-Cookie", "session=guest")
	}
	if isSignedIn {
		return "alice"
	}
	return member
}

func (o *modelOrigin) answer(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.requests++
	isProbe, member := r.UserAgent() == page.ProbeAgent, o.recognise(w, r)
	path, _, _ := strings.Cut(r.RequestURI, "?")
	if isProbe {
		o.probes++
		if member != "" || r.URL.RawQuery != "" {
			o.leak = fmt.Sprint(r.RequestURI, r.Header)
		}
	}
	w.Header().Set("X-Member", member)
	switch o.Audience {
	case "members who vary":
		w.Header().Set("Vary", "Cookie, Authorization, X-Api-Key")
	case "phones":
		w.Header().Set("Vary", "Accept-Encoding, User-Agent")
	}
	switch {
	case isProbe && o.ProbeFault != 0 && o.probes%3 == 1:
		w.WriteHeader(o.ProbeFault)
	case o.InsistsOnHost != "" && !strings.HasPrefix(r.Host, o.InsistsOnHost):
		o.redirect(w, "//"+o.InsistsOnHost+r.Host+r.RequestURI, http.StatusMovedPermanently)
	case isProbe && o.Audience == "but probes":
		o.write(w, r, "challenge", "")
	case path == "/" || path == "/login" || path == "/login/":
		o.write(w, r, "lobby", "")
	case path == elsewhere:
		o.write(w, r, "team", "")
	case o.Links[path] != "":
		o.serveLink(w, r, o.Links[path])
	case path == o.ItemAt && r.URL.Query().Has("id"):
		o.write(w, r, "item", "")
	default:
		o.serveResource(w, r, path, member)
	}
}

func (o *modelOrigin) serveResource(w http.ResponseWriter, r *http.Request, path, member string) {
	a := o.releaseFor(r.UserAgent(), member, o.deployed)[path]
	switch {
	case a == "":
		o.serveMissing(w, r)
	case a == denied:
		w.WriteHeader(http.StatusUnauthorized)
	case a.redirects():
		o.redirect(w, withQueryOf(r, string(a)), http.StatusMovedPermanently)
	default:
		if path == o.ReferralAt {
			w.Header().Add("Set-Cookie", "referral=1")
		}
		if o.Audience != "members" && a != "special" {
			member = ""
		}
		o.write(w, r, string(a), member)
	}
}

func (o *modelOrigin) serveLink(w http.ResponseWriter, r *http.Request, a answer) {
	switch {
	case a.redirects():
		o.redirect(w, withQueryOf(r, string(a)), http.StatusMovedPermanently)
	case o.linkUsed:
		o.write(w, r, "expired", "")
	default:
		o.linkUsed = r.Method == http.MethodGet
		o.write(w, r, string(a), "")
	}
}

func (o *modelOrigin) serveMissing(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Missing", "yes")
	switch path, _, _ := strings.Cut(r.RequestURI, "?"); o.Missing {
	case "home":
		o.redirect(w, "/", http.StatusFound)
	case "login":
		o.redirect(w, "/login?next="+path, http.StatusFound)
	case "shell", "form":
		o.write(w, r, o.Missing, "")
	case "403":
		w.WriteHeader(http.StatusForbidden)
	case "410":
		w.WriteHeader(http.StatusGone)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func withQueryOf(r *http.Request, path string) string {
	if r.URL.RawQuery == "" {
		return path
	}
	return path + "?" + r.URL.RawQuery
}

func (o *modelOrigin) redirect(w http.ResponseWriter, location string, status int) {
	w.Header().Set("Location", location)
	w.Header().Set("X-Page", "the origin's redirect")
	if !o.BrowsersKeepRedirect || status == http.StatusFound {
		w.Header().Set("Cache-Control", "no-store")
	}
	w.WriteHeader(status)
}

func (o *modelOrigin) write(w http.ResponseWriter, r *http.Request, name, member string) {
	w.Header().Set("Content-Type", "text/html")
	w.Header().Set("X-Page", name)
	body := "<html><head><title>" + name + "</title>"
	if o.Tag != "" && name == "guide" {
		body += `<link rel="canonical" href="` + o.Tag + `">`
	}
	if o.Nonce {
		nonce := fmt.Sprintf("k%xz", 7919*nonces.Add(1))
		if !strings.ContainsAny(nonce, "0123456789") {
			o.wroteWordAsNonce.Store(true)
		}
		body += `<meta name="x" content="` + nonce + `">`
	}
	body += "</head><body><main>the " + name + " page " + member + "</main></body></html>"
	switch {
	case o.Gzip && r.Header.Get("Accept-Encoding") == "gzip" && r.Header.Get("Range") == "":
		w.Header().Set("Content-Encoding", "gzip")
		packed, _ := gzip.NewWriterLevel(w, gzip.StatelessCompression) // that level is valid
		_, _ = io.WriteString(packed, body)
		_ = packed.Close()
	case o.ETags:
		w.Header().Set("Etag", `"`+name+member+`"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	default:
		_, _ = io.WriteString(w, body)
	}
}

var nonces atomic.Int64
