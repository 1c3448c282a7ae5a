package report

import (
	"regexp"
	"slices"
	"strings"
)

// Block returns a canonical directive with the given lines, indented, and a guard
// block if guard is not nil.
func Block(lines, guard []string) string {
	if guard != nil {
		lines = slices.Concat(lines, []string{"guard {"}, guard, []string{"}"})
	}
	if len(lines) == 0 {
		return "canonical\n"
	}
	block, depth := "canonical {\n", 1
	for _, line := range lines {
		if line == "}" {
			depth--
		}
		block += strings.Repeat("\t", depth) + Safe(line) + "\n"
		if strings.HasSuffix(line, "{") {
			depth++
		}
	}
	return block + "}\n"
}

var plainToken = regexp.MustCompile(`^[\w/.%\[\]~@+-]{1,120}$`)

// IsToken reports whether text from a log or a site means only itself in a Caddyfile.
func IsToken(text string) bool {
	return plainToken.MatchString(text) && text != "on" && text != "off" && !strings.Contains(text, "/[")
}
