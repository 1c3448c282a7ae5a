package sitepolicy

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

// maxListed is how many URLs one sitemap, with its parts, or one list may hold.
const maxListed = 5_000_000

// pathList gathers respelled paths. It takes those of any host, so that
// production's sitemap serves staging too.
type pathList []string

func (l *pathList) add(file string, line int, address string) error {
	u, err := parseAddress(address)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", file, line, err)
	}
	if len(*l) == maxListed {
		return fmt.Errorf("%s:%d: more than %d URLs are listed: use shape rules for the sections that follow one pattern", file, line, maxListed)
	}
	path, _ := canon.All.Target(u.Path())
	*l = append(*l, strings.Clone(path))
	return nil
}

func parseAddress(address string) (canon.URL, error) {
	if strings.HasPrefix(address, "//") {
		address = "https:" + address
	} else if strings.HasPrefix(address, "/") {
		address = "https://localhost" + address
	}
	return canon.Parse(address)
}

func readListFile(name string, opening func(name string)) ([]string, error) {
	opening(name)
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, _, err := input.Text(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	head, _ := text.Peek(text.Size()) // a short file gives what it has
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) {
		return readSitemap(name, text, sitemap.Folder{Opening: opening})
	}
	return readList(name, text)
}

// readList passes over rows that hold no URL, such as a total, unless no row does.
func readList(name string, text io.Reader) ([]string, error) {
	var paths pathList
	var mistake, skipped error
	reader := urllist.Reader{
		TakesPaths: true,
		Item: func(item urllist.Item) {
			if mistake == nil {
				mistake = paths.add(item.File, item.Line, item.URL)
			}
		},
		Skip: func(file string, line int, reason string) {
			if skipped == nil {
				skipped = fmt.Errorf("%s:%d %s: list URLs, or paths that start with a slash", file, line, reason)
			}
		},
		Notice: func(string) {},
	}
	if err := reader.Read(name, text); err != nil {
		return nil, err
	}
	if mistake == nil && len(paths) == 0 {
		mistake = skipped
	}
	return paths, mistake
}

func readSitemap(name string, source io.Reader, store sitemap.Store) ([]string, error) {
	var paths pathList
	err := sitemap.Walk(name, source, store, sitemap.Visitor{
		Entry: func(file string, e sitemap.Entry) error {
			if e.Part {
				return nil
			}
			return paths.add(file, e.Line, e.Loc)
		},
		Problem: func(p *sitemap.Problem) error {
			if p.Harmless {
				return nil
			}
			return p
		},
	})
	return paths, err
}

func readFromOrigin(target string, origin originStore) ([]string, error) {
	body, err := origin.Open(target)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", target, err)
	}
	defer body.Close()
	paths, err := readSitemap(target, body, origin)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s lists no page", target)
	}
	return paths, err
}

// originStore fetches an index's parts from the origin, whatever host the index gives them.
type originStore func(target string) (io.ReadCloser, error)

func (originStore) Locate(_, loc string) (string, error) {
	u, err := parseAddress(loc)
	return u.Target, err
}

func (fetch originStore) Open(target string) (io.ReadCloser, error) { return fetch(target) }
