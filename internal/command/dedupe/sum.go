package dedupe

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/number"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

// evidenceRows is in how many rows the other columns are searched for the decimal mark.
const evidenceRows = 1000

// summer adds up the figures of one file. Those that depend on the decimal mark
// wait for the end of the file, when its other figures have shown which it is.
type summer struct {
	columns []summedColumn
	given   number.Mark // by the user
	inFile  number.Mark // the marks that any cell proves
	rows    int
	err     error
}

type summedColumn struct {
	name    string
	proven  number.Mark
	waiting []waitingFigure
	// firstWaiting says where the first of those stands, and what it is.
	firstWaiting string
}

type waitingFigure struct {
	figure number.Figure
	total  *float64
}

func newSummer(columns []string, given number.Mark) *summer {
	s := &summer{given: given}
	for _, name := range columns {
		s.columns = append(s.columns, summedColumn{name: name})
	}
	return s
}

// add adds a row's figures to each set of totals, and returns why it left any out.
func (s *summer) add(item *urllist.Item, totals [][]*float64) (reasons []string) {
	if item.Row == nil {
		return nil
	}
	if item.Row.Overfull {
		return []string{"its figures, since it has more cells than the header: put numbers such as 1,050 in quotes"}
	}
	s.rows++
	if s.rows <= evidenceRows {
		for _, cell := range item.Row.Cells {
			s.inFile |= number.Read(cell).Evidence()
		}
	}
	for i, cell := range item.Row.Figures {
		column, figure := &s.columns[i], number.Read(cell)
		switch {
		case strings.Trim(cell, "-–—") == "":
			continue
		case figure.Marks == 0:
			reasons = append(reasons, fmt.Sprintf("its %s, since %.40q is no number", column.name, cell))
			continue
		case figure.IsPercentage && s.err == nil:
			s.err = fmt.Errorf("%s:%d: %s holds percentages such as %q, whose sum means nothing: sum the counts that they come from", item.File, item.Line, column.name, cell)
		case figure.IsAmbiguous() && column.firstWaiting == "":
			column.firstWaiting = fmt.Sprintf("%s:%d: cannot tell whether %q", item.File, item.Line, cell)
		}
		column.proven |= figure.Evidence()
		for _, set := range totals {
			column.add(figure, set[i])
		}
	}
	return reasons
}

func (c *summedColumn) add(figure number.Figure, total *float64) {
	if figure.IsAmbiguous() {
		c.waiting = append(c.waiting, waitingFigure{figure, total})
	} else {
		*total += figure.Value(number.Point)
	}
}

// finish adds the figures that waited. A column's own figures weigh more than the rest of the file.
func (s *summer) finish() error {
	if s.err != nil {
		return s.err
	}
	for _, column := range s.columns {
		mark := cmp.Or(s.given, column.proven, s.inFile)
		if len(column.waiting) > 0 && mark != number.Point && mark != number.Comma {
			figure := column.waiting[0].figure
			return fmt.Errorf("%s in %s is %s or %s, since the file's other figures do not settle it: pass --decimal point for the first, or --decimal comma for the second",
				column.firstWaiting, column.name, formatSum(figure.Value(number.Point)), formatSum(figure.Value(number.Comma)))
		}
		for _, w := range column.waiting {
			*w.total += w.figure.Value(mark)
		}
	}
	return nil
}

// rounded drops the noise of binary fractions, so that 0.1 and 0.2 make 0.3.
func rounded(sum float64) float64 {
	if sum == float64(int64(sum)) {
		return sum
	}
	sum, _ = strconv.ParseFloat(strconv.FormatFloat(sum, 'g', 14, 64), 64)
	return sum
}

func formatSum(sum float64) string { return strconv.FormatFloat(sum, 'f', -1, 64) }
