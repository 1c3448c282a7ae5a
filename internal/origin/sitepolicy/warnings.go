package sitepolicy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// warningsSince returns what the operator has not yet been told about the files
// of redirects. The previous contents are nil at the first load.
func (c *contents) warningsSince(previous *contents) []string {
	if previous == nil {
		return c.warnings()
	}
	told := previous.warnings()
	warnings := slices.DeleteFunc(c.warnings(), func(message string) bool { return slices.Contains(told, message) })
	for _, name := range slices.Sorted(maps.Keys(c.lines)) {
		if c.lines[name] == 0 && previous.lines[name] > 0 {
			warnings = append(warnings, fmt.Sprintf("%s has no redirect any more, where it had %d", name, previous.lines[name]))
		}
	}
	return warnings
}

func (c *contents) warnings() (messages []string) {
	if lines := c.leftOut.String(); lines != "" {
		messages = append(messages, "redirects leaves out what it cannot honour: "+lines)
	}
	if lines := c.doubts.String(); lines != "" {
		messages = append(messages, "redirects may not read these lines as they are meant: "+lines)
	}
	return messages
}

// remarks gathers what is to be said about some lines, for one message.
type remarks struct {
	named []string
	count int
	// lastLine holds each file's last line with a remark, since a file may be read for two tables.
	lastLine map[string]int
}

const maxNamed = 20

func (r *remarks) add(file string, line int, remark string) {
	if line <= r.lastLine[file] {
		return
	}
	if r.lastLine == nil {
		r.lastLine = map[string]int{}
	}
	r.lastLine[file] = line
	r.count++
	if len(r.named) < maxNamed {
		r.named = append(r.named, fmt.Sprintf("%s:%d (%s)", file, line, remark))
	}
}

func (r *remarks) String() string {
	message := strings.Join(r.named, ", ")
	if unnamed := r.count - len(r.named); unnamed > 0 {
		message += fmt.Sprintf(", and %d more that caddy canonical redirects check lists", unnamed)
	}
	return message
}
