package sitemap

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
)

const (
	// maxNesting is how many indexes may stand above a sitemap. The protocol allows one.
	maxNesting = 4
	// maxParts is how many sitemaps all indexes of a walk may list, as many as one may.
	maxParts = MaxURLs
)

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
	parts int
	// gaveUp reports that the indexes seem to have no end, so that no more parts are read.
	gaveUp bool
}

// walk reads the last of a chain of files, each listed by the one before.
func (w *walker) walk(chain []string, source io.Reader) error {
	name := chain[len(chain)-1]
	var parts []Entry
	collecting := w.Visitor
	collecting.Entry = func(file string, e Entry) error {
		if e.Part && len(parts) <= maxParts {
			parts = append(parts, e)
		}
		return w.Entry(file, e)
	}
	if err := Read(name, source, collecting); err != nil || len(parts) == 0 {
		return err
	}
	w.parts += len(parts)
	switch {
	case len(chain) > maxNesting:
		return w.giveUp(name, parts[0].Line, fmt.Sprintf("is an index under %d others: list all sitemaps in one", maxNesting))
	case w.parts > maxParts:
		return w.giveUp(name, parts[0].Line, "brings the listed sitemaps to more than 50,000: list fewer")
	case len(chain) > 1 && w.Detailed:
		message := fmt.Sprintf("is an index inside the index %s, and Google reads no such index: list its sitemaps there", chain[len(chain)-2])
		if err := w.Problem(&Problem{Code: "nested_index", File: name, Line: parts[0].Line, Message: message, Harmless: true}); err != nil {
			return err
		}
	}
	for _, part := range parts {
		if err := w.follow(chain, part); err != nil || w.gaveUp {
			return err
		}
	}
	return nil
}

func (w *walker) giveUp(file string, line int, message string) error {
	w.gaveUp = true
	return w.Problem(&Problem{Code: "index_loop", File: file, Line: line, Message: message + ". The rest was not read", Final: true})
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
