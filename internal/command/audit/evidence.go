package audit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/adviser"
	"github.com/caddycanonical/caddy-canonical/internal/cli/against"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// Advise crawls a site as an audit does, for the adviser's sake alone. The pages of the options'
// traffic are crawled too, so it does not matter if nothing answers at the start.
func Advise(ctx context.Context, client *web.Client, o Options) *adviser.Advice {
	a := newAudit(client, o)
	ctx, cancel := context.WithTimeoutCause(ctx, o.MaxTime, errTime)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := a.crawlSite(ctx); err != nil {
		stop(err)
	}
	a.checkFacets()
	a.checkSpaces()
	a.checkCatchAlls(ctx)
	ctx = a.startAsking(ctx)
	return a.advise(ctx, a.sample())
}

// startAsking sets the site that the sample and the trial share, so that no address is requested
// twice. The context that it returns ends once the audit may send no more.
func (a *audit) startAsking(ctx context.Context) context.Context {
	ctx, stop := context.WithCancelCause(ctx)
	a.site = against.Remembering(a.home(), func(ctx context.Context, u canon.URL) (*page.Response, error) {
		r, err := a.fetch(ctx, u)
		if errors.Is(err, errBytes) || errors.Is(err, web.ErrLeftAlone) {
			stop(err)
		}
		return r, err
	})
	return ctx
}

// get is fetch for a response that may be asked for again.
func (a *audit) get(ctx context.Context, u canon.URL) (*page.Response, error) {
	return a.site.Get(ctx, u, 0)
}

// home returns the root under the scheme and host that most pages have.
func (a *audit) home() canon.URL {
	best, pages := canon.URL{Scheme: a.start.Scheme, Host: a.start.Host, Target: "/"}, map[canon.URL]int{}
	for _, n := range a.order {
		root := canon.URL{Scheme: n.url.Scheme, Host: n.url.Host, Target: "/"}
		if n.isHTML && !n.namesOther {
			pages[root]++
		}
		if pages[root] > pages[best] {
			best = root
		}
	}
	return best
}

// advise hands what the crawl has found to the adviser.
func (a *audit) advise(ctx context.Context, sample []*node) *adviser.Advice {
	e := &adviser.Evidence{
		Home: a.home(), Sitemaps: a.sitemaps, Listed: a.listed, CatchAlls: &a.catchAlls,
		Endless: a.Endless, IsPartial: a.result.Stopped != "", Traffic: a.Traffic, InForce: policyAt(a.Sites, a.home()),
	}
	for _, n := range sample {
		if n.isHTML && n.catchAll == nil && !n.namesOther && !n.refreshes {
			e.Sample = append(e.Sample, n.url)
		}
	}
	e.Sample = append(e.Sample, a.lookPastNoFollow(ctx, a.Sample-len(e.Sample))...)
	e.Links = a.links()
	return adviser.Try(ctx, a.site, e, a.Bar)
}

// policyAt returns the policy that a configuration has for a site, or the spelling rules alone.
func policyAt(all *sites.Sites, site canon.URL) *rules.Policy {
	r := rules.Request{Method: http.MethodGet, URL: site}
	h, _ := all.For(&r)
	if h == nil {
		h, _ = sites.Bare().For(&r)
	}
	return h.Policy
}

func (a *audit) links() []adviser.Link {
	originals := a.originals()
	links := make([]adviser.Link, 0, len(a.order))
	for _, n := range a.order {
		if !a.client.Owns(n.url) {
			continue
		}
		l := adviser.Link{URL: n.url, IsOwn: n.links > 0 || n.isListed || n.way == bySeed, Holders: int(n.links), Status: int(n.status), Kind: n.kind()}
		if unfollowed := a.uncrawled.byURL[n.url]; unfollowed != nil {
			l.IsOwn, l.Holders = l.IsOwn || unfollowed.IsOwn, l.Holders+unfollowed.Holders
		}
		if n.canonical != nil && n.canonical != n {
			l.Tag = &n.canonical.url
		}
		if original := originals[n.exactContent]; original != nil && original != n && l.Kind == adviser.Page {
			l.CopyOf = &original.url
		}
		links = append(links, l)
	}
	for _, l := range a.uncrawled.links {
		if a.nodes[l.URL] == nil {
			links = append(links, *l)
		}
	}
	return append(links, a.sideDoors...)
}

func (n *node) kind() adviser.Kind {
	switch {
	case n.asset:
		return adviser.Asset
	case n.catchAll != nil:
		return adviser.CatchAll
	case n.isHTML:
		return adviser.Page
	}
	return adviser.Other
}

// originals returns, for each content, the page that has the best claim to it: one that
// names no other in its tag, then the one with fewest parameters, then the one with most links.
func (a *audit) originals() map[uint64]*node {
	claim := func(x, y *node) int {
		switch {
		case y.namesOther && !x.namesOther:
			return 1
		case x.namesOther && !y.namesOther:
			return -1
		}
		return cmp.Or(strings.Count(y.url.Target, "=")-strings.Count(x.url.Target, "="), int(x.links-y.links))
	}
	originals := map[uint64]*node{}
	for _, n := range a.order {
		if best := originals[n.exactContent]; n.exactContent != 0 && n.catchAll == nil && (best == nil || claim(n, best) > 0) {
			originals[n.exactContent] = n
		}
	}
	return originals
}

// joinIdleCopies reports, as one finding, the links whose parameters change nothing. Each counts as a link to its page.
func (a *audit) joinIdleCopies(ctx context.Context, advice *adviser.Advice) {
	var idle []string
	for _, p := range advice.Parameters {
		if p.Effect == adviser.None {
			idle = append(idle, p.Name)
		}
	}
	for _, n := range a.order {
		bare := advice.WithoutIdle(n.url)
		if bare == n.url || !n.isHTML {
			continue
		}
		// The page takes the room of its copy, as the target of a redirect does.
		n.copyOf = a.enqueue(bare, n, byRedirect)
		n.copyOf.links += n.links
		n.copyOf.holders = append(n.copyOf.holders, n.holders[:min(len(n.holders), maxHolders-len(n.copyOf.holders))]...)
		if !n.isCovered() && len(adviser.OwnPairs(bare)) < len(adviser.OwnPairs(n.url)) {
			a.findings.add(finding.Warning, "duplicate_content", "idle", n.url, n.holder(),
				"is the same page as %.500s, since these parameters change nothing: %.500s. Hide them with ignore_params", bare, strings.Join(idle, ", "))
		}
	}
	web.Each(ctx, a.frontier, func(n *node) visit { return a.visit(ctx, n.url, n.asset) }, func(n *node, v visit) { a.record(ctx, n, &v) })
}

// reportConflicts reports the pages that the default spelling rules would break.
func (a *audit) reportConflicts(advice *adviser.Advice) {
	for _, c := range advice.Conflicts {
		a.findings.add(finding.Warning, "conflict", c.Kind.String()+c.Rules.String(), c.From, cmp.Or(a.nodes[c.From], &node{}).holder(), "%s: %.1500s", c.Kind, c.Advice)
	}
}
