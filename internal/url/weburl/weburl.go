// Package weburl resolves links and compares addresses, on raw bytes.
package weburl

import (
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// Resolve resolves a reference as RFC 3986 section 5.2 does, on raw bytes. It
// reports false when the result is no web URL.
func Resolve(base canon.URL, reference string) (canon.URL, bool) {
	reference, _, _ = strings.Cut(strings.TrimSpace(reference), "#")
	u := base
	switch {
	case HasScheme(reference), strings.HasPrefix(reference, "//"):
		if reference[0] == '/' {
			reference = base.Scheme + ":" + reference
		}
		var err error
		u, err = canon.Parse(reference)
		if err != nil {
			return u, false
		}
	case reference == "":
		return base, true
	case reference[0] == '?':
		u.Target = base.Path() + reference
		return u, true
	case reference[0] == '/':
		u.Target = reference
	default:
		u.Target = Directory(base.Path()) + reference
	}
	u.Target, _ = canon.DotSegments.Target(u.Target)
	return u, true
}

// Directory returns a path up to and including its last slash.
func Directory(path string) string { return path[:strings.LastIndexByte(path, '/')+1] }

// HasScheme reports whether a reference starts with a scheme and its colon.
func HasScheme(reference string) bool {
	for i := range len(reference) {
		switch c := reference[i]; {
		case urlbyte.Lower(c)-'a' < 26:
		case i > 0 && (c-'0' < 10 || c == '+' || c == '-' || c == '.'):
		default:
			return i > 0 && c == ':'
		}
	}
	return false
}

// IsDocumentRelative reports whether a reference depends on its page's directory.
func IsDocumentRelative(reference string) bool {
	reference = strings.TrimSpace(reference)
	return reference != "" && !strings.ContainsAny(reference[:1], `/\?#`) && !HasScheme(reference)
}

// SameSite reports whether two hosts differ at most in spelling, port and a leading "www.".
func SameSite(a, b string) bool {
	return strings.TrimPrefix(HostName(a), "www.") == strings.TrimPrefix(HostName(b), "www.")
}

// HostName returns a host in lower case, without its port or trailing dot.
func HostName(host string) string {
	name, _ := urlbyte.SplitHostPort(host)
	return strings.ToLower(strings.TrimRight(name, "."))
}

// WithTarget returns the URL on the same scheme and host that has another path and query.
func WithTarget(u canon.URL, target string) canon.URL {
	u.Target = target
	return u
}

// Clone copies a URL that may be a small part of a long text, so that keeping it does not keep that text.
func Clone(u canon.URL) canon.URL {
	return canon.URL{Scheme: strings.Clone(u.Scheme), Host: strings.Clone(u.Host), Target: strings.Clone(u.Target)}
}

// Respell applies every spelling rule to a URL.
func Respell(u canon.URL) canon.URL {
	u.Host, _, _ = canon.All.Host(u.Scheme, u.Host)
	u.Target, _ = canon.All.Target(u.Target)
	return u
}

// Stem returns what a URL's path shares with all its shapes: it has no index
// file, ".html", trailing slash or upper case.
func Stem(u canon.URL) string {
	path, _ := canon.All.Target(u.Path())
	path = strings.TrimRight(strings.ToLower(path), "/")
	for _, ending := range []string{".html", ".htm", "/index.php", "/index"} {
		path = strings.TrimSuffix(path, ending)
	}
	return path
}

// SplitAbsolute returns the host and the origin form of an absolute-form
// target. Both are empty for any other.
func SplitAbsolute(absolute string) (host, target string) {
	_, rest, ok := strings.Cut(absolute, "://")
	if !ok {
		return "", ""
	}
	end := strings.IndexAny(rest+"/", "/?")
	host, target = rest[:end], rest[end:]
	if !strings.HasPrefix(target, "/") {
		target = "/" + target
	}
	return host, target
}
