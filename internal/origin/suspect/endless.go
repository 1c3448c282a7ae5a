package suspect

import (
	"strconv"
	"strings"
	"time"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
	"github.com/caddycanonical/caddy-canonical/rules"
)

// calendar finds its year by a pattern, or else by a parameter's name.
type calendar struct {
	rules.Calendar
	pattern match.Pattern
	param   match.Names
}

// compileEndless relies on the policy's having checked its names and patterns.
func (j *Judge) compileEndless() {
	if j.config.Facets != nil {
		j.facets = match.MustNames(j.config.Facets.Params...)
	}
	for _, config := range j.config.Calendar {
		c := calendar{Calendar: config}
		if strings.HasPrefix(c.Year, "/") {
			c.pattern, _ = match.ParsePattern(c.Year)
		} else {
			c.param = match.MustNames(c.Year)
		}
		j.calendars = append(j.calendars, c)
	}
}

// NoIndex says why a page is kept from search engines: "facets", "calendar", "repeats" or "".
func (j *Judge) NoIndex(u canon.URL) string {
	path, query, _ := strings.Cut(u.Target, "?")
	reason := ""
	if NestsParameter(query, j.config.MaxRepeats) {
		reason = "repeats"
	}
	for i := range j.calendars {
		if j.calendars[i].excludes(path, query) {
			reason = "calendar"
		}
	}
	if query != "" && j.config.Facets != nil && j.countFilters(query) > j.config.Facets.Max {
		reason = "facets"
	}
	if reason == "" || j.isExempt(u) {
		return ""
	}
	return reason
}

// countFilters counts the values that a query gives the facets. A list such as
// red,blue has two, the empty field of a form none, and a bare name one.
func (j *Judge) countFilters(query string) int {
	count := 0
	for pair := range strings.SplitSeq(query, "&") {
		name, value, hasValue := strings.Cut(pair, "=")
		switch {
		case name == "" || !j.isFacet(name):
		case hasValue:
			count += countValues(value)
		default:
			count++
		}
	}
	return count
}

// isFacet also takes a listed name with subscripts, as in tag[] and tag%5B0%5D.
func (j *Judge) isFacet(name string) bool {
	const longestName = 3 * 128 // a listed name with every byte escaped
	for i := 1; i < min(len(name), longestName); i++ {
		if c, _ := urlbyte.Next(name, i); c == '[' && j.facets.Has(name[:i]) {
			return true
		}
	}
	return j.facets.Has(name)
}

func countValues(list string) int {
	count, inValue := 0, false
	for i := 0; i < len(list); {
		var c byte
		c, i = urlbyte.Next(list, i)
		if c != ',' && !inValue {
			count++
		}
		inValue = c != ','
	}
	return count
}

func (c *calendar) excludes(path, query string) bool {
	if c.param.Empty() {
		year, ok := c.pattern.Capture(path, "year")
		return ok && c.outside(year)
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, ok := strings.Cut(pair, "="); ok && c.param.Has(name) && c.outside(value) {
			return true
		}
	}
	return false
}

// outside reads a year from the first four digits, as in "2031", "2031-05" and
// "20310501". Ten digits or more are a Unix time or an ID.
func (c *calendar) outside(value string) bool {
	value = urlbyte.Decode(value)
	if digits := len(value) - len(strings.TrimLeft(value, "0123456789")); digits < 4 || digits >= 10 {
		return false
	}
	year, _ := strconv.Atoi(value[:4])
	now := time.Now().Year()
	return now-year > c.Back || year-now > c.Ahead
}

// NestsParameter reports whether a parameter stands inside itself more than most times, each
// time in a URL that is its own value, as in next=/login%3Fnext%3D%252Flogin. A sign-in link
// that quotes its page's address makes such URLs without end. Other parameters may lie between.
func NestsParameter(query string, most int) bool {
	if !strings.ContainsAny(query, "?%") {
		return false
	}
	var outer [maxNesting]string
	return nests(query, most, outer[:0])
}

// maxNesting is how many URLs inside one another are looked into. Any that go deeper count as endless.
const maxNesting = 32

// nests takes the names of the parameters that a query lies within.
func nests(query string, most int, outer []string) bool {
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		times := 1
		for _, other := range outer {
			if other == name {
				times++
			}
		}
		if times > most || len(outer) == maxNesting {
			return true
		}
		if !holdsQuestionMark(value) {
			continue
		}
		_, inner, _ := strings.Cut(urlbyte.Decode(value), "?")
		if nests(inner, most, append(outer, name)) {
			return true
		}
	}
	return false
}

func holdsQuestionMark(value string) bool {
	return strings.Contains(value, "?") || strings.Contains(value, "%3F") || strings.Contains(value, "%3f")
}
