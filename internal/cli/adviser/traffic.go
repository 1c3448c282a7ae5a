package adviser

import (
	"net/http"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/topk"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/secret"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const (
	keptNames, keptPages = 2000, 4000
	maxName, maxTarget   = 100, 2048
)

// Traffic is what logs show of the forms that the origin answers and redirects, in bounded memory.
type Traffic struct {
	paths, queries sample
	// sections numbers the first folders.
	sections map[string]uint8
	// tagged counts the requests with tracking parameters.
	tagged int64
	// names counts parameters. For a trial, each has some addresses that were answered with it.
	names *topk.Counter[string, []canon.URL]
	// pages counts the addresses that were answered, without their queries. It is nil unless there will be a trial.
	pages *topk.Counter[canon.URL, struct{}]
}

// NewTraffic returns traffic without any request. For a trial it keeps addresses too.
func NewTraffic(forTrial bool) *Traffic {
	t := &Traffic{paths: newSample(), queries: newSample(), sections: map[string]uint8{}, names: topk.New[string, []canon.URL](keptNames)}
	if forTrial {
		t.pages = topk.New[canon.URL, struct{}](keptPages)
	}
	return t
}

// Add notes a GET or HEAD. The policy says which paths are files.
func (t *Traffic) Add(e *accesslog.Entry, asked canon.URL, policy *rules.Policy) {
	path, query, _ := strings.Cut(asked.Target, "?")
	isFile, isPage := policy.IsFile(path)
	mayTry := t.pages != nil && e.Status == http.StatusOK && (isPage || !isFile) && len(asked.Target) <= maxTarget
	if query != "" {
		t.addQuery(asked, mayTry)
	}
	if mayTry {
		t.pages.Add(weburl.WithTarget(asked, path), weburl.Clone)
	}
	// What the origin does with a doubled slash or a dot segment says nothing of the page.
	if (isPage || !isFile) && !strings.Contains(path, "//") && !strings.Contains(path, "/.") {
		t.addForm(e, asked, isFile, policy)
	}
}

func (t *Traffic) addQuery(asked canon.URL, mayTry bool) {
	const examples = 6
	if match.Tracking().Count(asked.Query()) > 0 {
		t.tagged++
	}
	for pair := range strings.SplitSeq(asked.Query(), "&") {
		name := match.Name(pair)
		if name == "" || len(name) > maxName {
			continue
		}
		kept := &t.names.Add(name, strings.Clone).Value
		if mayTry && len(*kept) < examples && !slices.ContainsFunc(*kept, func(u canon.URL) bool { return u.Path() == asked.Path() }) {
			*kept = append(*kept, weburl.Clone(asked))
		}
	}
}

func (t *Traffic) seen() map[string]int64 {
	seen := map[string]int64{}
	for _, name := range t.names.Top(maxListed) {
		seen[name.Key] = name.Count
	}
	return seen
}

// Targets returns the busiest pages for a trial on a host, and some examples of each parameter. If the log
// names that site among others, only its own are taken. None looks secret.
func (t *Traffic) Targets(host string, most int) (pages, withParameters []string) {
	var busiest, examples []canon.URL
	for _, entry := range t.pages.Sorted() {
		busiest = append(busiest, entry.Key)
	}
	for _, name := range t.names.Top(maxStudied) {
		examples = append(examples, name.Value...)
	}
	namesSite := slices.ContainsFunc(busiest, func(u canon.URL) bool { return weburl.SameSite(u.Host, host) })
	targets := func(urls []canon.URL) (list []string) {
		for _, u := range urls {
			if (!namesSite || weburl.SameSite(u.Host, host)) && !secret.MayBeIn(u.Target) {
				list = append(list, u.Target)
			}
		}
		return list
	}
	pages = targets(busiest)
	return pages[:min(most, len(pages))], targets(examples)
}

// IsSampled reports whether the log has more pages than are kept.
func (t *Traffic) IsSampled() bool { return t.paths.level > 0 || t.queries.level > 0 }

// Advise returns the block that the logs alone speak for. Of its lines, those of the active rules are left out.
func (t *Traffic) Advise(inForce *rules.Policy, active rules.Set, endless *Endless) *Advice {
	advice := &Advice{LeftOut: []LeftOut{}, Parameters: listParameters(t.seen())}
	var lines draft
	for _, w := range t.Weigh(active) {
		if w.Suggested {
			lines = append(lines, w.lines...)
		} else {
			advice.LeftOut = append(advice.LeftOut, LeftOut{w.Rule, "the evidence is " + w.Basis + ": " + w.Evidence})
		}
	}
	guardInForce := inForce.Config().Guard
	if guardInForce == nil && active&rules.Guard != 0 {
		guardInForce = &rules.GuardConfig{} // the log met several policies, and one has a guard
	}
	advice.Policy, _ = lines.compile(inForce)
	g := guardFromLogs(endless, guardInForce)
	advice.Caddyfile, advice.Routes = lines.caddyfile(nil, g), g.routes
	return advice
}
