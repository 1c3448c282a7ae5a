package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/verify"
	"github.com/caddycanonical/caddy-canonical/internal/topk"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// move is a change of shape on one host.
type move struct{ host, from string }

type moveInfo struct {
	to      string
	rewrite bool
	policy  *rules.Policy
}

func (p *Replay) addMove(v *visit, d *rules.Decision) {
	from := d.Unshaped
	if from == "" { // verify is off
		unshaped, _ := v.policy.Canonical(v.asked, rules.Shape)
		from = unshaped.Path()
	}
	if from == d.URL.Path() {
		return // repair_links changed the query alone
	}
	p.result.ShapeMoves++
	if len(from) > maxText {
		return
	}
	if entry := p.moves.Add(move{d.URL.Host, from}, func(m move) move { return move{keep(m.host), keep(m.from)} }); entry.Count == 1 {
		entry.Value = moveInfo{keep(d.URL.Path()), d.Action == rules.Rewrite, v.policy}
	}
}

// Verification is the outcome of asking a site about the busiest moves.
type Verification struct {
	Moves      int `json:"moves"`
	Safe       int `json:"safe"`
	Conflicts  int `json:"conflicts"`
	Unverified int `json:"unverified"`
}

// Verify asks the client's site about the busiest moves, as the server would.
// If the log names that site among others, only its own moves are tried.
func (p *Replay) Verify(ctx context.Context, client *web.Client, most int, bar *progress.Bar) error {
	type entry = *topk.Entry[move, moveInfo]
	site, moves := client.Site, p.moves.Sorted()
	site.User = ""
	if own := slices.DeleteFunc(slices.Clone(moves), func(m entry) bool { return !weburl.SameSite(m.Key.host, site.Host) }); len(own) > 0 {
		moves = own
	}
	moves = moves[:min(most, len(moves))]
	if _, err := client.Get(ctx, site); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("cannot reach %s: %w", site, err)
	}
	at := func(path string) canon.URL { return canon.URL{Scheme: site.Scheme, Host: site.Host, Target: path} }
	total := &Verification{}
	p.result.Verification = total
	bar.Expect(len(moves))
	web.Each(ctx, moves, func(m entry) *verify.Verdict {
		return verify.Check(ctx, m.Value.policy, client.Get, verify.Move{From: at(m.Key.from), To: at(m.Value.to), Rewrite: m.Value.rewrite})
	}, func(m entry, v *verify.Verdict) {
		bar.Step()
		total.Moves++
		f := finding.Finding{URL: at(m.Key.from).String()}
		switch {
		case v.Doubt != 0:
			total.Unverified++
			f.Code, f.Severity, f.Message = "unverified", finding.Info, fmt.Sprintf("keeps its shape, since nothing shows that %s is the same page (%s)", m.Value.to, v.Doubt)
			if v.Doubt == verify.Fault || v.Doubt == verify.Timeout {
				f.Severity = finding.Warning
			}
		case v.Conflict != 0:
			total.Conflicts++
			f.Code, f.Severity, f.Message = v.Conflict.String(), finding.Error, fmt.Sprintf("%s (%s)", v.Advice, report.Plural(m.Count, "request"))
		default:
			total.Safe++
			return
		}
		p.findings.Add(f)
	})
	return nil
}
