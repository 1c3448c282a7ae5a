package canon_test

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// This file is the reference for Rules.Target: one pass a rule, written to be
// obviously right and with no code in common with the fast path.

var (
	escapePattern     = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	unreservedPattern = regexp.MustCompile(`^[A-Za-z0-9._~-]$`)
	slashesPattern    = regexp.MustCompile(`//+`)
)

func slowDecode(s string) string {
	return escapePattern.ReplaceAllStringFunc(s, func(e string) string {
		c, _ := url.PathUnescape(e)
		return c
	})
}

func isDots(segment string) bool { return segment == "." || segment == ".." }

func slowText(s string, r canon.Rules, inPath bool) string {
	unsafe := "\"#<>"
	if inPath {
		unsafe += "\\^`{|}"
	}
	if r&canon.Escape != 0 {
		var out strings.Builder
		for i := range len(s) {
			stray := s[i] == '%' && !escapePattern.MatchString(s[i:min(i+3, len(s))])
			if c := s[i]; c <= ' ' || c >= 0x7f || strings.IndexByte(unsafe, c) >= 0 || inPath && stray {
				fmt.Fprintf(&out, "%%%02X", c)
			} else {
				out.WriteByte(c)
			}
		}
		s = out.String()
	}
	if strings.Contains(escapePattern.ReplaceAllString(s, ""), "%") {
		return s
	}
	return escapePattern.ReplaceAllStringFunc(s, func(e string) string {
		switch c := slowDecode(e); {
		case r&canon.Unreserved != 0 && unreservedPattern.MatchString(c):
			return c
		case r&canon.HexCase != 0:
			return strings.ToUpper(e)
		}
		return e
	})
}

func slowPath(path string, r canon.Rules) string {
	segments := strings.Split(path, "/")
	holdsDots := false
	for i, segment := range segments {
		own := r
		if isDots(slowDecode(segment)) {
			holdsDots = true
			if r&canon.DotSegments == 0 {
				own &^= canon.Unreserved
			}
		}
		segments[i] = slowText(segment, own, true)
	}
	path = strings.Join(segments, "/")
	if r&canon.MergeSlashes != 0 {
		end := strings.Index(path, "://")
		if end < 0 || holdsDots {
			end = len(path)
		}
		path = slashesPattern.ReplaceAllString(path[:end], "/") + path[end:]
	}
	if r&canon.DotSegments != 0 {
		path = slowRemoveDots(path)
	}
	return path
}

// slowRemoveDots follows the steps of RFC 3986 section 5.2.4.
func slowRemoveDots(in string) (out string) {
	for in != "" {
		switch {
		case strings.HasPrefix(in, "/./"), in == "/.":
			in = "/" + in[min(3, len(in)):]
		case strings.HasPrefix(in, "/../"), in == "/..":
			in = "/" + in[min(4, len(in)):]
			out = out[:max(0, strings.LastIndex(out, "/"))]
		default:
			segment, _, _ := strings.Cut(in[1:], "/")
			out, in = out+"/"+segment, in[1+len(segment):]
		}
	}
	return out
}

func slowTarget(target string, r canon.Rules) string {
	path, query, hasQuery := strings.Cut(target, "?")
	path = slowPath(path, r)
	pairs := strings.Split(query, "&")
	if r&canon.EmptyQuery != 0 {
		pairs = slices.DeleteFunc(pairs, func(p string) bool { return p == "" })
	}
	if !hasQuery || len(pairs) == 0 {
		return path
	}
	for i := range pairs {
		pairs[i] = slowText(pairs[i], r, false)
	}
	return path + "?" + strings.Join(pairs, "&")
}
