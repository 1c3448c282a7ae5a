package sitemapbuild

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
	"github.com/caddycanonical/caddy-canonical/internal/origin/page"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// staticPage is an HTML file with its two addresses.
type staticPage struct {
	source
	modified      date
	own, declared canon.URL
}

var (
	errorPages  = []string{"404.html", "404/index.html", "403.html", "500.html", "50x.html"}
	pageEndings = []string{".html", ".htm", ".xhtml"}
	inFileName  = strings.NewReplacer("%", "%25", "?", "%3F")
)

// ReadRoot adds the HTML files of a static site, each with its time of change.
func (b *Builder) ReadRoot(root string) error {
	var pages []staticPage
	claims := map[canon.URL]int{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch ending := strings.ToLower(path.Ext(name)); {
		case err != nil:
			return &fs.PathError{Op: "read", Path: root, Err: err}
		case d.IsDir() && (hidden || d.Name() == "node_modules"):
			return fs.SkipDir
		case d.IsDir(), hidden, !slices.Contains(pageEndings, ending), slices.Contains(errorPages, name), match.IsOwnershipFile("/" + name):
			return nil
		}
		p, listed, err := b.readPage(root, name)
		claims[p.declared]++
		if listed {
			pages = append(pages, p)
		}
		return err
	})
	for _, p := range pages {
		u := p.declared
		// The server would find the same collision, and keep the shape.
		if u != p.own && (claims[u] > 1 || p.meetsFolder()) {
			u = p.own
			b.note(finding.Warning, "collision", p.source, "is listed as it is, since %s is another file or folder: rename one", p.declared.Target)
		}
		if e := b.put(p.source, u.Target, []byte(u.Target)); e != nil {
			e.modified = newer(e.modified, p.modified)
		}
	}
	b.hasRoot = true
	return err
}

// meetsFolder reports whether stripping a file's ending leads to a folder's address.
func (p *staticPage) meetsFolder() bool {
	info, err := os.Stat(strings.TrimSuffix(p.file, filepath.Ext(p.file)))
	return err == nil && info.IsDir() && !strings.HasSuffix(p.declared.Target, filepath.Ext(p.file))
}

func (b *Builder) readPage(root, name string) (p staticPage, listed bool, err error) {
	p.file, p.own = filepath.Join(root, name), b.base
	if last := path.Base(name); last == "index.html" || last == "index.htm" {
		name = strings.TrimSuffix(name, last)
	}
	p.own.Target, _ = canon.Escape.Target(b.base.Target + inFileName.Replace(name))
	p.declared = p.own
	if b.sites != nil {
		p.declared = b.sites.Canonical(p.own, rules.Scheme|rules.Host|rules.WWW)
	}
	p.loc = p.own.String()
	info, err := os.Stat(p.file)
	if err != nil || !info.Mode().IsRegular() {
		b.note(finding.Warning, "broken", p.source, "is left out: it is no readable file")
		return p, false, nil
	}
	file, err := os.Open(p.file)
	if err != nil {
		return p, false, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, page.MaxBody))
	// Reproducible builds set every time to the start of 1970 or 1980, which is no date.
	if modified := info.ModTime().UTC().Truncate(time.Second); modified.Year() > 1980 {
		p.modified = dateOf(lastmod.Stamp{Time: modified, Timed: true})
	}
	document := page.ParseDocument(head)
	named, other := page.NamesOther(p.own, document)
	_, refreshes := page.RefreshesTo(p.own, document)
	switch {
	case document.NoIndex:
		b.note(finding.Info, "noindex", p.source, "is left out: it is marked noindex")
	case refreshes:
		b.note(finding.Info, "redirects", p.source, "is left out: it redirects with a meta refresh")
	case other && weburl.Stem(named) != weburl.Stem(p.own):
		b.note(finding.Info, "canonical_mismatch", p.source, "is left out: it names %.500s as its canonical URL", named)
	default:
		return p, true, err
	}
	return p, false, err
}
