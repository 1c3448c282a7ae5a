package redirects

import (
	"fmt"
	"strings"
)

// Mistake is a fault in one line. Its message gives the fix.
type Mistake struct {
	File string
	Line int
	Err  error
}

// Error returns the file, the line and the message.
func (m *Mistake) Error() string { return fmt.Sprintf("%s:%d: %v", m.File, m.Line, m.Err) }

// maxMistakes is how many bad lines of a file are reported. The reading stops there.
const maxMistakes = 100

// Mistakes is the error for files with bad lines. It names them all, so that one run is enough to mend them.
type Mistakes []*Mistake

// Error joins the messages into one line.
func (all Mistakes) Error() string {
	messages := make([]string, len(all))
	for i, m := range all {
		messages[i] = m.Error()
	}
	return strings.Join(messages, "; ")
}
