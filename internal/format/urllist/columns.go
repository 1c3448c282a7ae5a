package urllist

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/caddycanonical/caddy-canonical/internal/format/lastmod"
)

// The headings that name a list's own URLs and dates, as headingKey writes them.
var (
	urlHeadings  = strings.Fields("url urls uri address adresse page pages toppages pageurl landingpage loc link links href")
	dateHeadings = strings.Fields("lastmod lastmodified modified datemodified modifiedat updated updatedat lastupdated lastchanged changed")
)

// visitHeading names a date on which a page was read.
var visitHeading = regexp.MustCompile(`(?i)crawl|visit|access|fetch|check|seen|detected|indexed`)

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
	return slices.Contains(urlHeadings, key) || key != "" && key == headingKey(r.Column) && !isNumber(key)
}

func (t *table) findColumns() (err error) {
	if t.url, err = t.findColumn("--column", t.Column, urlHeadings, t.isURL); err == nil && t.url < 0 {
		err = fmt.Errorf("no column holds URLs that start with http:// or https://: the headings are %s", t.describe(t.allColumns()))
	}
	if t.date = -1; err == nil && t.ForSite && t.DateColumn != "none" {
		t.date, err = t.findColumn("--date-column", t.DateColumn, dateHeadings, lastmod.Looks)
	}
	if err == nil && t.DateColumn == "" && t.date >= 0 && t.date < len(t.header.cells) && visitHeading.MatchString(t.header.cells[t.date]) {
		t.Notice(fmt.Sprintf("%s: %s is not when a page changed, so it gives no lastmod; --date-column chooses it", t.name, t.describe([]int{t.date})))
		t.date = -1
	}
	return err
}

// findColumn returns the column that was asked for, or the only one that fits, or
// the only one of several that has a usual heading. It returns -1 if none fits.
func (t *table) findColumn(flag, asked string, usual []string, fits func(string) bool) (int, error) {
	all := t.allColumns()
	headed := func(names ...string) func(int) bool {
		return func(i int) bool {
			return i < len(t.header.cells) && slices.Contains(names, headingKey(t.header.cells[i]))
		}
	}
	if asked != "" {
		if i := slices.IndexFunc(all, headed(headingKey(asked))); i >= 0 {
			return i, nil
		}
		if n, err := strconv.Atoi(asked); err == nil && n >= 1 && n <= len(all) {
			return n - 1, nil
		}
		return 0, fmt.Errorf("has no column %q: pass %s with one of %s", asked, flag, t.describe(all))
	}
	fitting := filter(all, func(i int) bool {
		var filled, good int
		for _, r := range t.data {
			if i < len(r.cells) && r.cells[i] != "" {
				if filled++; fits(r.cells[i]) {
					good++
				}
			}
		}
		return 2*good > filled
	})
	if len(fitting) == 0 {
		return slices.IndexFunc(all, headed(usual...)), nil
	}
	named := filter(fitting, headed(usual...))
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(named) == 1:
		t.Notice(fmt.Sprintf("%s: of the columns %s, reading %s; %s chooses another", t.name, t.describe(fitting), t.describe(named), flag))
		return named[0], nil
	}
	return 0, fmt.Errorf("several columns could be meant: pass %s with one of %s", flag, t.describe(fitting))
}

func filter(columns []int, keep func(int) bool) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return !keep(i) })
}

// maxColumns is a spreadsheet's limit.
const maxColumns = 16384

func (t *table) allColumns() []int {
	width := len(t.header.cells)
	for _, r := range t.data {
		width = max(width, len(r.cells))
	}
	all := make([]int, min(width, maxColumns))
	for i := range all {
		all[i] = i
	}
	return all
}

func (t *table) describe(columns []int) string {
	names := make([]string, min(len(columns), 100))
	for i := range names {
		if column := columns[i]; column < len(t.header.cells) && t.header.cells[column] != "" {
			names[i] = fmt.Sprintf("%.60q", t.header.cells[column])
		} else {
			names[i] = strconv.Itoa(column + 1)
		}
	}
	return strings.Join(names, ", ")
}
