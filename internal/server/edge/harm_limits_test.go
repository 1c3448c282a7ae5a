package edge

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// limits is how far one visit may end otherwise than without the handler. It follows from the
// drawn world and the visit without the handler alone. Each part is a limit in docs/verification.md.
type limits struct {
	// excuse names the limit under which the visit's page is not compared.
	excuse  string
	mayLoop bool
	// pages and statuses are the endings that are allowed beside the one without the handler.
	pages    []string
	statuses []int
	// refusal is the page that the guard may give with 404.
	refusal string
	// hops is how many of our redirects the visit may take.
	hops int
}

func (l limits) allows(got ending) bool {
	hasPage := got.status/100 == 2 || got.status == http.StatusNotModified
	return hasPage && slices.Contains(l.pages, got.page) || slices.Contains(l.statuses, got.status) ||
		got.status == http.StatusNotFound && l.refusal != "" && got.page == l.refusal
}

// outlook is what the policy wants of the addresses that a visit passes without the handler.
type outlook struct {
	paths []string
	// targets holds each path that the policy could move one of them to, and fired the rules behind that.
	targets []string
	fired   rules.Set
	// unclean counts the addresses after the first that the policy would change.
	unclean int
}

// outlookOf takes the addresses of a visit.
func (c *harmCase) outlookOf(trail []string) (o outlook) {
	const fallbacks = rules.LowercasePath | rules.RepairLinks
	for i, address := range trail {
		u, _ := canon.Parse(address)
		o.paths = append(o.paths, u.Path())
		for _, skip := range []rules.Set{0, rules.LowercasePath, rules.RepairLinks, fallbacks, rules.Shape, rules.MergeSlashes | rules.HexCase} {
			target, fired := c.policy.Canonical(u, skip|rules.Redirects)
			o.fired |= fired
			if target.Path() != u.Path() {
				o.targets = append(o.targets, target.Path())
			}
		}
		if len(c.policy.Moves(rules.Request{Method: http.MethodGet, URL: u})) > 0 {
			o.fired |= rules.Redirects
			o.targets = append(o.targets, elsewhere)
		}
		if i > 0 && !c.policy.Clean(&u) {
			o.unclean++
		}
	}
	if c.model.Tag != "" && c.policy.Active()&rules.FollowCanonical != 0 {
		o.fired |= rules.FollowCanonical
		o.targets = append(o.targets, c.model.Tag)
	}
	return o
}

func (c *harmCase) limitsOf(e errand, want ending) limits {
	m, o := c.model, c.outlookOf(want.trail)
	own := m.releaseFor(e.Who.Agent, e.Who.Member, !c.deployedAt.IsZero())
	// The origin may redirect a target, and to a spelling that the policy moves.
	var onward []string
	for _, path := range o.targets {
		if to := cmp.Or(own[path], m.Links[path]); to.redirects() {
			onward = append(onward, c.outlookOf([]string{"https://" + c.host + string(to)}).targets...)
		}
	}
	o.targets = append(o.targets, onward...)
	o.unclean += min(1, len(onward))
	l := limits{excuse: c.excuseOf(e, &o, own), hops: c.hopsOf(e, &o, own)}
	l.mayLoop = c.loopExcuseOf(e, &o) != ""
	if c.passesSideDoor(&o, want.trail) && want.status != http.StatusUnauthorized {
		l.statuses = []int{http.StatusUnauthorized}
	}
	if c.setup.Config.CacheControl != "" && len(o.targets) > 0 && c.isStale() && c.isRollback(e, &o) {
		l.statuses = append(l.statuses, http.StatusNotFound) // there is no way back under a max-age
	}
	if !want.wasMissing {
		return l
	}
	// A client that had no page may be led to the one that it was looking for, or back to an old spelling.
	if (c.isStale() || m.varies()) && (want.status == http.StatusNotFound || m.ErrorRoutes) {
		for _, old := range []string{bare, slashed, indexed} {
			l.pages = append(l.pages, string(own.end(old)))
		}
	}
	for _, path := range o.targets {
		if e.Query == "?id=3" && m.ItemAt != "" && own[path] == answer(m.ItemAt) {
			l.pages = append(l.pages, "item")
		}
		switch end := own.end(path); {
		case m.Links[path] != "":
			l.pages = append(l.pages, "welcome", "expired")
		case path == elsewhere || end == elsewhere:
			l.pages = append(l.pages, "team")
		case path == "/" || strings.HasPrefix(path, "/login"):
			l.pages = append(l.pages, "lobby")
		case end == denied:
			l.statuses = append(l.statuses, http.StatusUnauthorized)
		case end != "":
			l.pages = append(l.pages, string(end))
		}
	}
	if c.policy.Active()&rules.Guard != 0 && (m.Missing == "shell" || m.Missing == "form") {
		l.refusal = m.Missing
	}
	return l
}

