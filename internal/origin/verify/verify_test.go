package verify

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/missing"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// origin maps a path to a status, a Location after "-> ", or a body. Others get 404.
type origin map[string]string

func (o origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, ok := o[r.URL.Path]
	if !ok {
		answer, ok = o["*"]
	}
	status, err := strconv.Atoi(answer)
	switch location, redirects := strings.CutPrefix(answer, "-> "); {
	case !ok:
		w.WriteHeader(http.StatusNotFound)
	case redirects:
		w.Header().Set("Location", location)
		w.WriteHeader(http.StatusMovedPermanently)
	case err == nil:
		w.WriteHeader(status)
	case answer != "":
		w.Header().Set("Content-Type", http.DetectContentType([]byte(answer)))
		_, _ = io.WriteString(w, answer)
	}
}

func (o origin) fetch(_ context.Context, u canon.URL) (*page.Response, error) {
	w := httptest.NewRecorder()
	w.Code = 0
	o.ServeHTTP(w, httptest.NewRequest(http.MethodGet, u.Target, nil))
	return &page.Response{URL: u, Status: cmp.Or(w.Code, http.StatusOK), Header: w.Header(), Body: w.Body.Bytes(), Unhandled: w.Code == 0}, nil
}

func TestVerdictTable(t *testing.T) {
	const picture = `<p><img src="i.png">`
	policy, _ := rules.Compile(rules.Config{PathRules: rules.PathRules{TrailingSlash: "add", StripIndex: rules.List{State: rules.On}}})
	for _, c := range []struct {
		name     string
		origin   origin
		rewrite  bool
		conflict Conflict
		reason   Unverified
	}{
		{name: "same page", origin: origin{"/a": "<p>A", "/a/": "<p>A"}},
		{name: "asked is missing", origin: origin{"/a/": picture}},
		{name: "asked is gone", origin: origin{"/a": "410", "/a/": "<p>A"}},
		{name: "asked redirects there", origin: origin{"/a": "-> a/", "/a/": "<p>A"}},
		{name: "asked redirects to the back-end port", origin: origin{"/a": "-> http://example.com:81/a/", "/a/": "<p>A"}},
		{name: "asked redirects to a third spelling", origin: origin{"/a": "-> /a/index.html", "/a/index.html": "<p>A", "/a/": "<p>A"}},
		{name: "the third spelling is another page", origin: origin{"/a": "-> /a/index.html", "/a/index.html": "<p>B", "/a/": "<p>A"}, conflict: Collision},
		{name: "asked redirects elsewhere", origin: origin{"/a": "-> /b", "/a/": "<p>A"}, reason: Status},
		{name: "asked is denied", origin: origin{"/a": "403", "/a/": "<p>A"}, reason: Status},
		{name: "another page", origin: origin{"/a": "<p>A", "/a/": "<p>B"}, conflict: Collision},
		{name: "another type", origin: origin{"/a": "text", "*": "<p>shell"}, conflict: Collision},
		{name: "sent back", origin: origin{"/a/": "-> ../a"}, conflict: Loop},
		{name: "target is missing", origin: origin{"/a": "<p>A"}, conflict: Broken},
		{name: "target redirects elsewhere", origin: origin{"/a": "<p>A", "/a/": "-> /login"}, conflict: Broken},
		{name: "target is denied", origin: origin{"/a": "<p>A", "/a/": "401"}, conflict: SideDoor},
		{name: "both denied", origin: origin{"*": "401"}, reason: Status},
		{name: "both missing", origin: origin{}, reason: Status},
		{name: "unhandled", origin: origin{"*": ""}, reason: Unhandled},
		{name: "fault", origin: origin{"/a": "503", "/a/": "<p>A"}, reason: Fault},
		{name: "image left behind", origin: origin{"/a": picture, "/a/": picture, "/i.png": "GIF89a"}, conflict: RelativeLinks},
		{name: "image becomes the fallback", origin: origin{"*": picture, "/i.png": "GIF89a"}, conflict: RelativeLinks},
		{name: "image becomes another", origin: origin{"*": picture, "/i.png": "GIF89a one", "/a/i.png": "GIF89a two"}, conflict: RelativeLinks},
		{name: "a lazy image left behind", origin: origin{"*": `<html><img data-src="i.png">`, "/i.png": "GIF89a"}, conflict: RelativeLinks},
		{name: "a script's data left behind", origin: origin{"*": `<html><script>fetch("d.json?v=1")</script>`, "/d.json": "{}"}, conflict: RelativeLinks},
		{name: "a mapped module left behind", origin: origin{"*": `<html><script type=importmap>{"imports": {"m": "./m.js"}}</script>`, "/m.js": "let m"}, conflict: RelativeLinks},
		{name: "image is found by the move", origin: origin{"/a": picture, "/a/": picture, "/a/i.png": "GIF89a"}},
		{name: "image loads at neither", origin: origin{"*": picture}},
		{name: "a base holds the image", origin: origin{"*": `<html><base href="/">` + picture, "/i.png": "GIF89a"}},
		{name: "rewrite with a relative link", origin: origin{"/a/": `<p><a href="b">`}, rewrite: true, conflict: RelativeLinks},
		{name: "rewrite with other links", origin: origin{"/a/": `<p><a href="/b"><a href="#c"><a href="mailto:x">`}, rewrite: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			at := func(path string) canon.URL { return canon.URL{Scheme: "http", Host: "example.com", Target: path} }
			v := Origin{Policy: policy, Fetch: c.origin.fetch, Missing: missing.NewMemo(c.origin.fetch).Answer}.Ask(t.Context(),
				Question{Kind: MayRedirect, Move: Move{From: at("/a"), To: at("/a/"), Rewrite: c.rewrite}})
			if v.Conflict != c.conflict || v.Unverified != c.reason || (v.Advice != "") != (c.conflict != 0) {
				t.Errorf("got conflict %q, reason %q: %s", v.Conflict, v.Unverified, v.Advice)
			}
		})
	}
}
