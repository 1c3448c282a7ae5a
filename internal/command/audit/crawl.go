package audit

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/format/robots"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

const (
	maxURL      = 2048
	maxHops     = 10
	maxHolders  = 4
	maxAsset    = 256 << 10
	maxSitemaps = 20
)

// way is how an address was found.
type way uint8

const (
	bySeed way = iota
	bySitemap
	byAnchor
	byAsset
	byRedirect
	byCanonical
)

// node is an address. No body is kept, so memory follows the number of pages.
type node struct {
	url                 canon.URL
	holders             []*node // the first pages that link to it
	location, canonical *node
	catchAll            *web.CatchAll
	err                 error
	links, status       int32
	hops                uint8
	way                 way
	asset, isHTML       bool
	// hasRelative reports a document-relative link in the page; outright, that
	// some link or sitemap names the address without depending on a base.
	hasRelative, outright bool
	// slashTwin reports that the page opens both with and without a trailing slash.
	slashTwin bool
}

func (n *node) ok() bool { return n.status/100 == 2 }

func (n *node) denied() bool {
	return n.status == http.StatusUnauthorized || n.status == http.StatusForbidden
}

// trail returns the node and those it redirects to, and whether they have no end.
func (n *node) trail() (nodes []*node, endless bool) {
	for ; n != nil; n = n.location {
		if endless = slices.Contains(nodes, n) || len(nodes) > maxHops; endless {
			return append(nodes, n), true
		}
		nodes = append(nodes, n)
	}
	return nodes, false
}

func (n *node) end() *node {
	nodes, _ := n.trail()
	return nodes[len(nodes)-1]
}

// graph is what the crawl has found, in the order of finding.
type graph struct {
	nodes           map[canon.URL]*node
	order, frontier []*node
	pages, assets   int // queued so far
}

// enqueue returns an address's node, or nil if the bounds leave no room for it.
// A redirect hands its own room on to its target.
func (a *audit) enqueue(u canon.URL, from *node, how way) *node {
	u.User = ""
	u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	u.Target, _ = canon.Escape.Target(u.Target)
	if n := a.nodes[u]; n != nil || len(u.Target) > maxURL {
		return n
	}
	queued := &a.pages
	if how == byAsset {
		queued = &a.assets
	}
	if how != byRedirect {
		if *queued >= a.MaxPages {
			a.result.Stopped = "--max-pages"
			return nil
		}
		*queued++
	}
	u.Host, u.Target = strings.Clone(u.Host), strings.Clone(u.Target)
	n := &node{url: u, way: how, asset: how == byAsset, outright: how != byAnchor && how != byRedirect}
	if how == byRedirect {
		n.hops, n.asset, n.outright = from.hops+1, from.asset, from.outright
	}
	if a.nodes[u], a.order = n, append(a.order, n); n.hops <= maxHops {
		a.frontier = append(a.frontier, n)
		a.Bar.Expect(1)
	}
	return n
}

// readSitemaps returns the site's own URLs from its sitemaps. Their faults are for sitemap check.
func (a *audit) readSitemaps(ctx context.Context, file *robots.File, start canon.URL) (seeds []canon.URL) {
	named := file.Sitemaps[:min(len(file.Sitemaps), maxSitemaps)]
	if len(named) == 0 {
		named = []string{"/sitemap.xml"}
	}
	store := &sitemapStore{Sitemaps: web.Sitemaps{Client: a.client, Context: ctx}, audit: a}
	visitor := sitemap.Visitor{Problem: func(*sitemap.Problem) error { return nil }, Entry: func(_ string, e sitemap.Entry) error {
		if u, err := canon.Parse(e.Loc); err == nil && !e.Part && a.client.Owns(u) && len(e.Loc) <= maxURL {
			seeds = append(seeds, u)
		}
		if len(seeds) > a.MaxPages {
			return io.EOF
		}
		return nil
	}}
	for _, loc := range named {
		if name, err := store.Locate(start.String(), loc); err == nil && len(seeds) <= a.MaxPages {
			if source, err := store.Open(name); err == nil {
				_ = sitemap.Walk(name, source, store, visitor)
			}
		}
	}
	return seeds
}

