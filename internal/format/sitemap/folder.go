package sitemap

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Folder is the [Store] of an index on disk, whose parts are beside or below it.
type Folder struct {
	// Opening, if set, hears of each file before it is opened.
	Opening func(name string)
}

// Locate tries ever shorter ends of the part's path, since the index's folder
// may be served under any prefix.
func (f Folder) Locate(index, loc string) (string, error) {
	if u, err := canon.Parse(loc); err == nil {
		loc = u.Path()
	}
	rest := path.Clean("/" + urlbyte.Decode(loc))[1:]
	self := ""
	for rest != "" {
		for _, file := range []string{rest, rest + ".gz", strings.TrimSuffix(rest, ".gz")} {
			name := filepath.Join(filepath.Dir(index), filepath.FromSlash(file))
			if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(file) {
				continue
			}
			if name != filepath.Clean(index) {
				return name, nil
			}
			self = name
		}
		_, rest, _ = strings.Cut(rest, "/")
	}
	// A missing /en/sitemap.xml is not the /sitemap.xml that lists it, unless the folder is /en.
	if dir := path.Base(path.Dir("/" + loc)); self != "" && (dir == "/" || dir == absoluteBase(filepath.Dir(index))) {
		return self, nil
	}
	return "", fmt.Errorf("is not in %s: put the file there, or remove the entry", filepath.Dir(index))
}

func absoluteBase(dir string) string {
	dir, _ = filepath.Abs(dir)
	return filepath.Base(dir)
}

// Open implements [Store].
func (f Folder) Open(name string) (io.ReadCloser, error) {
	if f.Opening != nil {
		f.Opening(name)
	}
	return os.Open(name)
}
