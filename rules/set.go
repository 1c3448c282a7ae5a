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
//
// Its 32 bits are part of the API, and one is free. A 33rd rule therefore cannot
// widen the type. It would get a bit in a second set type, with a field of that
// type beside each field of this one, as in Decision.MoreRules and Request.SkipMore.
// The last bit of Set is kept for that day: it will mean "a rule of the second set",
// so that a caller who knows only Set still sees that a rule fired, and can skip it.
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

// The rules that a [Config] declares, each in the field of the same name. A
// rule's value never changes.
const (
	Scheme          Set = 1 << 9
	Host            Set = 1 << 10
	WWW             Set = 1 << 11
	EncodedSlash    Set = 1 << 12
	LowercasePath   Set = 1 << 13
	StripIndex      Set = 1 << 14
	StripExtension  Set = 1 << 15
	TrailingSlash   Set = 1 << 16
	IgnoreParams    Set = 1 << 17
	DropParams      Set = 1 << 18
	KeepParams      Set = 1 << 19
	DuplicateParams Set = 1 << 20
	SortParams      Set = 1 << 21
	Guard           Set = 1 << 22
	Redirects       Set = 1 << 23
	ListedForm      Set = 1 << 24
	UnicodeNFC      Set = 1 << 25
	StripScript     Set = 1 << 26
	RepairLinks     Set = 1 << 27
	FollowCanonical Set = 1 << 28
	DropDefaults    Set = 1 << 29
	DropEmpty       Set = 1 << 30
)

// Groups of rules.
const (
	// Spelling holds the rules that are on by default.
	Spelling = Set(canon.All)
	// Shape holds the four basic rules that move a path to one the origin may not
	// serve. Skipping all four skips every move of [Reshaping].
	Shape = LowercasePath | StripIndex | StripExtension | TrailingSlash
	// Reshaping holds every rule that moves a path to one the origin may not
	// serve. To keep a path's shape, skip [Shape] and not this: [RepairLinks] then
	// still repairs the query, which needs no proof.
	Reshaping = Shape | ListedForm | UnicodeNFC | StripScript | RepairLinks | FollowCanonical

	params       = IgnoreParams | DropParams | KeepParams | DuplicateParams | SortParams | DropDefaults | DropEmpty
	perPath      = Reshaping | params | Redirects // what a path block can turn on and off
	hostSpelling = HostCase | HostDot | DefaultPort
	pathSpelling = Unreserved | HexCase | Escape | MergeSlashes | DotSegments
)

// names holds each rule's name at the position of its bit.
var names = []string{
	"host_case", "host_dot", "default_port", "unreserved", "hex_case", "escape",
	"merge_slashes", "dot_segments", "empty_query",
	"scheme", "host", "www", "encoded_slash",
	"lowercase_path", "strip_index", "strip_extension", "trailing_slash",
	"ignore_params", "drop_params", "keep_params", "duplicate_params", "sort_params",
	"guard",
	"redirects", "listed_form", "unicode_nfc", "strip_script", "repair_links", "follow_canonical",
	"drop_defaults", "drop_empty",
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
