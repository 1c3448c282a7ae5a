// Package livereport holds the JSON that the admin API writes and the report command reads.
package livereport

import "time"

// Report is the answer of the admin API.
type Report struct {
	// Since is when counting began.
	Since time.Time `json:"since"`
	Totals
	Probes       int64  `json:"probes"`
	TopRedirects []Line `json:"top_redirects"`
	TopConflicts []Line `json:"top_conflicts"`
	TopRefusals  []Line `json:"top_refusals"`
	// Routes would spare the pages that the guard refused, or would have.
	Routes []Route `json:"routes"`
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

// Route is a pattern that was learned from refusals.
type Route struct {
	// Host is empty for the routes of hosts past the first few.
	Host     string `json:"host"`
	Pattern  string `json:"pattern"`
	Requests int64  `json:"requests"`
	Example  string `json:"example"`
}

// Totals are the counts at one moment, by label.
type Totals struct {
	Requests map[string]int64 `json:"requests"`
	// ByRule holds a count for each rule and action that has occurred.
	ByRule     map[string]map[string]int64 `json:"by_rule"`
	Conflicts  map[string]int64            `json:"conflicts"`
	Unverified map[string]int64            `json:"unverified"`
}
