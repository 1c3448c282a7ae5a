package audit

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
)

// Address is what the crawl learned of one address.
type Address struct {
	URL string
	// Status is 0 if there was no answer, or no request.
	Status    int
	MediaType string
	// CanonicalForm is the address under the policy, and CanonicalTag the page's own rel=canonical.
	CanonicalForm, CanonicalTag string
	RedirectsTo                 string
	// NotIndexable says why it is no page to index, or is empty.
	NotIndexable string
	// Depth is the fewest clicks from the start, or -1 if no link leads there.
	Depth int
	// Links counts the pages that link to it, and LinkedFrom holds the first of them.
	Links      int
	LinkedFrom []string
	// Title is the text of the page's title element.
	Title string
}

func (a *audit) addresses() []Address {
	depths := a.depths()
	all := make([]Address, len(a.order))
	for i, n := range a.order {
		all[i] = Address{
			URL: n.url.String(), Status: int(n.status), MediaType: n.mediaType, CanonicalForm: a.Sites.Canonical(cmp.Or(n.copyOf, n).url, 0).String(),
			CanonicalTag: n.tag, NotIndexable: n.whyNotIndexable(), Depth: depths[i], Links: int(n.links), Title: n.title,
		}
		if n.location != nil {
			all[i].RedirectsTo = n.location.url.String()
		}
		for _, holder := range n.holders {
			all[i].LinkedFrom = append(all[i].LinkedFrom, holder.url.String())
		}
	}
	return all
}

// depths walks the links breadth first from the start. The crawl's own order
// does not serve, since sitemaps feed it too. A redirect takes no click.
func (a *audit) depths() []int {
	depths := slices.Repeat([]int{-1}, len(a.order))
	var queue []*node
	reach := func(n *node, depth int) {
		for ; n != nil && depths[n.number] < 0; n = cmp.Or(n.location, n.copyOf) {
			depths[n.number] = depth
			queue = append(queue, n)
		}
	}
	if len(a.order) > 0 {
		reach(a.order[0], 0)
	}
	for i := 0; i < len(queue); i++ {
		for _, number := range queue[i].linksTo {
			reach(a.order[number], depths[queue[i].number]+1)
		}
	}
	return depths
}

func (n *node) whyNotIndexable() string {
	switch {
	case errors.Is(n.err, errBlocked):
		return "forbidden by robots.txt"
	case errors.Is(n.err, errExcluded):
		return "excluded"
	case errors.Is(n.err, web.ErrOffSite):
		return "on another site"
	case n.status == 0 || page.IsFault(int(n.status)):
		return "unknown"
	case n.status/100 == 3:
		return "redirect"
	case !n.ok():
		return "error"
	case !page.IsHTML(n.mediaType) && !n.isHTML:
		return "no HTML"
	case n.catchAll != nil && (n.asset || !n.catchAll.Shell || !n.outright):
		return "catch-all"
	case n.noIndex:
		return "noindex"
	case n.refreshes:
		return "meta refresh"
	case n.namesOther:
		return "names another canonical URL"
	case n.copyOf != nil:
		return "has a parameter that changes nothing"
	case n.isEmpty:
		return "empty page of an endless space"
	}
	return ""
}

func (a *Address) indexable() string {
	if a.NotIndexable == "" {
		return "yes"
	}
	return "no"
}

// numberIf writes a number, or nothing if it is unknown.
func numberIf(known bool, n int) string {
	if !known {
		return ""
	}
	return strconv.Itoa(n)
}

// WriteCSV writes one row for each address, as compare, sitemap build and redirects suggest read it.
func (r *Result) WriteCSV(w io.Writer) error {
	rows := csv.NewWriter(w)
	// A writer keeps its first error for the end.
	_ = rows.Write([]string{"url", "status", "content_type", "canonical_form", "canonical_tag", "indexable", "reason", "depth", "inlinks", "linked_from", "redirects_to", "title"})
	for _, a := range r.Addresses {
		cells := []string{
			a.URL, strconv.Itoa(a.Status), a.MediaType, a.CanonicalForm, a.CanonicalTag, a.indexable(), a.NotIndexable,
			numberIf(a.Depth >= 0, a.Depth), strconv.Itoa(a.Links), strings.Join(a.LinkedFrom, " "), a.RedirectsTo, a.Title,
		}
		for i, cell := range cells {
			cells[i] = report.SpreadsheetCell(cell)
		}
		_ = rows.Write(cells)
	}
	rows.Flush()
	return rows.Error()
}

func (r *Result) addressTable() report.Section {
	s := report.Section{
		Title: "Every address", Columns: []string{"Address", "Status", "Indexable", "Depth", "Links"}, PageOnly: true,
		Note: "Depth is the fewest clicks from the start, and Links the number of pages that link to it. --csv writes more of each.",
	}
	for _, a := range r.Addresses {
		indexable := a.indexable()
		if a.NotIndexable != "" {
			indexable += ": " + a.NotIndexable
		}
		status := report.Cell{Text: numberIf(a.Status > 0, a.Status), Value: float64(a.Status), IsNumber: true}
		depth := report.Cell{Text: numberIf(a.Depth >= 0, a.Depth), Value: float64(a.Depth), IsNumber: true}
		s.Add(report.Text(a.URL), status, report.Text(indexable), depth, report.Count(a.Links))
	}
	return s
}
