package accesslog

import (
	"strconv"
	"strings"
	"time"
)

// clock reads the times of one log. It remembers the last minute, since lines
// share it and time.Parse costs as much as the rest of a line.
type clock struct {
	minuteText, zoneText string
	minute               time.Time
}

var (
	minuteLayouts = []string{"02/Jan/2006:15:04", "2006-01-02T15:04", "2006-01-02 15:04", "2006/01/02 15:04", "02/Jan/2006 15:04"}
	zoneLayouts   = []string{"", "-0700", "Z07:00", "-07", "UTC", "GMT"}
)

// parse returns the zero time for what it cannot read. A time without a zone is taken as UTC.
func (c *clock) parse(text string) time.Time {
	colon := strings.IndexByte(text, ':')
	if colon < 0 {
		return parseUnix(text)
	}
	for colon+3 < len(text) && text[colon+3] == ':' {
		colon += 3
	}
	if colon+3 > len(text) || text[colon+1]-'0' > 6 || text[colon+2]-'0' > 9 {
		return time.Time{}
	}
	seconds := (text[colon+1]-'0')*10 + text[colon+2] - '0'
	minuteText, zoneText := text[:colon], text[colon+3:]
	for zoneText != "" && (zoneText[0] == '.' || zoneText[0] == ' ' || zoneText[0]-'0' <= 9) {
		zoneText = zoneText[1:]
	}
	if minuteText != c.minuteText || zoneText != c.zoneText {
		c.minuteText, c.zoneText, c.minute = minuteText, zoneText, parseMinute(minuteText, zoneText)
	}
	if c.minute.IsZero() {
		return c.minute
	}
	return c.minute.Add(time.Duration(seconds) * time.Second)
}

func parseMinute(minuteText, zoneText string) time.Time {
	for _, layout := range minuteLayouts {
		minute, err := time.Parse(layout, minuteText)
		if err != nil {
			continue
		}
		for _, zoneLayout := range zoneLayouts {
			if zone, err := time.Parse(zoneLayout, zoneText); err == nil {
				_, offset := zone.Zone()
				return minute.Add(-time.Duration(offset) * time.Second)
			}
		}
	}
	return time.Time{}
}

// parseUnix reads a count of seconds, or of their thousandths, millionths or
// billionths. From 2001 to 2286 its first ten digits are the seconds.
func parseUnix(text string) time.Time {
	whole, _, _ := strings.Cut(text, ".")
	if strings.Contains(text, "e") { // as in 1.7e+09
		number, _ := strconv.ParseFloat(text, 64)
		whole = strconv.FormatFloat(number, 'f', 0, 64)
	}
	if len(whole) < 10 || len(whole) > 19 || len(whole)%3 != 1 {
		return time.Time{}
	}
	seconds, err := strconv.ParseUint(whole[:10], 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}
