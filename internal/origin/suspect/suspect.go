// Package suspect says what the guard makes of a URL before the origin answers.
package suspect

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/known"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Judge says what the guard makes of a URL before the origin answers.
type Judge struct {
	// Known is for the owner to watch.
	Known *known.Source

	policy    *rules.Policy
	config    rules.GuardConfig
	method    string // one that is not exempt
	facets    match.Names
	calendars []calendar
}

// NewJudge reads the files that the policy's guard names. It returns nil for a
// policy whose guard is absent or off.
func NewJudge(policy *rules.Policy) (*Judge, error) {
	if policy = policy.Declared(); policy.Active()&rules.Guard == 0 {
		return nil, nil
	}
	config := policy.Config()
	j := &Judge{policy: policy, config: *config.Guard, method: config.Methods[0]}
	j.compileEndless()
	var err error
	j.Known, err = known.Load(policy)
	return j, err
}

// Suspect says why the response to a URL is to be compared with the catch-all:
// "depth", "file" or "repeats". For any other it returns "", and allocates nothing.
func (j *Judge) Suspect(u canon.URL) string {
	path := u.Path()
	reason := j.suspect(path)
	if reason == "" || j.skips(u) {
		return ""
	}
	u.Target = path
	if u, _ = j.policy.Canonical(u, 0); u.Target != path {
		return j.suspect(u.Target)
	}
	return reason
}

// Ignores is the quick test for a URL that is neither a suspect nor kept from search engines.
func (j *Judge) Ignores(u *canon.URL) bool {
	path := u.Target // u.Path would copy the URL
	if i := strings.IndexByte(path, '?'); i >= 0 {
		path = path[:i]
	}
	return j.suspect(path) == "" && (j.config.Facets == nil && j.calendars == nil || j.NoIndex(*u) == "")
}

func (j *Judge) suspect(path string) string {
	depth := strings.Count(strings.TrimSuffix(path, "/"), "/")
	shallow := depth < j.config.Depth && depth <= j.config.MaxRepeats
	if shallow && !j.IsAsset(path) {
		return ""
	}
	switch found := j.Known.Lookup(path); {
	case found == known.Exact:
	case depth > j.config.MaxRepeats && Repeats(path, j.config.MaxRepeats):
		return "repeats"
	case found == known.Open:
	case shallow || j.IsAsset(path): // only an asset gets this far on a shallow path
		return "file"
	case depth >= j.config.Depth:
		return "depth"
	}
	return ""
}

// IsAsset reports whether a path names a file that is not a page.
func (j *Judge) IsAsset(path string) bool {
	file, page := j.policy.IsFile(path)
	return file && !page
}

// skips reports whether the path is one of except or /.well-known.
func (j *Judge) skips(u canon.URL) bool {
	u.Target = u.Path()
	return j.policy.Exemption(rules.Request{Method: j.method, URL: u}) != ""
}

// maxRun is the longest run of segments whose repetition is noticed.
const maxRun = 16

// Repeats reports whether a segment, or a run of segments, stands more than
// most times in a row.
func Repeats(path string, most int) bool {
	var recent [maxRun]string
	var streak [maxRun + 1]int // by run length: how many segments in a row equal the one a run earlier
	for n := 0; len(path) > 1; n++ {
		var segment string
		segment, path = match.NextSegment(path)
		for run := 1; run <= min(n, maxRun); run++ {
			if segment != recent[(n-run)%maxRun] {
				streak[run] = 0
			} else if streak[run]++; streak[run]/run >= most {
				return true
			}
		}
		recent[n%maxRun] = segment
	}
	return false
}
