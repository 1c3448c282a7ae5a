package accesslog

import (
	"net/http"
	"strings"
)

// jsonReader picks the known keys out of JSON lines. It is no call to
// encoding/json, which is several times slower: see BenchmarkCaddyJSON.
type jsonReader struct {
	text   string
	at     int
	broken bool
	record *record

	root jsonKey
	// isCaddy reports that the line has a "request" object, as Caddy's has.
	isCaddy bool
	header  headerList
}

// headerList is a request's header as the line gives it. It becomes a map only
// on the goroutine that reads it, where one map stays in the processor's cache.
type headerList struct {
	names  []string // of each value
	values []string
}

// fill makes a header hold the list and nothing else.
func (l *headerList) fill(header http.Header) {
	clear(header)
	first := 0
	for i, name := range l.names {
		if name != l.names[first] {
			first = i
		}
		header[name] = l.values[first : i+1 : i+1]
	}
}

// jsonKey is a key that earlier lines had. Lines mostly have the same keys in the
// same order, so a key is looked for where it last stood.
type jsonKey struct {
	// quoted is the key as a line has it, with its quotes and colon.
	quoted, name string
	field        field
	// opens reports that known keys may be nested under this one.
	opens    bool
	children []*jsonKey
}

// parents holds the objects that have known keys, by their plain names.
var parents = map[string]bool{
	"request": true, "response": true, "respheaders": true, "httprequest": true, "http": true,
	"httpresponse": true, "httpresponsebody": true, "url": true, "useragent": true,
}

const maxKeys = 300 // remembered of one object

func (p *parser) parseJSON(line string, e *Entry) error {
	r, j := &p.record, &p.json
	*r = record{}
	j.text, j.at, j.broken, j.record, j.isCaddy = line, 0, false, r, false
	j.header = headerList{j.header.names[:0], j.header.values[:0]}
	j.object(&j.root)
	switch {
	case j.broken || line[j.at:] != "" && line[j.at:] != ",": // an array may have an object a line
		return errJSON
	case j.isCaddy && (r[method] == "" || r[logger] != "" && !isAccessLogger(r[logger])):
		return errNotAccess
	case r[method] == "" && r[status] == "" && r[requestLine] == "":
		return errNotAccess
	}
	if err := p.finish(e); err != nil {
		return errNotAccess
	}
	if j.isCaddy {
		j.addCaddyFields(e)
	}
	return nil
}

func (j *jsonReader) addCaddyFields(e *Entry) {
	e.Peer, e.Client = j.record[peerAddress], j.record[clientAddress]
	if e.Scheme == "" {
		e.Scheme = "http"
	}
	// A URL here is the client's own absolute form, whose scheme is only its word.
	if target := j.record[rawTarget]; target != "" && target[0] != '/' && j.record[peerAddress] != "" {
		e.Target, e.Scheme = target, "http"
		if j.record[tls] != "" {
			e.Scheme = "https"
		}
	}
}

// object reads an object, and sets the fields that its keys name.
func (j *jsonReader) object(parent *jsonKey) {
	position := 0
	for more := j.open('{', '}'); more; more = j.next('}') {
		var key *jsonKey
		key, position = j.child(parent, position)
		switch c := j.peek(); {
		case c == '{' && key.name == "requestheaders":
			j.headers()
		case c == '{' && key.opens:
			j.isCaddy = j.isCaddy || key.name == "request"
			if strings.HasPrefix(key.quoted, `"httpRequest"`) && j.record[status] == "" {
				j.record[status] = "0" // Google Cloud leaves the status out where nothing was answered
			}
			j.object(key)
		case key.field == ignored:
			j.skipValue()
		case c == '{':
			j.skipValue()
			if key.field == tls {
				j.record[tls] = "on"
			}
		default:
			j.record.set(key.field, j.firstValue())
		}
	}
}

