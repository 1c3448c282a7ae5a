// Package redirectssuggest proposes where each address of an old site has gone
// on a new one, from their paths and titles alone.
package redirectssuggest

import (
	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
)

// Confidence says how far a proposal can be trusted.
type Confidence string

// The confidences.
const (
	// Sure is for a redirect that may be served as it is.
	Sure Confidence = "sure"
	// Likely is for one that a person should confirm.
	Likely Confidence = "likely"
	// None is for an address that has no target: its page seems to be gone.
	None Confidence = "none"
)

// Pair is the proposal for one old address. Addresses are paths, unless their side has several hosts.
type Pair struct {
	Source string `json:"source"`
	// Target is empty if the confidence is [None].
	Target     string     `json:"target"`
	Confidence Confidence `json:"confidence"`
	// Hits is how often the logs show the source being asked for.
	Hits int `json:"hits"`
	// Alternatives holds up to three other pages, the best first.
	Alternatives []string `json:"alternatives"`
	// Reason names the evidence for the target.
	Reason string `json:"reason"`

	oldTitle, newTitle string
	// isForced is set where the new site has a page at the source's path, to which the line must not yield.
	isForced bool
}

// Result is what the command reports.
type Result struct {
	// Kept counts the old addresses that the new site still has.
	Kept int `json:"kept"`
	// Pairs holds the others, the busiest first.
	Pairs []Pair `json:"pairs"`

	after *inventory.List
}

// Suggest proposes a target for each address of the old site that the new one lacks.
func Suggest(before, after *inventory.List) *Result {
	olds := withoutVariants(before)
	pairings := pair(olds, after)
	r := &Result{Kept: len(olds) - len(pairings), Pairs: []Pair{}, after: after}
	writeOld, writeNew := addressWriter(before), addressWriter(after)
	for _, p := range pairings {
		if !p.old.WasServed && p.confidence == None {
			continue // a scanner's guess, or a mistyped link
		}
		atPath, _ := after.Find(p.old.URL)
		proposal := Pair{
			Source: writeOld(p.old.Page), Confidence: p.confidence, Hits: p.old.Hits, Alternatives: []string{},
			Reason: p.guess.evidence.String(), oldTitle: p.old.Title, isForced: atPath != nil,
		}
		if page := p.guess.page; page != nil {
			proposal.Target, proposal.newTitle = writeNew(page.Page), page.Title
		}
		for _, page := range p.alternatives {
			proposal.Alternatives = append(proposal.Alternatives, writeNew(page.Page))
		}
		r.Pairs = append(r.Pairs, proposal)
	}
	return r
}

// addressWriter returns how a list's addresses are written. One site needs no
// host, and its list may well have a staging name, which must stay out of the map.
func addressWriter(list *inventory.List) func(*inventory.Page) string {
	if len(list.Sites()) > 1 {
		return (*inventory.Page).Address
	}
	return func(p *inventory.Page) string { return p.URL.Target }
}

// Count returns how many pairs have a confidence.
func (r *Result) Count(confidence Confidence) int {
	count := 0
	for i := range r.Pairs {
		if r.Pairs[i].Confidence == confidence {
			count++
		}
	}
	return count
}
