package urllist

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
)

// maxTitleRows is how far down a header may stand.
const maxTitleRows = 30

type row struct {
	number int
	cells  []string
}

// table is a file of rows.
type table struct {
	*Reader
	name      string
	separator rune
	header    row   // with number 0 if there is none
	sampled   []row // the first rows that hold a URL

	// The columns that are read.
	url     int
	date    int // or -1
	title   int // or -1
	figures []int
	crawl   *crawlColumns // or nil
}

// findTable tries each separator on the sample. It returns nil for a plain list,
// where commas and semicolons are parts of URLs.
func (r *Reader) findTable(name string, sample []line) (*table, error) {
	var best *table
	bestEvidence := noTable
	for _, separator := range "\t;,|" {
		t := &table{Reader: r, name: name, separator: separator}
		t.splitSample(sample)
		found := t.evidence()
		if found < rowsFitHeader {
			t.header = row{}
		}
		// Of two headers, the later may be text in a quoted cell.
		winsTie := best != nil && found == bestEvidence && t.header.number < best.header.number
		if found > bestEvidence || winsTie {
			best, bestEvidence = t, found
		}
	}
	if best == nil {
		return nil, nil
	}
	return best, best.findColumns()
}

// splitSample finds the header and the rows that hold a URL.
func (t *table) splitSample(sample []line) {
	reader := newRows(t.separator, linesOf(sample, nil))
	var all []row
	for {
		r, err := reader.read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && !isBlank(r.cells) {
			all = append(all, row{r.number, slices.Clone(r.cells)})
		}
	}
	if header := t.findHeader(all); header >= 0 {
		t.header, all = all[header], all[header+1:]
	}
	t.sampled = slices.DeleteFunc(all, func(r row) bool { return !t.holdsURL(r) })
}

func (t *table) holdsURL(r row) bool { return slices.ContainsFunc(r.cells, t.isURL) }

// findHeader returns the index of the row that names a URL column, or else of
// the row of words above the first URL, or else a negative number.
func (t *table) findHeader(all []row) int {
	first := slices.IndexFunc(all, t.holdsURL)
	named := slices.IndexFunc(all[:min(len(all), maxTitleRows)], func(r row) bool {
		return !t.holdsURL(r) && len(r.cells) > 1 && slices.ContainsFunc(r.cells, t.namesURLs)
	})
	if named >= 0 {
		// A title may hold the site's URL, but a full row that starts with one is data.
		dataAbove := first >= 0 && first < named && t.isURL(all[first].cells[0]) &&
			len(all[first].cells) == len(all[named].cells) && !isBlank(all[first].cells[1:])
		if !dataAbove {
			return named
		}
	}
	above := first - 1
	// Analytics exports put a row of totals between the header and the first page.
	if above > 0 && isTotal(all[above], all[first]) && len(all[above-1].cells) == len(all[first].cells) {
		above--
	}
	if above >= 0 && slices.ContainsFunc(all[above].cells, isValue) {
		return -1
	}
	return above
}

// isTotal reports whether a row is as wide as a row of data, and has a number.
func isTotal(r, data row) bool {
	return len(r.cells) >= len(data.cells) && len(r.cells) > 1 && slices.ContainsFunc(r.cells[1:], isNumber)
}

// isBlank also takes the rule under a Markdown table's header.
func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-:") != "" })
}

// isValue recognises a cell that is no heading.
func isValue(cell string) bool {
	return isNumber(cell) || lastmod.Looks(cell) || bareHost.MatchString(cell) || strings.Contains(cell, "://")
}

func isNumber(cell string) bool {
	_, err := strconv.ParseUint(cell, 10, 64)
	return err == nil
}

// evidence is a reason to believe that a separator is the file's, weakest first.
type evidence int

const (
	noTable evidence = iota
	csvFileName
	cellsStandApart
	tabsInMostRows
	rowsFitHeader
	headerNamesURLs
	rowsFitHeaderThatNamesURLs
)

func (t *table) evidence() evidence {
	ending := strings.ToLower(filepath.Ext(strings.TrimSuffix(t.name, ".gz")))
	var split, fitHeader, apart int // counts of rows
	for _, r := range t.sampled {
		if len(r.cells) == 1 {
			continue
		}
		split++
		if len(r.cells) == len(t.header.cells) {
			fitHeader++
		}
		second := r.cells[1]
		isCount := isNumber(second) && len(t.sampled) > 1 && ending != ".txt"
		if !t.isURL(r.cells[0]) || t.isURL(second) || endsURL(second) || isCount {
			apart++
		}
	}
	most := func(rows int) bool { return 2*rows > len(t.sampled) }
	named := len(t.header.cells) > 1 && slices.ContainsFunc(t.header.cells, t.namesURLs)
	switch {
	case named && most(fitHeader):
		return rowsFitHeaderThatNamesURLs
	case named:
		return headerNamesURLs
	case most(fitHeader):
		return rowsFitHeader
	case split == 0:
		return noTable
	case t.separator == '\t' && most(split):
		return tabsInMostRows
	case apart == split && (most(split) || t.ForSite):
		return cellsStandApart
	case ending == ".csv" && split == len(t.sampled) && t.separator != '|':
		return csvFileName
	}
	return noTable
}

// endsURL reports whether a cell cannot be the rest of the URL before it.
func endsURL(cell string) bool {
	return cell == "" || strings.Contains(cell, " ") || lastmod.Looks(cell)
}

// read takes each row, from the header on.
func (t *table) read(next nextLine) error {
	reader := newRows(t.separator, next)
	for {
		r, err := reader.read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		t.takeRow(r, reader.feed.last.text)
	}
}

func (t *table) takeRow(r row, lastLine []byte) {
	number, cells := r.number, r.cells
	switch {
	case number == t.header.number, isBlank(cells), slices.Equal(cells, t.header.cells):
	case t.url >= len(cells):
		t.Skip(t.name, number, "has no cell in the URL column")
	case t.mayCutURL(cells, lastLine):
		t.Skip(t.name, number, "has more cells than the header, so its URL may be cut short: put the URL in quotes")
	default:
		t.take(t.item(cells, number))
	}
}

func (t *table) item(cells []string, number int) Item {
	item := Item{URL: cells[t.url], File: t.name, Line: number, Date: input.CellAt(cells, t.date), Title: input.CellAt(cells, t.title)}
	if t.crawl != nil {
		item.Crawled = t.crawl.read(item.URL, cells)
	}
	if t.figures != nil {
		item.Row = &Row{Cells: slices.Clone(cells), Overfull: t.hasExtraCells(cells)}
		for _, column := range t.figures {
			item.Row.Figures = append(item.Row.Figures, input.CellAt(cells, column))
		}
	}
	return item
}

func (t *table) hasExtraCells(cells []string) bool {
	width := len(t.header.cells)
	return width > 0 && len(cells) > width && !isBlank(cells[width:])
}

// mayCutURL reports whether a row's extra cells could come from a separator in an unquoted URL.
func (t *table) mayCutURL(cells []string, text []byte) bool {
	if !t.hasExtraCells(cells) || t.url == len(cells)-1 || t.separator == '\t' {
		return false
	}
	isQuoted := bytes.Contains(text, []byte(cells[t.url]+`"`))
	return !isQuoted && !endsURL(cells[t.url+1])
}
