// Package lastmod reads the dates of sitemaps, and those that people type into lists.
package lastmod

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Stamp is a day, or an instant whose zone is known. The zero value is no date.
type Stamp struct {
	time.Time
	Timed bool
}

// String writes the stamp as a sitemap does.
func (s Stamp) String() string {
	if s.Timed {
		return s.Format(time.RFC3339)
	}
	return s.Format(time.DateOnly)
}

var w3c = regexp.MustCompile(`^\d{4}(?:-\d\d(?:-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?)?)?$`)

// ParseW3C reads the W3C Datetime format, which is what a sitemap must hold.
func ParseW3C(text string) (Stamp, bool) {
	// The two usual forms are tried first, since the pattern and the layouts are slow.
	if len(text) == len(time.DateOnly) {
		return parseDay(text)
	}
	var instant time.Time
	if hasSeconds(text) && text[len("2006-01-02T15:04:05")] != ',' && instant.UnmarshalText([]byte(text)) == nil {
		return Stamp{instant, true}, true
	}
	return parseAnyW3C(text)
}

// parseDay reads ten bytes such as 2024-03-31.
func parseDay(text string) (Stamp, bool) {
	year, yearErr := strconv.ParseUint(text[:4], 10, 16)
	month, monthErr := strconv.ParseUint(text[5:7], 10, 8)
	day, dayErr := strconv.ParseUint(text[8:], 10, 8)
	if yearErr != nil || monthErr != nil || dayErr != nil || text[4] != '-' || text[7] != '-' {
		return Stamp{}, false
	}
	// A day or month that does not exist is carried over into another month.
	t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	return Stamp{Time: t}, t.Month() == time.Month(month)
}

// parseAnyW3C is [ParseW3C] without its shortcuts.
func parseAnyW3C(text string) (Stamp, bool) {
	if !w3c.MatchString(text) {
		return Stamp{}, false
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly, "2006-01", "2006"} {
		if t, err := time.Parse(layout, text); err == nil {
			return Stamp{t, strings.Contains(layout, "T")}, true
		}
	}
	return Stamp{}, false
}

func hasSeconds(text string) bool {
	return len(text) > len("2006-01-02T15:04:05") && text[len("2006-01-02T15")] == ':' && text[len("2006-01-02T15:04")] == ':'
}

// FitsSchema reports whether the sitemap schema takes a W3C date too. It wants
// a whole day, a time with its seconds, and a zone that exists.
func FitsSchema(text string, s Stamp) bool {
	const widestZone = 14 * 60 * 60
	_, offset := s.Zone()
	return (len(text) == len(time.DateOnly) || hasSeconds(text)) && s.Year() > 0 && max(offset, -offset) <= widestZone
}

// Readings holds what a typed date means if the day comes first, and if the month
// does. Most dates mean one thing in both. One that cannot be read so is zero.
type Readings struct{ DayFirst, MonthFirst Stamp }

var (
	clock   = regexp.MustCompile(`(?i)(?:,?\s+(?:at )?|T)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*([ap]m)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?|[A-Z]{3,4})?$`)
	numeric = regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d\d?)[-/.] ?(\d{1,4})\.?$`)
	noise   = regexp.MustCompile(`(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(?:st|nd|rd|th)\b|[-,./]`)
)

// Read reads a date in any common spelling. A time of day counts only with its zone.
func Read(text string) Readings {
	if s, ok := ParseW3C(text); ok && len(text) >= len(time.DateOnly) {
		return Readings{s, s}
	}
	if len(text) < 6 || len(text) > 64 {
		return Readings{}
	}
	timeOfDay := clock.FindStringSubmatch(text)
	if timeOfDay != nil {
		text = text[:len(text)-len(timeOfDay[0])]
	}
	r := readDay(text)
	return Readings{withTime(r.DayFirst, timeOfDay), withTime(r.MonthFirst, timeOfDay)}
}

// ReadCell is [Read] for a cell that is known to be a date. There a bare number
// is a spreadsheet's day or a Unix time, if that gives a year from 1990 to 2099.
func ReadCell(text string) Readings {
	const spreadsheetDaysTo1970, secondsADay = 25569, 86400
	if s, ok := ParseW3C(text); ok && len(text) >= len(time.DateOnly) {
		return both(s)
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return Read(text)
	}
	asDay := Stamp{Time: time.Unix((int64(n)-spreadsheetDaysTo1970)*secondsADay, 0).UTC()}
	for _, s := range []Stamp{asDay, {time.Unix(int64(n), 0).UTC(), true}} {
		if s.Year() >= 1990 && s.Year() <= 2099 {
			return both(s)
		}
	}
	return Read(text)
}

// Looks reports whether text is a date in some reading.
func Looks(text string) bool { return Read(text) != Readings{} }

func readDay(text string) Readings {
	if m := numeric.FindStringSubmatch(text); m != nil {
		switch first, second, last := m[1], m[3], m[4]; {
		case len(first) == 4:
			return both(day("2006 1 2", first, second, last))
		case m[2] == ".": // nobody writes the month first with dots
			return both(day("2 1 "+yearLayout(last), first, second, last))
		default:
			return Readings{day("2 1 "+yearLayout(last), first, second, last), day("1 2 "+yearLayout(last), first, second, last)}
		}
	}
	words := strings.Fields(strings.Replace(noise.ReplaceAllString(text, "$1 "), "Sept ", "Sep ", 1))
	if len(words) == 1 && len(text) == 8 && (text[:2] == "19" || text[:2] == "20") {
		return both(day("20060102", text))
	}
	if len(words) == 3 {
		year := yearLayout(words[2])
		for _, layout := range []string{"2 Jan " + year, "2 January " + year, "Jan 2 " + year, "January 2 " + year, "2006 Jan 2"} {
			if s := day(layout, words...); !s.IsZero() {
				return both(s)
			}
		}
	}
	return Readings{}
}

func both(s Stamp) Readings { return Readings{s, s} }

func yearLayout(year string) string {
	if len(year) == 2 {
		return "06"
	}
	return "2006"
}

func day(layout string, words ...string) Stamp {
	t, _ := time.Parse(layout, strings.Join(words, " "))
	return Stamp{Time: t}
}

// withTime adds a time that clock matched, if its zone is an offset or UTC.
func withTime(s Stamp, match []string) Stamp {
	if s.IsZero() || match == nil {
		return s
	}
	timeOfDay, halfOfDay, zone := match[1], match[2], match[3]
	zone = strings.ToUpper(strings.ReplaceAll(zone, ":", ""))
	if zone == "UTC" || zone == "GMT" {
		zone = "Z"
	} else if len(zone) == len("+01") {
		zone += "00"
	}
	hour, rest, _ := strings.Cut(timeOfDay, ":")
	n, _ := strconv.Atoi(hour)
	if halfOfDay != "" {
		n %= 12
	}
	if strings.EqualFold(halfOfDay, "pm") {
		n += 12
	}
	if len(rest) == 2 {
		rest += ":00"
	}
	if t, err := time.Parse("2006-01-02 15:04:05Z0700", s.String()+" "+strconv.Itoa(n)+":"+rest+zone); err == nil {
		return Stamp{t, true}
	}
	return s
}
