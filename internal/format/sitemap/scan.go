package sitemap

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"
)

// What one piece of XML may hold. Real sitemaps stay far below both.
const (
	maxToken      = 4 << 20
	maxAttributes = 100
)

type tokenKind uint8

const (
	startTag tokenKind = iota
	endTag
	characters
	instruction // <?name text?>
	doctype
	comment
)

// token is one piece of XML. Its bytes are valid until the next is scanned.
type token struct {
	kind        tokenKind
	line        int
	name        []byte // with its prefix
	attributes  []attribute
	selfClosing bool
	text        []byte // with references replaced
	// bareAmpersand is the text from the first '&' that starts no reference, if
	// there is one. It is a sitemap's commonest fault, so it is read as "&amp;".
	bareAmpersand string
}

type attribute struct{ name, value []byte }

// scanner splits XML into tokens.
//
// It stands in for encoding/xml, which is several times slower (BenchmarkScan),
// holds a tag of any size in memory and stops at a bare '&'. The tests keep
// encoding/xml as its reference.
type scanner struct {
	source  io.Reader
	buffer  []byte
	unread  []byte // the part of buffer that is not yet scanned
	line    int
	token   token
	decoded []byte // holds text in which references were replaced
}

func newScanner(source io.Reader) *scanner {
	return &scanner{source: source, buffer: make([]byte, 64<<10), line: 1}
}

func syntaxProblem(line int, format string, args ...any) *Problem {
	return &Problem{Code: "xml_syntax", Line: line, Message: fmt.Sprintf(format, args...) + ". The rest was not read"}
}

