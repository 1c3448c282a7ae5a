package redirectscheck

import (
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// unreached is a line that a request for its own source does not meet.
type unreached struct {
	file    string
	line    moved.Line
	request rules.Request
	chain   []rules.Move // what that request meets instead
}

// reportUnreached runs once all lines are read, when those that are left out can be looked up.
func (c *check) reportUnreached() {
	leftOut := c.leftOut.Table()
	for _, u := range c.unreached {
		c.findings.Add(finding.Finding{
			Code: "shadowed", Severity: finding.Warning, URL: u.line.Source, File: u.file, Line: u.line.Number, Message: c.whyNotReached(&u, leftOut),
		})
	}
	c.findings.Count(finding.Warning, "shadowed", c.moreUnreached)
}

func (c *check) whyNotReached(u *unreached, leftOut *moved.Table) string {
	url := u.request.URL
	spelling := moved.Spelling{Host: weburl.HostName(url.Host), Path: url.Path(), Query: url.Query(), Key: strings.TrimRight(url.Path(), "/")}
	shield, isShielded := leftOut.Find(&moved.Request{Asked: spelling, Canonical: spelling, Scheme: url.Scheme}, 0)
	switch exemption := c.policy.Exemption(u.request); {
	case len(u.chain) > 0 && strings.Contains(u.line.Source, "/:"):
		return fmt.Sprintf("%s takes this source, and the first match wins: put this line before that one, or write %%3A for each colon that is no placeholder", placeOf(&u.chain[0]))
	case len(u.chain) > 0:
		return fmt.Sprintf("%s takes this source, and the first match wins: put this line before that one, or remove it", placeOf(&u.chain[0]))
	case exemption == "well_known" && u.line.Yields:
		return "under /.well-known only a forced line applies: write ! after its status"
	case exemption != "":
		return "this source is exempt from all rules (" + exemption + "): redirect it with Caddy's redir"
	case c.policy.RulesAt(url.Path())&rules.Redirects == 0:
		return "a path block turns redirects off for this source: remove the line, or change the block"
	case isShielded && (shield.File != u.file || shield.Line < u.line.Number):
		return fmt.Sprintf("%s:%d is left out, but still takes this source: put this line before that one, or remove that one", shield.File, shield.Line)
	}
	return "the source is the line's own target, which a line never moves: remove the line, or give it another target"
}
