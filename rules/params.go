package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/match"
)

// paramRule is one rule that edits a query.
type paramRule struct {
	rule Set
	// picks reports whether the rule may act on a pair. Where it is nil, the rule
	// acts only where a name fails to sort after the one before it.
	picks func(b *block, pair, name string) bool
	// starts, if set, returns a filter that takes every name which picks can.
	starts func(b *block) match.Starts
	// edit applies the rule, and reports whether it changed anything. Where it is
	// nil, the rule removes the pairs that it picks.
	edit func(q *query) bool
}

// paramRules holds the rules in the order in which they apply. Both the quick
// test and the edit read it, so a new rule is one more row.
var paramRules = [...]paramRule{
	{rule: RepairLinks, picks: startsWithAmp, edit: (*query).repairAmpersands},
	{rule: IgnoreParams, picks: isIgnored, starts: ignoredStarts, edit: (*query).removeIgnored},
	{rule: DropParams, picks: isDropped, starts: droppedStarts},
	{rule: KeepParams, picks: isNotKept},
	{rule: DuplicateParams, edit: (*query).removeDuplicates},
	{rule: DropEmpty, picks: isEmptyValue},
	{rule: DropDefaults, picks: isDefault, edit: (*query).removeDefaults},
	{rule: SortParams, edit: (*query).sort},
}

// queryRules holds the rules of paramRules.
const queryRules = params | RepairLinks

func startsWithAmp(_ *block, pair, _ string) bool { return len(withoutAmp(pair)) < len(pair) }
func isIgnored(b *block, _, name string) bool     { return b.ignore.Has(name) }
func isDropped(b *block, _, name string) bool     { return b.drop.Has(name) }
func isNotKept(b *block, _, name string) bool     { return !b.keep.Has(name) }

func ignoredStarts(b *block) match.Starts { return b.ignore.Starts() }
func droppedStarts(b *block) match.Starts { return b.drop.Starts() }

func isEmptyValue(b *block, pair, name string) bool {
	return len(pair) == len(name)+len("=") && b.dropEmpty.Has(name)
}

func isDefault(b *block, pair, name string) bool { return b.defaultIndex(pair, name) >= 0 }

// defaultIndex returns the pair's place among those of drop_defaults, or -1.
func (b *block) defaultIndex(pair, name string) int {
	if len(pair) == len(name) {
		return -1 // a bare key has no value
	}
	return slices.IndexFunc(b.defaults, func(d defaultPair) bool {
		return sameName(d.name, name) && compareDecoded(d.value, pair[len(name)+1:]) == 0
	})
}

// paramPlan is what the table comes to for one block.
type paramPlan struct {
	rows       []*paramRule // those that are on
	orderRules Set          // those that pick no single pair
	starts     match.Starts // takes every name that any other may pick
}

func (b *block) planParams() (plan paramPlan) {
	for i, row := range paramRules {
		if b.rules&row.rule == 0 {
			continue
		}
		plan.rows = append(plan.rows, &paramRules[i])
		switch {
		case row.picks == nil:
			plan.orderRules |= row.rule
		case row.starts == nil:
			plan.starts = match.AllStarts()
		default:
			plan.starts.Add(row.starts(b))
		}
	}
	return plan
}

// leavesQuery is the quick test for a query without empty pairs. If it reports
// true, the rules in on change nothing.
func (b *block) leavesQuery(query string, on Set) bool {
	previousName := ""
	for first, more := true, true; more; first = false {
		var pair string
		pair, query, more = match.NextPair(query)
		name := match.Name(pair)
		if b.params.starts.Has(name) && b.picksPair(pair, name, on) {
			return false
		}
		// Names that rise are in order, and none is repeated.
		if !first && on&b.params.orderRules != 0 && compareBaseNames(previousName, name) >= 0 {
			return false
		}
		previousName = name
	}
	return true
}

func (b *block) picksPair(pair, name string, on Set) bool {
	for _, row := range b.params.rows {
		if on&row.rule != 0 && row.picks != nil && row.picks(b, pair, name) {
			return true
		}
	}
	return false
}

// repairAmpersands repairs the first pair too, since a later rule may put another before it.
func (q *query) repairAmpersands() bool {
	changed := false
	for i, p := range q.pairs {
		if repaired := withoutAmp(p.raw); len(repaired) < len(p.raw) {
			q.pairs[i] = q.newPair(repaired)
			q.pairs[i].gone = repaired == ""
			changed = true
		}
	}
	q.sweep()
	return changed
}

func (q *query) removeIgnored() bool {
	for i, p := range q.pairs {
		q.pairs[i].gone = p.pinned && p.raw != ""
	}
	return q.sweep()
}

func (q *query) removePicked(row *paramRule) bool {
	for i, p := range q.pairs {
		q.pairs[i].gone = !p.pinned && row.picks(q.block, p.raw, p.name())
	}
	return q.sweep()
}

func (q *query) removeDuplicates() bool {
	byName := q.movable()
	slices.SortFunc(byName, func(a, b pair) int {
		return cmp.Or(compareDecoded(a.name(), b.name()), cmp.Compare(a.index, b.index))
	})
	for i := 1; i < len(byName); i++ {
		earlier, later := byName[i-1], byName[i]
		if compareDecoded(earlier.name(), later.name()) != 0 || isArray(later.name()) {
			continue
		}
		if q.block.keepLast {
			q.pairs[earlier.index].gone = true
		} else {
			q.pairs[later.index].gone = true
		}
	}
	return q.sweep()
}

// removeDefaults spares a name that occurs again: without the first pair of
// "page=1&page=2", an origin that reads the first would get another page.
func (q *query) removeDefaults() bool {
	for _, d := range q.block.defaults {
		occurrences, last := 0, 0
		for i, p := range q.pairs {
			if sameName(d.name, p.name()) {
				occurrences, last = occurrences+1, i
			}
		}
		if occurrences == 1 {
			p := &q.pairs[last]
			p.gone = !p.pinned && q.block.defaultIndex(p.raw, p.name()) >= 0
		}
	}
	return q.sweep()
}

// sort orders by the name up to its first '[', so that "x[1]" and "x[0]" stay
// as they came: PHP and Rails build arrays in that order.
func (q *query) sort() bool {
	byBaseName := func(a, b pair) int {
		return cmp.Or(compareBaseNames(a.name(), b.name()), cmp.Compare(a.index, b.index))
	}
	sorted := q.movable()
	if slices.IsSortedFunc(sorted, byBaseName) {
		return false
	}
	slices.SortFunc(sorted, byBaseName)
	for i, p := range q.pairs {
		if !p.pinned {
			q.pairs[i], sorted = sorted[0], sorted[1:]
		}
	}
	return true
}

// holdsOrderedNames reports whether a query has names that sort_params keeps in
// their order though they differ, as "x[1]" and "x[0]" do.
func holdsOrderedNames(query string) bool {
	var names []string
	if strings.ContainsAny(query, "[%") {
		for pair := range strings.SplitSeq(query, "&") {
			names = append(names, match.Name(pair))
		}
	}
	slices.SortFunc(names, compareBaseNames)
	for i := 1; i < len(names); i++ {
		if compareBaseNames(names[i-1], names[i]) == 0 && compareDecoded(names[i-1], names[i]) != 0 {
			return true
		}
	}
	return false
}
