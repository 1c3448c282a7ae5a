package redirects

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

// cloudflareColumns says where a list of Cloudflare's Bulk Redirects has its four flags.
type cloudflareColumns struct {
	keepsQuery, subdomains, subpaths, keepsSuffix int
	// isKnown reports that the table has shown itself to be such a list.
	isKnown bool
	// folders holds the line of each source that takes its subpaths, by host and path.
	folders map[string]int
}

// findCloudflareColumns returns nil for a table that cannot be such a list. One
// without a header may leave its flags off, and so may show them in a later row.
func findCloudflareColumns(l *layout, rows sample) *cloudflareColumns {
	c := &cloudflareColumns{keepsQuery: 3, subdomains: 4, subpaths: 5, keepsSuffix: 6, folders: map[string]int{}}
	if l.header == nil {
		if l.source != 0 || l.target != 1 || l.status != 2 {
			return nil
		}
		c.isKnown = slices.ContainsFunc(rows, showsFlags)
		return c
	}
	headed := func(name string) int {
		return slices.IndexFunc(l.header, func(heading string) bool { return strings.HasPrefix(strings.Join(headingWords(heading), ""), name) })
	}
	c.keepsQuery, c.subdomains, c.subpaths, c.keepsSuffix = headed("preservequery"), headed("includesubdomains"), headed("subpath"), headed("preservepath")
	if max(c.keepsQuery, c.subdomains, c.subpaths, c.keepsSuffix) < 0 {
		return nil
	}
	c.isKnown = true
	return c
}

// showsFlags reports whether a row has a source with a host, and nothing but
// flags after its status. One 0 or 1 alone could be a count.
func showsFlags(cells []string) bool {
	if len(cells) < 4 || strings.HasPrefix(cells[0], "/") {
		return false
	}
	weight := 0
	for _, cell := range cells[3:] {
		switch strings.ToLower(cell) {
		case "":
		case "0", "1":
			weight++
		case "true", "false":
			weight += 2
		default:
			return false
		}
	}
	return weight >= 2
}

// apply rewrites a row's line so that it does what its flags say, and returns
// a warning for each thing that Cloudflare does otherwise.
func (c *cloudflareColumns) apply(line *moved.Line, cells []string) (warnings []string) {
	c.isKnown = c.isKnown || showsFlags(cells)
	if !c.isKnown {
		return nil
	}
	isSet := func(column int) bool { return isOneOf(onWords, input.CellAt(cells, column)) }
	line.Status, line.Literal = cmp.Or(line.Status, http.StatusMovedPermanently), true
	if !strings.Contains(line.Source, "/") {
		line.Source += "/" // a bare host
	}
	place := strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(line.Source, "https://"), "http://"), "/")
	if earlier := c.folderAbove(place); earlier > 0 {
		warnings = append(warnings, fmt.Sprintf("Cloudflare takes the longest source, but here the first wins: move this row above line %d", earlier))
	}
	if isSet(c.subdomains) {
		warnings = append(warnings, "the row includes subdomains, but here a source matches one host: add a row for each subdomain")
	}
	end := strings.IndexAny(line.Target+"?", "?#")
	path, rest := line.Target[:end], line.Target[end:]
	if isSet(c.subpaths) {
		c.folders[strings.Clone(place)] = line.Number
		line.Source, line.Literal = strings.TrimRight(line.Source, "/")+"/*", false
		if isSet(c.keepsSuffix) {
			path = strings.TrimRight(path, "/") + "/:splat"
		}
	}
	if path != "" && c.keepsQuery >= 0 && !isSet(c.keepsQuery) && !strings.HasPrefix(rest, "?") {
		path += "?" // which drops the request's query
	}
	line.Target = path + rest
	return warnings
}

// folderAbove returns the line of an earlier row whose subpaths hold this host and path, or 0.
func (c *cloudflareColumns) folderAbove(place string) int {
	for i := range len(place) {
		if place[i] == '/' && c.folders[place[:i]] > 0 {
			return c.folders[place[:i]]
		}
	}
	return 0
}
