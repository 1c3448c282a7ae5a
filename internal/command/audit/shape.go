package audit

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
)

// shape is an address with its numbers and month names taken out: /events/2031/05
// and /events/2031/june have the shape /events/#/#.
type shape struct {
	key     string
	target  string
	numbers []numberAt
	// year is the index of the first number that could be one, or -1.
	year int
	// hasMonth reports that a month stands with the year, so that it is hardly an ID.
	hasMonth bool
}

// numberAt is a run of digits, or a month's name, in a target.
type numberAt struct {
	start, end int
	value      int // -1 for a name, or for too many digits
}

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
	// An escape is matched only to be passed over.
	targetParts = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[0-9]+|[A-Za-z]+`)
)

// isNameIn reports whether a word is one of the names, or its first three letters.
func isNameIn(names []string, word string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) })
}

func isDateWord(word string) bool { return isNameIn(months, word) || isNameIn(weekdays, word) }

func shapeOf(u canon.URL) shape {
	s := shape{key: u.Host, target: u.Target, year: -1}
	copied := 0
	for _, at := range targetParts.FindAllStringIndex(u.Target, -1) {
		part := u.Target[at[0]:at[1]]
		if isDigits := part[0] >= '0' && part[0] <= '9'; !isDigits && !isNameIn(months, part) {
			continue
		}
		value, err := strconv.Atoi(part)
		if err != nil || len(part) > 12 {
			value = -1
		}
		s.key += u.Target[copied:at[0]] + "#"
		copied = at[1]
		s.numbers = append(s.numbers, numberAt{at[0], at[1], value})
	}
	s.key += u.Target[copied:]
	s.year = slices.IndexFunc(s.numbers, func(n numberAt) bool { return s.yearIn(n) >= 1900 && s.yearIn(n) <= 2200 })
	for i, n := range s.numbers {
		isBesideYear := s.year >= 0 && (i == s.year-1 || i == s.year+1)
		s.hasMonth = s.hasMonth || isBesideYear && n.value != 0 && n.value <= 31
	}
	if s.year >= 0 && s.numbers[s.year].end-s.numbers[s.year].start > 4 {
		s.hasMonth = true
	}
	return s
}

// yearIn returns the year of 2031, 203105 or 20310517, and 0 for any other number.
func (s *shape) yearIn(n numberAt) int {
	switch digits := n.end - n.start; {
	case digits == 4:
		return n.value
	case digits == 6 && n.value%100 >= 1 && n.value%100 <= 12:
		return n.value / 100
	case digits == 8 && n.value/100%100 >= 1 && n.value/100%100 <= 12 && n.value%100 <= 31:
		return n.value / 10000
	}
	return 0
}

// withYear returns the target in another year.
func (s *shape) withYear(year int) string {
	start := s.numbers[s.year].start
	return s.target[:start] + strconv.Itoa(year) + s.target[start+4:]
}

// withNumber returns the target with another value in place of one number.
func (s *shape) withNumber(i, value int) string {
	return s.target[:s.numbers[i].start] + strconv.Itoa(value) + s.target[s.numbers[i].end:]
}

// yearPlace returns what the guard's calendar line needs to find the year: a
// parameter's name, or a pattern. It is "" unless the year starts a value or a segment.
func (s *shape) yearPlace() string {
	before := s.target[:s.numbers[s.year].start]
	if _, query, inQuery := strings.Cut(before, "?"); inQuery {
		name, value, _ := strings.Cut(query[strings.LastIndexByte(query, '&')+1:], "=")
		if value != "" || !strings.HasSuffix(query, "=") || !report.IsToken(name) || strings.HasPrefix(name, "/") {
			return ""
		}
		return name
	}
	if !strings.HasSuffix(before, "/") || !report.IsToken(before) {
		return ""
	}
	segments := strings.Split(before, "/")
	for i, segment := range segments {
		if _, err := strconv.Atoi(segment); err == nil {
			segments[i] = ":id" + strconv.Itoa(i)
		}
	}
	return strings.Join(segments, "/") + ":year/*"
}
