package redirectssuggest

import "slices"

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
func firstGuess(old *address, before labels, after *site) guess {
	if page := after.byPath[old.path]; page != nil {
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
func titleMatch(old *address, before labels, after *site) *address {
	if before.byTitle[old.title()] == nil {
		return nil
	}
	return after.byTitle[old.title()]
}

// nameMatch returns the only page whose name is an address's, written in another
// way: with its folder, with or without an ID, or as a title.
func nameMatch(old *address, before labels, after *site) *address {
	if page := after.byFlatTail[old.name()]; page != nil {
		return page
	}
	if page := after.onlyNamed(old.flatTail()); page != nil {
		return page
	}
	if page := after.bySlug[old.slug()]; page != nil && before.bySlug[old.slug()] != nil && !numbersDiffer(old.nameWords, page.nameWords) {
		return page
	}
	if page := after.onlyNamed("/" + old.title()); page != nil && before.byTitle[old.title()] != nil {
		return page
	}
	if page := after.byTitle[joinWords(old.nameWords)]; page != nil && len(old.nameWords) > 1 {
		return page
	}
	return nil
}

// chooseNamesake picks among the pages that have an address's name. Those in its
// own section come first, since other sections often hold other versions or
// languages. Then the one that shares the most folders wins, and a tie gives no guess.
func chooseNamesake(old *address, namesakes []*address, after *site) guess {
	rivals := len(after.byName[old.name()])
	if inSection := after.bySectionAndName[old.section+old.name()]; old.section != "" && len(inSection) > 0 {
		namesakes = slices.DeleteFunc(slices.Clone(namesakes), func(page *address) bool { return page.section != old.section })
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
