// Package canon splits and respells request targets and absolute URLs.
//
// It works on raw bytes and never changes what a URL means: "%2F", "+", ";",
// bare keys and the order of parameters all survive. Every function returns a
// fixed point, takes time linear in its input, and allocates nothing when the
// input needs no change.
package canon

import "strings"

// Rules is a set of spelling rules.
type Rules uint16

// The spelling rules, in the order in which they apply.
const (
	// HostCase lower-cases the host.
	HostCase Rules = 1 << iota
	// HostDot drops the host's trailing dot.
	HostDot
	// DefaultPort drops an empty port, :80 on http and :443 on https.
	DefaultPort
	// Unreserved decodes escapes of A-Z a-z 0-9 - . _ ~, once (RFC 3986
	// section 6.2.2.2). It makes a segment "." or ".." only beside [DotSegments].
	Unreserved
	// HexCase upper-cases the digits of every other escape.
	HexCase
	// Escape escapes controls, space, non-ASCII and " # < >, and in a path also
	// \ ^ ` { | } and a '%' that starts no escape.
	Escape
	// MergeSlashes turns "//" into "/", up to the first "://". A path that holds
	// a dot segment is merged throughout.
	MergeSlashes
	// DotSegments resolves "." and ".." (RFC 3986 section 5.2.4).
	DotSegments
	// EmptyQuery drops empty pairs and a bare "?".
	EmptyQuery

	// All holds every spelling rule.
	All = HostCase | HostDot | DefaultPort | Unreserved | HexCase | Escape | MergeSlashes | DotSegments | EmptyQuery
)

// Target respells a request target, which is a path and an optional query. It
// also returns the rules that changed it. A target that does not start with a
// slash, such as "*", is returned as it is.
func (r Rules) Target(target string) (string, Rules) {
	if plainTarget(target) || !strings.HasPrefix(target, "/") {
		return target, 0
	}
	w := writer{src: target, rules: r}
	w.target(target)
	return w.String(), w.fired
}

// target writes a path and an optional query. An empty path is written as "/".
func (w *writer) target(target string) {
	path, query, hasQuery := strings.Cut(target, "?")
	if path == "" {
		path = "/"
	}
	w.path(path)
	if hasQuery {
		w.query(query)
	}
}
