package redirectssuggest

import (
	"slices"
	"strings"
)

// index holds pages by some key.
type index map[string][]*address

func (x index) add(key string, a *address) {
	if key != "" {
		x[key] = append(x[key], a)
	}
}

// only returns the page with a key, if there is just one.
func (x index) only(key string) *address {
	if len(x[key]) != 1 {
		return nil
	}
	return x[key][0]
}

// maxNamesakes is the most pages of one name that are compared with each other.
const maxNamesakes = 50

// site holds the pages of one side of a move, by what may identify them.
type site struct {
	pages                           []*address
	byPath, byName, bySlug, byTitle index
	// byTail has the last two segments as its key, and byFlatTail the same as one name.
	byTail, byFlatTail index
	bySectionAndName   index
	// folders marks each folder that holds pages, and each section.
	folders map[string]bool
	// namesWith counts the pages whose name has a word, by section and the word's stem.
	namesWith map[string]int
}

func newSite(pages []*address) *site {
	s := &site{pages: pages, byPath: index{}, byName: index{}, bySlug: index{}, byTitle: index{}, byTail: index{}, byFlatTail: index{}, bySectionAndName: index{}}
	s.folders, s.namesWith = map[string]bool{}, map[string]int{}
	for _, a := range pages {
		for _, word := range a.nameWords {
			s.namesWith[a.section()+"/"+stem(word)]++
		}
		path := joinPath(a.segments)
		s.byPath[path] = append(s.byPath[path], a) // the home page's key is empty
		s.byName.add(a.name(), a)
		s.bySlug.add(a.slug(), a)
		s.byTitle.add(a.title(), a)
		if len(a.segments) > 1 {
			s.folders[a.section()], s.folders[joinPath(a.folders())] = true, true
			s.byTail.add(joinPath(a.tail(2)), a)
			s.byFlatTail.add(a.flatTail(), a)
			s.bySectionAndName.add(a.section()+a.name(), a)
		}
	}
	return s
}

// flatTail writes the last two segments as one name, so that /strings/trim can be told from /strings.trim.
func (a *address) flatTail() string { return "/" + strings.Join(a.tail(2), "") }

// namesakes returns the pages that have an address's name. Of a name that many
// have, it returns those that share its section or its folder too.
func (s *site) namesakes(a *address) []*address {
	if all := s.byName[a.name()]; len(all) <= maxNamesakes {
		return all
	}
	var some []*address
	for _, group := range [][]*address{s.bySectionAndName[a.section()+a.name()], s.byTail[joinPath(a.tail(2))]} {
		for _, page := range group[:min(len(group), maxNamesakes)] {
			if !slices.Contains(some, page) {
				some = append(some, page)
			}
		}
	}
	return some
}

// evidence is why an old address is taken to be a new page, the weakest first.
type evidence int

const (
	noEvidence evidence = iota
	similarWords
	nearestNamesake
	onlyName
	renamedFolder
	sameTitle
	samePath
)

func (e evidence) String() string {
	return [...]string{"", "similar words", "the nearest page of that name", "the only page of that name", "its folder was renamed", "the same title", "the same path, spelled otherwise"}[e]
}

// guess is a page with the evidence for it. The zero value is no guess.
type guess struct {
	page     *address
	evidence evidence
}

// firstGuess pairs an address by itself, before anything is known of its neighbours.
func firstGuess(old *address, before, after *site) guess {
	if page := after.byPath.only(joinPath(old.segments)); page != nil {
		return guess{page, samePath}
	}
	if page := titleMatch(old, before, after); page != nil {
		return guess{page, sameTitle}
	}
	if namesakes := after.namesakes(old); len(namesakes) > 0 {
		return chooseNamesake(old, namesakes, after)
	}
	if page := nameMatch(old, before, after); page != nil {
		return guess{page, onlyName}
	}
	return guess{}
}

// titleMatch returns the page with an address's title, if each site has that title once.
func titleMatch(old *address, before, after *site) *address {
	if before.byTitle.only(old.title()) == nil {
		return nil
	}
	return after.byTitle.only(old.title())
}

// nameMatch returns the only page whose name is an address's, written in another
// way: with its folder, with or without an ID, or as a title.
func nameMatch(old *address, before, after *site) *address {
	if page := after.byFlatTail.only(old.name()); page != nil {
		return page
	}
	if page := after.byName.only(old.flatTail()); page != nil {
		return page
	}
	if page := after.bySlug.only(old.slug()); page != nil && before.bySlug.only(old.slug()) != nil && !numbersDiffer(old.nameWords, page.nameWords) {
		return page
	}
	if page := after.byName.only("/" + old.title()); page != nil && before.byTitle.only(old.title()) != nil {
		return page
	}
	if page := after.byTitle.only(joinWords(old.nameWords)); page != nil && len(old.nameWords) > 1 {
		return page
	}
	return nil
}

// chooseNamesake picks among the pages that have an address's name. Those in its
// own section come first, since other sections often hold other versions or
// languages. Then the one that shares the most folders wins, and a tie gives no guess.
func chooseNamesake(old *address, namesakes []*address, after *site) guess {
	rivals := len(after.byName[old.name()])
	if inSection := after.bySectionAndName[old.section()+old.name()]; old.section() != "" && len(inSection) > 0 {
		namesakes = slices.DeleteFunc(slices.Clone(namesakes), func(page *address) bool { return page.section() != old.section() })
		rivals = len(inSection)
	}
	var best *address
	most := -1
	for _, page := range namesakes {
		switch shared := sharedFolders(old, page); {
		case shared > most:
			best, most = page, shared
		case shared == most:
			best = nil
		}
	}
	switch {
	case best == nil:
		return guess{}
	case rivals == 1 && !old.isNumbered():
		return guess{best, onlyName}
	}
	return guess{best, nearestNamesake}
}

func sharedFolders(a, b *address) int {
	shared := 0
	for _, folder := range a.folders() {
		if slices.Contains(b.folders(), folder) {
			shared++
		}
	}
	return shared
}
