package canon

import (
	"errors"
	"fmt"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// URL is an absolute web address in raw parts, none of them decoded.
type URL struct {
	// Scheme is "http" or "https".
	Scheme string
	// User is the user information with its closing '@', and nearly always empty.
	User string
	// Host is the host name in ASCII, with its port if there is one.
	Host string
	// Target is the path, which starts with a slash, and the query.
	Target string
}

// String joins the parts.
func (u URL) String() string {
	return u.Scheme + "://" + u.User + u.Host + u.Target
}

// Path returns the target without its query.
func (u URL) Path() string {
	if i := strings.IndexByte(u.Target, '?'); i >= 0 {
		return u.Target[:i]
	}
	return u.Target
}

// Query returns what follows the target's first '?'.
func (u URL) Query() string {
	_, query, _ := strings.Cut(u.Target, "?")
	return query
}

// ErrNotWebURL is wrapped by the error for text that does not start with
// "http://" or "https://".
var ErrNotWebURL = errors.New("does not start with http:// or https://")

// Parse splits an http or https URL into what a client would request. It drops
// surrounding space and the fragment, lower-cases the scheme, writes an
// international host as punycode and an empty path as "/". Nothing else is respelled.
func Parse(s string) (URL, error) {
	p, err := split(s)
	if err != nil {
		return URL{}, err
	}
	if p.name != p.typedName {
		p.Host = p.name + p.colonPort
	}
	if !strings.HasPrefix(p.Target, "/") {
		p.Target = "/" + p.Target
	}
	return p.URL, nil
}

// Normalize returns the URL as [Parse] reads it, respelled by [All].
func Normalize(s string) (string, error) {
	if length := plainURLLength(s); length > 0 {
		return s[:length], nil
	}
	p, err := split(s)
	if err != nil {
		return "", err
	}
	w := writer{src: s, rules: All}
	w.write(p.Scheme)
	w.write("://")
	w.write(p.User)
	w.host(p.Scheme, p.name, p.colonPort)
	w.target(p.Target)
	return w.String(), nil
}

// plainURLLength returns the length of a URL without its fragment, if that is
// certain to need no change, and else 0.
func plainURLLength(s string) int {
	scheme, rest := cutScheme(s)
	nameLength := plainName(rest)
	if scheme == "" || !strings.HasPrefix(s, scheme) || nameLength == 0 {
		return 0
	}
	target, _, _ := strings.Cut(rest[nameLength:], "#")
	if !plainTarget(target) {
		return 0
	}
	return len(s) - len(rest) + nameLength + len(target)
}

// parts is a URL whose Host and Target are still as typed.
type parts struct {
	URL
	typedName, name, colonPort string
}

func split(s string) (p parts, err error) {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	var rest string
	p.Scheme, rest = cutScheme(s)
	if p.Scheme == "" {
		return p, fmt.Errorf("%.200q %w", s, ErrNotWebURL)
	}
	rest, _, _ = strings.Cut(rest, "#")
	if n := plainName(rest); n > 0 && (n == len(rest) || rest[n] == '/') {
		p.Host, p.Target = rest[:n], rest[n:]
		p.typedName, p.name = p.Host, p.Host
		return p, nil
	}
	end := strings.IndexAny(rest, "/?")
	if end < 0 {
		end = len(rest)
	}
	at := strings.LastIndexByte(rest[:end], '@') + 1
	p.User, p.Host, p.Target = rest[:at], rest[at:end], rest[end:]
	if strings.Contains(p.User, `\`) {
		return p, fmt.Errorf("%.200q: clients disagree on the host of a URL with a backslash before its '@'", s)
	}
	p.typedName, p.colonPort = urlbyte.SplitHostPort(p.Host)
	p.name, err = asciiName(p.typedName)
	if err == nil {
		err = checkHost(p.name, p.colonPort)
	}
	if err != nil {
		return p, fmt.Errorf("%.200q: %w", s, err)
	}
	return p, nil
}

// cutScheme returns the web scheme that s starts with, in lower case, and what
// follows its "://".
func cutScheme(s string) (scheme, rest string) {
	switch {
	case strings.HasPrefix(s, "https://"), len(s) >= 8 && strings.EqualFold(s[:8], "https://"):
		return "https", s[8:]
	case len(s) >= 7 && strings.EqualFold(s[:7], "http://"):
		return "http", s[7:]
	}
	return "", s
}
