package urllist

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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
	rows      rows
	header    row // with number 0 if there is none
	data      []row
	url, date int // columns; date may be -1
}

// findTable tries each separator on the sample. It returns nil for a plain list,
// where commas and semicolons are parts of URLs.
func (r *Reader) findTable(name string, sample []line) (*table, error) {
	var best *table
	bestScore := 0
	for _, separator := range []byte("\t;,|") {
		t := &table{Reader: r, name: name, rows: rows{separator: separator}}
		t.split(sample)
		// Of two headers, the later may be text in a quoted cell.
		if score := t.score(); score > bestScore || best != nil && score == bestScore && t.header.number < best.header.number {
			best, bestScore = t, score
		}
	}
	if best == nil {
		return nil, nil
	}
	err := best.findColumns()
	best.data = nil
	return best, err
}

// split finds the header and the rows that hold a URL.
func (t *table) split(sample []line) {
	reader := rows{separator: t.rows.separator}
	var all []row
	for _, l := range sample {
		cells, number, err := reader.add(l)
		if err != nil {
			reader.open = nil
		} else if !isBlank(cells) {
			all = append(all, row{number, slices.Clone(cells)})
		}
	}
	holdsURL := func(r row) bool { return slices.ContainsFunc(r.cells, t.isURL) }
	first := slices.IndexFunc(all, holdsURL)
	header := slices.IndexFunc(all[:min(len(all), maxTitleRows)], func(r row) bool {
		return !holdsURL(r) && len(r.cells) > 1 && slices.ContainsFunc(r.cells, t.namesURLs)
	})
	// A title may hold the site's URL, but a row that starts with one is data.
	if header < 0 || first >= 0 && first < header && t.isURL(all[first].cells[0]) && len(all[first].cells) == len(all[header].cells) && !isBlank(all[first].cells[1:]) {
		if header = first - 1; header >= 0 && slices.ContainsFunc(all[header].cells, isValue) {
			header = -1
		}
	}
	if header >= 0 {
		t.header, all = all[header], all[header+1:]
	}
	t.data = slices.DeleteFunc(all, func(r row) bool { return !holdsURL(r) })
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

// score says how sure it is that the separator is the file's: 0 for not at all.
func (t *table) score() int {
	var wide, asHeader, apart int
	ending := strings.ToLower(filepath.Ext(strings.TrimSuffix(t.name, ".gz")))
	for _, r := range t.data {
		if len(r.cells) == 1 {
			continue
		}
		if wide++; len(r.cells) == len(t.header.cells) {
			asHeader++
		}
		if next := r.cells[1]; !t.isURL(r.cells[0]) || t.isURL(next) || endsURL(next) || isNumber(next) && len(t.data) > 1 && ending != ".txt" {
			apart++
		}
	}
	switch named := len(t.header.cells) > 1 && slices.ContainsFunc(t.header.cells, t.namesURLs); {
	case named && 2*asHeader > len(t.data):
		return 6
	case named:
		return 5
	case 2*asHeader > len(t.data):
		return 4
	}
	t.header = row{}
	switch {
	case wide == 0:
	case t.rows.separator == '\t' && 2*wide > len(t.data):
		return 3
	case apart == wide && (2*wide > len(t.data) || t.ForSite):
		return 2
	case ending == ".csv" && wide == len(t.data) && t.rows.separator != '|':
		return 1
	}
	return 0
}

// endsURL reports whether a cell cannot be the rest of the URL before it.
func endsURL(cell string) bool {
	return cell == "" || strings.Contains(cell, " ") || lastmod.Looks(cell)
}

func (t *table) take(l line) error {
	if l.number < t.header.number {
		return nil // a title
	}
	cells, number, err := t.rows.add(l)
	switch {
	case number == t.header.number, isBlank(cells), slices.Equal(cells, t.header.cells):
	case t.url >= len(cells):
		t.Skip(t.name, number, "has no cell in the URL column")
	case t.mayCutURL(cells, l.text):
		t.Skip(t.name, number, "has more cells than the header, so its URL may be cut short: put the URL in quotes")
	default:
		item := Item{URL: cells[t.url], File: t.name, Line: number}
		if t.date >= 0 && t.date < len(cells) {
			item.Date = cells[t.date]
		}
		t.Reader.take(item)
	}
	return err
}

// mayCutURL reports whether a row's extra cells could come from a separator in an unquoted URL.
func (t *table) mayCutURL(cells []string, text string) bool {
	width := len(t.header.cells)
	if width == 0 || len(cells) <= max(width, t.url+1) || t.rows.separator == '\t' {
		return false
	}
	return !isBlank(cells[width:]) && !endsURL(cells[t.url+1]) && !strings.Contains(text, cells[t.url]+`"`)
}
