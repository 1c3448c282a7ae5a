package replay

import (
	"fmt"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/topk"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// Missing is an address that got 404 or 410.
type Missing struct {
	URL  string `json:"url"`
	Hits int64  `json:"hits"`
	// Referrer is the page that most often led there, or empty.
	Referrer string `json:"referrer"`
}

// missingPages counts the addresses that got 404 or 410, each with its referrers.
type missingPages struct {
	top      *topk.Counter[uint64, Resource]
	requests int64
}

func isMissing(e *accesslog.Entry) bool {
	return e.Status == http.StatusNotFound || e.Status == http.StatusGone
}

func (m *missingPages) add(v *visit) {
	u := v.asked
	if !match.HasOtherThanTracking(u.Query()) {
		u.Target = u.Path()
	}
	m.requests++
	entry := m.top.Add(hashURL(u), nil)
	if entry.Count == 1 {
		entry.Value.URL = v.shown(u)
	}
	entry.Value.addReferrer(v.Referrer)
}

func (m *missingPages) list() []Missing {
	const most = 100
	list := []Missing{}
	for _, entry := range m.top.Top(most) {
		one := Missing{URL: entry.Value.URL, Hits: entry.Count}
		if referrers := entry.Value.Referrers; len(referrers) > 0 {
			one.Referrer = referrers[0].Text
		}
		list = append(list, one)
	}
	return list
}

// finding sums up the list, which is not empty.
func (m *missingPages) finding(list []Missing) finding.Finding {
	return finding.Finding{Code: "missing_pages", Severity: finding.Warning, URL: list[0].URL, Page: list[0].Referrer,
		Message: fmt.Sprintf("is the most asked-for missing page, with %s of %s that got 404 or 410: redirect it, or correct the links to it",
			report.Count(list[0].Hits).Text, report.Plural(m.requests, "request"))}
}
