package sitemap

import (
	"fmt"
	"io"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// EachPath calls take with the path of each page that a sitemap and its parts
// list, whatever its host, so that production's sitemap serves staging too. It
// stops at the first problem that may have lost a page, and at take's first error.
func EachPath(name string, source io.Reader, parts Store, take func(path string) error) error {
	return Walk(name, source, parts, Visitor{
		Entry: func(file string, e Entry) error {
			if e.Part {
				return nil
			}
			u, err := ParseLoc(e.Loc)
			if err == nil {
				err = take(u.Path())
			}
			if err != nil {
				return fmt.Errorf("%s:%d: %w", file, e.Line, err)
			}
			return nil
		},
		Problem: func(p *Problem) error {
			if p.Harmless {
				return nil
			}
			return p
		},
	})
}

// ParseLoc is [canon.Parse] for an address that may lack its scheme or host.
func ParseLoc(loc string) (canon.URL, error) {
	if strings.HasPrefix(loc, "//") {
		loc = "https:" + loc
	} else if strings.HasPrefix(loc, "/") {
		loc = "https://localhost" + loc
	}
	return canon.Parse(loc)
}

// Origin is the [Store] that fetches an index's parts by their path and query,
// whatever host the index gives them.
type Origin func(target string) (io.ReadCloser, error)

// Locate implements [Store].
func (Origin) Locate(_, loc string) (string, error) {
	u, err := ParseLoc(loc)
	return u.Target, err
}

// Open implements [Store].
func (fetch Origin) Open(target string) (io.ReadCloser, error) { return fetch(target) }
