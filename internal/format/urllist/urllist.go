// Package urllist reads URLs from the files that people keep them in: text,
// CSV and TSV, browsers' bookmarks and sitemaps.
package urllist

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
)

// Item is one URL as it was written.
type Item struct {
	URL, File string
	Line      int
	// Date is the text beside it, if the reader takes dates.
	Date string
	// Title is the page's title, if the reader has ReadsTitles and the table has such a column.
	Title string
	// Schemeless reports that the file wrote no scheme, and the reader put https:// in front.
	Schemeless bool
	// Crawled is nil unless the reader has ReadsCrawl and the file is a crawler's export.
	Crawled *Crawled
	// Row is nil unless the reader has FigureColumns.
	Row *Row
	// Entry is nil unless the reader has KeepsEntries and a sitemap says more than the address and date.
	Entry *sitemap.Entry
}

// Size returns about how many bytes of text the item keeps in memory.
func (i *Item) Size() int {
	const wholeRow = 16 << 10 // more than most have
	switch {
	case i.Entry != nil:
		return i.Entry.Size()
	case i.Row != nil, i.Crawled != nil:
		return len(i.URL) + wholeRow
	}
	return len(i.URL) + len(i.Date)
}

// Row is the part of a table that stands beside a URL.
type Row struct {
	// Figures holds the cell of each of the reader's FigureColumns.
	Figures []string
	// Cells holds all cells.
	Cells []string
	// Overfull reports more cells than the header has, as a number with an unquoted comma gives.
	Overfull bool
}

// Reader reads lists.
type Reader struct {
	// Column and DateColumn are a table's headings, or numbers from 1. Where they
	// are empty, the columns are found.
	Column, DateColumn string
	// ForSite makes the reader take dates, and paths such as /about as URLs.
	ForSite bool
	// TakesPaths makes it take such paths, without dates.
	TakesPaths bool
	// TakesBareHosts makes it take addresses without a scheme, such as www.example.com/a.
	TakesBareHosts bool
	// ReadsCrawl makes it look for the status, type, indexability and canonical
	// columns of a crawler's export, and give them as [Item.Crawled].
	ReadsCrawl bool
	// ReadsTitles makes it look for a column of page titles, and give them as [Item.Title].
	ReadsTitles bool
	// FigureColumns are headings, or numbers from 1, that the file must have.
	FigureColumns []string
	// KeepsEntries makes it give a sitemap's priorities and extensions as [Item.Entry].
	KeepsEntries bool
	// NeedsAllParts makes it an error, and no skipped line, when a part of an index cannot be read.
	NeedsAllParts bool

	// Item gets each URL. Its strings are parts of a whole line.
	Item func(Item)
	// Skip gets each line that holds none.
	Skip func(file string, line int, reason string)
	// Notice hears of a choice between columns, or between two readings of a line.
	Notice func(string)

	spaceNoticed string // the last file that got the notice
	faults       int    // of sitemaps
}

var htmlStart = regexp.MustCompile(`(?is)^(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(?:!doctype (?:netscape|html)|html|head|body|meta|title|h1|d[lt]|ul|p|a)[\s>-]`)

var jsonStart = regexp.MustCompile(`^[\[{][\s\[{]*"(?:[^"\\\n]|\\.)*"\s*(?:[:,]|\]\s*(?:[,\]]|$))`)

var errNoColumns = errors.New("is no table, so it has no column for --sum")

// Read reads one file, plain or packed.
func (r *Reader) Read(name string, source io.Reader) error {
	text, _, err := input.Text(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	head, _ := text.Peek(text.Size())
	head = bytes.TrimSpace(head)
	isXML := bytes.HasPrefix(head, []byte("<")) && !hasScheme(string(head[1:min(10, len(head))]))
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		err = errors.New("is a workbook or an archive: save the sheet as CSV, or unpack it")
	case bytes.Count(head, []byte{0}) > len(head)/100:
		err = errors.New("is not text: save it as UTF-8, or as UTF-16 with a byte order mark")
	case jsonStart.Match(head):
		err = errors.New("is JSON, which is no list format: write its URLs one a line, as jq -r does")
	case isXML && r.FigureColumns != nil:
		err = errNoColumns
	case htmlStart.Match(head):
		err = r.readBookmarks(name, text)
	case isXML:
		return r.readSitemap(name, text)
	default:
		err = r.readLines(name, text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// take hands on one cell, link or entry.
func (r *Reader) take(item Item) {
	if !hasScheme(item.URL) && r.TakesBareHosts && isBareAddress(item.URL) {
		item.URL, item.Schemeless = "https://"+strings.TrimPrefix(item.URL, "//"), true
	}
	if r.isURL(item.URL) && utf8.ValidString(item.URL) {
		r.Item(item)
		return
	}
	reason := "holds no web URL"
	switch {
	case r.isURL(item.URL):
		reason = "is not UTF-8: save the file as UTF-8"
	case bareHost.MatchString(item.URL):
		reason = "has no scheme: put https:// in front"
	case otherScheme.MatchString(item.URL):
		reason = "is not an http or https URL"
	case strings.HasPrefix(item.URL, "/"):
		reason = "is a path without a host: pass --base with the site's URL"
	}
	r.Skip(item.File, item.Line, reason)
}

// trim removes the space that editors and spreadsheets leave around a value.
func trim(text string) string {
	if text != "" && isVisibleASCII(text[0]) && isVisibleASCII(text[len(text)-1]) {
		return text
	}
	return strings.Trim(strings.TrimSpace(text), "\ufeff\u200b\x1a ")
}

func isVisibleASCII(c byte) bool { return c > ' ' && c <= '~' }