// next returns the next token, io.EOF at the end, or a [*Problem].
func (s *scanner) next() (*token, error) {
	const longestOpening = len("<![CDATA[")
	for len(s.unread) < longestOpening {
		err := s.readMore()
		if errors.Is(err, io.EOF) && len(s.unread) > 0 {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	t := &s.token
	t.line, t.attributes, t.bareAmpersand = s.line, t.attributes[:0], ""
	s.decoded = s.decoded[:0]
	var err error
	switch {
	case s.unread[0] != '<':
		err = s.scanText()
	case s.startsWith("</"):
		t.kind = endTag
		t.name, err = s.enclosed("</", ">")
		t.name = trimSpaceAfter(t.name)
	case s.startsWith("<![CDATA["):
		t.kind = characters
		t.text, err = s.enclosed("<![CDATA[", "]]>")
	case s.startsWith("<!--"):
		t.kind = comment
		t.text, err = s.enclosed("<!--", "-->")
	case s.startsWith("<?"):
		t.kind = instruction
		t.text, err = s.enclosed("<?", "?>")
		t.name, t.text = cutName(t.text)
	case s.startsWith("<!"):
		t.kind = doctype
		t.text, err = s.declaration()
	default:
		err = s.scanStartTag()
	}
	if errors.Is(err, io.EOF) {
		return nil, syntaxProblem(t.line, "the file ends inside a tag: write it to its end")
	}
	return t, err
}

func (s *scanner) startsWith(text string) bool {
	return len(s.unread) >= len(text) && string(s.unread[:len(text)]) == text
}

// readMore adds to the unread bytes, which it may move.
func (s *scanner) readMore() error {
	if len(s.unread) >= maxToken {
		return &Problem{Code: "too_large", Message: fmt.Sprintf("line %d starts a tag or text longer than 4 MiB, as no sitemap has: remove it. The rest was not read", s.line)}
	}
	if len(s.unread) > len(s.buffer)/2 && len(s.buffer) < maxToken {
		s.buffer = make([]byte, 2*len(s.buffer))
	}
	kept := copy(s.buffer, s.unread)
	n, err := io.ReadFull(s.source, s.buffer[kept:])
	s.unread = s.buffer[:kept+n]
	if n > 0 {
		return nil // the source gives its error again
	}
	return err
}

// find returns the index of a delimiter in the unread bytes, looking from an index on.
func (s *scanner) find(from int, delimiter string) (int, error) {
	for {
		if i := bytes.Index(s.unread[from:], []byte(delimiter)); i >= 0 {
			return from + i, nil
		}
		if err := s.readMore(); err != nil {
			return 0, err
		}
	}
}

// take consumes n bytes, counts their lines, and checks that XML allows each character.
func (s *scanner) take(n int) ([]byte, error) {
	taken := s.unread[:n]
	s.unread = s.unread[n:]
	for i := 0; i < len(taken); i++ {
		c := taken[i]
		if c >= ' ' && c < utf8.RuneSelf {
			continue
		}
		r, size := utf8.DecodeRune(taken[i:])
		switch {
		case c == '\n', c == '\r' && !bytes.HasPrefix(taken[i+1:], []byte("\n")):
			s.line++
		case r == utf8.RuneError && size == 1:
			return nil, syntaxProblem(s.line, "invalid UTF-8: save the file as UTF-8")
		case !isXMLCharacter(r):
			return nil, syntaxProblem(s.line, "XML does not allow the character %U: remove it", r)
		}
		i += size - 1
	}
	return taken, nil
}

func isXMLCharacter(r rune) bool {
	return r == '\t' || r == '\n' || r == '\r' || r >= ' ' && utf8.ValidRune(r) && r != 0xfffe && r != 0xffff
}

// enclosed consumes a token with the given ends, and returns what is between them.
func (s *scanner) enclosed(opening, closing string) ([]byte, error) {
	end, err := s.find(len(opening), closing)
	if err != nil {
		return nil, err
	}
	whole, err := s.take(end + len(closing))
	if err != nil {
		return nil, err
	}
	return whole[len(opening):end], nil
}

// tag consumes everything up to the first '>' outside quotes, and returns what is between the brackets.
func (s *scanner) tag() ([]byte, error) {
	var quote byte
	for i := 1; ; i++ {
		if i == len(s.unread) {
			if err := s.readMore(); err != nil {
				return nil, err
			}
		}
		switch c := s.unread[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			whole, err := s.take(i + 1)
			if err != nil {
				return nil, err
			}
			return whole[1:i], nil
		}
	}
}

func (s *scanner) scanText() error {
	end, err := s.find(0, "<")
	if errors.Is(err, io.EOF) {
		end = len(s.unread)
	} else if err != nil {
		return err
	}
	raw, err := s.take(end)
	if err != nil {
		return err
	}
	if bytes.IndexByte(raw, '>') >= 0 && bytes.Contains(raw, []byte("]]>")) {
		return syntaxProblem(s.token.line, "]]> closes no CDATA section: write ]]&gt;")
	}
	s.token.kind = characters
	s.token.text, err = s.decode(raw)
	return err
}

func (s *scanner) scanStartTag() error {
	rest, err := s.tag()
	if err != nil {
		return err
	}
	t := &s.token
	t.kind = startTag
	rest, t.selfClosing = bytes.CutSuffix(rest, []byte("/"))
	t.name, rest = cutName(rest)
	if len(t.name) == 0 {
		return syntaxProblem(t.line, "a < starts no element: write &lt;")
	}
	for len(trimSpace(rest)) > 0 {
		if len(t.attributes) == maxAttributes {
			return syntaxProblem(t.line, "<%.40s> has more than %d attributes, as no sitemap's element has: remove them", t.name, maxAttributes)
		}
		a, after, ok := cutAttribute(rest)
		if !ok {
			return syntaxProblem(t.line, `<%.40s> has the faulty attribute %.40q: write name="value" after a space`, t.name, trimSpace(rest))
		}
		a.value, err = s.decode(a.value)
		if err != nil {
			return err
		}
		t.attributes, rest = append(t.attributes, a), after
	}
	return nil
}

// cutAttribute reads ` name="value"` from the start of text.
func cutAttribute(text []byte) (a attribute, rest []byte, ok bool) {
	a.name, rest = cutName(trimSpace(text))
	rest, hasEquals := bytes.CutPrefix(trimSpace(rest), []byte("="))
	rest = trimSpace(rest)
	if !isSpace(text[0]) || len(a.name) == 0 || !hasEquals || len(rest) == 0 || rest[0] != '"' && rest[0] != '\'' {
		return a, nil, false
	}
	a.value, rest, ok = bytes.Cut(rest[1:], rest[:1])
	return a, rest, ok && bytes.IndexByte(a.value, '<') < 0
}

// cutName splits text after the XML name that it starts with. Any character
// outside ASCII passes for a letter.
func cutName(text []byte) (name, rest []byte) {
	for i, c := range text {
		isLetter := c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '_' || c == ':' || c >= utf8.RuneSelf
		mayFollow := c >= '0' && c <= '9' || c == '-' || c == '.'
		if !isLetter && (i == 0 || !mayFollow) {
			return text[:i], text[i:]
		}
	}
	return text, nil
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// trimSpace removes what XML takes for space, which is less than Unicode does.
func trimSpace(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return trimSpaceAfter(text)
}

func trimSpaceAfter(text []byte) []byte {
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// decode replaces the references in text, and notes the first bare '&' in the token.
func (s *scanner) decode(raw []byte) ([]byte, error) {
	if bytes.IndexByte(raw, '&') < 0 {
		return raw, nil
	}
	start, bare := len(s.decoded), 0
	for {
		before, after, found := bytes.Cut(raw, []byte("&"))
		s.decoded = append(s.decoded, before...)
		if !found {
			return s.decoded[start:], nil
		}
		r, size := readReference(after)
		if size == 0 {
			bare++
			s.noteBareAmpersand(after)
		}
		if bare > MaxLoc {
			return nil, syntaxProblem(s.token.line, "one text holds thousands of bare &: write &amp;")
		}
		s.decoded, raw = utf8.AppendRune(s.decoded, r), after[size:]
	}
}

// longestReference is more than any reference needs after its '&'.
const longestReference = 24

func (s *scanner) noteBareAmpersand(after []byte) {
	if s.token.bareAmpersand != "" {
		return
	}
	shown := after[:min(len(after), longestReference)]
	if end := bytes.IndexAny(shown, "&\r\n"); end >= 0 {
		shown = shown[:end]
	}
	s.token.bareAmpersand = "&" + string(shown)
}

// readReference returns the character that the text after an '&' stands for, and
// how many bytes say so. Without a reference, that is '&' and 0.
func readReference(text []byte) (r rune, size int) {
	name, _, closed := bytes.Cut(text[:min(len(text), longestReference)], []byte(";"))
	if !closed {
		return '&', 0
	}
	size = len(name) + 1
	switch string(name) {
	case "amp":
		return '&', size
	case "lt":
		return '<', size
	case "gt":
		return '>', size
	case "quot":
		return '"', size
	case "apos":
		return '\'', size
	}
	digits, isNumber := bytes.CutPrefix(name, []byte("#"))
	digits, isHex := bytes.CutPrefix(digits, []byte("x"))
	base := 10
	if isHex {
		base = 16
	}
	n, err := strconv.ParseUint(string(digits), base, 31)
	if !isNumber || err != nil || !isXMLCharacter(rune(n)) {
		return '&', 0
	}
	return rune(n), size
}
