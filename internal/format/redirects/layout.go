package redirects

import (
	"encoding/csv"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

// maxTitleRows is how far down a table's header may stand.
const maxTitleRows = 30

// layout says where a table has what.
type layout struct {
	separator rune
	// The columns, from 0. That of the status is -1 if there is none.
	source, target, status int
	header                 []string // nil if there is none
	headerLine             int
	// score says how sure it is that the separator is the file's: 0 for not at all.
	score int
	exportColumns
	cloudflare *cloudflareColumns // or nil
	// isSuggestion reports a table that "redirects suggest" wrote, whose rows may still lack a target.
	isSuggestion bool
	// hasRivals reports that a further column of addresses has the heading of a source or a target.
	hasRivals bool
}

func newCSV(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// findLayout tells a table from a _redirects file, by its name or else by its first lines.
func findLayout(name, head string) (best layout, isTable bool) {
	namedTable := slices.Contains([]string{".csv", ".tsv", ".tab"}, ending(name))
	if !namedTable && strings.Contains(filepath.Base(name), "_redirects") {
		return best, false
	}
	best = layout{separator: ',', target: 1, status: 2}
	for _, separator := range "\t;,|" {
		if l := layoutWith(separator, head); l.score > best.score {
			best = l
		}
	}
	// Tabs also line up the fields of a _redirects file, where a status may have a "!".
	looksNetlify := best.separator == '\t' && best.header == nil && (strings.Contains(head, "!") || strings.Contains(head, "\t\t") || strings.Contains(head, " /"))
	isTable = namedTable || best.score > 0 && !looksNetlify
	if isTable {
		best.readColumns(best.sampleRows(head))
	}
	return best, isTable
}

func layoutWith(separator rune, head string) layout {
	l := layout{separator: separator}
	reader := newCSV(strings.NewReader(head), separator)
	for range maxTitleRows {
		cells, err := reader.Read()
		if err != nil {
			break
		}
		for i := range cells {
			cells[i] = trim(cells[i])
		}
		number, _ := reader.FieldPos(0)
		addresses := columnsWhere(cells, moved.IsAddress)
		switch {
		case isComment(cells):
		case len(addresses) == 0 && l.score == 0:
			l.readHeader(cells, number)
		case l.header != nil:
			if len(addresses) > 0 {
				l.score++
			}
		case l.score > 0:
			if len(addresses) > 1 {
				l.score++
			}
		case len(addresses) > 1:
			l.source, l.target, l.score = addresses[0], addresses[1], 1
			l.status = statusColumn(cells, l.source, l.target)
		}
	}
	return l
}

// statusColumn finds the status in the first row of a table that has no known
// header: after the target, unless it stands before the source.
func statusColumn(cells []string, source, target int) int {
	if source > 0 && isStatus(cells[source-1]) && cells[source-1][0] == '3' && target == len(cells)-1 {
		return source - 1
	}
	return target + 1
}

func columnsWhere(cells []string, holds func(cell string) bool) (columns []int) {
	for i, cell := range cells {
		if holds(cell) {
			columns = append(columns, i)
		}
	}
	return columns
}

// The words that name a column, the surest first. A vague one counts only where
// no sure one is found: "Redirect URL" is a target, and "Redirect from" is not.
var (
	sourceWords      = strings.Fields("source from old origin original src")
	targetWords      = strings.Fields("target to new destination dest final location")
	vagueSourceWords = strings.Fields("request url address path")
	vagueTargetWords = strings.Fields("redirect")
	statusWords      = strings.Fields("status code statuscode type")
)

// readHeader takes a row for the header if it names a source and a target.
func (l *layout) readHeader(cells []string, number int) {
	status := findColumn(cells, statusWords)
	target := findColumn(cells, targetWords, status)
	source := findColumn(cells, sourceWords, status, target)
	vagueTarget := findColumn(cells, vagueTargetWords, status, source, target)
	if target < 0 {
		target = vagueTarget
	}
	if source < 0 {
		source = findColumn(cells, vagueSourceWords, status, target, vagueTarget)
	}
	if source < 0 {
		source = findColumn(cells, vagueSourceWords, status, target)
	}
	if source >= 0 && target >= 0 {
		*l = layout{separator: l.separator, source: source, target: target, status: status, header: cells, headerLine: number, score: 2}
	}
}

// findColumn returns the column, not yet taken, whose heading has the earliest of the words.
func findColumn(headings, words []string, taken ...int) int {
	for _, word := range words {
		for i, heading := range headings {
			if !slices.Contains(taken, i) && slices.Contains(headingWords(heading), word) {
				return i
			}
		}
	}
	return -1
}

// headingWords splits "Old URL", "old_url" and "oldUrl" alike.
func headingWords(heading string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, letter := range heading {
		if !unicode.IsLetter(letter) || unicode.IsUpper(letter) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(letter) {
			spaced.WriteRune(unicode.ToLower(letter))
		}
		previous = letter
	}
	return strings.Fields(spaced.String())
}

func isComment(cells []string) bool { return len(cells[0]) > 1 && cells[0][0] == '#' }
