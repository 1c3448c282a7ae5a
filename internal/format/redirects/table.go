package redirects

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

var errOpenQuote = errors.New("a quote opens here and runs on into the next line: close it, or remove it")

// readTable reads rows with a source, a target and an optional status. A row always applies.
func (r *Reader) readTable(l layout) error {
	reader := newCSV(&r.text, l.separator)
	reader.ReuseRecord = true
	var skipped *Mistake // the first row that was taken for a title
	started := false
	for {
		cells, err := reader.Read()
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return err
		case !started && skipped != nil:
			return skipped
		default:
			return nil
		}
		number, _ := reader.FieldPos(0)
		for i, cell := range cells {
			if l.swallowedRows(cell) {
				return &Mistake{Line: number, Err: errOpenQuote}
			}
			cells[i] = trim(cell)
		}
		if number < l.headerLine || isBlank(cells) || isComment(cells) || slices.Equal(cells, l.header) {
			continue
		}
		if !started && l.header == nil && !slices.ContainsFunc(cells, moved.IsAddress) {
			if skipped == nil {
				skipped = &Mistake{Line: number, Err: errors.New("no row has a source and a target: write rows such as /old,/new,301")}
			}
			continue
		}
		started = true
		if err := r.take(l.parseRow(number, cells)); err != nil {
			return err
		}
	}
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

func (l *layout) parseRow(number int, cells []string) (moved.Line, error) {
	cell := func(column int) string {
		if column < 0 || column >= len(cells) {
			return ""
		}
		return cells[column]
	}
	line := moved.Line{Number: number, Source: cell(l.source), Target: cell(l.target)}
	if strings.Contains(line.Source, "\n") || strings.Contains(line.Target, "\n") {
		return line, errOpenQuote
	}
	if l.header != nil && len(cells) > len(l.header) && !isBlank(cells[len(l.header):]) {
		return line, fmt.Errorf("the row has more cells than the header: put an address that holds %q in quotes, or name the extra column", l.separator)
	}
	status := cell(l.status)
	if status == "" && isStatus(line.Target) {
		line.Target, status = "", line.Target // as in /gone,410
	}
	var err error
	line.Status, err = parseStatus(status)
	return line, err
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
		return 0, fmt.Errorf("%.200q is no status: write one such as 301, 302 or 410, or name the columns in a header, as in source,target,status", cell)
	}
	return int(number), nil
}
