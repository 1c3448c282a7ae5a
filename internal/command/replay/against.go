package replay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/against"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/topk"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// move is something that the policy does on one host, and that the origin must bear out.
type move struct {
	host string
	// from is a path, or for a change of host the client's own.
	from string
	kind moveKind
}

type moveKind uint8

const (
	shapeMove moveKind = iota
	hexCaseMove
	hostMove
)

type moveInfo struct {
	to      string
	rules   rules.Set
	rewrite bool
	policy  *rules.Policy
}

// addMoves notes what there is to verify in a decision.
func (p *Replay) addMoves(v *visit, d *rules.Decision) {
	info := moveInfo{to: d.URL.Path(), rules: d.Rules, rewrite: d.Action == rules.Rewrite, policy: v.policy}
	if d.Rules&(rules.Host|rules.WWW) != 0 {
		p.addMove(move{d.URL.Host, v.asked.Host, hostMove}, info)
	}
	if d.Rules&rules.HexCase != 0 && d.Action == rules.Redirect {
		p.addMove(move{d.URL.Host, v.asked.Path(), hexCaseMove}, info)
	}
	if d.Rules&rules.Reshaping == 0 {
		return
	}
	from := d.Unshaped
	if from == "" { // verify is off
		unshaped, _ := v.policy.Canonical(v.asked, rules.Shape)
		from = unshaped.Path()
	}
	if from == d.URL.Path() {
		return // repair_links changed the query alone
	}
	p.result.ShapeMoves++
	p.addMove(move{d.URL.Host, from, shapeMove}, info)
}

func (p *Replay) addMove(m move, info moveInfo) {
	if len(m.from) > maxText {
		return
	}
	entry := p.moves.Add(m, func(m move) move { return move{keep(m.host), keep(m.from), m.kind} })
	if entry.Count == 1 {
		info.to = keep(info.to)
		entry.Value = info
	}
}

// Verification is the outcome of asking a site about the busiest changes of shape.
// Conflicts also counts those over a host or a page's own tag.
type Verification struct {
	Moves      int `json:"moves"`
	Safe       int `json:"safe"`
	Conflicts  int `json:"conflicts"`
	Unverified int `json:"unverified"`
}

type countedMove = *topk.Entry[move, moveInfo]

// maxHexCaseMoves is small, since one page that disagrees stands for its whole host.
const maxHexCaseMoves = 5

// Verify asks the client's site about the busiest moves, as the server would.
// If the log names that site among others, only its own moves are tried.
func (p *Replay) Verify(ctx context.Context, client *web.Client, most int, bar *progress.Bar) error {
	site, err := against.Reach(ctx, client)
	if err != nil {
		return err
	}
	all := p.moves.Sorted()
	if own := filter(all, func(m countedMove) bool { return weburl.SameSite(m.Key.host, client.Site.Host) }); len(own) > 0 {
		all = own
	}
	busiest := func(kind moveKind, most int) []countedMove {
		moves := filter(all, func(m countedMove) bool { return m.Key.kind == kind })
		return moves[:min(most, len(moves))]
	}
	p.result.Verification = &Verification{}
	p.verifyHosts(ctx, site, busiest(hostMove, most))

	moves := slices.Concat(busiest(shapeMove, most), busiest(hexCaseMove, maxHexCaseMoves))
	bar.Expect(len(moves))
	web.Each(ctx, moves, func(m countedMove) *verify.Verdict {
		if m.Key.kind == hexCaseMove {
			return site.Spelling(ctx, m.Value.policy, m.Value.to)
		}
		return site.Move(ctx, m.Value.policy, verify.Move{From: site.At(m.Key.from), To: site.At(m.Value.to), Rewrite: m.Value.rewrite, Rules: m.Value.rules})
	}, func(m countedMove, v *verify.Verdict) {
		bar.Step()
		p.addVerdict(site.At(m.Key.from), m, v)
	})
	return nil
}

func filter(moves []countedMove, keeps func(countedMove) bool) []countedMove {
	return slices.DeleteFunc(slices.Clone(moves), func(m countedMove) bool { return !keeps(m) })
}

// verifyHosts asks once for each host that clients are moved to. A log without
// hosts shows no such move, so the declared host is tried in any case.
func (p *Replay) verifyHosts(ctx context.Context, site *against.Site, moves []countedMove) {
	sources := map[string][]string{}
	for _, m := range moves {
		sources[m.Key.host] = append(sources[m.Key.host], m.Key.from)
	}
	if p.policy != nil && p.policy.Active()&(rules.Host|rules.WWW) != 0 {
		declared, _ := p.policy.Canonical(site.At("/"), ^(rules.Host | rules.WWW))
		if !slices.ContainsFunc(moves, func(m countedMove) bool { return weburl.HostName(m.Key.host) == weburl.HostName(declared.Host) }) {
			sources[declared.Host] = []string{site.At("/").Host}
		}
	}
	for _, host := range slices.Sorted(maps.Keys(sources)) {
		if v := site.Host(ctx, host); slices.ContainsFunc(sources[host], v.SendsBack) {
			p.result.Verification.Conflicts++
			p.findings.Add(finding.Finding{Code: verify.Loop.String(), Severity: finding.Error, URL: v.Root.String(), Message: v.Advice()})
		}
	}
}

func (p *Replay) addVerdict(from canon.URL, m countedMove, v *verify.Verdict) {
	total := p.result.Verification
	if m.Key.kind == shapeMove {
		total.Moves++
	}
	f := finding.Finding{URL: from.String()}
	switch {
	case v.Conflict != 0:
		total.Conflicts++
		f.Code, f.Severity, f.Message = v.Conflict.String(), finding.Error, fmt.Sprintf("%s (%s)", v.Advice, report.Plural(m.Count, "request"))
	case m.Key.kind != shapeMove:
		return
	case v.Allows():
		total.Safe++
		return
	default:
		total.Unverified++
		f.Code, f.Severity = "unverified", finding.Info
		f.Message = fmt.Sprintf("keeps its shape, since nothing shows that %s is the same page (%s)", m.Value.to, cmp.Or(v.Doubt, verify.Status))
		if v.Doubt == verify.Fault || v.Doubt == verify.Timeout {
			f.Severity = finding.Warning
		}
	}
	p.findings.Add(f)
}
