// Package replay runs a policy over access logs, as a stream in bounded memory,
// and says what it would have done.
package replay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"net/http"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/format/accesslog"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/topk"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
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
	sites    *sites.Sites
	home     canon.URL
	homeErr  error
	findings finding.List

	result        Result
	hits          [rules.Reject + 1][32]int64 // by action and rule
	active        rules.Set
	before, after distinct
	resources     resources
	crawlers      crawlers
	endless       endless
	habits        habits
	moves         *topk.Counter[move, moveInfo]
}

// New returns an empty replay.
func New(s *sites.Sites) *Replay {
	p := &Replay{sites: s, resources: newResources(), endless: newEndless(), moves: topk.New[move, moveInfo](kept)}
	p.home, p.homeErr = s.Home()
	return p
}

// Read reads one log, plain or packed. It is an error if no line is readable.
func (p *Replay) Read(name string, source io.Reader) error {
	text, _, err := input.Text(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	lines, requests := input.NewLines(text).CutLong(), p.result.Requests
	var e accesslog.Entry
	for number, line := range lines.All() {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := accesslog.Parse(string(line), &e); err != nil {
			if p.result.SkippedLines++; len(p.result.Skipped) < shownSkips {
				p.result.Skipped = append(p.result.Skipped, Skip{File: name, Line: number, Reason: err.Error()})
			}
		} else if err := p.add(&e); err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	switch err := lines.Err(); {
	case p.result.Requests == requests && err == nil:
		return fmt.Errorf("%s has no readable line: the formats are %s", name, accesslog.Formats)
	case errors.Is(err, io.ErrUnexpectedEOF) && p.result.Requests > requests:
		p.findings.Add(finding.Finding{Code: "truncated_log", Severity: finding.Warning, File: name, Message: "the packed file is cut short, so its end is not counted: copy it again"})
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// visit is one request with what the policy makes of it.
type visit struct {
	*accesslog.Entry
	asked, upstream canon.URL
	policy          *rules.Policy
	action          rules.Action
	// newSpelling and newResource are how many distinct URLs this one stands for,
	// before and after the policy. They are 0 for one that was seen.
	newSpelling, newResource int64
}

func (v *visit) answered() bool { return v.Status/100 == 2 || v.Status == http.StatusNotModified }

func (p *Replay) add(e *accesslog.Entry) error {
	p.result.Requests++
	r := rules.Request{Method: e.Method, Header: e.Header, URL: canon.URL{Scheme: e.Scheme, Host: e.Host, Target: e.Target}}
	if e.Target[0] != '/' {
		r.URL.Host, r.URL.Target = weburl.SplitAbsolute(e.Target)
	} else if e.Host == "" && e.Scheme == "" {
		if p.homeErr != nil {
			return p.homeErr
		}
		r.URL.Host = p.home.Host
	}
	r.URL.Scheme = cmp.Or(r.URL.Scheme, p.home.Scheme, "https")
	var h *sites.Handler
	if r.URL.Host != "" && e.Method != http.MethodConnect && e.UserAgent != page.ProbeAgent && reachesHandlers(r.URL.Target) {
		h, _ = p.sites.For(&r)
	}
	if h == nil {
		p.result.NotJudged++
		return nil
	}
	if e.Peer != "" && h.Trusts(e.Peer, e.Client) {
		h.ReadForwarded(&r)
	}
	v := visit{Entry: e, asked: r.URL, policy: h.Policy.Declared()}
	d := v.policy.Decide(r)
	p.count(&d)
	if d.Action == rules.Reject || e.Method != http.MethodGet && e.Method != http.MethodHead {
		return nil
	}
	p.active |= v.policy.Active()
	v.action, v.upstream = d.Action, d.URL
	if r.URL = d.URL; d.Action == rules.Redirect && v.policy.Active()&rules.IgnoreParams != 0 {
		v.upstream = v.policy.Decide(r).URL
	}
	if d.Rules&rules.Shape != 0 {
		p.addMove(&v, &d)
	}
	p.study(&v)
	if v.policy.Active()&rules.Guard != 0 && v.answered() {
		p.judge(h, v.upstream)
	}
	return nil
}

// reachesHandlers reports whether Go's server takes a target. It answers 400 for
// a control byte, and for a stray '%' in the path.
func reachesHandlers(target string) bool {
	inPath := true
	for i := range len(target) {
		switch c := target[i]; {
		case c > '%' && c != '?' && c != 0x7f:
		case c < ' ' || c == 0x7f:
			return false
		case c == '?':
			inPath = false
		case c == '%' && inPath:
			if _, ok := urlbyte.Escape(target, i); !ok {
				return false
			}
		}
	}
	return true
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

func (p *Replay) study(v *visit) {
	key := hashURL(v.asked)
	v.newSpelling = p.before.add(key)
	if v.action != rules.Pass {
		key = hashURL(v.upstream)
		p.resources.add(v, key)
	}
	v.newResource = p.after.add(key)
	p.crawlers.add(v)
	p.endless.add(v)
	p.habits.add(v)
}

func (p *Replay) judge(h *sites.Handler, u canon.URL) {
	judge, err := h.Judge()
	if err != nil {
		p.findings.Add(finding.Finding{Code: "guard_not_loaded", Severity: finding.Warning,
			Message: fmt.Sprintf("the guard's suspects are not counted: %v. Run from the server's working folder", err)})
	}
	if judge != nil && judge.Suspect(u) != "" {
		p.result.GuardSuspects++
	}
}

func hashURL(u canon.URL) uint64 {
	return mix(mix(uint64(len(u.Scheme)), u.Host), u.Target)
}

func mix(hash uint64, text string) uint64 {
	return bits.RotateLeft64(hash*0x9e3779b97f4a7c15, 29) ^ xxhash.Sum64String(text)
}

// keep copies text out of its line.
func keep(text string) string { return strings.Clone(text[:min(len(text), maxText)]) }
