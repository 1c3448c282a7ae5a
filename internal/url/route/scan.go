package route

import (
	"errors"
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// The scanner writes variables as control bytes, which no route may hold.
const (
	markText     = "\x01" // text within a segment
	markSegments = "\x02" // any number of segments
)

// The choices that each kind of variable gives.
var (
	oneSegment      = []string{markText}
	optionalSegment = []string{markText, ""}
	manySegments    = []string{markSegments}
	oneOrMore       = []string{markText + "/" + markSegments}
)

// scanner reads a route part by part. A part is a run of text, a variable or an optional group.
type scanner struct {
	text string
	at   int
}

// next returns what the next part may be replaced with.
func (s *scanner) next() (choices []string, err error) {
	rest := s.text[s.at:]
	switch c := rest[0]; {
	case startsOptionalGroup(rest):
		return s.optionalGroup()
	case c == ':' && s.startsColonVariable():
		return s.colonVariable()
	case c == '[', c == '{', c == '<':
		return s.bracketedVariable()
	case c == '(' && s.atSegmentStart():
		return s.parenthesizedSegment()
	case c == '$' && s.atSegmentStart():
		s.at++
		if s.name() == "" && s.atSegmentEnd() {
			return manySegments, nil
		}
		return oneSegment, nil
	case c == '*':
		return s.asterisk()
	case c == '?', c == '#':
		return nil, errors.New("matches the path alone: leave out the query or fragment, or write %3F or %23")
	case c == '\\', c == '^', rest == "$":
		return nil, errors.New("looks like a regular expression: write :name for one segment, or a final * for several")
	case c == ']', c == '}', c == '>':
		return nil, fmt.Errorf("closes a %c that it never opened: write %%%02X to match it as it is", c, c)
	case c < ' ':
		return nil, errors.New("holds a tab or another control character: write one route a line")
	}
	return s.literal(), nil
}

// literal reads text up to the next slash or special byte. A whole segment may be optional, as in /edit?.
func (s *scanner) literal() []string {
	start, wholeSegment := s.at, s.atSegmentStart()
	s.at++
	if s.text[start] == '/' {
		return []string{"/"}
	}
	for s.at < len(s.text) && s.text[s.at] >= ' ' && strings.IndexByte(`/:[]{}<>($*?#\^`, s.text[s.at]) < 0 {
		s.at++
	}
	text := s.text[start:s.at]
	if wholeSegment && (s.text[s.at:] == "?" || strings.HasPrefix(s.text[s.at:], "?/")) {
		s.at++
		return []string{text, ""}
	}
	return []string{text}
}

// startsOptionalGroup recognises Rails's (/:page) and (.:format), and Express's {/:page} and {.:ext}.
func startsOptionalGroup(text string) bool {
	return len(text) > 2 && (text[0] == '(' || text[0] == '{') && (text[1] == '/' || text[1:3] == ".:")
}

func (s *scanner) optionalGroup() ([]string, error) {
	inside, err := s.enclosed()
	if err != nil {
		return nil, err
	}
	if strings.Count(inside, "(")+strings.Count(inside, "{") > 16 {
		return nil, errors.New("nests too deeply: end it with /* instead")
	}
	choices, err := expand(inside)
	s.skip("?")
	return append(choices, ""), err
}

// startsColonVariable tells :id and v:version from the text of /Help:Contents and /10:30.
func (s *scanner) startsColonVariable() bool {
	if s.atSegmentStart() {
		return true
	}
	if s.at+1 == len(s.text) {
		return false
	}
	next := s.text[s.at+1]
	if s.at > 0 && isNameByte(s.text[s.at-1]) {
		return next-'a' < 26
	}
	return urlbyte.Lower(next)-'a' < 26 || next == '_'
}

// colonVariable reads :name, with a constraint in parentheses and one of ? * + if it has them.
func (s *scanner) colonVariable() ([]string, error) {
	s.at++
	if s.name() == "" {
		return nil, errors.New("has a variable without a name: write it as in :id")
	}
	constraint := ""
	if rest := s.text[s.at:]; strings.HasPrefix(rest, "(") && !startsOptionalGroup(rest) {
		var err error
		constraint, err = s.enclosed()
		if err != nil {
			return nil, err
		}
	}
	return s.repetition(constraint), nil
}

// repetition reads the ? * or + after a variable.
func (s *scanner) repetition(constraint string) []string {
	suffix := ""
	if s.at < len(s.text) && strings.IndexByte("?*+", s.text[s.at]) >= 0 {
		suffix = s.text[s.at : s.at+1]
		s.at++
	}
	switch {
	case suffix == "*", spansSegments(constraint):
		return manySegments
	case suffix == "+":
		return oneOrMore
	case suffix == "?":
		return optionalSegment
	}
	return oneSegment
}

// spansSegments reports whether a constraint lets its variable hold a slash.
func spansSegments(constraint string) bool {
	constraint = strings.NewReplacer(`\.`, "", `[^/`, "[", `[^\/`, "[").Replace(constraint)
	return constraint == "path" || strings.Contains(constraint, "/") || strings.Contains(constraint, ".*") || strings.Contains(constraint, ".+")
}

// bracketedVariable reads [name], {name} or <name>, with what the routers put around the name.
func (s *scanner) bracketedVariable() ([]string, error) {
	bracket := s.text[s.at]
	inside, err := s.enclosed()
	if err != nil {
		return nil, err
	}
	name, constraint, _ := strings.Cut(strings.Replace(inside, "<", ":", 1), ":")
	if bracket == '<' && constraint != "" {
		name, constraint = constraint, name
	}
	switch {
	case inside == "":
		return nil, errors.New("has a variable without a name: write it as in :id")
	case bracket == '{' && inside == "$": // Go's mark for the end of the path
		return []string{""}, nil
	case strings.Contains(name, "..."), strings.HasPrefix(name, "*"), spansSegments(constraint):
		return manySegments, nil
	case strings.HasPrefix(name, "["), strings.HasPrefix(name, "-$"), strings.HasSuffix(name, "?"), strings.HasSuffix(inside, "?"),
		bracket == '{' && strings.Contains(name, "="): // a variable with a default
		return optionalSegment, nil
	}
	return s.repetition(""), nil
}

// parenthesizedSegment reads Remix's ($lang), an unnamed constraint such as (.*),
// or a Next.js group such as (shop), which is a folder and no part of the URL.
func (s *scanner) parenthesizedSegment() ([]string, error) {
	inside, err := s.enclosed()
	switch {
	case err != nil:
		return nil, err
	case strings.HasPrefix(inside, "$"), strings.HasPrefix(inside, ":"):
		return optionalSegment, nil
	case strings.ContainsAny(inside, `\|*+[?/`):
		return s.repetition(inside), nil
	}
	return []string{Escape("(" + inside + ")"), ""}, nil
}

// asterisk reads a final * or **, a ** anywhere, or a named *rest.
func (s *scanner) asterisk() ([]string, error) {
	if s.atSegmentStart() {
		s.at++
		double := s.skip("*")
		named := s.name() != ""
		if named || double && s.atSegmentEnd() || strings.Trim(s.text[s.at:], "/") == "" {
			return manySegments, nil
		}
	}
	return nil, errors.New("is unclear: * must be the whole last segment, as in /docs/*; write :name for one segment, or %2A for an asterisk")
}

// enclosed reads from an opening bracket to the one that closes it, and returns what is between them.
func (s *scanner) enclosed() (string, error) {
	const pairs = "()[]{}<>"
	opening := s.text[s.at]
	closing := pairs[strings.IndexByte(pairs, opening)+1]
	depth := 0
	for i := s.at; i < len(s.text); i++ {
		switch s.text[i] {
		case '\\':
			i++
		case opening:
			depth++
		case closing:
			depth--
		}
		if depth == 0 {
			inside := s.text[s.at+1 : i]
			s.at = i + 1
			return inside, nil
		}
	}
	return "", fmt.Errorf("never closes its %c: add the %c, or write %%%02X to match it as it is", opening, closing, opening)
}

// name reads a variable's name, which may have hyphens inside.
func (s *scanner) name() string {
	start := s.at
	for s.at < len(s.text) {
		joinsWords := s.text[s.at] == '-' && s.at > start && s.at+1 < len(s.text) && isNameByte(s.text[s.at+1])
		if !isNameByte(s.text[s.at]) && !joinsWords {
			break
		}
		s.at++
	}
	return s.text[start:s.at]
}

func isNameByte(c byte) bool {
	return urlbyte.Lower(c)-'a' < 26 || c-'0' < 10 || c == '_' || c >= 0x80
}

// skip steps over a text if it comes next, and reports whether it did.
func (s *scanner) skip(text string) bool {
	found := strings.HasPrefix(s.text[s.at:], text)
	if found {
		s.at += len(text)
	}
	return found
}

func (s *scanner) atSegmentStart() bool { return s.at > 0 && s.text[s.at-1] == '/' }

func (s *scanner) atSegmentEnd() bool { return s.at == len(s.text) || s.text[s.at] == '/' }
