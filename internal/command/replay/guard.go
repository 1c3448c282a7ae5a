package replay

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/origin/learn"
	"github.com/caddycanonical/caddy-canonical/internal/origin/suspect"
)

// suspicions remembers the judge's answers for recent URLs, which logs repeat.
type suspicions [1 << 12]struct {
	judge  *suspect.Judge
	url    uint64
	reason string
}

func (s *suspicions) of(judge *suspect.Judge, v *visit) string {
	if suspect.WantsSubresource(v.Header) {
		return judge.SuspectRequest(v.upstream, v.Header)
	}
	recent := &s[v.upstreamHash%uint64(len(s))]
	if recent.judge != judge || recent.url != v.upstreamHash {
		recent.judge, recent.url, recent.reason = judge, v.upstreamHash, judge.Suspect(v.upstream)
	}
	return recent.reason
}

// deepPages learns routes from the pages that a guard judges, or would if there were one.
type deepPages struct{ learner *learn.Learner }

func newDeepPages() deepPages { return deepPages{learn.New(50_000)} }

// addSuspect leaves out files. A real one differs from the catch-all, and needs no route.
func (d deepPages) addSuspect(v *visit, reason string) {
	if reason != "file" {
		d.learner.Requested(v.upstream.Path())
	}
}

func (d deepPages) addUnguarded(v *visit) {
	path := v.upstream.Path()
	if strings.Count(strings.TrimSuffix(path, "/"), "/") < adviser.GuardDepth {
		return
	}
	if isFile, isPage := v.policy.IsFile(path); isPage || !isFile {
		d.learner.Requested(path)
	}
}

// endlessness returns what the adviser needs for a guard.
func (p *Replay) endlessness() adviser.Endless {
	var e adviser.Endless
	e.Routes, _ = p.deepPages.learner.Routes()
	for _, space := range p.endless.list() {
		e.HasTrap = e.HasTrap || space.Kind == "path"
		e.Filters = append(e.Filters, space.filters...)
	}
	return e
}
