package urllist

import (
	"bytes"
	"cmp"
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
	text   []byte
}

// nextLine returns a file's next line, which is valid until the next call, or false at its end.
type nextLine func() (line, bool)

// linesOf returns the given lines, and then those of rest if that is not nil.
func linesOf(first []line, rest *input.Lines) nextLine {
	var next line
	takeOne := func(number int, text []byte) bool {
		next = line{number, text}
		return false
	}
	return func() (line, bool) {
		next = line{}
		if len(first) > 0 {
			next, first = first[0], first[1:]
		} else if rest != nil {
			rest.All()(takeOne)
		}
		return next, next.number > 0
	}
}

// readLines reads a table or a plain list, as its first lines show.
func (r *Reader) readLines(name string, text io.Reader) error {
	lines := input.NewLines(text)
	var sample []line
	for number, text := range lines.All() {
		if len(text) > 0 {
			sample = append(sample, line{number, bytes.Clone(text)})
		}
		if len(sample) == sampleLines {
			break
		}
	}
	t, err := r.findTable(name, sample)
	switch {
	case err != nil:
		return err
	case t != nil:
		withoutTitle := slices.DeleteFunc(sample, func(l line) bool { return l.number < t.header.number })
		err = t.read(linesOf(withoutTitle, lines))
		return cmp.Or(lines.Err(), err)
	case r.FigureColumns != nil:
		return errNoColumns
	}
	for _, l := range sample[r.findHeading(sample)+1:] {
		r.takeText(name, l)
	}
	for number, text := range lines.All() {
		r.takeText(name, line{number, text})
	}
	return lines.Err()
}

// findHeading returns the index of the heading of a table with one column, or -1.
func (r *Reader) findHeading(sample []line) int {
	for i, l := range sample[:min(len(sample), maxTitleRows)] {
		text := strings.Trim(trim(string(l.text)), `"`)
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
	item := Item{URL: trim(string(l.text)), File: name, Line: l.number}
	if r.isURL(item.URL) && strings.IndexByte(item.URL, ' ') < 0 && strings.IndexByte(item.URL, '\t') < 0 {
		r.take(item)
		return
	}
	item.URL = r.unquote(item.URL)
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

// unquote removes the quotes that a spreadsheet puts around the only cell of a row.
func (r *Reader) unquote(text string) string {
	if !strings.HasPrefix(text, `"`) || !strings.HasSuffix(text, `"`) {
		return text
	}
	cell := trim(withoutQuotes(text))
	if r.isURL(cell) && !strings.Contains(cell, `",`) {
		return cell
	}
	return text
}

// takeProse takes each URL of a sentence or of a line of Markdown.
func (r *Reader) takeProse(item Item) {
	found := inProse.FindAllString(strings.ReplaceAll(item.URL, "](", " "), -1)
	for i, text := range found {
		found[i] = strings.TrimPrefix(trimPunctuation(text), "<")
	}
	for _, address := range slices.Compact(found) {
		item.URL = address
		r.take(item)
	}
}

// trimPunctuation removes what ends a sentence, and closing brackets that the URL did not open.
func trimPunctuation(text string) string {
	const punctuation = ".,;:!'`*"
	unopened := strings.Count(text, ")") - strings.Count(text, "(")
	text = strings.TrimRight(text, punctuation)
	for ; unopened > 0 && strings.HasSuffix(text, ")"); unopened-- {
		text = strings.TrimRight(text[:len(text)-1], punctuation)
	}
	return text
}
