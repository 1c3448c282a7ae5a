// Package route reads routes as the common routers spell them, and matches paths
// against many at once.
//
//	one segment      :id  [id]  {id}  $id  <int:id>, also beside text, as in @:user
//	optional         :id?  [[id]]  {id?}  ($id)  edit?  (/:id)  {/:id}
//	many segments    a final *  :rest*  :rest+  [...rest]  {*rest}  {rest...}  <path:rest>  *rest  $
//
// A route only ever spares a path, so it is read generously: a constraint such
// as :id(\d+) is not enforced, and letter case does not matter.
package route

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Pattern is a route in one plain form: a path in which "*" stands for text
// within a segment, and the segment "**" for any number of segments. Since it is
// a path, a policy's rules can be applied to it.
type Pattern string

const (
	anyText     = "*"
	anySegments = "**"
)

// IsLiteral reports whether the pattern is just one path.
func (p Pattern) IsLiteral() bool { return !strings.Contains(string(p), anyText) }

// maxPatterns allows a route eight optional parts.
const maxPatterns = 256

// maxLength is far above any route, and keeps the cost of its patterns small.
const maxLength = 8 << 10

// Parse returns the patterns that a route stands for: one, or more where it has
// optional parts. Its error says how to write what was meant.
func Parse(text string) ([]Pattern, error) {
	patterns, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("pattern %.200q %w", text, err)
	}
	return patterns, nil
}

func parse(text string) ([]Pattern, error) {
	switch {
	case !strings.HasPrefix(text, "/") && !startsOptionalGroup(text):
		return nil, errors.New("must be a path that starts with a slash, such as /docs/*")
	case len(text) > maxLength:
		return nil, errors.New("is longer than 8 KiB")
	case strings.HasSuffix(text, ",") || strings.Contains(text, ",/") || strings.Contains(text, " /"):
		return nil, errors.New("looks like a list: separate routes with spaces alone, or in a file with line breaks, and write %2C for a comma")
	}
	spellings, err := expand(text)
	if err != nil {
		return nil, err
	}
	var patterns []Pattern
	for _, spelling := range spellings {
		pattern, err := tidy(spelling)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns, nil
}

// expand returns every way to join the choices that the parts of a route give.
func expand(text string) ([]string, error) {
	spellings := []string{""}
	for s := (scanner{text: text}); s.at < len(text); {
		choices, err := s.next()
		if err != nil {
			return nil, err
		}
		if len(spellings)*len(choices) > maxPatterns {
			return nil, errors.New("has more than 8 optional parts: end it with /* instead")
		}
		var longer []string
		for _, spelling := range spellings {
			for _, choice := range choices {
				longer = append(longer, spelling+choice)
			}
		}
		spellings = longer
	}
	return spellings, nil
}

// tidy turns the scanner's marks into a pattern, without the empty segments
// that optional parts leave behind.
func tidy(spelling string) (Pattern, error) {
	var segments []string
	for segment := range strings.SplitSeq(spelling, "/") {
		before, after, spans := strings.Cut(segment, markSegments)
		switch {
		case segment == "":
		case urlbyte.IsDotSegment(segment):
			return "", errors.New("can never match: write it without the dot segment")
		case spans && before == "" && after == "":
			segments = append(segments, anySegments)
		case spans && before == "": // as in *path.html, whose text ends the last segment
			segments = append(segments, anySegments, glob(segment))
		case spans:
			segments = append(segments, glob(before+markText), anySegments)
		default:
			segments = append(segments, glob(segment))
		}
	}
	pattern := "/" + strings.Join(segments, "/")
	if strings.Count(pattern, anySegments+"/") > 1 {
		return "", errors.New("has too many parts that span segments: end it with /* at the second")
	}
	if strings.HasSuffix(spelling, "/") && len(segments) > 0 {
		pattern += "/"
	}
	return Pattern(pattern), nil
}

// glob writes each run of variables in a segment as one "*".
func glob(segment string) string {
	segment = strings.ReplaceAll(segment, markSegments, markText)
	for strings.Contains(segment, markText+markText) {
		segment = strings.ReplaceAll(segment, markText+markText, markText)
	}
	return strings.ReplaceAll(segment, markText, anyText)
}

// Escape writes a segment of a path so that [Parse] and a Caddyfile take it literally.
func Escape(segment string) string {
	var escaped strings.Builder
	for _, c := range []byte(urlbyte.Decode(segment)) {
		if isNameByte(c) && c < 0x80 || strings.IndexByte("-.~@+=", c) >= 0 {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	return escaped.String()
}
