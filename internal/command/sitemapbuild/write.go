package sitemapbuild

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
)

const (
	entryPoint = "sitemap.xml"
	// maxFile is 50 MB in its smaller reading, which every reader takes.
	maxFile = 50_000_000
)

var errInterrupted = errors.New("interrupted, so nothing was written")

// Result says what was written.
type Result struct {
	URLs int `json:"urls"`
	// Files are in the order in which they were put in place.
	Files      []string `json:"files"`
	RobotsLine string   `json:"robots_line"`
	finding.Coverage
	Findings []finding.Finding `json:"findings"`
}

// Write puts the sitemap into a folder. Every file is written aside first, and
// the entry point is moved into place last. If it fails or ctx ends before that,
// the folder is as it was.
func (b *Builder) Write(ctx context.Context, folder string) (*Result, error) {
	urls := 0
	for i := range b.entries.Len() {
		if !b.entries.At(i).isLeftOut() {
			urls++
		}
	}
	if urls == 0 {
		why := "the input has none"
		if found := b.findings.All(); len(found) > 0 {
			why = fmt.Sprintf("%s %s %s", found[0].Place(), found[0].URL, found[0].Message)
		}
		return nil, errors.New("no URL is left to list, so nothing was written: " + why)
	}
	s, err := newStage(folder)
	if err != nil {
		return nil, err
	}
	defer s.clear()
	parts, err := b.writeFiles(ctx, s)
	if err != nil {
		return nil, err
	}
	files, err := s.commit()
	if err != nil {
		return nil, err
	}
	// The parts of a larger, older sitemap would still be served.
	for n := parts + 1; os.Remove(filepath.Join(folder, partName(n))) == nil; n++ {
		_ = os.Remove(filepath.Join(folder, partName(n)+".gz")) // it need not exist
	}
	return &Result{URLs: urls, Files: files, RobotsLine: "Sitemap: " + b.base.String() + entryPoint, Coverage: b.gaps.Coverage(), Findings: b.findings.All()}, nil
}

func partName(n int) string { return fmt.Sprintf("sitemap-%d.xml", n) }

// writeFiles returns the number of parts, which is 0 without an index.
func (b *Builder) writeFiles(ctx context.Context, s *stage) (parts int, err error) {
	index := []byte(rootTag("sitemapindex", nil))
	for next := 0; next < b.entries.Len(); {
		if ctx.Err() != nil {
			return 0, errInterrupted
		}
		file, err := s.create()
		if err != nil {
			return 0, err
		}
		var newest date
		next, newest = b.writeURLs(file, next)
		if next == b.entries.Len() && parts == 0 {
			return 0, file.closeAs(entryPoint)
		}
		parts++
		if err := file.closeAs(partName(parts)); err != nil {
			return 0, err
		}
		index = appendItem(index, "sitemap", b.origin, []byte(escaped(b.base.Target+partName(parts))), newest, "")
	}
	file, err := s.create()
	if err != nil {
		return 0, err
	}
	file.write(append(index, "</sitemapindex>\n"...))
	return parts, file.closeAs(entryPoint)
}

// writeURLs fills one file with the entries from an index on. It returns the
// index of the first that did not fit, and the newest date of those that did.
func (b *Builder) writeURLs(file *stagedFile, next int) (int, date) {
	const endTag = "</urlset>\n"
	var newest date
	line := []byte(rootTag("urlset", b.prefixes))
	file.write(line)
	for count, size := 0, len(line)+len(endTag); next < b.entries.Len(); next++ {
		e := b.entries.At(next)
		if e.isLeftOut() {
			continue
		}
		line = appendItem(line[:0], "url", b.origin, b.texts.Bytes(e.target), e.modified, b.texts.Get(e.details))
		if count == sitemap.MaxURLs || count > 0 && size+len(line) > maxFile {
			break
		}
		file.write(line)
		count, size, newest = count+1, size+len(line), newer(newest, e.modified)
	}
	file.write([]byte(endTag))
	return next, newest
}

func rootTag(name string, prefixes []string) string {
	tag := fmt.Sprintf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s xmlns=%q", name, sitemap.Namespace)
	for _, prefix := range prefixes {
		tag += fmt.Sprintf(" xmlns:%s=%q", prefix, sitemap.UsualNamespace(prefix))
	}
	return tag + ">\n"
}

// appendItem appends one <url> or <sitemap> as a line.
func appendItem(xml []byte, name, origin string, target []byte, modified date, details string) []byte {
	xml = appendAll(xml, "<", name, "><loc>")
	xml = append(appendEscaped(appendEscaped(xml, origin), target), "</loc>"...)
	if modified.isSet {
		xml = append(xml, "<lastmod>"...)
		xml = append(modified.appendTo(xml), "</lastmod>"...)
	}
	return appendAll(xml, details, "</", name, ">\n")
}

// appendEscaped appends a part of an escaped URL, in which only these two are special to XML.
func appendEscaped[T string | []byte](xml []byte, part T) []byte {
	start := 0
	for i := range len(part) {
		switch part[i] {
		case '&':
			xml, start = append(append(xml, part[start:i]...), "&amp;"...), i+1
		case '\'':
			xml, start = append(append(xml, part[start:i]...), "&apos;"...), i+1
		}
	}
	return append(xml, part[start:]...)
}

func appendAll(to []byte, texts ...string) []byte {
	for _, text := range texts {
		to = append(to, text...)
	}
	return to
}
