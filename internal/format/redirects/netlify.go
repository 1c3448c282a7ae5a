package redirects

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
)

// readNetlify reads a _redirects file, whose lines are
//
//	source [name=value]... target [status[!]] [Condition=value]... [# comment]
func (r *Reader) readNetlify() error {
	lines := input.NewLines(&r.text)
	var fields []string
	for number, text := range lines.All() {
		fields = fields[:0]
		for field := range strings.FieldsSeq(trim(string(text))) {
			if field[0] == '#' {
				break
			}
			fields = append(fields, field)
		}
		if len(fields) == 0 {
			continue
		}
		if err := r.take(parseNetlify(number, fields)); err != nil {
			return err
		}
	}
	return lines.Err()
}

func parseNetlify(number int, fields []string) (moved.Line, error) {
	line := moved.Line{Number: number, Source: fields[0], Status: http.StatusMovedPermanently, Yields: true}
	rest := fields[1:]
	for ; len(rest) > 0 && isSetting(rest[0]); rest = rest[1:] {
		if strings.Contains(line.Source, "?") {
			line.Source += "&" + rest[0]
		} else {
			line.Source += "?" + rest[0]
		}
	}
	if len(rest) > 0 && !isStatus(rest[0]) {
		line.Target, rest = rest[0], rest[1:]
	}
	if len(rest) > 0 && isStatus(rest[0]) {
		digits, forced := strings.CutSuffix(rest[0], "!")
		line.Status, _ = strconv.Atoi(digits)
		line.Yields, rest = !forced, rest[1:]
	}
	switch {
	case strings.HasSuffix(fields[len(fields)-1], ";"):
		return line, errors.New("the line ends in a semicolon, as in an nginx map, and the file's first line does not: remove it, or write %3B")
	case len(rest) == 0:
		return line, nil
	case isSetting(rest[0]):
		return line, moved.Unsupported(fmt.Sprintf("it has the condition %.60s, which only its host can judge", rest[0]))
	}
	return line, fmt.Errorf("%.200q is no status: write a source, a target and a status such as 301 or 302!, with %%20 for a space in a path", rest[0])
}

// isSetting reports whether a field is a name and a value, and no address.
func isSetting(field string) bool {
	return field[0] != '/' && strings.IndexByte(field, '=') > 0 && !moved.IsAddress(field)
}

func isStatus(field string) bool {
	digits := strings.TrimSuffix(field, "!")
	return len(digits) == 3 && digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
}
