// Package routefile reads the files that name an app's routes: a list, one a
// line, or the JSON that Next.js, React Router or Laravel writes.
package routefile

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/url/route"
)

// Read gives add the patterns of each route in a file. The name is for its error.
func Read(name string, source io.Reader, add func(route.Pattern)) error {
	text, _, err := input.Text(source)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	head, _ := text.Peek(text.Size())
	if isJSON(bytes.TrimSpace(head)) {
		if err := readJSON(text, add); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
	lines := input.NewLines(text)
	for number, line := range lines.All() {
		patterns, err := parseLine(string(line))
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
		for _, pattern := range patterns {
			add(pattern)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// isJSON tells JSON from a list, whose first route may open with an optional {/:lang}.
func isJSON(head []byte) bool {
	return bytes.HasPrefix(head, []byte("[")) || bytes.HasPrefix(head, []byte("{")) && !bytes.HasPrefix(head, []byte("{/"))
}

// parseLine reads a route or a URL. A "#" after a blank starts a comment.
func parseLine(line string) ([]route.Pattern, error) {
	line, _, _ = strings.Cut(" "+line, " #")
	line, _, _ = strings.Cut(line, "\t#")
	line = strings.TrimSpace(line)
	if line == "" {
		return nil, nil
	}
	if line[0] == '/' {
		return route.Parse(line)
	}
	u, err := canon.Parse(line)
	if err != nil {
		return route.Parse(line)
	}
	return route.Parse(u.Path())
}
