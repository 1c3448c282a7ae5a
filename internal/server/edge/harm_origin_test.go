package edge

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
)

// The origins of the property test have one resource, which may answer under each of these paths.
const (
	bare       = "/docs/caf%C3%A9"
	slashed    = bare + "/"
	indexed    = bare + "/index.html"
	capital    = "/docs/Caf%C3%A9"
	decomposed = "/docs/cafe%CC%81/"
	scripted   = "/index.php" + slashed
	alias      = "/category/cafe/"
	// elsewhere is another page, to which the resource may have moved.
	elsewhere = "/team/"
)

var spellings = []string{bare, slashed, indexed, capital, capital + "/", decomposed, scripted, bare + ",", alias}

// answer is what one path gets: nothing, a page's name, "denied", or a path to redirect to.
type answer string

const denied answer = "denied"

func (a answer) redirects() bool { return strings.HasPrefix(string(a), "/") }

// release says what each spelling answers.
type release map[string]answer

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// drawRelease gives each spelling one of the pages, or nothing, or a redirect to a spelling that has one.
func drawRelease(random *rand.Rand, answers ...answer) release {
	home := pick(random, bare, slashed, slashed, indexed, capital+"/")
	r := release{home: answers[0]}
	for _, path := range spellings {
		if path != home {
			r[path] = pick(random, answers[0], pick(random, answers...), "", answer(home))
		}
	}
	return r
}

// model describes an origin. It never changes.
type model struct {
	// Missing is what a name that does not exist gets.
	Missing string
	// Audience says who gets Special in place of Public: nobody, "members" behind a
	// wall, "members who vary", "phones", or everybody "but probes", which get a challenge.
	Audience        string
	Public, Special release
	// Later replaces Public half-way, if it is set.
	Later release
	// ItemAt is a spelling that gives another page for ?id=3, where it has none without.
	ItemAt string
	// ReferralAt is a spelling whose visit sets a cookie of its own.
	ReferralAt string
	// Link is a one-time link, and Links says how its spellings answer.
	Link                 string
	Links                release
	Tag                  string // the path that the resource's pages name as canonical
	SessionCookie, Nonce bool
	Latency              time.Duration
	ProbeFault           int // the status that some probes get
	InsistsOnHost        string
}

func drawModel(random *rand.Rand) *model {
	m := &model{
		Missing:       pick(random, "404", "404", "404", "410", "403", "home", "login", "shell", "form"),
		Audience:      pick(random, "", "", "", "members", "members who vary", "phones", "but probes"),
		Public:        drawRelease(random, "guide", "guide", "other", denied),
		SessionCookie: random.IntN(3) == 0,
		Nonce:         random.IntN(4) == 0,
		Latency:       pick(random, 0, 0, 0, 0, 600*time.Millisecond, 3*time.Second),
		ProbeFault:    pick(random, 0, 0, 0, 0, 0, 500, 429),
		InsistsOnHost: pick(random, "", "", "", "", "", "www."),
	}
	if m.Missing == "403" {
		m.Public = drawRelease(random, "guide", "guide", "other")
	}
	switch m.Audience {
	case "members", "but probes":
		m.Special, m.Public = m.Public, release{}
	case "members who vary", "phones":
		m.Special = drawRelease(random, pick[answer](random, "guide", "special"))
	default:
		m.drawOneOddity(random)
	}
	m.drawLink(random)
	return m
}

func (m *model) drawOneOddity(random *rand.Rand) {
	path := pick(random, spellings...)
	switch random.IntN(8) {
	case 0, 1:
		m.Public, m.Later = drawRelease(random, "guide"), drawRelease(random, "guide")
	case 2:
		if m.Public[path] == "" {
			m.ItemAt = path
		}
	case 3:
		m.ReferralAt = path
	case 4:
		m.Public = release{slashed: elsewhere, indexed: pick[answer](random, "", slashed), bare: pick[answer](random, "", slashed)}
	case 5:
		m.Tag = pick(random, slashed, slashed, bare, strings.ToLower(slashed))
	}
}

func (m *model) drawLink(random *rand.Rand) {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	alphabet := pick(random, lower+upper+digits+"-_", lower+upper+"-_", digits+"abcdef", upper+"234567", lower, digits)
	// The rare token that reads as words is counted in package secret's test.
	for m.Link == "" || !secret.In(m.Link) {
		token := make([]byte, 20+random.IntN(24))
		for i := range token {
			token[i] = alphabet[random.IntN(len(alphabet))]
		}
		m.Link = "/t/" + string(token)
	}
	m.Links = pick(random,
		release{m.Link: "welcome"}, release{m.Link: "welcome", m.Link + "/": "welcome"},
		release{m.Link: answer(m.Link + "/"), m.Link + "/": "welcome"}, release{m.Link + "/": answer(m.Link), m.Link: "welcome"})
}

// isPrompt reports whether every verdict comes while its client waits.
func (m *model) isPrompt() bool { return m.Latency == 0 && m.ProbeFault == 0 }

func (m *model) varies() bool { return m.Audience == "phones" || m.Audience == "members who vary" }

