package accesslog

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Format is a log's layout, written as nginx's log_format writes it.
type Format struct {
	prefix string
	parts  []part
	// unescape undoes the format's escaping of a value.
	unescape func(string) string
	// needed is how many parts a line must have. It may be cut short after them.
	needed int
}

// part is a variable and the text that follows it.
type part struct {
	field  field
	suffix string
	quoted bool
	// spaces is how many the value itself holds, as the two of a request line.
	spaces int
	// endsAtPath reports that a path follows at once, as in $host$request_uri.
	endsAtPath bool
}

// builtIn holds the formats that are tried after the common one. $_ is any value.
var builtIn = []*Format{
	// AWS's Application Load Balancer, and its classic one.
	mustFormat(undoBackslashes, `$_ $time $_ $_ $_ $_ $_ $_ $status $_ $_ $bytes_sent "$request" "$http_user_agent"`),
	mustFormat(undoBackslashes, `$time $_ $_ $_ $_ $_ $_ $status $_ $_ $bytes_sent "$request" "$http_user_agent"`),
	// S3 logs the request line as it came.
	mustFormat(asItIs, `$_ $_ [$time_local] $_ $_ $_ $_ $_ "$request" $status $_ $body_bytes_sent $_ $_ $_ "$http_referer" "$http_user_agent"`),
	// HAProxy's httplog, with or without syslog's words in front.
	mustFormat(undoHashEscapes, `$_ [$time] $haproxy_frontend $_ $_ $status $bytes_sent $_ "$request"`),
	// Istio's, and Envoy's default.
	whole(mustFormat(asItIs, `[$time] "$request" $status $_ $_ $_ "$_" $_ $body_bytes_sent $_ $_ "$_" "$http_user_agent" "$_" "$http_host"`)),
	mustFormat(asItIs, `[$time] "$request" $status $_ $_ $body_bytes_sent $_ $_ "$_" "$http_user_agent" "$_" "$http_host"`),
	// Bunny's CDN, and Gandi's hosting.
	mustFormat(asItIs, `$_|$status|$time|$bytes_sent|$_|$_|$http_referer|$url|$_|$http_user_agent|`),
	mustFormat(undoBackslashes, `$host $_ $_ $_ [$time_local] ($_) "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`),
}

// whole makes a format take no line that is cut short, since another format starts alike.
func whole(f *Format) *Format {
	f.needed = len(f.parts)
	return f
}

func asItIs(value string) string { return value }

func mustFormat(unescape func(string) string, text string) *Format {
	f, err := ParseFormat(text)
	if err != nil {
		panic(err)
	}
	f.unescape = unescape
	return f
}

var (
	variable = regexp.MustCompile(`\$(?:\{(\w+)\}|(\w+))`)
	// directive matches what stands before the strings in a line copied from nginx.conf.
	directive    = regexp.MustCompile(`^\s*(?:log_format\s+\S+\s+)?(?:escape=\w+\s+)?((?:'[^']*'\s*)+);?\s*$`)
	singleQuoted = regexp.MustCompile(`'([^']*)'`)
	// withArguments is a path with its query, of which only the path is decoded.
	withArguments = regexp.MustCompile(`\$(?:document_)?uri\$is_args\$(?:args|query_string)\b`)
)

// ParseFormat reads a log_format string, or the whole directive. A variable
// that it does not know stands for any value.
func ParseFormat(text string) (*Format, error) {
	if found := directive.FindStringSubmatch(text); found != nil {
		text = ""
		for _, piece := range singleQuoted.FindAllStringSubmatch(found[1], -1) {
			text += piece[1]
		}
	}
	text = strings.NewReplacer(`\t`, "\t", `\"`, `"`).Replace(strings.TrimSpace(text))
	text = withArguments.ReplaceAllLiteralString(text, "$path")
	literals := variable.Split(text, -1)
	f := &Format{prefix: literals[0], unescape: undoBackslashes}
	before, hasTarget := f.prefix, false
	for i, found := range variable.FindAllStringSubmatch(text, -1) {
		next := newPart(found[1]+found[2], before, literals[i+1])
		if err := f.add(next); err != nil {
			return nil, fmt.Errorf("%s %w", found[0], err)
		}
		if next.isTarget() || next.field == status {
			f.needed = len(f.parts)
		}
		before, hasTarget = next.suffix, hasTarget || next.isTarget()
	}
	if !hasTarget {
		return nil, errors.New(`has no $request, $request_uri or $uri: write it as in nginx's log_format, in single quotes, such as '$host [$time_local] "$request" $status'`)
	}
	return f, nil
}

func newPart(name, before, after string) part {
	p := part{field: fieldsByName[plainName(name)], suffix: after}
	p.quoted = strings.HasSuffix(before, `"`) && strings.HasPrefix(after, `"`)
	switch name {
	case "uri":
		p.field = decodedPath
	case "request":
		p.spaces = 2
	case "time_local":
		p.spaces = 1
	}
	return p
}

func (p *part) isTarget() bool {
	return p.field == requestLine || p.field == rawTarget || p.field == loosePath || p.field == decodedPath
}

func (f *Format) add(next part) error {
	if len(f.parts) > 0 && f.parts[len(f.parts)-1].suffix == "" {
		last := &f.parts[len(f.parts)-1]
		switch {
		case next.isTarget() && next.field != requestLine:
			last.endsAtPath = true
		case last.field == ignored && next.field == ignored:
			f.parts = f.parts[:len(f.parts)-1]
		default:
			return errors.New("follows another variable at once, so the two cannot be told apart: write them as one")
		}
	}
	f.parts = append(f.parts, next)
	return nil
}

// parseFormat allows more text after the format's end, since formats grow there.
func (p *parser) parseFormat(f *Format, line string, e *Entry) error {
	line, matches := strings.CutPrefix(line, f.prefix)
	if !matches {
		return errMismatch
	}
	p.record = record{}
	for i := range f.parts {
		part := &f.parts[i]
		end := part.end(line)
		if end < 0 && i >= f.needed {
			break
		}
		if end < 0 || part.field == status && end != 3 {
			return errMismatch
		}
		if part.field != ignored {
			p.record.set(part.field, f.unescape(line[:end]))
		}
		line = line[end+len(part.suffix):]
	}
	return p.finish(e)
}

// end returns where the part's value ends in the rest of a line, or -1.
func (p *part) end(line string) int {
	switch {
	case p.endsAtPath:
		return strings.IndexByte(line, '/')
	case p.suffix == "":
		if space := strings.IndexByte(line, ' '); space >= 0 && (p.field == status || p.field == bodyBytes || p.field == totalBytes) {
			return space
		}
		return len(line)
	case p.quoted:
		if end := closingQuote(line); end >= 0 && strings.HasPrefix(line[end:], p.suffix) {
			return end
		}
		return strings.Index(line, p.suffix) // a format that escapes nothing
	case p.suffix[0] != ' ':
		return strings.Index(line, p.suffix)
	}
	from := 0
	for range p.spaces {
		from += strings.IndexByte(line[from:], ' ') + 1
	}
	for {
		i := strings.Index(line[from:], p.suffix)
		if i < 0 {
			return -1
		}
		// nginx writes several upstreams or proxies as "a, b".
		if end := from + i; i == 0 || line[end-1] != ',' || p.field != ignored {
			return end
		}
		from += i + 1
	}
}
