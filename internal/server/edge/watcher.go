package edge

import (
	"io"
	"net/http"
	"sync"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/server/hold"
	"github.com/caddycanonical/caddy-canonical/internal/server/probe"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// watcher looks at the status of each response from the origin, and holds nothing. It notices
// a redirect that we would send back, and a 404 or 410 at an address that we move clients to.
type watcher struct {
	hold.Wrapper
	engine  *Engine
	request *http.Request
	asked   exchange
	// upstream is the answer under which the request went on. It is nil for a clean request.
	upstream *plan.Answer
	// status is 0 until the origin gives one.
	status int
	// isReplaced reports that the client has got the way back, so that the origin's body goes nowhere.
	isReplaced bool
}

// watchers spares a clean request an allocation.
var watchers = sync.Pool{New: func() any { return new(watcher) }}

func (e *Engine) newWatcher(w http.ResponseWriter, r *http.Request) *watcher {
	s := watchers.Get().(*watcher)
	s.ResponseWriter, s.engine, s.request = w, e, r
	return s
}

func (s *watcher) free() {
	*s = watcher{}
	watchers.Put(s)
}

// serve calls the rest of the chain. The watcher must not be used afterwards.
func (s *watcher) serve(next Next) error {
	err := next.ServeHTTP(s, s.request)
	if err != nil && s.status == 0 {
		s.notice(s.engine.server.StatusOf(err))
	}
	if s.isReplaced {
		err = nil
	}
	// A watcher that may still be in use must not go to another client. A proxy goes on with an upgraded
	// stream after it has returned, and a plugin may too, as cache-handler does to refresh a stale page.
	if s.status != http.StatusSwitchingProtocols && !s.engine.server.HasPlugins(s.request) {
		s.free()
	}
	return err
}

// WriteHeader implements [http.ResponseWriter].
func (s *watcher) WriteHeader(status int) {
	isFirst := s.status < http.StatusOK
	s.status = status
	if isFirst && status >= http.StatusMultipleChoices {
		s.notice(status)
	}
	if !s.isReplaced {
		s.ResponseWriter.WriteHeader(status)
	}
}

// Write implements [http.ResponseWriter].
func (s *watcher) Write(p []byte) (int, error) {
	if s.isReplaced {
		return len(p), nil
	}
	return s.ResponseWriter.Write(p)
}

// ReadFrom leaves a file to the client's writer, which may use sendfile.
func (s *watcher) ReadFrom(r io.Reader) (int64, error) {
	if s.isReplaced {
		return io.Copy(io.Discard, r)
	}
	return io.Copy(s.ResponseWriter, r)
}

// Flush implements [http.Flusher].
func (s *watcher) Flush() { _ = s.FlushError() }

// FlushError serves [http.ResponseController].
func (s *watcher) FlushError() error { return http.NewResponseController(s.ResponseWriter).Flush() }

func (s *watcher) notice(status int) {
	switch {
	case isRedirect(status):
		s.noticeRedirect(status)
	case status == http.StatusNotFound || status == http.StatusGone:
		s.noticeMissing(status)
	case status == http.StatusTooManyRequests:
		s.engine.memory.noteLimited(s.engine.server.ClientIP(s.request))
	}
}

// served returns the URL that the origin got, the rules that were left out for it, and the way that it came.
func (s *watcher) served() (u canon.URL, skipped rules.Set, way *probe.Entrance) {
	s.asked.readProxy(s.engine, s.request)
	way = &probe.Entrance{Proxy: s.asked.proxyOf(s.request)}
	if s.upstream == nil {
		return s.asked.URL, 0, way
	}
	return s.upstream.URL, s.upstream.Skipped, way
}

// noticeRedirect suspends the rules that would send the origin's Location back to the URL just served.
func (s *watcher) noticeRedirect(status int) {
	e, asked, policy := s.engine, &s.asked, s.engine.policies.Policy()
	served, skipped, way := s.served()
	header := s.Header().Get("Location")
	// The origin wrote a relative Location for the path that it saw.
	location, ok := weburl.Resolve(weburl.WithTarget(asked.URL, served.Target), header)
	if !ok || header == "" || policy.Exemption(asked.Request) != "" {
		return
	}
	if asked.Source != rules.FromClient && location.Host == asked.URL.Host {
		location.Host, _, _ = canon.All.Host(location.Scheme, location.Host) // the proxy's spelling is never redirected
	}
	location.Target, _ = canon.Escape.Target(location.Target) // as a client sends it

	redirect := plan.OriginRedirect{Served: served, Location: location, Skipped: skipped}
	fired := redirect.SendsBack(policy, e.memory.suspendedAt)
	if fired != 0 {
		loop := plan.Conflict{Kind: verify.Loop, From: location, To: served, Rules: fired, Advice: loopAdvice(fired)}
		e.memory.suspend(loop)
		// Under host, any other site looks like a spelling of this one. That is a
		// loop only if its requests come here, and is reported when one does.
		if weburl.SameSite(location.Host, served.Host) {
			e.recordConflict(&loop)
		}
	}
	// The policy cannot tell where a tag, or an earlier redirect of the origin's, has led clients from.
	target := e.memory.targetAt(way, served)
	endsMove := target != nil && target.isOriginsWord && location.Target != served.Target && weburl.SameSite(location.Host, served.Host)
	if endsMove {
		e.memory.lose(way, served, target, status)
	}
	if fired&policy.Active() != 0 || endsMove {
		hold.ForbidCaching(s.Header()) // or a browser would replay it against ours
	}
}

func loopAdvice(fired rules.Set) string {
	if fired == rules.Scheme {
		return "the origin redirects to plain HTTP, which scheme sends back: make the origin honour X-Forwarded-Proto"
	}
	return "the origin redirects to an address that the policy would send back, so the rules are suspended there: declare the origin's form, change the origin, or turn the rule off for this path"
}

// noticeMissing ends the moves to an address that has lost its page. After a 404, as from a
// rollback, the client is shown the way back to the old spelling, and asks for that itself.
func (s *watcher) noticeMissing(status int) {
	e, asked := s.engine, &s.asked
	served, _, way := s.served()
	if !asked.isGetOrHead() || match.HasOtherThanTracking(served.Query()) {
		return
	}
	target := e.memory.targetAt(way, served)
	if target == nil {
		return
	}
	target = e.memory.lose(way, served, target, status)
	mayRedirect := served.Path() == asked.URL.Path() && !asked.IsSubRequest() && e.policies.Policy().Exemption(asked.Request) == ""
	if status != http.StatusNotFound || target.wayBack == "" || !mayRedirect {
		return
	}
	if e.memory.isFirstWayBack(served, target, e.server.ClientIP(s.request), asked.Header.Get("User-Agent")) {
		s.sendBack(weburl.WithTarget(asked.URL, target.wayBack+asked.URL.Target[len(asked.URL.Path()):]))
	}
}

// sendBack answers with a 307 in place of the origin's 404, whose cookies it keeps.
func (s *watcher) sendBack(to canon.URL) {
	h := s.Header()
	for _, name := range []string{"Content-Length", "Content-Type", "Content-Encoding", "Content-Disposition", "Trailer"} {
		delete(h, name)
	}
	hold.ForbidCaching(h)
	h.Set("Location", plan.Location(s.asked.URL, to))
	s.ResponseWriter.WriteHeader(http.StatusTemporaryRedirect)
	s.isReplaced = true
}