// passesSideDoor reports whether the policy could move a visit to a spelling that is denied.
// Where the origin has redirected to an address, it may have had trailing_slash suspended there.
func (c *harmCase) passesSideDoor(o *outlook, trail []string) bool {
	targets := slices.Clone(o.targets)
	for _, address := range trail[1:] {
		u, _ := canon.Parse(address)
		if target, _ := c.policy.Canonical(u, rules.TrailingSlash|rules.Redirects); target.Path() != u.Path() {
			targets = append(targets, target.Path())
		}
	}
	return slices.ContainsFunc(targets, func(path string) bool { return c.model.Public[path] == denied })
}

// plainToken is the one limit of shadow mode, whose probes can use such a link up too.
const plainToken = "a one-time token does not look secret"

const (
	siteRules  = rules.Scheme | rules.Host | rules.WWW
	respelling = rules.MergeSlashes | rules.HexCase
)

// hasQuery reports a query that is more than tracking.
func (e errand) hasQuery() bool { return e.Query != "" && e.Query != "?utm_source=mail" }

// cannotGoFirst reports whether the response to an errand would say nothing of a move.
func (e errand) cannotGoFirst(fired rules.Set) bool {
	return e.hasQuery() || e.Method == http.MethodHead || e.Partial != "" || fired&siteRules != 0
}

func (c *harmCase) isStale() bool {
	return !c.deployedAt.IsZero() && time.Since(c.deployedAt) < 2*verdictLife+redirectLife
}

// hostLoopIsUnseen reports that the origin undoes the host rule, and the probe that would show it may fail.
func (c *harmCase) hostLoopIsUnseen() bool {
	return c.model.InsistsOnHost != "" && c.policy.Active()&(rules.Host|rules.WWW) != 0 && !c.model.isPrompt()
}

// loopExcuseOf names the limit under which a client may even be sent round in circles for a while.
func (c *harmCase) loopExcuseOf(e errand, o *outlook) string {
	switch {
	case !c.hostLoopIsUnseen() && (!c.isStale() || len(o.targets) == 0):
		return ""
	case c.setup.Config.CacheControl != "" && e.Who.isBrowser:
		return "browsers keep a redirect under max-age, and the origin has turned against it"
	case c.setup.Nodes > 1:
		return "the origin has turned against a move, and another node has not seen that"
	}
	return ""
}

