package sitemap

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// maxNesting is how many indexes may stand above a sitemap. The protocol allows one.
const maxNesting = 4

// Store is where an index's parts are found: a folder or a site.
type Store interface {
	// Locate returns the name of the part that the named index lists as loc.
	Locate(index, loc string) (string, error)
	// Open opens a part by that name.
	Open(name string) (io.ReadCloser, error)
}

// Walk reads a sitemap and, where it is an index, each of its parts once. The
// visitor also gets the index's own entries.
func Walk(name string, source io.Reader, store Store, v Visitor) error {
	w := walker{Visitor: v, store: store, seen: map[string]bool{}}
	return w.walk([]string{name}, source)
}

type walker struct {
	Visitor
	store Store
	seen  map[string]bool
}

// walk reads the last of a chain of files, each listed by the one before.
func (w *walker) walk(chain []string, source io.Reader) error {
	name := chain[len(chain)-1]
	var parts []Entry
	err := Read(name, source, Visitor{Problem: w.Problem, Entry: func(file string, e Entry) error {
		if e.Part && len(parts) < MaxURLs {
			parts = append(parts, e)
		}
		return w.Entry(file, e)
	}})
	for _, part := range parts {
		if err != nil {
			break
		}
		err = w.follow(chain, part)
	}
	return err
}

func (w *walker) follow(chain []string, part Entry) error {
	index := chain[len(chain)-1]
	problem := func(code, message string) error {
		return w.Problem(&Problem{Code: code, File: index, Line: part.Line, Message: fmt.Sprintf("%.200s %s", part.Loc, message)})
	}
	name, err := w.store.Locate(index, part.Loc)
	switch {
	case errors.Is(err, ErrSkip):
		return nil
	case err != nil:
		return problem("missing_part", err.Error())
	case slices.ContainsFunc(chain, func(above string) bool { return path.Clean(above) == path.Clean(name) }):
		return problem("index_loop", "is this index or one above it, so the index includes itself: remove the entry")
	case len(chain) > maxNesting:
		return problem("index_loop", fmt.Sprintf("is under more than %d indexes: list all sitemaps in one", maxNesting))
	case w.seen[name]:
		return nil
	}
	w.seen[name] = true
	source, err := w.store.Open(name)
	if err != nil {
		return problem("missing_part", err.Error())
	}
	defer source.Close()
	return w.walk(append(chain, name), source)
}

// ErrSkip is what a [Store] returns from Locate for a part that is to be left out in silence.
var ErrSkip = errors.New("skip this part")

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
	for more := true; more; _, rest, more = strings.Cut(rest, "/") {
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
