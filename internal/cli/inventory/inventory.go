// Package inventory holds the addresses that a site had before a move, or has
// after it, as sitemaps, lists, crawlers' exports and logs give them.
package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// MaxPages is how many distinct addresses a list may hold.
const MaxPages = 1_000_000

var errTooMany = fmt.Errorf("brings the addresses to more than %d: take one part of the site at a time", MaxPages)

// Page is one address.
type Page struct {
	// URL is respelled, and has no tracking parameter. A bare path has no scheme or host.
	URL   canon.URL
	Title string
	// Hits is how often the logs show it being asked for.
	Hits int
	// File and Line say where it was first seen.
	File string
	Line int
	// IsListed reports that some file other than a log has it.
	IsListed bool
	// WasServed is false for an address that only logs have, and only with 404 or 410.
	WasServed bool
	// NotIndexable reports that a crawl found it to be a copy, a file or a page marked noindex.
	NotIndexable bool
}

// Address returns the page's URL, or its path if it has no host.
func (p *Page) Address() string {
	if p.URL.Host == "" {
		return p.URL.Target
	}
	return p.URL.String()
}

// List holds distinct addresses, in the order in which they were first seen. Two
// are the same if they differ only in scheme, "www.", spelling, trailing slash or
// the order of parameters. The zero value is empty.
type List struct {
	Pages []*Page

	byKey map[string][]*Page // one page for each site
	sites map[string]bool
	// parameters holds "path?name" for each parameter of a listed address.
	parameters map[string]bool
}

var tracking = match.MustNames("preset:tracking", "preset:session")

// tidy respells a URL, and removes its tracking and session parameters.
func tidy(u canon.URL) canon.URL {
	target, _ := canon.All.Target(u.Target)
	path, query, _ := strings.Cut(target, "?")
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return pair == "" || tracking.Has(match.Name(pair)) })
	u.User, u.Target = "", path
	if len(pairs) > 0 {
		u.Target += "?" + strings.Join(pairs, "&")
	}
	if u.Host != "" {
		u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	}
	return u
}

// keyOf returns what the spellings of a tidy URL's path have in common, and its parameters in order.
func keyOf(u canon.URL) (path string, pairs []string) {
	path = urlbyte.Decode(strings.TrimSuffix(u.Path(), "/"))
	if query := u.Query(); query != "" {
		pairs = slices.Sorted(strings.SplitSeq(query, "&"))
	}
	return path, pairs
}

func joinKey(path string, pairs []string) string { return path + "\x00" + strings.Join(pairs, "&") }

func siteOf(host string) string { return strings.TrimPrefix(weburl.HostName(host), "www.") }

// add returns the page of an address, and makes it if the address is new.
func (l *List) add(u canon.URL, file string, line int) (*Page, error) {
	u = tidy(u)
	path, pairs := keyOf(u)
	key, site := joinKey(path, pairs), siteOf(u.Host)
	for _, p := range l.byKey[key] {
		if p.URL.Host == "" || site == "" || siteOf(p.URL.Host) == site {
			return p, nil
		}
	}
	if len(l.Pages) == MaxPages {
		return nil, errTooMany
	}
	if l.byKey == nil {
		l.byKey, l.sites, l.parameters = map[string][]*Page{}, map[string]bool{}, map[string]bool{}
	}
	// The clones let go of the line that the address is a part of.
	p := &Page{URL: canon.URL{Scheme: strings.Clone(u.Scheme), Host: strings.Clone(u.Host), Target: strings.Clone(u.Target)}, File: file, Line: line}
	l.Pages, l.byKey[key] = append(l.Pages, p), append(l.byKey[key], p)
	if site != "" && !l.sites[site] {
		l.sites[strings.Clone(site)] = true
	}
	for _, pair := range pairs {
		l.parameters[path+"?"+match.Name(pair)] = true
	}
	return p, nil
}

// Sites returns the hosts that the list names, in order, without their port and "www.".
func (l *List) Sites() []string { return slices.Sorted(maps.Keys(l.sites)) }

// HasSite reports whether the list names a host or its "www." twin.
func (l *List) HasSite(host string) bool { return l.sites[siteOf(host)] }

// Find returns the page that a request would get, or nil. The host counts only if
// the list names it, since a new site is often listed under a staging name.
//
// A query that is not listed is taken to make no difference, unless the list
// tells pages at that path apart by one of its parameters. Then exact is false.
func (l *List) Find(u canon.URL) (p *Page, exact bool) {
	path, pairs := keyOf(tidy(u))
	if p := l.pageOn(u.Host, joinKey(path, pairs)); p != nil {
		return p, true
	}
	telling := slices.DeleteFunc(pairs, func(pair string) bool { return !l.parameters[path+"?"+match.Name(pair)] })
	return l.pageOn(u.Host, joinKey(path, telling)), false
}

func (l *List) pageOn(host, key string) *Page {
	for _, p := range l.byKey[key] {
		if p.URL.Host == "" || p.URL.Host == host || !l.HasSite(host) || weburl.SameSite(p.URL.Host, host) {
			return p
		}
	}
	return nil
}

// BusiestFirst returns the pages by their hits, and otherwise in the list's order.
func (l *List) BusiestFirst() []*Page {
	pages := slices.Clone(l.Pages)
	slices.SortStableFunc(pages, func(a, b *Page) int { return b.Hits - a.Hits })
	return pages
}
