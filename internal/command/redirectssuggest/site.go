package redirectssuggest

import (
	"slices"
	"strings"
)

// unique holds the page that has each key, or nil for a key that several have.
type unique map[string]*address

func (u unique) add(key string, a *address) {
	if _, taken := u[key]; taken {
		a = nil
	}
	u[key] = a
}

// labels holds the pages of one side of a move that a title or a slug identifies.
type labels struct{ byTitle, bySlug unique }

func newLabels(pages []*address) labels {
	l := labels{unique{}, unique{}}
	for _, a := range pages {
		l.byTitle.add(a.title(), a)
		l.bySlug.add(a.slug(), a)
	}
	delete(l.byTitle, "")
	delete(l.bySlug, "")
	return l
}

// site holds the pages of the new site, by what may identify them.
type site struct {
	pages []*address
	labels
	// byFlatTail has the last two segments as its key, written as one name.
	byPath, byFlatTail unique
	// byTail has the last two segments as its key.
	byName, byTail, bySectionAndName map[string][]*address
	// folders marks each folder that holds pages, and each section.
	folders map[string]bool
	// namesWith counts the pages whose name has a word, by section and the word's stem.
	namesWith map[string]int
}

func newSite(pages []*address) *site {
	s := &site{
		pages: pages, labels: newLabels(pages), byPath: unique{}, byFlatTail: unique{}, folders: map[string]bool{}, namesWith: map[string]int{},
		byName: map[string][]*address{}, byTail: map[string][]*address{}, bySectionAndName: map[string][]*address{},
	}
	for _, a := range pages {
		s.byPath.add(a.path, a)
		s.byName[a.name()] = append(s.byName[a.name()], a)
		for _, word := range a.nameWords {
			s.namesWith[a.section+"/"+stem(word)]++
		}
		if a.folder == "" {
			continue
		}
		s.folders[a.section], s.folders[a.folder] = true, true
		s.byFlatTail.add(a.flatTail(), a)
		tail, inSection := a.tail(), a.section+a.name()
		s.byTail[tail] = append(s.byTail[tail], a)
		s.bySectionAndName[inSection] = append(s.bySectionAndName[inSection], a)
	}
	return s
}

// onlyNamed returns the page with a name, if there is just one.
func (s *site) onlyNamed(name string) *address {
	if len(s.byName[name]) != 1 {
		return nil
	}
	return s.byName[name][0]
}

// flatTail writes the last two segments as one name, so that /strings/trim is found for /strings.trim.
func (a *address) flatTail() string { return "/" + strings.ReplaceAll(a.tail(), "/", "") }

// maxNamesakes is the most pages of one name that are compared with each other.
const maxNamesakes = 50

// namesakes returns the pages that have an address's name. Of a name that many
// have, it returns some that share its section or its folder too.
func (s *site) namesakes(a *address) []*address {
	if all := s.byName[a.name()]; len(all) <= maxNamesakes {
		return all
	}
	var some []*address
	for _, group := range [][]*address{s.bySectionAndName[a.section+a.name()], s.byTail[a.tail()]} {
		for _, page := range group[:min(len(group), maxNamesakes)] {
			if !slices.Contains(some, page) {
				some = append(some, page)
			}
		}
	}
	return some
}