// sitemapStore keeps the reading of sitemaps within the audit's bounds.
type sitemapStore struct {
	web.Sitemaps
	audit  *audit
	opened int
}

func (s *sitemapStore) Open(name string) (io.ReadCloser, error) {
	u, _ := canon.Parse(name)
	file, err := s.audit.robotsOf(s.Context, u)
	if s.opened++; err != nil || s.opened > maxSitemaps || file.Blocks(web.Agent, u.Target) > 0 || s.Client.Bytes() > s.audit.MaxBytes/2 {
		return nil, sitemap.ErrSkip
	}
	return s.Sitemaps.Open(name)
}

// crawl goes breadth first. Half the room is kept for links until they run out.
func (a *audit) crawl(ctx context.Context, seeds []canon.URL) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	half := min(len(seeds), a.MaxPages/2)
	for _, some := range [][]canon.URL{seeds[:half], seeds[half:]} {
		for _, u := range some {
			if n := a.enqueue(u, nil, bySitemap); n != nil {
				n.outright = true
			}
		}
		for len(a.frontier) > 0 && ctx.Err() == nil {
			level := a.frontier
			a.frontier = nil
			web.Each(ctx, level, func(n *node) visit { return a.visit(ctx, n.url, n.asset) }, func(n *node, v visit) {
				a.Bar.Step()
				if a.record(n, &v); float64(a.client.Bytes()) > crawlShare*float64(a.MaxBytes) {
					stop(errBytes)
				}
			})
		}
	}
	if cause := context.Cause(ctx); cause != nil {
		a.result.Stopped = cause.Error()
	}
}

// visit is what one request showed.
type visit struct {
	response *page.Response
	err      error
	catchAll *web.CatchAll
	document
}

func (a *audit) visit(ctx context.Context, u canon.URL, asset bool) (v visit) {
	limit := web.MaxPage
	if asset {
		limit = maxAsset
	}
	if v.response, v.err = a.read(ctx, u, limit); v.err != nil || !v.response.OK() {
		return v
	}
	isHTML := v.response.IsHTML()
	if isHTML || !asset && page.MediaType(v.response.Header) == "text/plain" {
		v.catchAll = a.catchAlls.Of(ctx, v.response)
	}
	if isHTML && !asset {
		v.document = readDocument(v.response)
	}
	return v
}

func (a *audit) record(n *node, v *visit) {
	if n.err = v.err; v.err != nil {
		a.recordFault(n)
		return
	}
	r := v.response
	n.status, n.catchAll, n.isHTML = int32(r.Status), v.catchAll, r.OK() && r.IsHTML() && !n.asset
	if to, redirects := r.Redirect(); redirects {
		n.location = a.enqueue(to, n, byRedirect)
	}
	if !n.isHTML {
		return
	}
	if a.result.Pages++; r.Truncated {
		a.findings.add(finding.Warning, "body_too_large", "", n.url, nil, "is longer than 8 MiB or has no end, and only its start was read: crawlers cut it short too, so split it")
	}
	a.recordCanonical(n, v)
	a.recordLinks(n, v)
}

func (a *audit) recordFault(n *node) {
	switch {
	case errors.Is(n.err, errBlocked):
		a.result.Blocked++
	case errors.Is(n.err, context.DeadlineExceeded):
		a.findings.add(finding.Warning, "timeout", "", n.url, n.holder(), "gave %v: see why it is slow or has no end, or raise --timeout", strings.TrimSuffix(n.err.Error(), ": "+context.DeadlineExceeded.Error()))
	}
}

func (n *node) holder() *node {
	if len(n.holders) == 0 {
		return nil
	}
	return n.holders[0]
}