// modelOrigin is a running origin, whose link is used up by its first GET.
type modelOrigin struct {
	*model
	mu                 sync.Mutex
	deployed, linkUsed bool
	requests, probes   int
	// leak describes a probe that carried something of a client's.
	leak string
}

func memberOf(r *http.Request) string {
	cookie, _ := r.Cookie("user")
	if cookie != nil {
		return cookie.Value
	}
	return r.Header.Get("Authorization") + r.Header.Get("X-Api-Key")
}

func (o *modelOrigin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	time.Sleep(o.Latency)
	// Writing may wait for probes, so it is done without the lock.
	answer := httptest.NewRecorder()
	o.answer(answer, r)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	if r.Method != http.MethodHead {
		_, _ = w.Write(answer.Body.Bytes())
	}
}

func (o *modelOrigin) answer(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.requests++
	isProbe, member := r.UserAgent() == page.ProbeAgent, memberOf(r)
	path, _, _ := strings.Cut(r.RequestURI, "?")
	path = upperHex.Replace(path)
	if isProbe {
		o.probes++
		if member != "" || r.URL.RawQuery != "" {
			o.leak = fmt.Sprint(r.RequestURI, r.Header)
		}
	}
	switch o.Audience {
	case "members who vary":
		w.Header().Set("Vary", "Cookie, Authorization, X-Api-Key")
	case "phones":
		w.Header().Set("Vary", "Accept-Encoding, User-Agent")
	}
	if o.SessionCookie {
		w.Header().Add("Set-Cookie", fmt.Sprint("session=", o.requests))
	}
	switch {
	case isProbe && o.ProbeFault != 0 && o.probes%3 == 1:
		w.WriteHeader(o.ProbeFault)
	case o.InsistsOnHost != "" && !strings.HasPrefix(r.Host, o.InsistsOnHost):
		redirect(w, "http://"+o.InsistsOnHost+r.Host+r.RequestURI, http.StatusMovedPermanently)
	case isProbe && o.Audience == "but probes":
		o.write(w, "challenge", "")
	case path == "/" || path == "/login" || path == "/login/":
		o.write(w, "lobby", "")
	case path == elsewhere:
		o.write(w, "team", "")
	case o.Links[path] != "":
		o.serveLink(w, r, o.Links[path])
	case path == o.ItemAt && r.URL.Query().Has("id"):
		o.write(w, "item", "")
	default:
		o.serveResource(w, r, path, member)
	}
}

var upperHex = strings.NewReplacer("%c3%a9", "%C3%A9")

func (o *modelOrigin) releaseFor(r *http.Request, member string) release {
	isSpecial := o.Audience == "but probes" || o.Audience == "phones" && r.UserAgent() == "Phone" || strings.HasPrefix(o.Audience, "members") && member != ""
	switch {
	case isSpecial:
		return o.Special
	case o.deployed && o.Later != nil:
		return o.Later
	}
	return o.Public
}

func (o *modelOrigin) serveResource(w http.ResponseWriter, r *http.Request, path, member string) {
	a := o.releaseFor(r, member)[path]
	switch {
	case a == "":
		o.serveMissing(w, path)
	case a == denied:
		w.WriteHeader(http.StatusUnauthorized)
	case a.redirects():
		redirect(w, withQueryOf(r, string(a)), http.StatusMovedPermanently)
	default:
		if path == o.ReferralAt {
			w.Header().Add("Set-Cookie", "referral=1")
		}
		if o.Audience != "members" && a != "special" {
			member = ""
		}
		o.write(w, string(a), member)
	}
}

func (o *modelOrigin) serveLink(w http.ResponseWriter, r *http.Request, a answer) {
	switch {
	case a.redirects():
		redirect(w, withQueryOf(r, string(a)), http.StatusMovedPermanently)
	case o.linkUsed:
		o.write(w, "expired", "")
	default:
		o.linkUsed = r.Method == http.MethodGet
		o.write(w, string(a), "")
	}
}

func (o *modelOrigin) serveMissing(w http.ResponseWriter, path string) {
	switch o.Missing {
	case "home":
		redirect(w, "/", http.StatusFound)
	case "login":
		redirect(w, "/login?next="+path, http.StatusFound)
	case "shell", "form":
		o.write(w, o.Missing, "")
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

// redirect is not kept by browsers, so that no loop is the origin's own doing.
func redirect(w http.ResponseWriter, location string, status int) {
	w.Header().Set("Location", location)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
}

// write sends a page. Its name is in a header too, where the test reads it, also after a HEAD.
func (o *modelOrigin) write(w http.ResponseWriter, name, member string) {
	w.Header().Set("Content-Type", "text/html")
	w.Header().Set("X-Page", name)
	body := "<html><head><title>" + name + "</title>"
	if o.Tag != "" && name == "guide" {
		body += `<link rel="canonical" href="` + o.Tag + `">`
	}
	if o.Nonce {
		body += fmt.Sprintf(`<meta name="x" content="k%dz%d">`, o.requests, 7919*o.requests)
	}
	_, _ = io.WriteString(w, body+"</head><body><main>the "+name+" page "+member+"</main></body></html>")
}
