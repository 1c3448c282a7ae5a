package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
	"github.com/caddycanonical/caddy-canonical/internal/url/urlbyte"
)

// pair is one piece of a query, split on '&' alone and never re-encoded.
type pair struct {
	raw     string
	nameLen int32
	index   int32 // its place in the query, set by movable
	pinned  bool  // it is empty or ignored, so no other rule moves or removes it
	gone    bool  // the next sweep removes it
}

func (p *pair) name() string { return p.raw[:p.nameLen] }

// query is a query while rules edit it.
type query struct {
	block      *block
	pinIgnored bool
	pairs      []pair
	scratch    []pair
}

var queries = sync.Pool{New: func() any { return new(query) }}

// editQuery applies the parameter rules in on, and returns those that fired.
// With pinIgnored, the names of ignore_params are spared by the other rules.
func (b *block) editQuery(text string, on Set, pinIgnored bool) (string, Set) {
	q := queries.Get().(*query)
	q.block, q.pinIgnored = b, pinIgnored && b.rules&IgnoreParams != 0
	for raw := range strings.SplitSeq(text, "&") {
		q.pairs = append(q.pairs, q.newPair(raw))
	}
	var fired Set
	for _, row := range b.params.rows {
		switch {
		case on&row.rule == 0:
		case row.edit == nil:
			fired |= row.rule.when(q.removePicked(row))
		default:
			fired |= row.rule.when(row.edit(q))
		}
	}
	if fired != 0 {
		text = q.join(len(text))
	}
	clear(q.pairs)
	clear(q.scratch)
	*q = query{pairs: q.pairs[:0], scratch: q.scratch[:0]}
	queries.Put(q)
	return text, fired
}

func (q *query) newPair(raw string) pair {
	name := match.Name(raw)
	return pair{raw: raw, nameLen: int32(len(name)), pinned: raw == "" || q.pinIgnored && q.block.ignore.Has(name)}
}

// sweep removes the pairs that are marked as gone, and reports whether any was.
func (q *query) sweep() bool {
	before := len(q.pairs)
	q.pairs = slices.DeleteFunc(q.pairs, func(p pair) bool { return p.gone })
	return len(q.pairs) < before
}

// movable returns copies of the pairs that are not pinned, each with its index.
func (q *query) movable() []pair {
	clear(q.scratch)
	q.scratch = q.scratch[:0]
	for i, p := range q.pairs {
		if !p.pinned {
			p.index = int32(i)
			q.scratch = append(q.scratch, p)
		}
	}
	return q.scratch
}

func (q *query) join(size int) string {
	var text strings.Builder
	for i, p := range q.pairs {
		if i == 0 {
			text.Grow(size)
		} else {
			text.WriteByte('&')
		}
		text.WriteString(p.raw)
	}
	return text.String()
}

// compareDecoded compares two raw names or values as decoded.
func compareDecoded(a, b string) int { return compareUpTo(a, b, endOfText) }

// compareBaseNames compares two raw names as decoded, up to their first '['.
func compareBaseNames(a, b string) int { return compareUpTo(a, b, '[') }

// endOfText sorts before every byte.
const endOfText = -1

// compareUpTo compares two pieces of a query as decoded, each up to the byte stop.
func compareUpTo(a, b string, stop int) int {
	from := 0
	for ; from < min(len(a), len(b)) && isLiteral(a[from]) && isLiteral(b[from]); from++ {
		if a[from] != b[from] {
			return int(a[from]) - int(b[from])
		}
	}
	for i, j := from, from; ; {
		var x, y int
		x, i = nextBefore(a, i, stop)
		y, j = nextBefore(b, j, stop)
		if x != y || x == endOfText {
			return x - y
		}
	}
}

// isLiteral reports whether a byte of a name stands for itself and does not end its base.
func isLiteral(c byte) bool { return c != '%' && c != '+' && c != '[' }

// nextBefore returns the decoded byte at s[i] and the index after it. It returns
// endOfText at the end of s, and for the byte stop.
func nextBefore(s string, i, stop int) (c, after int) {
	if i == len(s) {
		return endOfText, i
	}
	decoded, after := urlbyte.NextInQuery(s, i)
	if int(decoded) == stop {
		return endOfText, i
	}
	return int(decoded), after
}

// sameName reports whether two raw names are equal when decoded, whatever their case.
func sameName(a, b string) bool {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		var x, y byte
		x, i = urlbyte.NextInQuery(a, i)
		y, j = urlbyte.NextInQuery(b, j)
		if urlbyte.Lower(x) != urlbyte.Lower(y) {
			return false
		}
	}
	return i == len(a) && j == len(b)
}

// isArray reports whether a raw name holds "[]".
func isArray(name string) bool {
	var previous byte
	for i := 0; i < len(name); {
		var c byte
		c, i = urlbyte.NextInQuery(name, i)
		if previous == '[' && c == ']' {
			return true
		}
		previous = c
	}
	return false
}
