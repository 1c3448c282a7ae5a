// Package listed holds the paths of a sitemap or list, and finds the listed
// spelling of a path that is spelt another way.
package listed

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/caddycanonical/caddy-canonical/internal/url/nfc"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Paths is safe for concurrent use once nothing more is added. A nil *Paths lists nothing.
type Paths struct {
	// Pending marks a list that has yet to be fetched. Any path may turn out to be on it.
	Pending bool

	indexNames []string
	// byKey holds the one path that has a key, or "" if several have it.
	byKey map[string]string
	all   map[string]struct{}
}

// New returns an empty list. It takes the usual index names, and the given ones, for their folder.
func New(indexNames []string) *Paths {
	p := &Paths{byKey: map[string]string{}, all: map[string]struct{}{}}
	for _, name := range slices.Concat([]string{"index.html", "index.htm", "index.php", "index"}, indexNames) {
		p.indexNames = append(p.indexNames, string(appendFolded(nil, name)))
	}
	return p
}

// Add lists respelled paths.
func (p *Paths) Add(paths ...string) {
	for _, path := range paths {
		p.add(path)
	}
}

func (p *Paths) add(path string) {
	if _, again := p.all[path]; again {
		return
	}
	p.all[path] = struct{}{}
	key := p.appendKey(nil, path)
	_, taken := p.byKey[string(key)]
	switch {
	case taken:
		p.byKey[string(key)] = ""
	case strings.HasPrefix(path, string(key)):
		p.byKey[path[:len(key)]] = path // the two share their bytes
	default:
		p.byKey[string(key)] = path
	}
}

// Find returns a respelled path itself if it is listed, or else the one listed
// path that differs from it only in case, Unicode form, escaped punctuation,
// trailing slash, index name or ".html". It returns "" if there is none, or more than one.
func (p *Paths) Find(path string) string {
	if p == nil {
		return ""
	}
	if _, isListed := p.all[path]; isListed {
		return path
	}
	var room [512]byte
	return p.byKey[string(p.appendKey(room[:0], path))]
}

// appendKey appends what all those spellings of a path have in common.
func (p *Paths) appendKey(key []byte, path string) []byte {
	key = bytes.TrimRight(appendFolded(key, path), "/")
	lastSlash := bytes.LastIndexByte(key, '/')
	for _, name := range p.indexNames {
		if lastSlash >= 0 && string(key[lastSlash+1:]) == name {
			return key[:lastSlash]
		}
	}
	return bytes.TrimSuffix(key, []byte(".html"))
}

// punctuation holds the marks that some programs escape in a path, and others do not. It
// leaves out those that structure a path: "%2F" is no slash, and "%3B" starts no parameter.
const punctuation = "!$&'()*+,=:@"

// appendFolded appends a path in NFC and lower case, with its punctuation unescaped.
func appendFolded(key []byte, path string) []byte {
	if strings.IndexByte(path, '%') < 0 {
		return urlbyte.AppendLower(key, path)
	}
	path = nfc.Compose(path)
	for i := 0; i < len(path); {
		letter, length := escapedLetter(path[i:])
		mark, next := urlbyte.Next(path, i)
		switch {
		case length > 0:
			key = utf8.AppendRune(key, unicode.ToLower(letter))
			i += length
		case strings.IndexByte(punctuation, mark) >= 0:
			key, i = append(key, mark), next
		default:
			key = append(key, urlbyte.Lower(path[i]))
			i++
		}
	}
	return key
}

// escapedLetter decodes the escapes of one non-ASCII character at the start of
// a path. The length is theirs, or 0 if the path starts with anything else.
func escapedLetter(path string) (letter rune, length int) {
	var room [utf8.UTFMax]byte
	decoded := room[:0]
	for at := 0; at < len(path) && len(decoded) < len(room); at += len("%XX") {
		c, isEscape := urlbyte.Escape(path, at)
		if !isEscape {
			break
		}
		decoded = append(decoded, c)
	}
	letter, size := utf8.DecodeRune(decoded)
	if size < 2 {
		return 0, 0
	}
	return letter, size * len("%XX")
}