func (c *harmCase) excuseOf(e errand, o *outlook, own release) string {
	m := c.model
	differsAtTarget := slices.ContainsFunc(o.targets, func(path string) bool { return own.end(path) != own.end(o.paths[0]) })
	switch {
	case strings.HasPrefix(e.Path, m.Link) && (!secret.In(m.Link) && o.fired&siteRules != 0 || !secret.MayBeIn(m.Link)):
		return plainToken
	case c.loopExcuseOf(e, o) != "":
		return c.loopExcuseOf(e, o)
	case len(o.targets) == 0:
		return ""
	case c.isStale() && !c.isRollback(e, o):
		return "a verdict is stale after a deployment"
	case e.Query == "?id=3" && (slices.Contains(o.targets, m.ItemAt) || slices.Contains(o.paths, m.ItemAt) && (m.Public[m.ItemAt] != "" || o.fired&(rules.Redirects|respelling) != 0)):
		return "a query gives another page under one spelling"
	case o.fired&respelling != 0 && e.cannotGoFirst(o.fired) && own[e.Path] != "" && (differsAtTarget || slices.Contains(o.paths, m.ReferralAt)):
		return "slashes or escapes are respelled for a request that cannot go first"
	case m.varies() && slices.ContainsFunc(o.targets, func(path string) bool { return m.Public[path] == denied && own[path] != denied }):
		return "a side door is shut, also for a client whom the access rule lets in"
	case m.varies() && own.end(e.Path) == "guide" && differsAtTarget && !maps.Equal(own, m.Public):
		return "a client gets the public page under one spelling, and not under the other"
	}
	return ""
}

// isRollback reports the one deployment that no client may notice: on one node, the target of a
// redirect between two spellings of a page is now 404, and the old spelling works.
func (c *harmCase) isRollback(e errand, o *outlook) bool {
	m := c.model
	isGuessable := o.fired&^(rules.TrailingSlash|rules.StripIndex|rules.IgnoreParams) == 0
	wasOnePage := m.Public[e.Path] == "guide" && m.Later[e.Path] == "guide" &&
		!slices.ContainsFunc(o.targets, func(path string) bool { return m.Public[path] != "guide" || m.Later[path] != "" })
	return c.setup.Nodes == 1 && c.setup.Config.Mode == "redirect" && m.Missing == "404" && !e.hasQuery() && isGuessable && wasOnePage
}

// hopsOf is one, and one more for each of the manual's causes of a second hop.
func (c *harmCase) hopsOf(e errand, o *outlook, own release) int {
	m, hops := c.model, 1+o.unclean
	isRedirectedAnyway := o.fired&^(rules.Reshaping|rules.Redirects|rules.IgnoreParams) != 0
	movesPath := o.fired&(rules.Reshaping|rules.Redirects) != 0
	verdictMayNotSpeak := e.Who.Member != "" || e.hasQuery() || m.Audience != "" || m.Missing != "404" && m.Missing != "410"
	if isRedirectedAnyway && movesPath && (verdictMayNotSpeak || !m.isPrompt() || strings.Contains(e.Path, m.Link)) {
		hops++
	}
	if m.Latency > time.Second && o.fired&(rules.TrailingSlash|rules.StripIndex) != 0 && o.fired&rules.Redirects != 0 {
		hops++ // a 307 while probes are late, to the source of a line
	}
	if o.fired&rules.FollowCanonical != 0 && o.fired != rules.FollowCanonical {
		hops++
	}
	// A target that strangers get may be missing for this client, or redirect it.
	failsThisClient := slices.ContainsFunc(o.targets, func(path string) bool {
		return own[path] != m.Public[path] && (own[path] == "" || own[path].redirects())
	})
	if m.varies() && failsThisClient && c.setup.Nodes > 1 {
		return browserHops // each node learns that by itself
	}
	lacksAskedPage := m.Public[e.Path] != "" && own[e.Path] == ""
	if c.isStale() || m.varies() && (failsThisClient || lacksAskedPage) {
		hops += 2*c.setup.Nodes - 1 // the way back from each node, and the move of each that has not yet seen the 404
	}
	if o.fired&rules.LowercasePath != 0 && slices.ContainsFunc(o.targets, func(path string) bool { return m.Public[path] == denied }) {
		hops++ // a move that keeps its capitals ends at a side door
	}
	if c.hostLoopIsUnseen() {
		hops += 1 + own.mostRedirects(o.targets) // the origin's host comes back with each of its redirects
	}
	return hops
}

// mostRedirects returns the length of the origin's longest chain from any of some paths.
func (r release) mostRedirects(paths []string) (most int) {
	for _, path := range paths {
		length := 0
		for ; r[path].redirects() && length < len(r); length++ {
			path = string(r[path])
		}
		most = max(most, length)
	}
	return most
}
