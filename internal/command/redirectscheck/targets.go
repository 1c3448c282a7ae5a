package redirectscheck

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// target is where a line leads, with the first line that leads there.
type target struct {
	url  canon.URL
	file string
	line moved.Line
}

// addTarget passes over a target that depends on what the line captures. It keeps
// the address from which only lines that yield go on, since a page may end the chain there.
func (c *check) addTarget(file string, line moved.Line, chain []rules.Move) {
	last := slices.IndexFunc(chain[1:], func(m rules.Move) bool { return m.Yields })
	if last < 0 {
		last = len(chain) - 1
	}
	end := chain[last].Decision
	if end.Action != rules.Redirect || c.seenTargets[end.URL] || hasVariable(end.URL) {
		return
	}
	c.seenTargets[end.URL] = true
	c.targets = append(c.targets, target{chain[last].Target, file, line})
}

func hasVariable(u canon.URL) bool { return moved.ShowSamples(u.Target) != u.Target }

// checkTargets looks at each distinct target that is on the site. A list may lack
// a site's files and unlisted pages, so what it does not have is only a warning.
func (c *check) checkTargets(ctx context.Context, s site) {
	own := slices.DeleteFunc(c.targets, func(t target) bool { return !c.isOwn(s, t.url) })
	each(ctx, c, own, func(t target) journey { return c.travel(ctx, s, t.url) }, func(t target, j journey) {
		if c.Client != nil {
			c.result.Requested++
		}
		endsByLine := j.applied != nil && j.last().Decision.Action == rules.Reject && !j.last().IsErrorPage()
		if j.outcome == isPage || j.outcome == elsewhere || endsByLine {
			return
		}
		severity, message := finding.Error, fmt.Sprintf("the target %.200s %s", j.end.Target, j.why)
		if c.Client == nil || j.isShell || j.outcome == unknown {
			severity = finding.Warning
		}
		if j.applied != nil && j.last().IsErrorPage() {
			message = fmt.Sprintf("the target %.200s %s", t.url.Target, j.why)
		}
		if j.outcome != unknown {
			message += ": point the line at a page that exists, or give it the status 410"
		}
		c.add("broken", severity, t.file, t.line, message)
	})
}

// isOwnMachine reports whether a host is a loopback one, as a site has while it is built.
func isOwnMachine(host string) bool {
	name := weburl.HostName(host)
	address, _ := netip.ParseAddr(strings.Trim(name, "[]")) // a name gives the zero address
	return address.IsLoopback() || name == "localhost" || strings.HasSuffix(name, ".localhost")
}
