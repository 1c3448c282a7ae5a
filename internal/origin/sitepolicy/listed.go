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

func (l *pathList) add(path string) error {
	if len(*l) == maxListed {
		return fmt.Errorf("more than %d URLs are listed: use shape rules for the sections that follow one pattern", maxListed)
	}
	path, _ = canon.All.Target(path)
	*l = append(*l, strings.Clone(path))
	return nil
}

func (l *pathList) addItem(item urllist.Item) error {
	u, err := sitemap.ParseLoc(item.URL)
	if err == nil {
		err = l.add(u.Path())
	}
	if err != nil {
		return fmt.Errorf("%s:%d: %w", item.File, item.Line, err)
	}
	return nil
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
				mistake = paths.addItem(item)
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
	err := sitemap.EachPath(name, source, store, paths.add)
	return paths, err
}

func readFromOrigin(target string, origin sitemap.Origin) ([]string, error) {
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
