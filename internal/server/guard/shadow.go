package guard

import (
	"bytes"
	"io"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
)

// witness passes a response on untouched, and judges a copy when it has ended.
type witness struct {
	http.ResponseWriter
	visit
	wouldRefuse func()

	status  int
	showing showing
	header  http.Header
	body    []byte
	limit   int
}

// Shadow returns a watcher that changes and delays nothing. Where [Guard.Enforce]
// would refuse, it calls wouldRefuse, perhaps after the request has ended.
func (g *Guard) Shadow(w http.ResponseWriter, v Visit, wouldRefuse func()) Watcher {
	return &witness{ResponseWriter: w, visit: g.newVisit(v), wouldRefuse: wouldRefuse}
}

func (w *witness) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *witness) note(status int) {
	if w.status != 0 || status < http.StatusOK {
		return
	}
	if w.status, w.showing = status, w.shows(status, w.Header()); w.showing == noPage {
		return
	}
	c := probe.Caller{Entrance: w.Entrance}
	switch catchAll := w.guard.catchAll(&c, w.URL, true); {
	case c.Missed:
		w.limit = maxHeld
	case catchAll == nil:
		w.showing = noPage
		return
	default:
		w.limit = min(maxHeld, 2*len(catchAll.Sample.Body)+64<<10)
	}
	w.header = w.Header().Clone()
}

func (w *witness) WriteHeader(status int) {
	w.note(status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *witness) Write(p []byte) (int, error) {
	if w.note(http.StatusOK); w.showing == wholePage {
		if len(w.body)+len(p) > w.limit {
			w.showing, w.body = noPage, nil
		} else {
			w.body = append(w.body, p...)
		}
	}
	return w.ResponseWriter.Write(p)
}

func (w *witness) ReadFrom(r io.Reader) (int64, error) {
	if w.note(http.StatusOK); w.showing == wholePage {
		return io.Copy(struct{ io.Writer }{w}, r)
	}
	return io.Copy(w.ResponseWriter, r)
}

func (w *witness) Flush() { _ = w.FlushError() }

func (w *witness) FlushError() error {
	w.note(http.StatusOK)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *witness) Finish(ending Ending) bool {
	if w.status != 0 && (w.showing == noPage || ending != Returned) || ending == Failed || ending == NotFound && !w.ErrorRoutes {
		return false
	}
	judge := func(c *probe.Caller) {
		if w.isCatchAll(c, ending) && !c.Missed {
			w.wouldRefuse()
		}
	}
	c := probe.Caller{Entrance: w.Entrance}
	if judge(&c); c.Missed {
		w.guard.prober.Later(w.Entrance, judge)
	}
	return false
}

func (w *witness) isCatchAll(c *probe.Caller, ending Ending) bool {
	catchAll := w.guard.catchAll(c, w.URL, false)
	switch {
	case catchAll == nil || c.Missed:
		return false
	case w.status == 0 && ending == Returned:
		return catchAll.Sample.Unhandled
	case w.showing == wholePage:
		r := &page.Response{URL: w.URL, Status: w.status, Header: w.header}
		return r.ReadBody(w.header.Get("Content-Encoding"), bytes.NewReader(w.body), maxHeld) == nil && catchAll.Matches(r)
	case w.status != 0 && !couldHide(catchAll, w.status, w.header):
		return false
	}
	// Shadow repeats no client's request, so it can speak only for anonymous ones.
	if len(w.pristine.Header["Cookie"])+len(w.pristine.Header["Authorization"]) > 0 || w.URL.Query() != "" {
		return false
	}
	a := w.guard.askAnonymously(c, w.URL, catchAll)
	return a != nil && a.isCatchAll
}
