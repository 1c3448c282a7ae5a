package hreflang

import (
	"iter"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/compact"
)

// Graph holds which pages name which, to find the links that are not returned.
// Each page comes with a P, which says where it stands. The zero value is empty.
type Graph[P any] struct {
	index compact.Index
	texts compact.Texts
	pages compact.List[vertex[P]]
}

type vertex[P any] struct {
	url     compact.Text
	place   P
	added   bool
	targets []int32 // ascending
}

// Add notes a page with the addresses that it names, if any.
func (g *Graph[P]) Add(page canon.URL, place P, targets []canon.URL) {
	v := g.pages.At(g.number(page))
	if !v.added {
		v.added, v.place = true, place
	}
	v.targets = slices.Grow(v.targets, len(targets))
	for _, target := range targets {
		v.targets = append(v.targets, int32(g.number(target)))
	}
	slices.Sort(v.targets)
	v.targets = slices.Compact(v.targets)
}

func (g *Graph[P]) number(u canon.URL) int {
	text := u.String()
	n, known := g.index.Add([]byte(text))
	if !known {
		g.pages.Append(vertex[P]{url: g.texts.Add(text)})
	}
	return n
}

// OneWay is a link from a page to a target that is not known to name it in turn.
type OneWay[P any] struct {
	Page, Target string
	Place        P
	// TargetAdded reports that the target's own links are known.
	TargetAdded bool
}

// OneWays yields the links that are not returned, in the order of their pages.
func (g *Graph[P]) OneWays() iter.Seq[OneWay[P]] {
	return func(yield func(OneWay[P]) bool) {
		for n := range g.pages.Len() {
			page := g.pages.At(n)
			for _, number := range page.targets {
				target := g.pages.At(int(number))
				if _, returned := slices.BinarySearch(target.targets, int32(n)); returned {
					continue
				}
				if !yield(OneWay[P]{g.texts.Get(page.url), g.texts.Get(target.url), page.place, target.added}) {
					return
				}
			}
		}
	}
}