// child reads a key of the object k. It also returns the position at which to look for the next.
func (j *jsonReader) child(k *jsonKey, position int) (*jsonKey, int) {
	j.peek()
	if position < len(k.children) && strings.HasPrefix(j.text[j.at:], k.children[position].quoted) {
		j.at += len(k.children[position].quoted)
		return k.children[position], position + 1
	}
	start := j.at
	text := j.key()
	quoted := j.text[start:j.at]
	for i, child := range k.children {
		if child.quoted == quoted {
			return child, i + 1
		}
	}
	name := k.name + plainName(text)
	child := &jsonKey{quoted: strings.Clone(quoted), name: name, field: fieldsByName[name], opens: parents[name] && name != k.name}
	if len(k.children) < maxKeys && !j.broken {
		k.children = append(k.children, child)
	}
	return child, len(k.children)
}

// headers reads Caddy's request headers, each a list of values.
func (j *jsonReader) headers() {
	for more := j.open('{', '}'); more; more = j.next('}') {
		name := j.key()
		if j.peek() != '[' {
			j.addHeader(name, j.scalar())
			continue
		}
		for more := j.open('[', ']'); more; more = j.next(']') {
			j.addHeader(name, j.scalar())
		}
	}
}

func (j *jsonReader) addHeader(name, value string) {
	j.header.names, j.header.values = append(j.header.names, name), append(j.header.values, value)
	switch name {
	case "User-Agent", "user-agent":
		j.record[userAgent] = value
	case "Referer", "referer":
		j.record[referrer] = value
	}
}

// firstValue reads a value, or a list of which it returns the first.
func (j *jsonReader) firstValue() string {
	if j.peek() != '[' {
		return j.scalar()
	}
	value := ""
	for more := j.open('[', ']'); more; more = j.next(']') {
		if text := j.scalar(); value == "" {
			value = text
		}
	}
	return value
}

// scalar reads a string, a number or true. For any other value it returns "".
func (j *jsonReader) scalar() string {
	c := j.peek()
	if c == '"' {
		return undoBackslashes(j.rawString())
	}
	start := j.at
	j.skipValue()
	if c == '{' || c == '[' || c == 'n' || c == 'f' {
		return ""
	}
	return j.text[start:j.at]
}

func (j *jsonReader) key() string {
	if j.peek() != '"' {
		j.fail()
		return ""
	}
	text := j.rawString()
	if j.peek() != ':' {
		j.fail()
		return ""
	}
	j.at++
	return text
}

// rawString reads the string that starts here, and returns it with its escapes.
func (j *jsonReader) rawString() string {
	rest := j.text[j.at+1:]
	end := strings.IndexByte(rest, '"')
	if end > 0 && rest[end-1] == '\\' {
		end = closingQuote(rest)
	}
	if end < 0 {
		j.fail()
		return ""
	}
	j.at += end + 2
	return rest[:end]
}

// skipValue steps over one value, however deeply nested, without checking its grammar.
func (j *jsonReader) skipValue() {
	for depth := 0; j.at < len(j.text); {
		switch j.text[j.at] {
		case '"':
			j.rawString()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return
			}
			depth--
		case ',', ' ':
			if depth == 0 {
				return
			}
		}
		j.at++
	}
}

// open steps into an object or a list, and reports whether it has a member.
func (j *jsonReader) open(opening, closing byte) bool {
	if j.peek() != opening {
		j.fail()
		return false
	}
	j.at++
	if j.peek() == closing {
		j.at++
		return false
	}
	return true
}

// next steps over what follows a member, and reports whether another comes.
func (j *jsonReader) next(closing byte) bool {
	c := j.peek()
	if c != ',' && c != closing {
		j.fail()
		return false
	}
	j.at++
	return c == ','
}

// peek steps over blanks, and returns the next byte or 0.
func (j *jsonReader) peek() byte {
	for ; j.at < len(j.text); j.at++ {
		if c := j.text[j.at]; c > ' ' {
			return c
		}
	}
	return 0
}

func (j *jsonReader) fail() { j.broken, j.at = true, len(j.text) }
