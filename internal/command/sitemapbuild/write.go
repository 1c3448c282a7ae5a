package sitemapbuild

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
)

const (
	entryPoint = "sitemap.xml"
	// maxFile is 50 MB in its smaller reading, which every reader takes.
	maxFile = 50_000_000
)

// Result says what was written.
type Result struct {
	URLs int `json:"urls"`
	// Files are in the order in which they were put in place.
	Files      []string          `json:"files"`
	RobotsLine string            `json:"robots_line"`
	Findings   []finding.Finding `json:"findings"`
}

var inXML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "'", "&apos;", `"`, "&quot;")

// document is one file's XML.
type document struct {
	root, item string
	text       bytes.Buffer
	count      int
	newest     lastmod.Stamp
}

// add reports false if the entry does not fit.
func (d *document) add(e entry) bool {
	if d.count == 0 {
		d.text.Reset()
		fmt.Fprintf(&d.text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s xmlns=%q>\n", d.root, sitemap.Namespace)
	}
	line := "<" + d.item + "><loc>" + inXML.Replace(e.loc) + "</loc>"
	if !e.modified.IsZero() {
		line += "<lastmod>" + e.modified.String() + "</lastmod>"
	}
	if line += "</" + d.item + ">\n"; d.count == sitemap.MaxURLs || d.text.Len()+len(line)+len(d.root)+len("</>\n") > maxFile {
		return false
	}
	d.text.WriteString(line)
	if d.count++; e.modified.After(d.newest.Time) {
		d.newest = e.modified
	}
	return true
}

// end returns the whole file, which is valid until the next add.
func (d *document) end() []byte {
	d.text.WriteString("</" + d.root + ">\n")
	d.count, d.newest = 0, lastmod.Stamp{}
	return d.text.Bytes()
}

// Write puts the sitemap into a folder. Every file is written aside first, and
// the entry point is moved into place last.
func (b *Builder) Write(folder string) (*Result, error) {
	if len(b.entries) == 0 {
		why := "the input has none"
		if found := b.findings.All(); len(found) > 0 {
			why = fmt.Sprintf("%s %s %s", found[0].Place(), found[0].URL, found[0].Message)
		}
		return nil, errors.New("no URL is left to list, so nothing was written: " + why)
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	aside, err := os.MkdirTemp(folder, ".sitemap-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(aside)
	s := stage{aside: aside, folder: folder}
	parts := b.stage(&s)
	if err := s.commit(); err != nil {
		return nil, err
	}
	// The parts of a larger, older sitemap would still be served.
	for n := parts + 1; os.Remove(filepath.Join(folder, partName(n))) == nil; n++ {
		_ = os.Remove(filepath.Join(folder, partName(n)+".gz")) // it need not exist
	}
	return &Result{URLs: len(b.entries), Files: s.files, RobotsLine: "Sitemap: " + b.base.String() + entryPoint, Findings: b.findings.All()}, nil
}

func partName(n int) string { return fmt.Sprintf("sitemap-%d.xml", n) }

// stage returns the number of parts, which is 0 without an index.
func (b *Builder) stage(s *stage) (parts int) {
	urls, index := &document{root: "urlset", item: "url"}, &document{root: "sitemapindex", item: "sitemap"}
	endPart := func() {
		parts++
		index.add(entry{loc: asURI(b.base.String() + partName(parts)), modified: urls.newest})
		s.write(partName(parts), urls.end())
	}
	for _, e := range b.entries {
		if !urls.add(e) {
			endPart()
			urls.add(e)
		}
	}
	if parts > 0 {
		endPart()
		urls = index
	}
	s.write(entryPoint, urls.end())
	return parts
}

// stage holds files that are written and not yet in place. It keeps its first error.
type stage struct {
	aside, folder string
	files         []string
	err           error
}

func (s *stage) write(name string, text []byte) {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write(text) // into memory
	_ = z.Close()
	s.writeFile(name+".gz", packed.Bytes())
	s.writeFile(name, text)
}

func (s *stage) writeFile(name string, data []byte) {
	final := filepath.Join(s.folder, name)
	if info, err := os.Lstat(final); err == nil && info.IsDir() && s.err == nil {
		s.err = fmt.Errorf("%s is a folder: move it away", final)
	}
	if s.err != nil {
		return
	}
	var file *os.File
	if file, s.err = os.Create(filepath.Join(s.aside, name)); s.err == nil {
		_, err := file.Write(data)
		s.err, s.files = errors.Join(err, file.Sync(), file.Close()), append(s.files, final)
	}
}

func (s *stage) commit() error {
	for _, final := range s.files {
		if s.err == nil {
			s.err = os.Rename(filepath.Join(s.aside, filepath.Base(final)), final)
		}
	}
	return s.err
}
