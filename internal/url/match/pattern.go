// Package match holds the vocabulary that a policy is written in: path
// patterns, parameter names and file endings. Matching never allocates.
package match

import (
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Pattern matches paths segment by segment, whatever their trailing slash.
//
//	pattern = "/" [ segment *( "/" segment ) ] [ "/*" ]
//	segment = literal | ":" name
//
// A literal is case-sensitive and compared decoded, ":name" stands for one
// segment, and the final "*" for none or more.
type Pattern struct {
	Segments []Segment
	// Open reports whether the pattern ends in "*".
	Open bool
}

// Segment is one part of a [Pattern].
type Segment struct {
	// Text is the decoded literal, or the variable's name.
	Text     string
	Variable bool
}

// ParsePattern reads a pattern. Its error says how to write what was meant.
func ParsePattern(text string) (Pattern, error) {
	var p Pattern
	if !strings.HasPrefix(text, "/") {
		return p, fmt.Errorf("pattern %q must be a path that starts with a slash, such as /docs/*", text)
	}
	if strings.ContainsAny(text, "?#") {
		return p, fmt.Errorf("pattern %q matches the path alone: leave out the query or fragment, or write %%3F or %%23", text)
	}
	if strings.HasSuffix(text, ",") || strings.Contains(text, ",/") {
		return p, fmt.Errorf("pattern %q: separate patterns with spaces alone, or write %%2C for a comma", text)
	}
	for part := range strings.SplitSeq(text, "/") {
		switch {
		case part == "":
		case p.Open, part != "*" && strings.Contains(part, "*"):
			return p, fmt.Errorf("pattern %q: * must be the whole last segment, as in /docs/*; write :name for one segment, or %%2A for an asterisk", text)
		case part == "*":
			p.Open = true
		case part == ":":
			return p, fmt.Errorf("pattern %q: give the variable a name, as in :id", text)
		case part[0] == ':' && strings.ContainsAny(part, "+("):
			return p, fmt.Errorf("pattern %q: write a plain :name for one segment, or a final * for several", text)
		case part[0] == ':':
			p.Segments = append(p.Segments, Segment{Text: part[1:], Variable: true})
		case urlbyte.IsDotSegment(part):
			return p, fmt.Errorf("pattern %q can never match: write it without the dot segment", text)
		case isForeignVariable(part):
			return p, fmt.Errorf("pattern %q: write :name in place of %s, or escape its first character to match it as it is", text, part)
		default:
			p.Segments = append(p.Segments, Segment{Text: urlbyte.Decode(part)})
		}
	}
	return p, nil
}

// isForeignVariable recognises other routers' variables, which would silently
// match nothing if they were taken as literals.
func isForeignVariable(part string) bool {
	ends := part[:1] + part[len(part)-1:]
	return part[0] == '$' || len(part) > 2 && (ends == "{}" || ends == "[]" || ends == "<>")
}

// Match reports whether the pattern matches a path that starts with a slash.
func (p Pattern) Match(path string) bool {
	_, ok := p.Capture(path, "")
	return ok
}

// Capture matches the path and returns the raw segment under the named variable.
func (p Pattern) Capture(path, variable string) (value string, ok bool) {
	for _, want := range p.Segments {
		var segment string
		segment, path = NextSegment(path)
		switch {
		case segment == "", !want.Variable && !decodesTo(segment, want.Text):
			return "", false
		case want.Variable && want.Text == variable:
			value = segment
		}
	}
	return value, p.Open || len(path) <= 1
}

// MarkStarts marks each byte that can follow the first slash of a path that the pattern matches.
func (p Pattern) MarkStarts(starts *[256]bool) {
	if len(p.Segments) > 0 && !p.Segments[0].Variable {
		starts[p.Segments[0].Text[0]], starts['%'] = true, true
		return
	}
	for c := range starts {
		starts[c] = true
	}
}

// Covers reports whether p matches every path that other does.
func (p Pattern) Covers(other Pattern) bool {
	if len(p.Segments) > len(other.Segments) || !p.Open && (other.Open || len(p.Segments) < len(other.Segments)) {
		return false
	}
	for i, segment := range p.Segments {
		if !segment.Variable && segment != other.Segments[i] {
			return false
		}
	}
	return true
}

// NextSegment cuts the first segment off a path that is empty or starts with a
// slash. The rest is such a path again.
func NextSegment(path string) (segment, rest string) {
	if path == "" {
		return "", ""
	}
	for i := 1; i < len(path); i++ {
		if path[i] == '/' {
			return path[1:i], path[i:]
		}
	}
	return path[1:], ""
}

func decodesTo(raw, want string) bool {
	n := 0
	for i := 0; i < len(raw); n++ {
		var c byte
		c, i = urlbyte.Next(raw, i)
		if n == len(want) || c != want[n] {
			return false
		}
	}
	return n == len(want)
}

// Patterns matches a path when any of its members does.
type Patterns []Pattern

// ParsePatterns reads a list of patterns.
func ParsePatterns(texts []string) (Patterns, error) {
	patterns := make(Patterns, len(texts))
	for i, text := range texts {
		pattern, err := ParsePattern(text)
		if err != nil {
			return nil, err
		}
		patterns[i] = pattern
	}
	return patterns, nil
}

// Match reports whether any pattern matches the path.
func (ps Patterns) Match(path string) bool {
	for i := range ps {
		if ps[i].Match(path) {
			return true
		}
	}
	return false
}
