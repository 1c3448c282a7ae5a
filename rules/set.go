// Package rules compiles a site's URL policy and decides what to do with a request.
//
// A [Config] becomes an immutable [Policy] through [Compile]. The server and
// every command use the same [Policy.Decide], whose [Decision] names the rules
// that fired.
package rules

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// Set is a set of rules. A rule has one name in configuration, logs, metrics and commands.
type Set uint32

// The spelling rules, which package canon describes.
const (
	HostCase     = Set(canon.HostCase)
	HostDot      = Set(canon.HostDot)
	DefaultPort  = Set(canon.DefaultPort)
	Unreserved   = Set(canon.Unreserved)
	HexCase      = Set(canon.HexCase)
	Escape       = Set(canon.Escape)
	MergeSlashes = Set(canon.MergeSlashes)
	DotSegments  = Set(canon.DotSegments)
	EmptyQuery   = Set(canon.EmptyQuery)
)

// The rules that a [Config] declares, each in the field of the same name.
const (
	Scheme Set = EmptyQuery << (iota + 1)
	Host
	WWW
	EncodedSlash
	LowercasePath
	StripIndex
	StripExtension
	TrailingSlash
	IgnoreParams
	DropParams
	KeepParams
	DuplicateParams
	SortParams
	Guard
)

// Groups of rules.
const (
	// Spelling holds the rules that are on by default.
	Spelling = Set(canon.All)
	// Shape holds the rules that move a path to one the origin may not serve.
	Shape = LowercasePath | StripIndex | StripExtension | TrailingSlash

	params       = IgnoreParams | DropParams | KeepParams | DuplicateParams | SortParams
	hostSpelling = HostCase | HostDot | DefaultPort
	pathSpelling = Unreserved | HexCase | Escape | MergeSlashes | DotSegments
)

var names = []string{
	"host_case", "host_dot", "default_port", "unreserved", "hex_case", "escape",
	"merge_slashes", "dot_segments", "empty_query",
	"scheme", "host", "www", "encoded_slash",
	"lowercase_path", "strip_index", "strip_extension", "trailing_slash",
	"ignore_params", "drop_params", "keep_params", "duplicate_params", "sort_params",
	"guard",
}

// named returns the rule of that name, or the empty set.
func named(name string) Set {
	if i := slices.Index(names, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Each yields the rules of the set one at a time.
func (s Set) Each() iter.Seq[Set] {
	return func(yield func(Set) bool) {
		rest := s & (1<<len(names) - 1)
		for rest != 0 && yield(rest&-rest) {
			rest &= rest - 1
		}
	}
}

// Names returns the names of the rules in the set. The slice is never nil.
func (s Set) Names() []string {
	list := make([]string, 0, bits.OnesCount32(uint32(s)))
	for rule := range s.Each() {
		list = append(list, names[bits.TrailingZeros32(uint32(rule))])
	}
	return list
}

// String returns the names, separated by commas.
func (s Set) String() string { return strings.Join(s.Names(), ",") }

// when returns s if the condition holds, else the empty set.
func (s Set) when(condition bool) Set {
	if condition {
		return s
	}
	return 0
}
