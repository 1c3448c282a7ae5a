package replay

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/against"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/command/audit"
	"github.com/caddycanonical/caddy-canonical/internal/origin/plan"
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
	spellingMove
	hostMove
)

type moveInfo struct {
	scheme, to string
	handler    *sites.Handler
}

// addMoves notes what there is to verify in a decision.
func (p *Replay) addMoves(v *visit, d *rules.Decision, h *sites.Handler) {
	info := moveInfo{scheme: d.URL.Scheme, to: d.URL.Path(), handler: h}
	if d.Rules&(rules.Host|rules.WWW) != 0 {
		p.addMove(move{d.URL.Host, v.asked.Host, hostMove}, info)
	}
	if _, changed := canon.Rules(d.Rules & (rules.MergeSlashes | rules.HexCase)).Target(v.asked.Path()); changed != 0 {
		p.addMove(move{d.URL.Host, v.asked.Path(), spellingMove}, info)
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
		info.scheme, info.to = keep(info.scheme), keep(info.to)
		entry.Value = info
	}
}

// Verification is the outcome of asking a site about the busiest changes of shape.
// Conflicts also counts those over a host or a spelling.
type Verification struct {
	Moves      int `json:"moves"`
	Safe       int `json:"safe"`
	Conflicts  int `json:"conflicts"`
	Unverified int `json:"unverified"`
}

type countedMove = *topk.Entry[move, moveInfo]

// Site is the site that --against names.
type Site struct {
	Client *web.Client
	// Bounds are those of the crawl and the trial. MaxMoves is how many of the busiest moves are verified.
	Bounds   audit.Options
	MaxMoves int
}

// try crawls a part of the site as an audit would, so that both commands give it the same block.
func (s *Site) try(ctx context.Context, all *sites.Sites, traffic *adviser.Traffic) (*adviser.Advice, error) {
	if _, err := against.Reach(ctx, s.Client); err != nil {
		return nil, err
	}
	o := s.Bounds
	o.Sites, o.Traffic, o.Bar = all, traffic, progress.Start("addresses")
	defer o.Bar.Stop()
	return audit.Advise(ctx, s.Client, o), nil
}

// Verify tries the advice on the site, unless a survey has, and asks about the busiest
// moves as the server would. If the log names that site among others, only its own moves are tried.
func (p *Replay) Verify(ctx context.Context) error {
	client, most := p.Site.Client, p.Site.MaxMoves
	site, err := against.Reach(ctx, client)
	if err == nil && p.tried == nil {
		p.tried, err = p.Site.try(ctx, p.sites, p.traffic)
	}
	if err != nil {
		return err
	}
	bar := progress.Start("moves")
	defer bar.Stop()
	all := filter(p.moves.Sorted(), func(m countedMove) bool {
		return m.Key.kind == hostMove || !p.Site.Bounds.Excludes(site.At(m.Key.from))
	})
	if own := filter(all, func(m countedMove) bool { return weburl.SameSite(m.Key.host, client.Site.Host) }); len(own) > 0 {
		all = own
	}
	busiest := func(kind moveKind, most int) []countedMove {
		moves := filter(all, func(m countedMove) bool { return m.Key.kind == kind })
		return moves[:min(most, len(moves))]
	}
	p.result.Verification = &Verification{}
	p.verifyHosts(ctx, site, busiest(hostMove, most))

	moves := slices.Concat(busiest(shapeMove, most), busiest(spellingMove, most))
	planned := map[*sites.Handler]plan.Site{}
	for _, m := range moves {
		judge, _ := m.Value.handler.Judge() // a guard that cannot be loaded has its finding already
		planned[m.Value.handler] = plan.Site{Policy: m.Value.handler.Policy.Declared(), Guard: judge, VerifiesAll: true}
	}
	isReported := map[string]bool{}
	bar.Expect(len(moves))
	web.Each(ctx, moves, func(m countedMove) against.Result {
		r := rules.Request{Method: http.MethodGet, URL: canon.URL{Scheme: m.Value.scheme, Host: m.Key.host, Target: m.Key.from}}
		// Each kind of move is tried alone.
		r.Skip = rules.Redirects | rules.FollowCanonical
		if m.Key.kind == spellingMove {
			r.Skip |= rules.Shape
		}
		return site.Plan(ctx, planned[m.Value.handler], r)
	}, func(m countedMove, result against.Result) {
		bar.Step()
		isReported[m.Key.from] = true
		p.addResult(site.At(m.Key.from), m, &result)
	})
	for _, c := range p.tried.Conflicts {
		if !isReported[c.From.Target] {
			p.result.Verification.Conflicts++
			p.findings.Add(finding.Finding{Code: c.Kind.String(), Severity: finding.Error, URL: c.From.String(), Message: c.Advice})
		}
	}
	return nil
}

func filter(moves []countedMove, keeps func(countedMove) bool) []countedMove {
	return slices.DeleteFunc(slices.Clone(moves), func(m countedMove) bool { return !keeps(m) })
}

// verifyHosts tries each change of host. A log without hosts shows none, so the
// move to the declared host is tried in any case.
func (p *Replay) verifyHosts(ctx context.Context, site *against.Site, moves []countedMove) {
	const hostRules = rules.Host | rules.WWW
	conflicts := map[canon.URL]bool{}
	try := func(policy *rules.Policy, host string) {
		r := rules.Request{Method: http.MethodGet, URL: canon.URL{Scheme: site.At("/").Scheme, Host: host, Target: "/"}, Skip: ^hostRules}
		for _, c := range site.Plan(ctx, plan.Site{Policy: policy, VerifiesAll: true}, r).Conflicts {
			if !conflicts[c.To] {
				conflicts[c.To] = true
				p.result.Verification.Conflicts++
				p.findings.Add(finding.Finding{Code: c.Kind.String(), Severity: finding.Error, URL: c.To.String(), Message: c.Advice})
			}
		}
	}
	for _, m := range moves[:min(len(moves), maxHostMoves)] {
		try(m.Value.handler.Policy.Declared(), m.Key.from)
	}
	if p.policy != nil && len(moves) == 0 {
		host := site.At("/").Host
		try(p.policy, host)
		try(p.policy, web.WWWTwin(host))
	}
}

// maxHostMoves is small, since most hosts in a log are a scanner's guesses, and all lead to the same one.
const maxHostMoves = 20

func (p *Replay) addResult(from canon.URL, m countedMove, result *against.Result) {
	total := p.result.Verification
	if m.Key.kind == shapeMove {
		total.Moves++
	}
	f := finding.Finding{URL: from.String()}
	switch {
	case len(result.Conflicts) > 0:
		total.Conflicts++
		c := result.Conflicts[0]
		f.Code, f.Severity, f.Message = c.Kind.String(), finding.Error, fmt.Sprintf("%s (%s)", c.Advice, report.Plural(m.Count, "request"))
	case m.Key.kind != shapeMove:
		return
	case result.Proof != nil:
		total.Safe++
		return
	default:
		total.Unverified++
		f.Code, f.Severity = "unverified", finding.Info
		f.Message = fmt.Sprintf("keeps its shape, since nothing shows that %s is the same page (%s)", m.Value.to, cmp.Or(result.Unverified, verify.Status))
		if result.Unverified == verify.Fault || result.Unverified == verify.Timeout {
			f.Severity = finding.Warning
		}
	}
	p.findings.Add(f)
}
