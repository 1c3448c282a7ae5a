// Package replay runs a policy over access logs, as a stream in bounded memory,
// and says what it would have done.
package replay

import (
	"errors"
	"fmt"
	"io"
	"math/bits"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/topk"
	"github.com/caddycanonical/caddy-canonical/internal/url/hashset"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const (
	shownSkips = 5
	kept       = 4000 // the capacity of each list of frequent things
	listed     = 20
	maxText    = 2048 // of a URL that is remembered
)

// Replay gathers the requests of any number of logs.
type Replay struct {
	Options
	sites    *sites.Sites
	home     canon.URL
	homeErr  error
	findings finding.List

	result Result
	visit  visit                       // the present one, kept here to spare an allocation
	hits   [rules.Reject + 1][32]int64 // by action and rule
	active rules.Set
	// policy is the one that every request met, or nil if they met several.
	policy        *rules.Policy
	before, after distinct
	resources     resources
	crawlers      crawlers
	timeline      timeline
	endless       endless
	deepPages     deepPages
	suspicions    suspicions
	moves         *topk.Counter[move, moveInfo]
	missing       missingPages
	// traffic is gathered along the way, unless a survey has done so.
	traffic  *adviser.Traffic
	surveyed bool
	// tried is the advice of a trial on the site, or nil.
	tried *adviser.Advice
}

// New returns an empty replay of a configuration.
func New(s *sites.Sites, options Options) *Replay {
	p := &Replay{
		Options: options, sites: s, resources: newResources(), endless: newEndless(), deepPages: newDeepPages(),
		moves: topk.New[move, moveInfo](kept), missing: missingPages{top: topk.New[uint64, Resource](kept)}, traffic: adviser.NewTraffic(options.Site != nil),
	}
	p.home, p.homeErr = s.Home()
	return p
}

// Read reads one log, plain or packed. It is an error if it has lines and none is readable.
func (p *Replay) Read(name string, source io.Reader) error {
	reader := accesslog.Reader{Format: p.Format, Entry: p.add, Skip: p.skip}
	switch err := reader.Read(name, source); {
	case errors.Is(err, accesslog.ErrTruncated):
		p.findings.Add(finding.Finding{Code: "truncated_log", Severity: finding.Warning, File: name, Message: accesslog.ErrTruncated.Error()})
	case errors.Is(err, accesslog.ErrEmpty):
		p.findings.Add(finding.Finding{Code: "empty_log", Severity: finding.Info, File: name, Message: "the log is empty"})
	case err != nil:
		return err
	}
	return nil
}

// Check returns an error if the logs gave nothing to report on.
func (p *Replay) Check() error {
	switch r := &p.result; {
	case r.Requests+r.OutsidePeriod == 0:
		return errors.New("no log has a readable line, since all are empty")
	case r.Requests == 0 && r.OutsidePeriod == r.Undated:
		return errors.New("--since and --until need times, and no line has one that can be read: log $time_iso8601 or $time_local")
	}
	return nil
}

func (p *Replay) skip(file string, line int, reason string) {
	p.result.SkippedLines++
	if len(p.result.Skipped) < shownSkips {
		p.result.Skipped = append(p.result.Skipped, Skip{File: file, Line: line, Reason: reason})
	}
}

// visit is one request with what the policy makes of it.
type visit struct {
	*accesslog.Entry
	asked, upstream canon.URL
	upstreamHash    uint64
	policy          *rules.Policy
	// action is the policy's for a duplicate, and otherwise Pass.
	action rules.Action
	// newSpelling and newResource are how many distinct URLs this one stands for,
	// before and after the policy. They are 0 for one that was seen.
	newSpelling, newResource int64
}

func (p *Replay) add(e *accesslog.Entry) error {
	if e.Time.IsZero() {
		p.result.Undated++
	}
	if !p.includes(e.Time) {
		p.result.OutsidePeriod++
		return nil
	}
	if p.homeErr != nil && needsHome(e) {
		return p.homeErr
	}
	p.result.Requests++
	p.timeline.add(e, p.decide(e))
	return nil
}

// decide runs the policy on one request, and returns its action if the request is for a duplicate.
func (p *Replay) decide(e *accesslog.Entry) rules.Action {
	asked, arrives := askedURL(e, &p.home)
	r := rules.Request{Method: e.Method, Header: e.Header, URL: asked}
	var h *sites.Handler
	if arrives {
		h, _ = p.sites.For(&r)
	}
	if h == nil {
		p.result.NotJudged++
		return rules.Pass
	}
	if e.Peer != "" && h.Trusts(e.Peer, e.Client) {
		h.ReadForwarded(&r)
	}
	v := &p.visit
	*v = visit{Entry: e, asked: r.URL, policy: h.Policy.Declared()}
	d := v.policy.Decide(r)
	p.count(&d)
	if d.Action == rules.Reject || !e.IsRead() {
		return rules.Pass
	}
	p.notePolicy(v.policy)
	v.action, v.upstream = d.Action, d.URL
	if d.Action == rules.Redirect && v.policy.Active()&rules.IgnoreParams != 0 {
		r.URL = d.URL
		v.upstream = v.policy.Decide(r).URL
	}
	if d.Rules != 0 {
		p.addMoves(v, &d, h)
	}
	p.study(v, d.Rules)
	if v.Answered() {
		p.judge(h, v)
	}
	return v.action
}

func (p *Replay) notePolicy(policy *rules.Policy) {
	if p.active == 0 {
		p.policy = policy
	} else if p.policy != policy {
		p.policy = nil
	}
	p.active |= policy.Active()
}

func (p *Replay) count(d *rules.Decision) {
	switch {
	case d.Action == rules.Redirect:
		p.result.WouldRedirect++
	case d.Action == rules.Rewrite:
		p.result.WouldRewrite++
	case d.Action == rules.Reject:
		p.result.WouldReject++
	case d.Exempt:
		p.result.Exempt++
	}
	for fired := d.Rules; fired != 0; fired &= fired - 1 {
		p.hits[d.Action][bits.TrailingZeros32(uint32(fired))]++
	}
}

func (p *Replay) study(v *visit, fired rules.Set) {
	key := hashURL(v.asked)
	v.newSpelling = p.before.add(key)
	if v.action != rules.Pass {
		key = hashURL(v.upstream)
	}
	if isMissing(v.Entry) {
		p.missing.add(v)
	}
	if v.action != rules.Pass && p.isDuplicate(v, fired) {
		p.resources.add(v, key)
	} else {
		v.action = rules.Pass
	}
	v.upstreamHash, v.newResource = key, p.after.add(key)
	p.crawlers.add(v)
	p.endless.add(v)
	if !p.surveyed {
		p.traffic.Add(v.Entry, v.asked, v.policy)
	}
}

// isDuplicate reports whether a request that the policy changes was for a second spelling of a page.
// An error page has none. Neither has one that the survey saw in one form only, whichever form the policy prefers.
func (p *Replay) isDuplicate(v *visit, fired rules.Set) bool {
	isOnlyForm := p.surveyed && fired&^rules.Shape == 0 && v.Answered() && p.traffic.HasOneForm(v.asked)
	return v.Status < http.StatusBadRequest && !isOnlyForm
}

// judge counts the guard's suspects, and learns the routes that would spare the pages among them.
func (p *Replay) judge(h *sites.Handler, v *visit) {
	if v.policy.Active()&rules.Guard == 0 {
		p.deepPages.addUnguarded(v)
		return
	}
	judge, err := h.Judge()
	if err != nil {
		p.findings.Add(finding.Finding{Code: "guard_not_loaded", Severity: finding.Warning,
			Message: fmt.Sprintf("the guard's suspects are not counted: %v. Run from the server's working folder", err)})
	}
	if judge == nil {
		return
	}
	p.result.lacksSitemap = p.result.lacksSitemap || judge.Known.Origin != nil
	reason := p.suspicions.of(judge, v)
	if reason != "" {
		p.result.GuardSuspects++
		p.deepPages.addSuspect(v, reason)
	}
}

func hashURL(u canon.URL) uint64 {
	return hashset.Mix(hashset.Mix(uint64(len(u.Scheme)), u.Host), u.Target)
}

// keep copies text out of its line.
func keep(text string) string { return strings.Clone(text[:min(len(text), maxText)]) }
