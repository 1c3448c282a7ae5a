package redirects

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

// placeholderRows finds tables whose sources are real paths that look like
// placeholders, such as /CSS/:empty and /CSS/:first. Read as a placeholder, the
// first would send the visitors of the others to its own target.
//
// It holds the rows that have a placeholder for a whole segment, by the text around that segment.
type placeholderRows map[surroundings]placeholderRow

type surroundings struct{ before, after string }

type placeholderRow struct {
	number  int
	segment string
	// isUsed reports that the target has the placeholder too.
	isUsed bool
}

var wholePlaceholder = regexp.MustCompile(`^:[A-Za-z]\w*$`)

// add returns an error if an earlier row's placeholder takes this row's source, and is likely to be text.
func (rows placeholderRows) add(line moved.Line) error {
	if line.Literal || len(rows) == 0 && !strings.Contains(line.Source, "/:") {
		return nil
	}
	source := strings.TrimSuffix(line.Source, "/")
	start := 0
	for segment := range strings.SplitSeq(source, "/") {
		around := surroundings{source[:start], source[start+len(segment):]}
		start += len(segment) + 1
		earlier, found := rows[around]
		switch {
		case !found && wholePlaceholder.MatchString(segment):
			rows[around] = placeholderRow{line.Number, segment, strings.Contains(line.Target, segment)}
		case !found, segment == "", strings.HasPrefix(segment, earlier.segment+"."), segment == earlier.segment, strings.Contains(segment, "*"):
		case segment[0] == ':' || !earlier.isUsed:
			return fmt.Errorf("%s in line %d is read as a placeholder, so that row takes this one's source: "+
				"if the colon is part of the path, write it as %%3A in each such source, and otherwise move this row above that one", earlier.segment, earlier.number)
		}
	}
	return nil
}

// unusedPlaceholder returns a segment of a row's source that is a placeholder which its target lacks, or "".
func unusedPlaceholder(line moved.Line) string {
	if line.Literal || !strings.Contains(line.Source, "/:") {
		return ""
	}
	segments := strings.Split(line.Source, "/")
	if slices.ContainsFunc(segments, func(segment string) bool {
		return wholePlaceholder.MatchString(segment) && strings.Contains(line.Target, segment)
	}) {
		return "" // whoever wrote it knows of placeholders
	}
	if i := slices.IndexFunc(segments, wholePlaceholder.MatchString); i >= 0 {
		return segments[i]
	}
	return ""
}
