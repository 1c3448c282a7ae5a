package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/caddycanonical/caddy-canonical/internal/url/placeholder"
)

// Switch is an option that is on, off or not set. In JSON it is a boolean, "on" or "off".
type Switch uint8

// The values of a [Switch] that is set.
const (
	On Switch = iota + 1
	Off
)

// MarshalJSON writes a boolean.
func (s Switch) MarshalJSON() ([]byte, error) { return json.Marshal(s == On) }

// UnmarshalJSON reads a boolean, "on" or "off".
func (s *Switch) UnmarshalJSON(data []byte) error {
	text, _, err := readText(data)
	if err != nil {
		return err
	}
	switch text {
	case "true", "on":
		*s = On
	case "false", "off":
		*s = Off
	case "null":
	default:
		return fmt.Errorf("%s is no switch: write true or false", data)
	}
	return nil
}

// List is an option that takes names. In JSON it is an array, true for the
// option's default names, or false.
type List struct {
	// State is [Off] to turn the rule off, and [On] for its default names. It
	// need not be set beside Names.
	State Switch
	// Names are the option's arguments.
	Names []string
}

// IsZero reports whether the option is not set.
func (l List) IsZero() bool { return l.State == 0 && len(l.Names) == 0 }

// MarshalJSON writes the names, or a boolean when there are none.
func (l List) MarshalJSON() ([]byte, error) {
	if l.State == Off || len(l.Names) == 0 {
		return l.State.MarshalJSON()
	}
	return json.Marshal(l.Names)
}

// UnmarshalJSON reads an array of names or a [Switch].
func (l *List) UnmarshalJSON(data []byte) error {
	*l = List{}
	if l.State.UnmarshalJSON(data) == nil {
		return nil
	}
	l.State = On
	if json.Unmarshal(data, &l.Names) != nil {
		return fmt.Errorf("%s is no list: write an array of strings, true or false", data)
	}
	return nil
}

// Size is a number of bytes. In JSON it is a number, or text such as "32MiB".
type Size int64

// UnmarshalJSON reads a number or text with a unit.
func (s *Size) UnmarshalJSON(data []byte) error {
	text, isString, err := readText(data)
	if err != nil {
		return err
	}
	if !isString {
		return json.Unmarshal(data, (*int64)(s))
	}
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 {
		return fmt.Errorf("%s is no size: write one such as 32MiB", data)
	}
	*s = Size(n)
	return nil
}

// Duration is a length of time. In JSON it is nanoseconds, or text such as "5m".
type Duration time.Duration

// UnmarshalJSON reads a number or text with a unit.
func (d *Duration) UnmarshalJSON(data []byte) error {
	text, isString, err := readText(data)
	if err != nil {
		return err
	}
	if !isString {
		return json.Unmarshal(data, (*int64)(d))
	}
	parsed, err := time.ParseDuration(days.ReplaceAllStringFunc(text, inHours))
	if err != nil {
		return fmt.Errorf("%s is no duration: write one such as 5m, 12h or 1d", data)
	}
	*d = Duration(parsed)
	return nil
}

// days matches the unit that Caddy's durations have beyond Go's.
var days = regexp.MustCompile(`(?:\d+\.?\d*|\.\d+)d`)

func inHours(days string) string {
	n, _ := strconv.ParseFloat(strings.TrimSuffix(days, "d"), 64) // too many give infinity, which is no duration
	return strconv.FormatFloat(24*n, 'f', -1, 64) + "h"
}

// readText returns a JSON string with its {env.*} placeholders replaced, and
// any other JSON value as it is written.
func readText(data []byte) (text string, isString bool, err error) {
	if !bytes.HasPrefix(data, []byte(`"`)) || json.Unmarshal(data, &text) != nil {
		return string(data), false, nil
	}
	text, err = placeholder.Expand(text)
	return text, true, err
}

// OptionError is a mistake in one option of a [Config].
type OptionError struct {
	// Option is the JSON path of the option, such as "status", "rule.hex_case",
	// "path.0.trailing_slash" or "guard.depth".
	Option string
	// Message gives the bad value and the fix.
	Message string
}

// Error returns the option and the message.
func (e *OptionError) Error() string { return e.Option + ": " + e.Message }
