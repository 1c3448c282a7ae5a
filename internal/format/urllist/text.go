package urllist

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
)

// sampleLines is how many lines decide whether a file is a table.
const sampleLines = 200

type line struct {
	number int
	text   string
}

// readLines reads a table or a plain list, as its first lines show.
func (r *Reader) readLines(name string, text io.Reader) error {
	lines := input.NewLines(text)
	var sample []line
	for number, text := range lines.All() {
		if len(text) > 0 {
			sample = append(sample, line{number, string(text)})
		}
		if len(sample) == sampleLines {
			break
		}
	}
	t, err := r.findTable(name, sample)
	if err != nil {
		return err
	}
	take := func(l line) error {
		if t != nil {
			return t.take(l)
		}
		r.takeText(name, l)
		return nil
	}
	if t == nil {
		sample = sample[r.findHeading(sample)+1:]
	}
	for _, l := range sample {
		if err := take(l); err != nil {
			return err
		}
	}
	for number, text := range lines.All() {
		if err := take(line{number, string(text)}); err != nil {
			return err
		}
	}
	if t != nil && lines.Err() == nil {
		return t.rows.end()
	}
	return lines.Err()
}

// findHeading returns the index of the heading of a table with one column, or -1.
func (r *Reader) findHeading(sample []line) int {
	for i, l := range sample[:min(len(sample), maxTitleRows)] {
		text := strings.Trim(trim(l.text), `"`)
		if r.isURL(text) {
			break
		}
		if r.namesURLs(text) {
			return i
		}
	}
	return -1
}

var (
	inProse = regexp.MustCompile(`(?i)<https?://[^\s<>"|]+|https?://[^\s<>"“”«»…。，、]+`)
	// What follows a space is part of the URL, as in "/my file.pdf", unless it starts like a remark.
	remark = regexp.MustCompile(`(?i)[\s\pZ](?:[#(|<"–—]|[-/=>]+\s|https?://)|\t|  | \d+$`)
)

func (r *Reader) takeText(name string, l line) {
	item := Item{URL: trim(l.text), File: name, Line: l.number}
	if r.isURL(item.URL) && strings.IndexByte(item.URL, ' ') < 0 && strings.IndexByte(item.URL, '\t') < 0 {
		r.take(item)
		return
	}
	if cells := splitCells(nil, item.URL, '\n'); strings.HasPrefix(item.URL, `"`) && r.isURL(cells[0]) && strings.HasSuffix(item.URL, `"`) && !strings.Contains(cells[0], `",`) {
		item.URL = cells[0]
	}
	first, rest, _ := strings.Cut(strings.Replace(item.URL, "\t", " ", 1), " ")
	switch {
	case strings.Trim(item.URL, ",;\t\" ") == "":
	case item.URL[0] == '#':
		r.Skip(name, l.number, "is a comment")
	case r.isURL(first) && lastmod.Looks(trim(rest)):
		item.URL, item.Date = strings.TrimRight(first, ",;"), trim(rest)
		r.take(item)
	case r.isURL(first) && !remark.MatchString(item.URL):
		if rest != "" && r.spaceNoticed != name {
			r.spaceNoticed = name
			r.Notice(fmt.Sprintf("warning: %s:%d: what follows the space is read as part of the URL, here and below: if it is other text, put a tab before it", name, l.number))
		}
		r.take(item)
	case !inProse.MatchString(item.URL):
		r.take(item)
	default:
		r.takeProse(item)
	}
}

// takeProse takes each URL of a sentence or of a line of Markdown.
func (r *Reader) takeProse(item Item) {
	found := inProse.FindAllString(strings.ReplaceAll(item.URL, "](", " "), -1)
	for i, text := range found {
		open := strings.Count(text, "(") - strings.Count(text, ")")
		for text = strings.TrimRight(text, ".,;:!'`*"); open < 0 && strings.HasSuffix(text, ")"); open++ {
			text = strings.TrimRight(text[:len(text)-1], ".,;:!'`*")
		}
		found[i] = strings.TrimPrefix(text, "<")
	}
	for _, item.URL = range slices.Compact(found) {
		r.take(item)
	}
}
