package moved

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// Line is one line of a file, as it was written.
type Line struct {
	// Number counts from 1 in each file.
	Number int
	// Source is a path or an absolute URL. Its query holds the parameters that a
	// request must have.
	Source string
	Target string
	// Status is 0 for the policy's.
	Status int
	// Yields reports that the line gives way to a page that the origin serves at the source.
	Yields bool
	// Literal reports a line of a format without variables, in which ":" and "*" are text.
	Literal bool
}

// Unsupported is the error for a line that is well formed and cannot be
// honoured. Its text is the reason.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// parsedLine is what a line says, whatever the policy.
type parsedLine struct {
	source canon.URL // respelled
	target string
	// Only a source with a variable or a query has these.
	path    template
	pattern *pattern
}

func parseLine(line Line) (parsedLine, error) {
	var parsed parsedLine
	switch {
	case line.Status == 200:
		return parsed, Unsupported("status 200 is a rewrite, which is the work of Caddy's rewrite, try_files or reverse_proxy")
	case !slices.Contains(statuses[:], line.Status):
		return parsed, Unsupported(fmt.Sprintf("status %d is not one of 301, 302, 303, 307, 308, 404 and 410", line.Status))
	case !line.Literal && isRegex(line):
		return parsed, RegexReason(line)
	}
	var err error
	parsed.source, err = parseSource(line.Source)
	if err != nil {
		return parsed, err
	}
	parsed.target, err = cleanTarget(line.Target, line.Status)
	if err != nil || !strings.ContainsAny(parsed.source.Target, "*:?") && !strings.Contains(parsed.target, "/:") {
		return parsed, err
	}
	path := template{{literal, parsed.source.Path()}}
	if !line.Literal {
		path, err = parseSourcePath(parsed.source.Path(), parsed.target)
		if err != nil {
			return parsed, err
		}
	}
	p := &pattern{
		conditions:       parseConditions(parsed.source.Query()),
		splatBeforeSlash: !line.Literal && strings.HasSuffix(parsed.source.Path(), "*/"),
	}
	if len(p.conditions) > 0 || len(path.variables()) > 0 {
		parsed.path, parsed.pattern = path, p
	}
	err = p.setTarget(parsed.target, path)
	if line.Literal {
		return parsed, nil // the only mistake is a colon that looks like a variable
	}
	return parsed, err
}

// A source writes a character that could be read as syntax as its escape, and
// then matches both spellings.
var (
	escapeSyntax   = strings.NewReplacer(":", "%3A", "*", "%2A", "$", "%24", "(", "%28", "[", "%5B", "+", "%2B")
	unescapeSyntax = strings.NewReplacer("%3A", ":", "%2A", "*", "%24", "$", "%28", "(", "%5B", "[", "%2B", "+")
)

// unescaped returns a source's path with the escapes of [LiteralSource] undone.
func unescaped(path string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	return unescapeSyntax.Replace(path)
}

// LiteralSource writes a respelled path, with its query, as a source that matches only that address.
func LiteralSource(target string) string {
	path, _, _ := strings.Cut(target, "?")
	query := strings.ReplaceAll(target[len(path):], "=:", "=%3A")
	if isRegex(Line{Source: path + query}) {
		return escapeSyntax.Replace(path) + escapeSyntax.Replace(strings.ReplaceAll(query, "+", "%20"))
	}
	return strings.NewReplacer("/:", "/%3A", "*", "%2A").Replace(path) + query
}

// LiteralTarget writes a path as the target of a source without variables. A
// colon that starts a segment is escaped, unless the source has that text too.
func LiteralTarget(source, target string) string {
	return segmentVariable.ReplaceAllStringFunc(target, func(text string) string {
		if strings.Contains(unescaped(source), text[1:]) {
			return text
		}
		return "/%3A" + text[len("/:"):]
	})
}

var segmentVariable = regexp.MustCompile(`/:[A-Za-z]\w*`)

var (
	startsWithHost   = regexp.MustCompile(`^[\pL\d-]+(?:\.[\pL\d-]+)*\.[A-Za-z]{2,}(?::\d+)?/`)
	startsWithScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z\d+-]*:`)
	variableInHost   = regexp.MustCompile(`^(?i:https?:)?//[^/?#]*(?:\*|:[A-Za-z])`)
)

