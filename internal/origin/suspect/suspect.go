// Package suspect says what the guard makes of a URL before the origin answers.
package suspect

import (
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/origin/known"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Judge says what the guard makes of a URL before the origin answers.
type Judge struct {
	// Known holds the real paths. The owner watches its files, and feeds it the origin's sitemaps.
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
	policy = policy.Declared()
	if policy.Active()&rules.Guard == 0 {
		return nil, nil
	}
	config := policy.Config()
	j := &Judge{policy: policy, config: *config.Guard, method: config.Methods[0]}
	j.compileEndless()
	var err error
	j.Known, err = known.Load(policy)
	return j, err
}

// Suspect is [Judge.SuspectRequest] for a URL alone.
func (j *Judge) Suspect(u canon.URL) string { return j.SuspectRequest(u, nil) }

// SuspectRequest says why the response to a request is to be compared with the
// catch-all: "depth", "file" or "repeats". For any other it returns "", and
// allocates nothing. While a sitemap_url has not been read, nothing is a suspect.
func (j *Judge) SuspectRequest(u canon.URL, header http.Header) string {
	path := u.Path()
	subresource := WantsSubresource(header)
	reason := "file"
	if !subresource {
		reason = j.suspectPath(u.Host, path)
	}
	if reason == "" || j.isExempt(u) || !j.Known.Complete(u.Host) {
		return ""
	}
	if subresource {
		return reason
	}
	u.Target = path
	canonical, _ := j.policy.Canonical(u, 0)
	if canonical.Path() != path {
		return j.suspectPath(u.Host, canonical.Path())
	}
	return reason
}

// Ignores is the quick test for a request that is neither a suspect nor an
// endless page. It allocates nothing. Path is that of u, which the caller has at hand.
func (j *Judge) Ignores(u *canon.URL, path string, header http.Header) bool {
	if WantsSubresource(header) || j.suspectPath(u.Host, path) != "" {
		return false
	}
	return len(path) == len(u.Target) && j.calendars == nil || j.NoIndex(*u) == ""
}

func (j *Judge) suspectPath(host, path string) string {
	depth := strings.Count(strings.TrimSuffix(path, "/"), "/")
	shallow := depth < j.config.Depth && depth <= j.config.MaxRepeats
	if shallow && !j.IsAsset(path) {
		return ""
	}
	switch found := j.Known.Lookup(host, path); {
	case found == route.Exact:
		return ""
	case depth > j.config.MaxRepeats && Repeats(path, j.config.MaxRepeats):
		return "repeats"
	case found == route.Open:
		return ""
	case shallow || j.IsAsset(path): // only an asset gets this far on a shallow path
		return "file"
	case depth >= j.config.Depth && !j.isKnownIndex(host, path):
		return "depth"
	}
	return ""
}

// isKnownIndex reports whether a path is the index file of the root or of a
// known folder. That file is often the catch-all itself, and real all the same.
func (j *Judge) isKnownIndex(host, path string) bool {
	slash := strings.LastIndexByte(path, '/')
	folder, name := path[:slash+1], path[slash+1:]
	stem, _, _ := strings.Cut(name, ".")
	if _, isPage := j.policy.IsFile(path); !isPage || !strings.EqualFold(stem, "index") && !strings.EqualFold(stem, "default") {
		return false
	}
	return folder == "/" || j.Known.Lookup(host, folder) == route.Exact
}

// IsAsset reports whether a path names a file that is not a page.
func (j *Judge) IsAsset(path string) bool {
	file, page := j.policy.IsFile(path)
	return file && !page
}

// isExempt reports whether the path is one of except or /.well-known.
func (j *Judge) isExempt(u canon.URL) bool {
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
				continue
			}
			streak[run]++
			if streak[run]/run >= most {
				return true
			}
		}
		recent[n%maxRun] = segment
	}
	return false
}
