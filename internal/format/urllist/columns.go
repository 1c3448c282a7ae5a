package urllist

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
)

// The headings that name a list's own URLs and dates, as headingKey writes them.
var (
	urlHeadings = strings.Fields(`url urls uri address page pages toppages pageurl landingpage loc link links href
		adresse adres dirección indirizzo endereço адрес アドレス 地址`)  //nolint:misspell // Dutch and Polish
	dateHeadings = strings.Fields("lastmod lastmodified modified datemodified modifiedat updated updatedat lastupdated lastchanged changed")
)

// visitHeading names a date on which a page was read.
var visitHeading = regexp.MustCompile(`(?i)crawl|visit|access|fetch|check|seen|detected|indexed|rastre|explora|scansion`)

func headingKey(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, heading)
}

func (r *Reader) namesURLs(heading string) bool {
	key := headingKey(heading)
	isAsked := key != "" && key == headingKey(r.Column) && !isNumber(key)
	return isAsked || slices.Contains(urlHeadings, key)
}

// findColumns decides, from the sampled rows, which columns are read.
func (t *table) findColumns() error {
	crawl := t.findCrawlColumns()
	if err := t.findURLColumn(crawl); err != nil {
		return err
	}
	if t.ReadsCrawl {
		t.useCrawlColumns(crawl)
	}
	t.title = t.findTitleColumn()
	for _, name := range t.FigureColumns {
		column, err := t.askedColumn("--sum", name)
		if err != nil {
			return err
		}
		t.figures = append(t.figures, column)
	}
	return t.findDateColumn(crawl)
}

func (t *table) findURLColumn(crawl crawlColumns) (err error) {
	if t.Column != "" {
		t.url, err = t.askedColumn("--column", t.Column)
		return err
	}
	fitting := t.columnsOf(t.isURL)
	if len(fitting) > 1 && crawl.isExport() && t.namesEachRow(fitting[0]) {
		// An export has one row an address, which comes before those that it points to.
		if named := t.headedBy(fitting, urlHeadings); len(named) == 0 || named[0] == fitting[0] {
			fitting = fitting[:1]
		}
	}
	t.url, err = t.chooseColumn("--column", fitting, urlHeadings)
	if err == nil && t.url < 0 {
		return fmt.Errorf("no column holds URLs that start with http:// or https://: the headings are %s", t.describe(t.allColumns()))
	}
	return err
}

// namesEachRow reports whether every sampled row has a cell of its own in the column.
func (t *table) namesEachRow(column int) bool {
	seen := map[string]bool{"": true}
	for _, r := range t.sampled {
		cell := input.CellAt(r.cells, column)
		if seen[cell] {
			return false
		}
		seen[cell] = true
	}
	return true
}

func (t *table) findDateColumn(crawl crawlColumns) (err error) {
	t.date = -1
	if !t.ForSite || t.DateColumn == "none" {
		return nil
	}
	if t.DateColumn != "" {
		t.date, err = t.askedColumn("--date-column", t.DateColumn)
		return err
	}
	t.date, err = t.chooseColumn("--date-column", t.columnsOf(lastmod.Looks), dateHeadings)
	if err != nil || t.date < 0 {
		return err
	}
	// In a crawler's export, a date is the crawl's own unless its heading says otherwise.
	heading := t.heading(t.date)
	if visitHeading.MatchString(heading) || crawl.isExport() && !changeHeading.MatchString(heading) {
		t.Notice(fmt.Sprintf("%s: %s is not when a page changed, so it gives no lastmod; --date-column chooses it", t.name, t.describe([]int{t.date})))
		t.date = -1
	}
	return nil
}

// titleHeading matches "title", "Page Title" and "Title 1" as headingKey writes them, but not "Title 1 Length".
var titleHeading = regexp.MustCompile(`^(?:page|meta|html|seo|post|seiten)?(?:title|titel|titre|título|titulo|titolo|tytuł|заголовок|タイトル|标题)(?:tag)?1?$`) //nolint:misspell // German

