package urllist

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/net/html"

	"github.com/caddycanonical/caddy-canonical/internal/format/sitemap"
)

// maxTag has room for the icons that browsers put into a bookmark.
const maxTag = 16 << 20

func (r *Reader) readBookmarks(name string, text io.Reader) error {
	z := html.NewTokenizer(text)
	z.SetMaxBuf(maxTag)
	for line := 1; ; {
		kind := z.Next()
		switch {
		case errors.Is(z.Err(), io.EOF) && kind == html.ErrorToken:
			return nil
		case errors.Is(z.Err(), html.ErrBufferExceeded):
			return fmt.Errorf("line %d starts a tag or text longer than 16 MiB", line)
		case kind == html.ErrorToken:
			return z.Err()
		}
		raw := z.Raw()
		next := line + bytes.Count(raw, []byte("\n")) + bytes.Count(raw, []byte("\r")) - bytes.Count(raw, []byte("\r\n"))
		if tag, more := z.TagName(); kind != html.EndTagToken && string(tag) == "a" {
			for more {
				var key, value []byte
				key, value, more = z.TagAttr()
				if string(key) == "href" {
					r.take(Item{URL: trim(string(value)), File: name, Line: line})
				}
			}
		}
		line = next
	}
}

func (r *Reader) readSitemap(name string, text io.Reader) error {
	return sitemap.Walk(name, text, sitemap.Folder{}, sitemap.Visitor{Detailed: r.KeepsEntries, Entry: r.takeEntry, Problem: r.takeProblem})
}

func (r *Reader) takeEntry(file string, e sitemap.Entry) error {
	if e.Part {
		return nil
	}
	item := Item{URL: e.Loc, File: file, Line: e.Line, Date: e.LastMod}
	if r.KeepsEntries && (e.ChangeFreq != "" || e.Priority != "" || e.Extensions != nil) {
		item.Entry = new(e)
	}
	r.take(item)
	return nil
}

func (r *Reader) takeProblem(p *sitemap.Problem) error {
	switch {
	case p.Final, p.Code == "missing_part" && r.NeedsAllParts:
		return p
	case p.Code == "missing_part", p.Code == "index_loop", p.Code == "missing_loc":
		r.Skip(p.File, p.Line, p.Message)
	case !p.Harmless, p.Code == "schema" && !p.Tolerated:
		r.noticeFault(p)
	}
	return nil
}

// noticeFault keeps a fault that every entry has from filling the terminal.
func (r *Reader) noticeFault(p *sitemap.Problem) {
	const maxNoticed = 20
	r.faults++
	if r.faults <= maxNoticed {
		r.Notice(p.Error())
	} else if r.faults == maxNoticed+1 {
		r.Notice(p.File + " has more faults: sitemap check lists them")
	}
}
