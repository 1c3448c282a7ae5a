package stats

import (
	"github.com/cespare/xxhash/v2"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/livereport"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// The bounds of the report.
const (
	keptPlaces   = 500
	listedPlaces = 50
	maxText      = 256
)

const (
	redirectList = iota
	conflictList
	refusalList
	lists
)

// place is a line of the report.
type place struct {
	label, from, to string
	fired           rules.Set
}

// Redirected notes a redirect, or one that a rule in shadow would have sent.
func (s *Stats) Redirected(a Action, from, to canon.URL, fired rules.Set) {
	s.note(redirectList, a.String(), from, to, fired)
}

// Refused notes a refusal, or one that the guard in shadow would have sent.
func (s *Stats) Refused(a Action, u canon.URL) {
	s.note(refusalList, a.String(), u, canon.URL{}, 0)
	s.routes.add(u)
}

// Conflicted counts a request that met a conflict.
func (s *Stats) Conflicted(c verify.Conflict, from, to canon.URL, fired rules.Set) {
	s.conflicts[c].Add(1)
	s.note(conflictList, c.String(), from, to, fired)
}

// note allocates only for a line that is new.
func (s *Stats) note(list int, label string, from, to canon.URL, fired rules.Set) {
	var room [256]byte
	text := appendRedacted(room[:0], &from)
	split := len(text)
	text = appendRedacted(text, &to)
	key := xxhash.Sum64(append(text, label...))
	s.mu.Lock()
	e := s.top[list].Add(key, nil)
	if e.Count == 1 {
		e.Value = place{label, string(text[:split]), string(text[split:]), fired}
	}
	s.mu.Unlock()
}

// appendRedacted leaves out query values, which may be private, and bounds the rest.
// A pair with no '=' goes wholly, since it may be a token.
func appendRedacted(text []byte, u *canon.URL) []byte {
	if u.Host == "" {
		return text
	}
	text = append(append(append(text, u.Scheme...), "://"...), u.Host[:min(len(u.Host), maxText)]...)
	limit, path := len(text)+maxText, u.Path()
	text = append(text, u.Target[:min(len(u.Target), len(path)+1, maxText)]...)
	for query := u.Query(); query != "" && len(text) < limit; {
		var pair string
		pair, query, _ = match.NextPair(query)
		if name := match.Name(pair); len(name) < len(pair) {
			text = append(append(text, name...), '&')
		}
	}
	if path != u.Target && text[len(text)-1] == '&' {
		text = text[:len(text)-1]
	}
	return text[:min(len(text), limit)]
}

// Report returns the totals and the most frequent lines.
func (s *Stats) Report() livereport.Report {
	r := livereport.Report{Since: s.since, Totals: s.Totals(), Probes: s.Count(Probes), Routes: s.routes.list()}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, lines := range [lists]*[]livereport.Line{&r.TopRedirects, &r.TopConflicts, &r.TopRefusals} {
		*lines = []livereport.Line{}
		r.Estimated = r.Estimated || s.top[i].Lossy()
		for _, e := range s.top[i].Top(listedPlaces) {
			*lines = append(*lines, livereport.Line{Kind: e.Value.label, URL: e.Value.from, Location: e.Value.to, Rules: e.Value.fired.Names(), Count: e.Count})
		}
	}
	return r
}
