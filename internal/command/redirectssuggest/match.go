package redirectssuggest

import (
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
)

// pairing is an old address that the new site lacks, and what is known of where it went.
type pairing struct {
	old          *address
	guess        guess
	confidence   Confidence
	alternatives []*address
	// isRespelled marks a guess from similar words whose name is nearly the old one, in the expected folder.
	isRespelled bool
}

// matcher pairs old addresses with new pages, in four steps:
//
//  1. Each address gets a first guess from its own path, name or title.
//  2. Those guesses show which folders were renamed, and the renames give better guesses.
//  3. A guess is sure unless something speaks against it.
//  4. Where a guess is weak or lacking, pages are ranked by the words and letters that they share with the address.
type matcher struct {
	before   labels
	after    *site
	pairings []*pairing
	renames  *renames
	// claims holds the evidence of each old address that is guessed to be a page.
	// A page that has stayed where it was claims itself.
	claims map[*address]*claim
	// titlesLast reports that most pages have kept their titles, so that a different one means something.
	titlesLast bool
}

// claim is the best evidence that any old address has for a page, and how many have it.
type claim struct {
	evidence evidence
	count    int
}

// pair returns a pairing for each old address that the new site lacks, in their order.
func pair(before []*inventory.Page, after *inventory.List) []pairing {
	targets := slices.DeleteFunc(slices.Clone(after.Pages), func(p *inventory.Page) bool { return p.NotIndexable })
	if 2*len(targets) < len(after.Pages) {
		targets = after.Pages // a staging site keeps all its pages out of the index
	}
	olds := newAddresses(before)
	first := firstSpellings(olds)
	originals := slices.DeleteFunc(slices.Clone(olds), func(a *address) bool { return first[a] != a || a.NotIndexable && a.URL.Query() != "" })
	m := &matcher{before: newLabels(originals), after: newSite(newAddresses(targets)), claims: map[*address]*claim{}}
	lacking := m.findLacking(olds, after)
	shared := map[*address]*pairing{} // by first spelling
	for _, old := range lacking {
		if shared[first[old]] == nil {
			shared[first[old]] = &pairing{old: first[old], confidence: None}
			m.pairings = append(m.pairings, shared[first[old]])
		}
	}
	m.match()
	all := make([]pairing, len(lacking))
	for i, old := range lacking {
		all[i] = *shared[first[old]]
		all[i].old = old
	}
	return all
}

func (m *matcher) match() {
	for _, p := range m.pairings {
		p.guess = firstGuess(p.old, m.before, m.after)
	}
	m.followRenames()
	m.judge()
	similar := newSimilarity(m.after.pages)
	for _, p := range m.pairings {
		if p.confidence != Sure || p.guess.evidence < renamedFolder {
			m.rank(p, similar)
		}
	}
	m.confirmRespellings()
}

// findLacking returns the old addresses that are no page of the new site, and lets the others claim their page.
func (m *matcher) findLacking(olds []*address, after *inventory.List) (lacking []*address) {
	addressOf := make(map[*inventory.Page]*address, len(m.after.pages))
	for _, a := range m.after.pages {
		addressOf[a.Page] = a
	}
	for _, old := range olds {
		page, exact := after.Find(old.URL)
		stayed := addressOf[page]
		if page == nil || !exact && m.isChosenByQuery(old) {
			lacking = append(lacking, old)
		} else if stayed != nil {
			m.addClaim(guess{stayed, samePath})
		}
	}
	return lacking
}

// isChosenByQuery reports whether an address such as /?p=12 has a title of its
// own. The new site will answer it with its home page, which is not that page.
func (m *matcher) isChosenByQuery(old *address) bool {
	return old.URL.Path() == "/" && m.before.byTitle[old.title()] == old
}

func (m *matcher) addClaim(g guess) {
	switch c := m.claims[g.page]; {
	case c == nil || g.evidence > c.evidence:
		m.claims[g.page] = &claim{g.evidence, 1}
	case g.evidence == c.evidence:
		c.count++
	}
}

// followRenames replaces a guess from a name by one from the moves of the address's neighbours.
func (m *matcher) followRenames() {
	m.renames = learnRenames(m.pairings)
	lacking := map[string]int{} // by folder
	for _, p := range m.pairings {
		lacking[p.old.folder]++
	}
	for _, p := range m.pairings {
		if p.guess.evidence >= renamedFolder {
			continue
		}
		// A few of /node/1 to /node/900 always find a /page/2, so numbers must match for most of a folder.
		isChance := p.old.isNumbered() && 2*m.renames.total[p.old.folder] <= lacking[p.old.folder]
		switch page, isUsual := m.renames.apply(p, m.after.byPath); {
		case isChance:
			p.guess = guess{}
		case isUsual:
			p.guess = guess{page, renamedFolder}
		case page != nil && p.guess.page == nil:
			p.guess = guess{page, nearestNamesake}
		}
	}
	m.renames = learnRenames(m.pairings)
}

// judge gives each guess its confidence.
func (m *matcher) judge() {
	balance := 0
	for _, p := range m.pairings {
		if p.guess.page == nil {
			continue
		}
		m.addClaim(p.guess)
		if p.guess.evidence == sameTitle {
			balance++
		} else if titlesDiffer(p.old, p.guess.page) {
			balance--
		}
	}
	m.titlesLast = balance > 0
	for _, p := range m.pairings {
		if p.guess.page != nil {
			p.confidence = m.confidenceIn(p)
		}
	}
}

// titlesDiffer reports whether both pages have titles, and under half of the shorter one's words are in the other.
func titlesDiffer(a, b *address) bool {
	shared := 0
	for _, word := range a.titleWords {
		if slices.Contains(b.titleWords, word) {
			shared++
		}
	}
	return 2*shared < min(len(a.titleWords), len(b.titleWords)) || numbersDiffer(a.titleWords, b.titleWords)
}

func (m *matcher) confidenceIn(p *pairing) Confidence {
	page, evidence := p.guess.page, p.guess.evidence
	best := m.claims[page]
	isTaken := best.evidence > evidence
	otherTitle := m.titlesLast && titlesDiffer(p.old, page)
	expected, isKnown := m.renames.expectedFolder(p)
	isElsewhere := isKnown && !strings.HasPrefix(page.path+"/", expected+"/")
	switch {
	case evidence == samePath, evidence == sameTitle && !isTaken:
		return Sure
	case isTaken && (otherTitle || isElsewhere):
		return None // it is another page of the same name, and this one is gone
	case otherTitle, mayBeVariant(p.old.Page) && !p.old.IsListed, isTaken && best.evidence == samePath:
		return Likely
	case evidence == renamedFolder:
		return Sure
	case evidence == nearestNamesake, isTaken, best.count > 1, isElsewhere, m.mayBeChance(p):
		return Likely
	}
	return Sure
}

// mayBeChance reports whether a name of one word could be another page's too.
// A page that changes its section must do so with others, and leave none behind.
// One that stays in it must move with others, or be alone there with that word.
func (m *matcher) mayBeChance(p *pairing) bool {
	old, page := p.old, p.guess.page
	switch {
	case len(old.nameWords) != 1:
		return false
	case old.section != page.section:
		return m.after.folders[old.section] || !m.renames.hasCompany(p)
	}
	return m.after.namesWith[page.section+"/"+stem(old.nameWords[0])] > 1 && !m.renames.hasCompany(p)
}
