package learn

import (
	"maps"
	"slices"
)

// How many siblings it takes to make a variable of them.
const (
	manySlugs     = 3  // that read as titles
	manyAlike     = 6  // that are all pages, or have the same names under them
	manyOfAnyKind = 24 // whatever they are
	manyAtTheRoot = 30 // that are alike, and none of them a one-off
)

func (n *node) sortedKeys() []string { return slices.Sorted(maps.Keys(n.children)) }

// absorb adds a copy of another node's paths to this one's.
func (n *node) absorb(other *node) {
	n.here.add(other.here)
	n.beyond.add(other.beyond)
	n.weight += other.weight
	n.named = n.named || other.named
	n.trap = n.trap || other.trap
	for _, key := range other.sortedKeys() {
		if n.children[key] == nil {
			n.adopt(key, &node{})
		}
		n.children[key].absorb(other.children[key])
	}
}

// fold merges the children that are values of a variable, from the top down.
func (n *node) fold(isRoot bool) {
	for _, name := range n.values(isRoot) {
		if n.children[variableKey] == nil {
			n.adopt(variableKey, &node{})
		}
		variable := n.children[variableKey]
		variable.absorb(n.children[name])
		variable.named = variable.named || !isID(name)
		delete(n.children, name)
	}
	// A page beside a variable needs no route of its own.
	if variable := n.children[variableKey]; variable != nil && variable.here.weight >= enough {
		for _, key := range n.sortedKeys() {
			if page := n.children[key]; page != variable && !page.trap && page.here.weight > 0 {
				variable.here.add(page.here)
				variable.named = true
				page.here = tally{}
			}
		}
	}
	for _, child := range n.children {
		child.fold(false)
	}
}

// values returns the names of the children that are values of a variable.
func (n *node) values(isRoot bool) []string {
	names := slices.DeleteFunc(n.sortedKeys(), func(key string) bool {
		child := n.children[key]
		return key == variableKey || key == handleKey || child.trap || child.weight < enough && (isRoot || isScript(key))
	})
	parents := map[string]int{} // by a grandchild's name, how many children have it
	for _, name := range names {
		for key := range n.children[name].children {
			parents[key]++
		}
	}
	var alike, slugs []string
	for _, name := range names {
		if n.children[name].resemblesSiblings(parents) {
			alike = append(alike, name)
		}
		if isSlug(name) {
			slugs = append(slugs, name)
		}
	}
	switch {
	case isRoot && len(alike) >= manyAtTheRoot:
		return alike
	case isRoot:
		return nil
	case len(names) >= manyOfAnyKind:
		return names
	case len(alike) >= manyAlike:
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(alike, slugs))))
	case len(slugs) >= manySlugs:
		return slugs
	}
	return nil
}

// resemblesSiblings reports whether a node is a page, or has a name under it that two of its siblings have too.
func (n *node) resemblesSiblings(parents map[string]int) bool {
	for key := range n.children {
		if key != variableKey && parents[key] >= 3 {
			return true
		}
	}
	return len(n.children) == 0
}