// IsAddress reports whether text is written like a source or a target.
func IsAddress(text string) bool {
	return strings.HasPrefix(text, "/") || strings.Contains(text, "://") && startsWithScheme.MatchString(text) || startsWithHost.MatchString(text)
}

// parseAddress reads a path or a URL, without its fragment. A path has no scheme or host.
func parseAddress(text string) (canon.URL, error) {
	if strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") {
		text, _, _ = strings.Cut(text, "#")
		return canon.URL{Target: text}, nil
	}
	u, err := canon.Parse(text)
	switch {
	case err == nil && u.User != "":
		return u, errors.New("holds a user name: remove what stands before the @")
	case err == nil && !strings.Contains(u.Host, "*"):
		return u, nil
	case variableInHost.MatchString(text):
		return u, Unsupported("it has a variable in a host, and a request must never choose the host")
	case strings.HasPrefix(text, "//"):
		return parseAddress("https:" + text)
	case startsWithHost.MatchString(text):
		return parseAddress("https://" + text)
	case errors.Is(err, canon.ErrNotWebURL) && startsWithScheme.MatchString(text):
		return u, Unsupported("it has a URL that is not http or https")
	}
	return u, errors.New("is neither a path nor a URL: start it with / or https://")
}

// inRole names the text that a mistake is in. An [Unsupported] stays as it is.
func inRole(role, text string, err error) error {
	if _, unsupported := errors.AsType[Unsupported](err); unsupported {
		return err
	}
	return fmt.Errorf("the %s %.200q %w", role, text, err)
}

func parseSource(text string) (canon.URL, error) {
	if strings.Contains(text, "#") {
		return canon.URL{}, Unsupported("its source has a #fragment, which browsers never send")
	}
	u, err := parseAddress(text)
	if err != nil {
		return u, inRole("source", text, err)
	}
	u.Target, _ = canon.All.Target(u.Target)
	return u, nil
}

// cleanTarget returns a target that is safe in a header: a path or an absolute
// URL, with its fragment.
func cleanTarget(text string, status int) (string, error) {
	if status >= 400 && !strings.HasPrefix(text, "/") {
		return "", nil // the line only answers with its status
	}
	if text == "" {
		return "", errors.New("the line has no target: add one, or give it the status 410")
	}
	u, err := parseAddress(text)
	if err != nil {
		return "", inRole("target", text, err)
	}
	target, _ := (canon.Escape | canon.DotSegments).Target(u.Target)
	if u.Host != "" {
		host, _, _ := canon.All.Host(u.Scheme, u.Host)
		target = u.Scheme + "://" + host + target
	}
	if _, fragment, _ := strings.Cut(text, "#"); fragment != "" {
		escaped, _ := canon.Escape.Target("/?" + fragment)
		target += "#" + escaped[len("/?"):]
	}
	return target, nil
}

// Examples returns requests that a line's source matches, with a sample for each
// variable. A splat gives two, of different depths. A source without a host
// gives URLs without one. The error is that of [Builder.Add].
func Examples(line Line) ([]canon.URL, error) {
	parsed, err := parseLine(line)
	if err != nil {
		return nil, err
	}
	shallow := parsed.source
	if parsed.pattern == nil {
		return []canon.URL{shallow}, nil
	}
	query := shallow.Target[len(shallow.Path()):]
	shallow.Target = parsed.path.fill(sampleOf) + strings.ReplaceAll(query, "=:", "="+placeholderSample)
	deep := shallow
	deep.Target = strings.Replace(deep.Target, splatSample, strings.Repeat(splatSample+"/", 8)+splatSample, 1)
	return slices.Compact([]canon.URL{shallow, deep}), nil
}

// ShowSamples writes the samples in a URL that comes from [Examples] as a reader knows them.
func ShowSamples(target string) string {
	return strings.NewReplacer(splatSample+"/"+splatSample+"/", "", splatSample, "*", placeholderSample, ":x").Replace(target)
}
