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
	header  http.Header
	values  []string // room for the header's values
}

// jsonKey is a key that earlier lines had. Lines mostly have the same keys in the
// same order, so a key is looked for where it last stood.
type jsonKey struct {
	text, name string
	field      field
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
	j.text, j.at, j.broken, j.record, j.isCaddy, j.values = line, 0, false, r, false, j.values[:0]
	clear(j.header)
	j.object(&j.root)
	switch {
	case j.broken || j.at != len(line):
		return errJSON
	case j.isCaddy && (r[method] == "" || r[logger] != "" && !isAccessLogger(r[logger])):
		return errNotAccess
	case r[method] == "" && r[status] == "" && r[requestLine] == "":
		return errNotAccess
	case p.finish(e) != nil:
		return errNotAccess
	}
	if j.isCaddy {
		j.addCaddyFields(e)
	}
	return nil
}

func (j *jsonReader) addCaddyFields(e *Entry) {
	e.Header, e.Peer, e.Client = j.header, j.record[peerAddress], j.record[clientAddress]
	if e.Scheme == "" {
		e.Scheme = "http"
	}
	if e.Status == 0 { // no handler wrote one
		e.Status = http.StatusOK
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
		key, position = parent.child(j.key(), position)
		switch c := j.peek(); {
		case c == '{' && key.name == "requestheaders":
			j.headers()
		case c == '{' && key.opens:
			j.isCaddy = j.isCaddy || key.name == "request"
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

// child returns a key of an object, and the position at which to look for the next.
func (k *jsonKey) child(text string, position int) (*jsonKey, int) {
	if position < len(k.children) && k.children[position].text == text {
		return k.children[position], position + 1
	}
	for i, child := range k.children {
		if child.text == text {
			return child, i + 1
		}
	}
	name := k.name + plainName(text)
	child := &jsonKey{text: strings.Clone(text), name: name, field: fieldsByName[name], opens: parents[name] && name != k.name}
	if len(k.children) < maxKeys {
		k.children = append(k.children, child)
	}
	return child, len(k.children)
}

// headers reads Caddy's request headers, each a list of values.
func (j *jsonReader) headers() {
	if j.header == nil {
		j.header = http.Header{}
	}
	for more := j.open('{', '}'); more; more = j.next('}') {
		name, first := j.key(), len(j.values)
		if j.peek() == '[' {
			for more := j.open('[', ']'); more; more = j.next(']') {
				j.values = append(j.values, j.scalar())
			}
		} else {
			j.values = append(j.values, j.scalar())
		}
		if len(j.values) == first {
			continue
		}
		j.header[name] = j.values[first:len(j.values):len(j.values)]
		switch name {
		case "User-Agent", "user-agent":
			j.record[userAgent] = j.values[first]
		case "Referer", "referer":
			j.record[referrer] = j.values[first]
		}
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
