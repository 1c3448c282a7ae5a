package sitemap

import (
	"bufio"
	"bytes"
	"regexp"
)

// ampersands reports each bare '&' and hands on "&amp;" in its place, so that
// the decoder does not stop at the first of a sitemap's commonest fault.
type ampersands struct {
	*bufio.Reader
	found   func(line int, text string) error
	lines   int
	pending string // the rest of an "&amp;"
	until   string // the end of the comment, CDATA or instruction that is open
}

var reference = regexp.MustCompile(`^(?:lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);`)

var literalSections = [][2]string{{"!--", "-->"}, {"![CDATA[", "]]>"}, {"?", "?>"}}

func (a *ampersands) ReadByte() (byte, error) {
	if a.pending != "" {
		c := a.pending[0]
		a.pending = a.pending[1:]
		return c, nil
	}
	c, err := a.Reader.ReadByte()
	switch {
	case c == '\n':
		a.lines++
	case a.until != "":
		if c == a.until[0] && a.follows(a.until[1:]) {
			a.until = ""
		}
	case c == '<':
		for _, section := range literalSections {
			if a.follows(section[0]) {
				a.until = section[1]
			}
		}
	case c == '&' && !a.follows("amp;"):
		if next, _ := a.Peek(24); !reference.Match(next) {
			if end := bytes.IndexAny(next, "<&\"\r\n"); end >= 0 {
				next = next[:end]
			}
			a.pending, err = "amp;", a.found(a.lines+1, "&"+string(next))
		}
	}
	return c, err
}

func (a *ampersands) follows(text string) bool {
	next, _ := a.Peek(len(text))
	return string(next) == text
}

// Read serves a decoder of another character set.
func (a *ampersands) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if p[n], err = a.ReadByte(); err != nil {
			break
		}
	}
	return n, err
}
