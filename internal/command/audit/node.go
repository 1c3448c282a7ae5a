package audit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
)

// way is how an address was found.
type way uint8

const (
	bySeed way = iota
	bySitemap
	byAnchor
	byAsset
	byRedirect
	byTag // rel=canonical or hreflang
	byLog
)

// node is an address. No body is kept, so memory follows the number of pages.
type node struct {
	url    canon.URL
	number int32 // its index in graph.order

	// How it was found.
	way    way
	parent *node // the page or redirect that first led here
	hops   uint8 // the redirects that first led here
	chain  uint8 // how many of its ancestors in a row have its shape
	asset  bool
	// outright reports that some link or sitemap names it without depending on a base.
	outright bool
	isListed bool // in a sitemap

	// The links to it and from it.
	links      int32   // how many pages link to it
	holders    []*node // the first of those
	lastHolder *node
	linksTo    []int32 // kept only for a list of addresses

	// What it answered.
	err       error
	status    int32
	mediaType string
	location  *node
	catchAll  *web.CatchAll
	isHTML    bool

	// What the page holds.
	tag                            string // its rel=canonical
	title                          string // kept only for a list of addresses
	canonical                      *node
	versions                       []*node // in other languages
	exactContent                   uint64
	namesOther, noIndex, refreshes bool
	hasRelativeLink                bool
	isEmpty                        bool // as the far pages of an endless space are
	// copyOf is the same address without the parameters that change nothing, if it has any.
	copyOf *node
}

func (n *node) ok() bool { return n.status/100 == 2 }

func (n *node) wasRequested() bool { return n.status != 0 || n.err != nil }

func (n *node) denied() bool {
	return n.status == http.StatusUnauthorized || n.status == http.StatusForbidden
}

// holder returns the first page that links to the node, or nil.
func (n *node) holder() *node {
	if len(n.holders) == 0 {
		return nil
	}
	return n.holders[0]
}

// trail returns the node and those it redirects to, and whether they have no end.
func (n *node) trail() (nodes []*node, endless bool) {
	for ; n != nil; n = n.location {
		if slices.Contains(nodes, n) || len(nodes) > maxHops {
			return append(nodes, n), true
		}
		nodes = append(nodes, n)
	}
	return nodes, false
}

// end returns the node at which a visitor arrives.
func (n *node) end() *node {
	nodes, _ := n.trail()
	return nodes[len(nodes)-1]
}

// fault says why a visitor gets no page here, or returns "" if there is one or nobody knows.
func (n *node) fault() string {
	switch {
	case isOwnRefusal(n.err), errors.Is(n.err, context.DeadlineExceeded), errors.Is(n.err, context.Canceled):
	case n.err != nil:
		return fmt.Sprintf("gives no answer (%v)", n.err)
	case n.catchAll != nil && (n.asset || !n.catchAll.Shell):
		return "answers 200 with the page that any unknown path gets"
	case n.status >= http.StatusBadRequest && !n.denied() && !web.IsBusy(int(n.status)):
		return fmt.Sprint("answers ", n.status)
	}
	return ""
}
