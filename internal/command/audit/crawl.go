package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

const (
	maxURL     = 2048
	maxHops    = 10
	maxHolders = 10
	// maxExcludedPerPage bounds the memory for addresses that are never requested.
	maxExcludedPerPage = 100
	maxAsset           = 256 << 10
)

// graph is what the crawl has found, in the order of finding.
type graph struct {
	nodes                   map[canon.URL]*node
	order, frontier         []*node
	pages, assets, excluded int // queued so far
}

// asRequested returns an address as a browser sends it, which is how nodes are known.
func asRequested(u canon.URL) canon.URL {
	u.User = ""
	u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	u.Target, _ = canon.Escape.Target(u.Target)
	return u
}

// enqueue returns an address's node, or nil if the bounds leave no room for it.
func (a *audit) enqueue(u canon.URL, from *node, how way) *node {
	u = asRequested(u)
	if n := a.nodes[u]; n != nil {
		return n
	}
	if len(u.Target) > maxURL {
		a.gaps.Add("an address is longer than 2,048 bytes, and was not crawled")
		return nil
	}
	if !a.takeRoom(u, how) {
		a.result.Stopped = "--max-pages"
		return nil
	}
	u.Host, u.Target = strings.Clone(u.Host), strings.Clone(u.Target)
	n := &node{url: u, number: int32(len(a.order)), way: how, parent: from, asset: how == byAsset, outright: how != byAnchor}
	if how == byRedirect {
		n.hops, n.asset, n.outright = from.hops+1, from.asset, from.outright
		n.parent = cmp.Or(from.parent, from)
	}
	a.nodes[u], a.order = n, append(a.order, n)
	if n.hops <= maxHops {
		a.frontier = append(a.frontier, n)
		a.Bar.Expect(1)
	}
	return n
}

// takeRoom counts a new address against --max-pages. A redirect hands its own
// room on to its target, and what is excluded is counted apart.
func (a *audit) takeRoom(u canon.URL, how way) bool {
	queued, most := &a.pages, a.MaxPages
	switch {
	case how == byRedirect:
		return true
	case a.Excludes(u):
		queued, most = &a.excluded, maxExcludedPerPage*a.MaxPages
	case how == byAsset:
		queued = &a.assets
	}
	if *queued >= most {
		return false
	}
	*queued++
	return true
}

// link notes that a page links to a node, which may be nil.
func (a *audit) link(from, to *node) {
	if to == nil || to.lastHolder == from {
		return
	}
	to.lastHolder = from
	to.links++
	if len(to.holders) < maxHolders {
		to.holders = append(to.holders, from)
	}
	if a.ListsAddresses {
		from.linksTo = append(from.linksTo, to.number)
	}
}

// crawl goes breadth first. Half the room is kept for links until they run out.
func (a *audit) crawl(ctx context.Context, seeds []canon.URL) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	visitNode := func(n *node) visit { return a.visit(ctx, n.url, n.asset) }
	record := func(n *node, v visit) {
		a.Bar.Step()
		a.record(ctx, n, &v)
		if float64(a.client.Bytes()) > crawlShare*float64(a.MaxBytes) {
			stop(errBytes)
		}
	}
	a.enqueueLogged()
	half := min(len(seeds), a.MaxPages/2)
	for _, some := range [][]canon.URL{seeds[:half], seeds[half:]} {
		for _, u := range some {
			if n := a.enqueue(u, nil, bySitemap); n != nil {
				n.outright, n.isListed = true, true
			}
		}
		for len(a.frontier) > 0 && ctx.Err() == nil {
			level := a.frontier
			a.frontier = nil
			web.Each(ctx, level, visitNode, record)
		}
	}
	if cause := context.Cause(ctx); cause != nil {
		a.result.Stopped = cause.Error()
	}
}

// enqueueLogged gives a quarter of the room to the busiest pages of the site's logs, if there are any.
func (a *audit) enqueueLogged() {
	if a.Traffic == nil {
		return
	}
	at := func(target string) canon.URL {
		return canon.URL{Scheme: a.start.Scheme, Host: a.start.Host, Target: target}
	}
	pages, withParameters := a.Traffic.Targets(a.start.Host, max(1, a.MaxPages/4))
	for _, target := range pages {
		a.enqueue(at(target), nil, byLog)
	}
	for _, target := range withParameters {
		a.uncrawled.add(at(target), false)
	}
}

// visit is what one request showed.
type visit struct {
	response *page.Response
	err      error
	catchAll *web.CatchAll
	document
	content content
}

func (a *audit) visit(ctx context.Context, u canon.URL, asset bool) visit {
	limit := web.MaxPage
	if asset {
		limit = maxAsset
	}
	var v visit
	v.response, v.err = a.read(ctx, u, limit)
	if v.err != nil || !v.response.OK() {
		return v
	}
	isHTML := v.response.IsHTML()
	if isHTML || !asset && page.MediaType(v.response.Header) == "text/plain" {
		v.catchAll = a.catchAlls.Of(ctx, v.response)
	}
	if isHTML && !asset {
		v.document = readDocument(v.response)
		v.content = v.readContent()
	}
	return v
}

func (a *audit) record(ctx context.Context, n *node, v *visit) {
	if v.err != nil {
		a.recordError(n, v.err)
		return
	}
	r := v.response
	n.status, n.catchAll, n.isHTML = int32(r.Status), v.catchAll, r.OK() && r.IsHTML() && !n.asset
	if a.ListsAddresses {
		n.mediaType = fmt.Sprintf("%.100s", page.MediaType(r.Header))
	}
	if to, redirects := r.Redirect(); redirects {
		n.location = a.enqueue(to, n, byRedirect)
	}
	if page.IsFault(r.Status) {
		a.gaps.Add("the site was busy or failed for an address, so its page and links are unknown")
	}
	if web.IsBusy(r.Status) {
		a.findings.add(finding.Warning, "not_checked", "busy", n.url, n.holder(), "answers %d, also after waiting: run again later, or with a lower --rate", r.Status)
	}
	if !n.isHTML {
		return
	}
	a.result.Pages++
	n.exactContent = v.content.exact
	if a.ListsAddresses {
		n.title = v.content.title
	}
	if r.Truncated {
		a.findings.add(finding.Warning, "body_too_large", "", n.url, nil, "is longer than 8 MiB or has no end, and only its start was read: crawlers cut it short too, so split it")
	}
	if r.Truncated || len(v.Links) > maxLinks {
		a.gaps.Add("a page is longer than 8 MiB or has more than 50,000 links, and only its start was read")
	}
	a.recordSignals(n, v)
	a.recordLinks(n, v, a.filterEndless(ctx, n, v))
}

func (a *audit) recordError(n *node, err error) {
	n.err = err
	switch {
	case errors.Is(err, errBlocked):
		a.result.Blocked++
	case errors.Is(err, errExcluded):
		a.result.Excluded++
	case errors.Is(err, web.ErrLeftAlone):
		a.gaps.Add(err.Error())
	case isOwnRefusal(err):
	case errors.Is(err, context.DeadlineExceeded):
		a.findings.add(finding.Warning, "timeout", "", n.url, n.holder(), "gave %v: see why it is slow or has no end, or raise --timeout", strings.TrimSuffix(err.Error(), ": "+context.DeadlineExceeded.Error()))
		fallthrough
	default:
		a.gaps.Add("an address gave no answer, so its page and links are unknown")
	}
}
