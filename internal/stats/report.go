package stats

import (
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/match"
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
	label    string
	from, to canon.URL
}

func (p place) own() place {
	for _, text := range []*string{&p.from.Host, &p.from.Target, &p.to.Host, &p.to.Target} {
		*text = strings.Clone(*text)
	}
	return p
}

// Redirected notes a redirect, or one that a rule in shadow would have sent.
func (s *Stats) Redirected(a Action, from, to canon.URL, fired rules.Set) {
	s.note(redirectList, a.String(), from, to, fired)
}

// Refused notes a refusal, or one that the guard in shadow would have sent.
func (s *Stats) Refused(a Action, u canon.URL) {
	s.note(refusalList, a.String(), u, canon.URL{}, 0)
}

// Conflicted counts a request that met a conflict.
func (s *Stats) Conflicted(c Conflict, from, to canon.URL, fired rules.Set) {
	s.conflicts[c].Add(1)
	s.note(conflictList, c.String(), from, to, fired)
}

func (s *Stats) note(list int, label string, from, to canon.URL, fired rules.Set) {
	p := place{label, redact(from), redact(to)}
	s.mu.Lock()
	s.top[list].Add(p, place.own).Value = fired
	s.mu.Unlock()
}

// redact leaves out query values, which may be private, and bounds the rest.
// A pair with no '=' goes wholly, since it may be a token.
func redact(u canon.URL) canon.URL {
	if path, query, _ := strings.Cut(u.Target, "?"); query != "" {
		var room [maxText]byte
		target := append(append(room[:0], path...), '?')
		for pair := range strings.SplitSeq(query, "&") {
			if name := match.Name(pair); name != pair && len(target) < maxText {
				target = append(append(target, name...), '&')
			}
		}
		u.Target = strings.TrimSuffix(string(target), "&")
	}
	u.User, u.Host, u.Target = "", u.Host[:min(len(u.Host), maxText)], u.Target[:min(len(u.Target), maxText)]
	return u
}

// Report is the answer of the admin API.
type Report struct {
	// Since is when counting began.
	Since time.Time `json:"since"`
	Totals
	Probes       int64  `json:"probes"`
	TopRedirects []Line `json:"top_redirects"`
	TopConflicts []Line `json:"top_conflicts"`
	TopRefusals  []Line `json:"top_refusals"`
	// Estimated reports that rare lines were dropped, so that the counts in the
	// three lists are lower bounds.
	Estimated bool `json:"estimated"`
}

// Line is one frequent redirect, conflict or refusal.
type Line struct {
	// Kind is an action, or the kind of a conflict.
	Kind     string   `json:"kind"`
	URL      string   `json:"url"`
	Location string   `json:"location,omitempty"`
	Rules    []string `json:"rules,omitempty"`
	Count    int64    `json:"count"`
}

// Report returns the totals and the most frequent lines.
func (s *Stats) Report() Report {
	r := Report{Since: s.since, Totals: s.Totals(), Probes: s.Count(Probes)}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, lines := range [lists]*[]Line{&r.TopRedirects, &r.TopConflicts, &r.TopRefusals} {
		*lines = []Line{}
		r.Estimated = r.Estimated || s.top[i].Lossy()
		for _, e := range s.top[i].Top(listedPlaces) {
			line := Line{Kind: e.Key.label, URL: e.Key.from.String(), Rules: e.Value.Names(), Count: e.Count}
			if e.Key.to.Host != "" {
				line.Location = e.Key.to.String()
			}
			*lines = append(*lines, line)
		}
	}
	return r
}
