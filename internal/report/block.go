package report

import (
	"regexp"
	"strings"
)

// Block returns a canonical directive with the given lines, and a guard block
// if guard is not nil.
func Block(lines, guard []string) string {
	var b strings.Builder
	write := func(indent string, lines ...string) {
		for _, line := range lines {
			b.WriteString(indent + Safe(line) + "\n")
		}
	}
	if len(lines) == 0 && guard == nil {
		return "canonical\n"
	}
	write("", "canonical {")
	write("\t", lines...)
	if guard != nil {
		write("\t", "guard {")
		write("\t\t", guard...)
		write("\t", "}")
	}
	write("", "}")
	return b.String()
}

var plainToken = regexp.MustCompile(`^[\w/.%\[\]~@+-]{1,120}$`)

// IsToken reports whether text from a log or a site means only itself in a Caddyfile.
func IsToken(text string) bool {
	return plainToken.MatchString(text) && text != "on" && text != "off" && !strings.Contains(text, "/[")
}
