package redirectssuggest

import (
	"cmp"
	"slices"
	"strings"
)

// Scores run from 0 to 1.
const (
	// A page is proposed for its words alone if it has likelyScore, and leads the next by likelyLead.
	likelyScore, likelyLead = 0.6, 0.03
	// sureLead is the lead that a page needs for its name to count as another spelling of the old one.
	sureLead = 0.15
	// alternativeScore is the least at which a page is offered as an alternative.
	alternativeScore = 0.15

	maxAlternatives = 3
)

// candidate is a page with its score for some old address.
type candidate struct {
	page  *address
	score float32
}

// rank finds an address's alternatives, and proposes the best if there is no guess and it is good enough.
func (m *matcher) rank(p *pairing, similar *similarity) {
	profile := similar.profileOf(p.old)
	expected, isKnown := m.renames.expectedFolder(p)
	if !isKnown {
		expected = p.old.folder
	}
	var ranked []candidate
	for _, page := range slices.Concat(similar.search(profile), m.after.namesakes(p.old)) {
		isOffered := page == p.guess.page && p.confidence != None
		if !isOffered && !slices.ContainsFunc(ranked, func(c candidate) bool { return c.page == page }) {
			ranked = append(ranked, candidate{page, 0.8*similar.likeness(p.old, profile, page) + 0.2*nearness(p.old, page, expected)})
		}
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), len(a.page.segments)-len(b.page.segments))
	})
	isLikely := p.guess.page == nil && m.isLikely(p.old, ranked)
	p.isRespelled = isLikely && m.isRespelled(p.old, ranked, expected)
	ranked = withoutCopies(ranked)
	if isLikely {
		p.guess, p.confidence, ranked = guess{ranked[0].page, similarWords}, Likely, ranked[1:]
	}
	if p.confidence == None {
		p.guess = guess{}
	}
	for _, c := range ranked[:min(len(ranked), maxAlternatives)] {
		if c.score >= alternativeScore {
			p.alternatives = append(p.alternatives, c.page)
		}
	}
	// The page of the folder is where many sites send what they have merged or removed.
	folder := m.after.byPath[expected]
	if p.confidence != Sure && expected != "" && folder != nil && folder != p.guess.page && !slices.Contains(p.alternatives, folder) {
		p.alternatives = append(p.alternatives[:min(len(p.alternatives), maxAlternatives-1)], folder)
	}
}

// nearness is 1 for a page in the folder where an old address is expected, and
// less for one in its section. It is negative for a page in a numbered section
// such as /v1, which is an archive, if the old address was not in one.
func nearness(old, page *address, expected string) float32 {
	const digits = "0123456789"
	switch {
	case page.folder == expected:
		return 1
	case old.section != "" && page.section == old.section:
		return 0.7
	case strings.ContainsAny(page.section, digits) && !strings.ContainsAny(old.folder, digits):
		return -1
	}
	return 0
}

// withoutCopies keeps the best of the pages whose paths differ only in their
// section, as versions and translations do.
func withoutCopies(ranked []candidate) []candidate {
	var kept []candidate
	for _, c := range ranked {
		isCopy := func(better candidate) bool {
			return len(c.page.segments) > 2 && len(better.page.segments) > 2 && slices.Equal(c.page.segments[1:], better.page.segments[1:])
		}
		if len(kept) <= maxAlternatives && !slices.ContainsFunc(kept, isCopy) {
			kept = append(kept, c)
		}
	}
	return kept
}

// isLikely reports whether the best of the ranked pages is good enough to propose.
// It must stand out from the next, and be no other old address's page. A bare number proves nothing.
func (m *matcher) isLikely(old *address, ranked []candidate) bool {
	if len(ranked) == 0 || ranked[0].score < likelyScore || lead(ranked) < likelyLead {
		return false
	}
	page := ranked[0].page
	return m.claims[page] == nil && (!old.isNumbered() || len(old.titleWords) > 0) && !numbersDiffer(old.nameWords, page.nameWords)
}

// lead returns by how much the best of the ranked pages beats the next.
func lead(ranked []candidate) float32 {
	if len(ranked) == 1 {
		return ranked[0].score
	}
	return ranked[0].score - ranked[1].score
}

// confirmRespellings makes a guess sure if it is only a respelled name, and no other address has the same guess.
func (m *matcher) confirmRespellings() {
	guesses := map[*address]int{}
	for _, p := range m.pairings {
		guesses[p.guess.page]++
	}
	for _, p := range m.pairings {
		if p.isRespelled && guesses[p.guess.page] == 1 {
			p.confidence = Sure
		}
	}
}

// isRespelled reports whether the best of the ranked pages is where an address is
// expected, and has its name but for the words' endings and small words, as
// "host-on-github" has that of "hosting-on-github". A folder's own page does not
// count, since /string and /strings/ are seldom the same.
func (m *matcher) isRespelled(old *address, ranked []candidate, expected string) bool {
	page := ranked[0].page
	return lead(ranked) >= sureLead && page.folder == expected && !m.after.folders[page.path] &&
		slices.Equal(keyWords(old.nameWords), keyWords(page.nameWords)) && (!m.titlesLast || !titlesDiffer(old, page))
}
