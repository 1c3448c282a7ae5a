package redirects

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

// exportColumns are the columns in which other tools' exports say how a row is
// meant. One that a table lacks is -1.
type exportColumns struct {
	// enabled and disabled are switches, and regex marks the rows with a regular expression.
	enabled, disabled, regex int
	// matching holds words such as "plain", "regex" and "contains".
	matching int
	// action is the "type" of WordPress's Redirection: "url", "error", "pass" and so on.
	action int
}

// The words of such columns, in lower case.
var (
	onWords       = strings.Fields("true 1 yes y on active enabled")
	offWords      = strings.Fields("false 0 no n off inactive disabled")
	stateWords    = strings.Fields("active enabled inactive disabled")
	matchingWords = strings.Fields("plain exact regex contains start end")
	actionWords   = strings.Fields("url error pass random nothing")
)

func isOneOf(words []string, cell string) bool {
	return cell != "" && slices.Contains(words, strings.ToLower(cell))
}

// sample holds a table's first rows of data.
type sample [][]string

// sampleRows returns the rows in the head of a file that hold an address.
func (l *layout) sampleRows(head string) (rows sample) {
	reader := newCSV(strings.NewReader(head), l.separator)
	for {
		cells, err := reader.Read()
		if err != nil {
			return rows
		}
		for i := range cells {
			cells[i] = trim(cells[i])
		}
		if number, _ := reader.FieldPos(0); number > l.headerLine && !isComment(cells) && slices.ContainsFunc(cells, moved.IsAddress) {
			rows = append(rows, cells)
		}
	}
}

// holds reports whether most of a column's filled cells fit.
func (s sample) holds(column int, fits func(cell string) bool) bool {
	balance := 0
	for _, cells := range s {
		switch cell := input.CellAt(cells, column); {
		case cell == "":
		case fits(cell):
			balance++
		default:
			balance--
		}
	}
	return balance > 0
}

// hasWord reports whether any cell of a column is one of these words.
func (s sample) hasWord(column int, words []string) bool {
	return slices.ContainsFunc(s, func(cells []string) bool { return isOneOf(words, input.CellAt(cells, column)) })
}

// columnOf returns the first of a header's columns that holds these words, or -1.
func (s sample) columnOf(header, words []string) int {
	for column := range header {
		if s.holds(column, func(cell string) bool { return isOneOf(words, cell) }) {
			return column
		}
	}
	return -1
}

// readColumns finds the columns beside source and target, by their headings and their contents.
func (l *layout) readColumns(rows sample) {
	l.preferAddresses(rows)
	isSwitch := func(cell string) bool { return isOneOf(onWords, cell) || isOneOf(offWords, cell) }
	switchHeaded := func(words ...string) int {
		if column := findColumn(l.header, words, l.source, l.target); rows.holds(column, isSwitch) {
			return column
		}
		return -1
	}
	l.exportColumns = exportColumns{
		enabled: rows.columnOf(l.header, stateWords), disabled: switchHeaded("disabled", "inactive"), regex: switchHeaded("regex", "regexp"),
		matching: rows.columnOf(l.header, matchingWords), action: -1,
	}
	if l.enabled < 0 {
		l.enabled = switchHeaded("enabled", "active")
	}
	if status := findColumn(l.header, []string{"status"}); l.enabled < 0 && rows.hasWord(status, stateWords) && !rows.holds(status, isStatus) {
		l.enabled = status
	}
	if l.regex >= 0 {
		l.action = rows.columnOf(l.header, actionWords)
	}
	switch {
	case l.header != nil:
		l.chooseStatus(rows)
	case rows.holds(l.status, isSwitch) && rows.holds(l.status+1, isStatus):
		l.regex, l.status = l.status, l.status+1 // as WordPress's Redirection imports it
	}
	l.isSuggestion = findColumn(l.header, []string{"confidence"}) >= 0
	l.cloudflare = findCloudflareColumns(l, rows)
}

// preferAddresses chooses source and target again, without columns such as "Old title" that hold other text.
func (l *layout) preferAddresses(rows sample) {
	isText := func(cell string) bool { return !moved.IsAddress(cell) && !isStatus(cell) }
	taken := []int{l.status}
	var others []int // the columns that cannot be a rival
	for column := range l.header {
		if rows.holds(column, isText) {
			taken = append(taken, column)
		}
		if !rows.holds(column, moved.IsAddress) {
			others = append(others, column)
		}
	}
	// Only a sure heading may take over. Otherwise the first column was meant, and its rows get their errors.
	if source := findColumn(l.header, sourceWords, append(taken, l.target)...); source >= 0 && slices.Contains(taken, l.source) {
		l.source = source
	}
	if target := findColumn(l.header, targetWords, append(taken, l.source)...); target >= 0 && slices.Contains(taken, l.target) {
		l.target = target
	}
	l.hasRivals = findColumn(l.header, slices.Concat(sourceWords, targetWords), append(others, l.source, l.target)...) >= 0
}

// chooseStatus picks, among the columns whose headings could mean the status,
// one that holds redirects' statuses, and failing that any statuses.
func (l *layout) chooseStatus(rows sample) {
	taken := []int{l.source, l.target, l.enabled, l.matching, l.action}
	var headed []int
	for column := findColumn(l.header, statusWords, taken...); column >= 0; column = findColumn(l.header, statusWords, taken...) {
		headed, taken = append(headed, column), append(taken, column)
	}
	isRedirect := func(cell string) bool { status, _ := parseStatus(cell); return status/100 == 3 }
	isAnyStatus := func(cell string) bool { _, err := parseStatus(cell); return err == nil }
	for _, fits := range []func(string) bool{isRedirect, isAnyStatus} {
		if i := slices.IndexFunc(headed, func(column int) bool { return rows.holds(column, fits) }); i >= 0 {
			l.status = headed[i]
			return
		}
	}
	l.status = append(headed, -1)[0]
}

// whyLeftOut returns the reason why an export's row is not served, or nil.
func (c *exportColumns) whyLeftOut(line moved.Line, cells []string) error {
	matching, action := strings.ToLower(input.CellAt(cells, c.matching)), strings.ToLower(input.CellAt(cells, c.action))
	switch {
	case isOneOf(offWords, input.CellAt(cells, c.enabled)), isOneOf(onWords, input.CellAt(cells, c.disabled)):
		return moved.Unsupported("it is disabled")
	case isOneOf(onWords, input.CellAt(cells, c.regex)), matching == "regex":
		return moved.RegexReason(line)
	case matching == "contains", matching == "start", matching == "end":
		return moved.Unsupported(fmt.Sprintf("its source is matched by %q: write * where other text may stand, and \"exact\" there", matching))
	case action == "pass", action == "random", action == "nothing":
		return moved.Unsupported(fmt.Sprintf("its action is %q, which is no redirect to one target", action))
	case c.action >= 0 && line.Target == "/unknown":
		return moved.Unsupported("it depends on a condition, and the export has /unknown in place of its targets")
	}
	return nil
}
