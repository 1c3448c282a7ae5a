package rules

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// pair is one piece of a query, split on '&' alone and never re-encoded.
type pair struct {
	raw            string
	nameLen, index int32
	pinned, gone   bool // a pinned pair is empty or ignored: no later rule touches it
}

func (p *pair) name() string { return p.raw[:p.nameLen] }

const stackPairs = 8

var longQueries = sync.Pool{New: func() any { return new([]pair) }}

// editQuery applies the parameter rules in on, and returns those that fired.
func (b *block) editQuery(query string, on Set, pinIgnored bool) (string, Set) {
	pinIgnored = pinIgnored && b.rules&IgnoreParams != 0
	if on &= b.rules & params; on == 0 {
		return query, 0
	}
	n := strings.Count(query, "&") + 1
	if n <= stackPairs {
		var room [2 * stackPairs]pair
		return b.editPairs(query, on, pinIgnored, room[:2*n])
	}
	room := longQueries.Get().(*[]pair)
	defer longQueries.Put(room)
	*room = slices.Grow((*room)[:0], 2*n)[:2*n]
	defer clear(*room)
	return b.editPairs(query, on, pinIgnored, *room)
}

// editPairs does the work of editQuery in room, which holds every pair twice.
func (b *block) editPairs(query string, on Set, pinIgnored bool, room []pair) (string, Set) {
	var fired Set
	// slots is the query's order; free holds the pairs that may be moved.
	slots, free := room[:0:len(room)/2], room[len(room)/2:][:0]
	for rest, more := query, true; more; {
		var raw string
		raw, rest, more = match.NextPair(rest)
		name := match.Name(raw)
		p := pair{raw: raw, nameLen: int32(len(name)), index: int32(len(slots))}
		var removedBy Set
		switch {
		case raw == "":
			p.pinned = true
		case pinIgnored && b.ignore.Has(name):
			p.pinned, removedBy = true, on&IgnoreParams
		case on&DropParams != 0 && b.drop.Has(name):
			removedBy = DropParams
		case on&KeepParams != 0 && !b.keep.Has(name):
			removedBy = KeepParams
		}
		if fired |= removedBy; removedBy != 0 {
			continue
		}
		if slots = append(slots, p); !p.pinned {
			free = append(free, p)
		}
	}
	if on&DuplicateParams != 0 && len(free) > 1 {
		kept := dropDuplicates(slots, free, b.keepLast)
		fired |= DuplicateParams.when(len(kept) < len(free))
		free = kept
	}
	if on&SortParams != 0 && !slices.IsSortedFunc(free, byBaseName) {
		slices.SortFunc(free, byBaseName)
		fired |= SortParams
	}
	if fired == 0 {
		return query, 0
	}
	return join(slots, free, len(query)), fired
}

// dropDuplicates marks the slots of repeated names as gone, and returns the
// pairs that remain in their first order.
func dropDuplicates(slots, free []pair, keepLast bool) []pair {
	slices.SortFunc(free, func(a, b pair) int {
		return cmp.Or(compareNames(a.name(), b.name(), false), cmp.Compare(a.index, b.index))
	})
	for i := 1; i < len(free); i++ {
		if name := free[i].name(); compareNames(free[i-1].name(), name, false) == 0 && !isArray(name) {
			loser := free[i]
			if keepLast {
				loser = free[i-1]
			}
			slots[loser.index].gone = true
		}
	}
	free = free[:0]
	for _, p := range slots {
		if !p.pinned && !p.gone {
			free = append(free, p)
		}
	}
	return free
}

// join writes the pinned pairs in their slots, and the free ones in the others.
func join(slots, free []pair, size int) string {
	var query strings.Builder
	first := true
	for _, p := range slots {
		if p.gone {
			continue
		}
		if !p.pinned {
			p, free = free[0], free[1:]
		}
		if first {
			query.Grow(size)
		} else {
			query.WriteByte('&')
		}
		first = false
		query.WriteString(p.raw)
	}
	return query.String()
}

// byBaseName orders by the name up to its first '[', so that "x[1]" and "x[0]"
// stay as they came: PHP and Rails build arrays in that order.
func byBaseName(a, b pair) int {
	if order := compareNames(a.name(), b.name(), true); order != 0 {
		return order
	}
	return cmp.Compare(a.index, b.index)
}

// compareNames compares two raw names as decoded.
func compareNames(a, b string, toBracket bool) int {
	from := 0
	for ; from < min(len(a), len(b)) && literal(a[from]) && literal(b[from]); from++ {
		if a[from] != b[from] {
			return int(a[from]) - int(b[from])
		}
	}
	next := func(s string, i int) (int, int) {
		if i == len(s) {
			return -1, i
		}
		c, after := urlbyte.NextInQuery(s, i)
		if toBracket && c == '[' {
			return -1, i
		}
		return int(c), after
	}
	for i, j := from, from; ; {
		var x, y int
		x, i = next(a, i)
		y, j = next(b, j)
		if x != y || x < 0 {
			return x - y
		}
	}
}

// literal reports whether a byte of a name stands for itself and does not end its base.
func literal(c byte) bool { return c != '%' && c != '+' && c != '[' }

// isArray reports whether a raw name holds "[]".
func isArray(name string) bool {
	var previous, c byte
	for i := 0; i < len(name); previous = c {
		if c, i = urlbyte.NextInQuery(name, i); previous == '[' && c == ']' {
			return true
		}
	}
	return false
}
