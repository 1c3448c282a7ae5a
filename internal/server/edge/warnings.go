package edge

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/forwarded"
)

// movedToHTTPS is told of each redirect by scheme https. If the peer is a proxy
// that ends TLS, that redirect is a loop which no response of the origin's shows.
func (j *journal) movedToHTTPS(r *http.Request, u canon.URL, isTrusted bool) {
	told := forwarded.Scheme(r.Header)
	switch {
	case !isTrusted && told != "":
		j.untrustedWarning.Do(func() {
			j.logger.Warn("ignoring X-Forwarded-Proto from a peer that is not in trusted_proxies: if it is your proxy, add it there, or scheme https will loop",
				zap.String("peer", r.RemoteAddr))
		})
	case !isTrusted && !forwarded.LooksProxied(r.Header):
	case told == "" && j.proxyRedirects.seenAgain(""), told != "" && j.proxyRedirects.seenAgain(u.Host+u.Path()+r.Header.Get("X-Forwarded-For")):
		j.loopWarning.Do(func() {
			j.logger.Warn("scheme https keeps redirecting a peer that looks like a proxy, which may be a loop: if it ends TLS, list it in trusted_proxies and make it send the client's scheme in X-Forwarded-Proto or Forwarded",
				zap.String("peer", r.RemoteAddr))
		})
	}
}

// repeatCounter notices that the same thing happens again and again within seconds.
type repeatCounter struct {
	mu     sync.Mutex
	since  time.Time
	counts map[string]int
}

// seenAgain counts a key, and reports whether it has come three times.
func (c *repeatCounter) seenAgain(key string) bool {
	const window, maxKeys, maxKeyBytes, repeats = 10 * time.Second, 64, 256, 3
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.since) > window || len(c.counts) >= maxKeys {
		c.since, c.counts = time.Now(), map[string]int{}
	}
	key = strings.Clone(key[:min(len(key), maxKeyBytes)])
	c.counts[key]++
	return c.counts[key] >= repeats
}

// checkCacheControl is called after an answer of ours has been sent. A deferred
// header directive edits it last of all, and may let shared caches keep it.
func (j *journal) checkCacheControl(ours string, sent http.Header) {
	values := sent["Cache-Control"]
	if len(values) == 1 && values[0] == ours {
		return
	}
	final := strings.ToLower(strings.Join(values, ", "))
	lostNoStore := strings.Contains(ours, "no-store") && !strings.Contains(final, "no-store")
	lostPrivate := strings.Contains(ours, "private") && !strings.Contains(final, "private") && !strings.Contains(final, "no-store")
	if !lostNoStore && !lostPrivate {
		return
	}
	j.cacheControlWarning.Do(func() {
		j.logger.Warn("a deferred header directive replaces the Cache-Control of our redirects and refusals, so a shared cache may keep them: write ?Cache-Control to set only a default, or limit the directive with match status 2xx",
			zap.String("ours", ours), zap.String("sent", final))
	})
}

// lostRewrite names what keeps a rewrite from being made, once for each obstacle.
func (j *journal) lostRewrite(obstacle string) {
	if _, named := j.rewriteWarnings.LoadOrStore(obstacle, true); !named {
		j.logger.Warn("cannot rewrite, so such a request gets a 307 or passes as it came: " + obstacle)
	}
}
