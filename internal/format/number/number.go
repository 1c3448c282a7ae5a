// Package number reads figures as spreadsheets and analytics tools write them.
//
// "1,050" is a thousand and fifty where the decimal mark is a point, and a little
// over one where it is a comma. So a figure is read both ways, and the figures
// that can be read only one way show which of the two a file means.
package number

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Mark is a decimal mark, or a set of them.
type Mark uint8

// The decimal marks.
const (
	Point Mark = 1 << iota
	Comma
)

// Figure is a number in its possible readings.
type Figure struct {
	// Marks holds the decimal marks under which the text is a number. It is 0 if it is none.
	Marks Mark
	// IsPercentage reports a final '%', which the value leaves out.
	IsPercentage bool

	withPoint, withComma float64
}

// Value returns the figure under a decimal mark, or its only reading if it has one.
func (f Figure) Value(mark Mark) float64 {
	if f.Marks == Comma || f.Marks != Point && mark == Comma {
		return f.withComma
	}
	return f.withPoint
}

// IsAmbiguous reports whether the value depends on the decimal mark.
func (f Figure) IsAmbiguous() bool { return f.Marks == Point|Comma && f.withPoint != f.withComma }

// Evidence returns the decimal mark that the figure proves, or 0.
func (f Figure) Evidence() Mark {
	if f.Marks == Point|Comma {
		return 0
	}
	return f.Marks
}

// notation matches digits in groups of three, or India's two, then a fraction and an exponent.
func notation(decimal, group string) *regexp.Regexp {
	grouped := func(by string) string { return `[1-9]\d{0,2}(?:` + by + `\d{3})+` }
	indian := `[1-9]\d?(?:` + group + `\d\d)+` + group + `\d{3}`
	whole := `(?:\d+|` + grouped(group) + `|` + grouped(`[\pZ'’]`) + `|` + indian + `)`
	return regexp.MustCompile(`^(?:` + whole + `(?:` + decimal + `\d+)?|` + decimal + `\d+)(?:[eE][+-]?\d\d?)?$`)
}

var pointNotation, commaNotation = notation(`\.`, `,`), notation(`,`, `\.`)

// Read reads a cell. It takes a sign or an accountant's brackets, and a currency symbol at either end.
func Read(text string) Figure {
	const longest = 64
	var f Figure
	if len(text) > longest {
		return f
	}
	text, f.IsPercentage = strings.CutSuffix(width.Fold.String(text), "%")
	text, sign := cutSign(trimCurrency(text))
	text = trimCurrency(text)
	if pointNotation.MatchString(text) {
		f.Marks, f.withPoint = Point, sign*parse(text, '.')
	}
	if commaNotation.MatchString(text) {
		f.Marks, f.withComma = f.Marks|Comma, sign*parse(text, ',')
	}
	return f
}

func trimCurrency(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) })
}

func cutSign(text string) (rest string, sign float64) {
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		return text[1 : len(text)-1], -1
	}
	for _, minus := range []string{"-", "−"} {
		if rest, ok := strings.CutPrefix(text, minus); ok {
			return rest, -1
		}
		if rest, ok := strings.CutSuffix(text, minus); ok {
			return rest, -1
		}
	}
	return strings.TrimPrefix(text, "+"), 1
}

// parse reads text that matches the notation with the given decimal mark.
func parse(text string, decimal rune) float64 {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r == decimal:
			return '.'
		case strings.ContainsRune("0123456789eE+-", r):
			return r
		}
		return -1
	}, text)
	value, _ := strconv.ParseFloat(plain, 64)
	return value
}
