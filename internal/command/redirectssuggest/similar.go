package redirectssuggest

import (
	"cmp"
	"slices"
)

const (
	// searchBudget is how many pages are looked at for each of an old address's
	// vectors. Its rarest terms come first, so the time does not grow with the site.
	searchBudget = 1500
	// shortlist is how many of those pages are compared in full.
	shortlist = 25
)

// profile holds the vectors by which two addresses are compared.
type profile struct{ letters, name, path, title vector }

// similarity finds the new pages that share words or letters with an old address.
type similarity struct {
	pages          []*address
	words, letters vocabulary
	profiles       map[*address]*profile

	// These are reused from one search to the next.
	sums    []float32 // by page
	touched []int32
}

func newSimilarity(pages []*address) *similarity {
	s := &similarity{pages: pages, profiles: make(map[*address]*profile, len(pages)), sums: make([]float32, len(pages))}
	for _, a := range pages {
		s.words.add(stems(slices.Concat(a.folderWords, a.nameWords, a.titleWords)))
		s.letters.add(trigrams(joinWords(a.nameWords)))
	}
	for _, a := range pages {
		s.profiles[a] = s.profileOf(a)
	}
	return s
}

func (s *similarity) profileOf(a *address) *profile {
	return &profile{
		letters: s.letters.vector(trigrams(joinWords(a.nameWords))),
		name:    s.words.vector(stems(a.nameWords)),
		path:    s.words.vector(stems(slices.Concat(a.folderWords, a.nameWords))),
		title:   s.words.vector(stems(a.titleWords)),
	}
}

// search returns the pages that share the most weight with a profile.
func (s *similarity) search(p *profile) []*address {
	s.addUp(&s.words, p.path)
	s.addUp(&s.words, p.title)
	s.addUp(&s.letters, p.letters)
	best := make([]int32, 0, shortlist+1)
	for _, page := range s.touched {
		if len(best) == shortlist && s.sums[page] <= s.sums[best[shortlist-1]] {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, page, func(a, b int32) int { return cmp.Or(cmp.Compare(s.sums[b], s.sums[a]), cmp.Compare(a, b)) })
		best = slices.Insert(best, at, page)
		best = best[:min(len(best), shortlist)]
	}
	for _, page := range s.touched {
		s.sums[page] = 0
	}
	s.touched = s.touched[:0]
	found := make([]*address, len(best))
	for i, page := range best {
		found[i] = s.pages[page]
	}
	return found
}

// addUp credits each page that has one of a vector's terms, within the budget.
func (s *similarity) addUp(v *vocabulary, terms vector) {
	rarestFirst := slices.Clone(terms)
	slices.SortStableFunc(rarestFirst, func(a, b component) int { return cmp.Compare(b.weight, a.weight) })
	budget := searchBudget
	for _, c := range rarestFirst {
		pages := v.pagesOf[c.term]
		if len(pages) > budget {
			return
		}
		budget -= len(pages)
		for _, page := range pages {
			if s.sums[page] == 0 {
				s.touched = append(s.touched, page)
			}
			s.sums[page] += c.weight * c.weight
		}
	}
}

// likeness says how alike an old address and a new page read, from 0 to 1.
func (s *similarity) likeness(old *address, from *profile, page *address) float32 {
	to := s.profiles[page]
	name := max(cosine(from.letters, to.letters), cosine(from.name, to.name))
	if numbersDiffer(old.nameWords, page.nameWords) {
		name /= 2
	}
	byPath := 0.6*name + 0.4*cosine(from.path, to.path)
	// A name is often made from a title, so one side's title may match the other's name.
	byTitle := max(cosine(from.title, to.title), 0.9*cosine(from.title, to.name), 0.9*cosine(from.name, to.title))
	if numbersDiffer(old.titleWords, page.titleWords) {
		byTitle /= 2
	}
	if len(old.titleWords) == 0 || len(page.titleWords) == 0 {
		return max(byPath, byTitle)
	}
	return 0.8*max(byPath, byTitle) + 0.2*min(byPath, byTitle)
}
