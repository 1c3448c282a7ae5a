package redirects

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

var errOpenQuote = errors.New("a quote opens here and runs on into the next line: close it, or remove it")

// readTable reads rows with a source, a target and an optional status. A row always applies.
func (r *Reader) readTable(l *layout) error {
	reader := newCSV(&r.text, l.separator)
	reader.ReuseRecord = true
	placeholders := placeholderRows{}
	// Without a known header, the rows above the first address are titles or unknown headings.
	var firstTitle, lastTitle int
	var headings []string
	started := false
	if l.hasRivals {
		r.doubt(moved.Line{Number: l.headerLine}, fmt.Sprintf("several headings could name the source or the target, and each row redirects from %s to %s: "+
			"to confirm or change that, call the other column \"note\"", l.describe(l.source), l.describe(l.target)))
	}
	for {
		cells, err := reader.Read()
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return err
		case !started && firstTitle > 0:
			return r.take(moved.Line{Number: firstTitle}, errors.New("no row has a source and a target: write rows such as /old,/new,301"))
		default:
			return nil
		}
		number, _ := reader.FieldPos(0)
		if slices.ContainsFunc(cells, l.swallowedRows) {
			return r.take(moved.Line{Number: number}, errOpenQuote)
		}
		for i, cell := range cells {
			cells[i] = trim(cell)
		}
		if number < l.headerLine || isBlank(cells) || isComment(cells) || slices.Equal(cells, l.header) {
			continue
		}
		if !started && l.header == nil && !slices.ContainsFunc(cells, moved.IsAddress) {
			firstTitle, lastTitle, headings = cmp.Or(firstTitle, number), number, slices.Clone(cells)
			continue
		}
		if from, to := input.CellAt(headings, l.source), input.CellAt(headings, l.target); !started && from != "" && to != "" {
			r.doubt(moved.Line{Number: lastTitle}, fmt.Sprintf("the headings are not known, so each row redirects from %.60q to %.60q: "+
				"to confirm that or turn it round, call the columns source and target", from, to))
		}
		started = true
		if err := r.takeRow(l, placeholders, number, cells); err != nil {
			return err
		}
	}
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

func (r *Reader) takeRow(l *layout, placeholders placeholderRows, number int, cells []string) error {
	line, err := l.parseRow(number, cells)
	if err != nil {
		return r.take(line, err)
	}
	if l.cloudflare != nil {
		for _, warning := range l.cloudflare.apply(&line, cells) {
			r.doubt(line, warning)
		}
	}
	if l.looksCrawled(line) {
		r.doubt(line, fmt.Sprintf("the row has a target and the status %d, so it does not redirect: if %s holds what a crawler saw, "+
			"remove that column, and otherwise the target", line.Status, l.describe(l.status)))
	}
	if name := unusedPlaceholder(line); name != "" {
		r.doubt(line, fmt.Sprintf("%.60s is read as a placeholder, so the row takes any text there: if the colon is part of the path write it as %%3A, and otherwise write *", name))
	}
	return r.take(line, placeholders.add(line))
}

// looksCrawled reports whether a row's status seems to be the old address's
// answer to a crawler, and not the answer that it should get.
func (l *layout) looksCrawled(line moved.Line) bool {
	if line.Target == "" || strings.Contains(line.Target, "404") {
		return false // an error page is a fitting target for an error
	}
	standsBySource := l.status < l.target
	return line.Status == http.StatusNotFound || standsBySource && (line.Status == http.StatusOK || line.Status >= http.StatusBadRequest)
}

// describe names a column for a message.
func (l *layout) describe(column int) string {
	if heading := input.CellAt(l.header, column); heading != "" {
		return fmt.Sprintf("the column %.60q", heading)
	}
	return fmt.Sprint("column ", column+1)
}

func (l *layout) parseRow(number int, cells []string) (moved.Line, error) {
	// An export that marks its regular expressions has no variables in its other rows.
	line := moved.Line{Number: number, Source: input.CellAt(cells, l.source), Target: input.CellAt(cells, l.target), Literal: l.action >= 0}
	if strings.Contains(line.Source, "\n") || strings.Contains(line.Target, "\n") {
		return line, errOpenQuote
	}
	if l.header != nil && len(cells) > len(l.header) && !isBlank(cells[len(l.header):]) {
		return line, fmt.Errorf("the row has more cells than the header: put an address that holds %q in quotes, or name the extra column", l.separator)
	}
	if err := l.whyLeftOut(line, cells); err != nil {
		return line, err
	}
	status := input.CellAt(cells, l.status)
	if status == "" && isStatus(line.Target) {
		line.Target, status = "", line.Target // as in /gone,410
	}
	var err error
	line.Status, err = parseStatus(status)
	switch {
	case err != nil && l.header != nil:
		return line, fmt.Errorf("%w, but %s is read as the redirect's status: write one such as 301, 302 or 410, or call the column \"note\"", err, l.describe(l.status))
	case err != nil:
		return line, fmt.Errorf("%w: write one such as 301, 302 or 410, or name the columns in a header, as in source,target,status", err)
	case status == "" && line.Target == "" && l.isSuggestion:
		return line, moved.Unsupported("no target has been chosen for it: write one, or the status 410")
	}
	return line, nil
}

// swallowedRows reports whether a cell with a line break holds what looks like another row.
func (l *layout) swallowedRows(cell string) bool {
	_, rest, _ := strings.Cut(cell, "\n")
	for line := range strings.Lines(rest) {
		if strings.ContainsRune(line, l.separator) && moved.IsAddress(strings.TrimLeft(line, `" `)) {
			return true
		}
	}
	return false
}

// parseStatus reads a number in any of a spreadsheet's formats, "301 Moved
// Permanently", "permanent" or "temporary". An empty cell gives 0.
func parseStatus(cell string) (int, error) {
	word, _, _ := strings.Cut(strings.TrimSuffix(cell, "!"), " ")
	switch {
	case cell == "":
		return 0, nil
	case strings.EqualFold(word, "permanent"):
		return http.StatusMovedPermanently, nil
	case strings.EqualFold(word, "temporary"):
		return http.StatusFound, nil
	}
	number, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
	if err != nil || number < 100 || number > 999 || number != math.Trunc(number) {
		return 0, fmt.Errorf("%.200q is no status", cell)
	}
	return int(number), nil
}
