package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// maxName bounds a listed name, so that a request's name can be folded on the stack.
const maxName = 127

// Names is a list of query parameter names, matched decoded and without regard
// to ASCII case. The zero value matches nothing.
type Names struct {
	typed    []string // presets expanded, case kept
	exact    map[string]bool
	prefixes []string
	starts   Starts // spares most names the map
}

// ParseNames reads names, prefixes such as "utm_*" and presets such as "preset:tracking".
func ParseNames(list []string) (Names, error) {
	if len(list) == 1 && list[0] == "preset:tracking" {
		return *Tracking(), nil
	}
	return newNames(list)
}

func newNames(list []string) (Names, error) {
	n := Names{exact: map[string]bool{}}
	for _, entry := range list {
		name, isPreset := strings.CutPrefix(entry, "preset:")
		switch {
		case !isPreset:
			n.typed = append(n.typed, entry)
		case presets[name] != nil:
			n.typed = append(n.typed, presets[name]...)
		default:
			return Names{}, fmt.Errorf("unknown preset %q: write preset:tracking or preset:session", entry)
		}
	}
	for _, entry := range n.typed {
		name, isPrefix := strings.CutSuffix(entry, "*")
		switch {
		case entry == "" || len(name) > maxName:
			return Names{}, fmt.Errorf("parameter name %q must have 1 to %d bytes", entry, maxName)
		case strings.Contains(name, "*"):
			return Names{}, fmt.Errorf("parameter name %q: * may only end a name, as in utm_*", entry)
		case strings.ContainsAny(name, "=&,?"):
			return Names{}, fmt.Errorf("parameter name %q: give bare names separated by spaces, as in ref utm_*", entry)
		}
		folded := string(fold(nil, name))
		if isPrefix {
			n.prefixes = append(n.prefixes, folded)
		} else {
			n.exact[folded] = true
		}
		n.starts.mark(name, isPrefix, len(folded))
	}
	return n, nil
}

// MustNames is [ParseNames] for a list that is part of the program.
func MustNames(list ...string) Names {
	n, err := ParseNames(list)
	if err != nil {
		panic(err)
	}
	return n
}

// fold appends the decoded, lower-cased name, cut one byte past maxName.
func fold(dst []byte, raw string) []byte {
	for i := 0; i < len(raw) && len(dst) <= maxName; {
		var c byte
		c, i = urlbyte.NextInQuery(raw, i)
		dst = append(dst, urlbyte.Lower(c))
	}
	return dst
}

// Empty reports whether the list has no entry.
func (n *Names) Empty() bool { return len(n.typed) == 0 }

// Has reports whether the list holds the name, given as it stands in a query.
func (n *Names) Has(raw string) bool { return n.starts.Has(raw) && n.lookUp(raw) }

// Starts returns how the listed names start.
func (n *Names) Starts() Starts { return n.starts }

func (n *Names) lookUp(raw string) bool {
	var buf [maxName + 1]byte
	name := fold(buf[:0], raw)
	for _, prefix := range n.prefixes {
		if len(name) >= len(prefix) && string(name[:len(prefix)]) == prefix {
			return true
		}
	}
	return n.exact[string(name)]
}

// Count returns how many pairs of the query have a listed name.
func (n *Names) Count(query string) int {
	count := 0
	for query != "" {
		var pair string
		pair, query, _ = NextPair(query)
		if pair != "" && n.Has(Name(pair)) {
			count++
		}
	}
	return count
}

// Spelled returns the listed names one by one, decoded, for a reader that knows
// no prefixes. A prefix stands for its well-known members, if it has any.
func (n *Names) Spelled() []string {
	var names []string
	for _, entry := range n.typed {
		if !strings.HasSuffix(entry, "*") {
			names = append(names, urlbyte.Decode(entry))
		}
	}
	for _, name := range campaignNames {
		if n.Has(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NextPair cuts the first pair off a query.
func NextPair(query string) (pair, rest string, more bool) {
	if i := strings.IndexByte(query, '&'); i >= 0 {
		return query[:i], query[i+1:], true
	}
	return query, "", false
}

// Name returns the raw name of a query pair. Names are short, so a loop beats a search.
func Name(pair string) string {
	for i := range len(pair) {
		if pair[i] == '=' {
			return pair[:i]
		}
	}
	return pair
}
