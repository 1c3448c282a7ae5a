package accesslog

import (
	"strconv"
	"strings"
)

// parseCommon reads
//
//	[vhost:port] client ident user [time] "request" status bytes ["referrer" "agent" ...]
//
// It is no format string, since so much of it is optional. A line that is cut
// short after its status still holds a whole request.
func (p *parser) parseCommon(line string, e *Entry) error {
	*e = Entry{}
	quote := strings.IndexByte(line, '"')
	if quote < 2 || line[quote-2] != ']' {
		return errFormat
	}
	request, rest := quoted(line[quote:])
	code, rest := word(rest)
	size, rest := word(rest)
	number, err := strconv.ParseUint(code, 10, 16)
	if err != nil || len(code) != 3 || isEnvoys(line[:quote], size) {
		return errFormat
	}
	e.Status, e.Bytes = int(number), parseSize(size)
	if !strings.HasPrefix(rest, ` "`) && strings.Count(rest, `"`) >= 4 {
		rest = rest[strings.IndexByte(rest, '"'):] // past a site's own fields, such as the time taken
	}
	e.Referrer, rest = quoted(rest)
	e.UserAgent, _ = quoted(rest)

	e.Method, e.Target = splitRequestLine(request)
	if e.Target == "" || !isMethod(e.Method) {
		return errNoRequest
	}
	head := line[:quote-2]
	e.Time = p.clock.parse(head[strings.LastIndexByte(head, '[')+1:])
	e.readVirtualHost(head)
	return nil
}

// isEnvoys recognises a line that starts as a common one does, but has no client
// before its time, and response flags in the place of the size.
func isEnvoys(head, size string) bool {
	return head[0] == '[' && strings.Count(head, "[") == 1 && !strings.ContainsAny(size, "0123456789")
}

// readVirtualHost reads Apache's vhost_combined, where the client's address is
// the second word, and OVH's format, where the host is.
func (e *Entry) readVirtualHost(head string) {
	first, rest := word(head)
	second, _ := word(rest)
	switch {
	case len(second) < 3 || strings.HasSuffix(first, ","):
	case isAddress(second) && strings.Contains(first, "."):
		host, port, _ := strings.Cut(first, ":")
		if strings.Trim(port, "0123456789") == "" { // or else it is a timestamp, as docker logs -t puts in front
			e.Host, e.Scheme = host, schemeOfPort(port)
		}
	case isAddress(first) && strings.Contains(second, ".") && !strings.ContainsAny(second, "@:"):
		e.Host = second
	}
}

func isAddress(text string) bool {
	return strings.Trim(text, "0123456789abcdef.:") == "" && strings.ContainsAny(text, ".:")
}

func skipBlanks(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\t') {
		s = s[1:]
	}
	return s
}

func word(s string) (first, rest string) {
	s = skipBlanks(s)
	for i := range len(s) {
		if s[i] == ' ' || s[i] == '\t' {
			return s[:i], s[i:]
		}
	}
	return s, ""
}

// quoted cuts a quoted field off s, and undoes its escapes.
func quoted(s string) (value, rest string) {
	s, found := strings.CutPrefix(skipBlanks(s), `"`)
	if !found {
		return "", ""
	}
	end := closingQuote(s)
	if end < 0 {
		return undoBackslashes(s), ""
	}
	return undoBackslashes(s[:end]), s[end+1:]
}