func (t *table) findTitleColumn() int {
	if !t.ReadsTitles {
		return -1
	}
	return slices.IndexFunc(t.header.cells, func(heading string) bool { return titleHeading.MatchString(headingKey(heading)) })
}

var changeHeading = regexp.MustCompile(`(?i)mod|updat|chang|änder|aktual|wijzig|измен|更新`)

// askedColumn returns the column that a flag names by its heading or its number.
func (t *table) askedColumn(flag, asked string) (int, error) {
	all := t.allColumns()
	if named := t.headedBy(all, []string{headingKey(asked)}); len(named) > 0 {
		return named[0], nil
	}
	if n, err := strconv.Atoi(asked); err == nil && n >= 1 && n <= len(all) {
		return n - 1, nil
	}
	return 0, fmt.Errorf("has no column %q: pass %s with one of %s", asked, flag, t.describe(all))
}

// chooseColumn returns the only column whose contents fit, or the only one of
// several that has a usual heading. If none fits, a usual heading is enough, and
// without that it returns -1.
func (t *table) chooseColumn(flag string, fitting []int, usual []string) (int, error) {
	if len(fitting) == 0 {
		return slices.IndexFunc(t.header.cells, func(heading string) bool { return slices.Contains(usual, headingKey(heading)) }), nil
	}
	if len(fitting) == 1 {
		return fitting[0], nil
	}
	named := t.headedBy(fitting, usual)
	if len(named) != 1 {
		return 0, fmt.Errorf("several columns could be meant: pass %s with one of %s", flag, t.describe(fitting))
	}
	t.Notice(fmt.Sprintf("%s: of the columns %s, reading %s; %s chooses another", t.name, t.describe(fitting), t.describe(named), flag))
	return named[0], nil
}

// headedBy returns those of the columns whose heading has one of the keys.
func (t *table) headedBy(columns []int, keys []string) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return !slices.Contains(keys, headingKey(t.heading(column))) })
}

// columnsOf returns the columns in which most cells fit.
func (t *table) columnsOf(fits func(string) bool) []int {
	return slices.DeleteFunc(t.allColumns(), func(column int) bool { return !t.mostCells(column, fits) })
}

// mostCells reports whether more than half of a column's filled cells in the sample fit.
func (t *table) mostCells(column int, fits func(string) bool) bool {
	var filled, fitting int
	for _, r := range t.sampled {
		cell := input.CellAt(r.cells, column)
		if cell == "" {
			continue
		}
		filled++
		if fits(cell) {
			fitting++
		}
	}
	return 2*fitting > filled
}

// someCell reports whether any of a column's filled cells in the sample fits.
func (t *table) someCell(column int, fits func(string) bool) bool {
	return slices.ContainsFunc(t.sampled, func(r row) bool {
		cell := input.CellAt(r.cells, column)
		return cell != "" && fits(cell)
	})
}

// cellAt returns a row's cell, or "" if it has no such column.

func (t *table) heading(column int) string { return input.CellAt(t.header.cells, column) }

// maxColumns is a spreadsheet's limit.
const maxColumns = 16384

func (t *table) allColumns() []int {
	width := len(t.header.cells)
	for _, r := range t.sampled {
		width = max(width, len(r.cells))
	}
	all := make([]int, min(width, maxColumns))
	for i := range all {
		all[i] = i
	}
	return all
}

// describe names columns for a message: by heading, or else by number.
func (t *table) describe(columns []int) string {
	names := make([]string, min(len(columns), 100))
	for i := range names {
		if heading := t.heading(columns[i]); heading != "" {
			names[i] = fmt.Sprintf("%.60q", heading)
		} else {
			names[i] = strconv.Itoa(columns[i] + 1)
		}
	}
	return strings.Join(names, ", ")
}
