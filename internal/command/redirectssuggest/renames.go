package redirectssuggest

import (
	"cmp"
	"slices"
)

const (
	// leastVotes is how many other pages must have made a move before it counts as a folder's rename.
	leastVotes = 2
	// maxRenames is how many destinations of one folder are tried.
	maxRenames = 24
)

// renames holds where the pages of each old folder went. Folders are written as [joinPath] writes them.
type renames struct {
	votes map[folderMove]int
	// destinations holds each folder's moves, the most common first, and total their votes together.
	destinations map[string][]folderMove
	total        map[string]int
}

type folderMove struct{ from, to string }

// movesOf returns the folder renames that would explain a pair. For /a/x/p and
// /b/x/p they are /a/x to /b/x, and /a to /b.
func movesOf(old, page *address) []folderMove {
	from, to := old.folders(), page.folders()
	moves := []folderMove{{joinPath(from), joinPath(to)}}
	for len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1] {
		from, to = from[:len(from)-1], to[:len(to)-1]
		moves = append(moves, folderMove{joinPath(from), joinPath(to)})
	}
	return moves
}

// learnRenames counts the moves of the addresses that have a first guess.
func learnRenames(all []*pairing) *renames {
	r := &renames{votes: map[folderMove]int{}, destinations: map[string][]folderMove{}, total: map[string]int{}}
	for _, p := range all {
		if p.guess.page == nil {
			continue
		}
		for _, move := range movesOf(p.old, p.guess.page) {
			if r.votes[move] == 0 {
				r.destinations[move.from] = append(r.destinations[move.from], move)
			}
			r.votes[move]++
			r.total[move.from]++
		}
	}
	for from, moves := range r.destinations {
		slices.SortStableFunc(moves, func(a, b folderMove) int { return cmp.Compare(r.votes[b], r.votes[a]) })
		r.destinations[from] = moves[:min(len(moves), maxRenames)]
	}
	return r
}

// ownMoves returns the moves for which an address has voted.
func (p *pairing) ownMoves() []folderMove {
	if p.guess.page == nil {
		return nil
	}
	return movesOf(p.old, p.guess.page)
}

// othersVotes returns how many addresses made a move, apart from the one whose own moves these are.
func (r *renames) othersVotes(move folderMove, own []folderMove) int {
	if slices.Contains(own, move) {
		return r.votes[move] - 1
	}
	return r.votes[move]
}

// apply returns the page that an address becomes if it moved as its neighbours
// did, or nil. The deepest folder whose renames lead to a page decides. If they
// lead to several, one rename must have three times the votes of the others.
// It also reports whether most of that folder's pages made this move.
func (r *renames) apply(p *pairing, byPath unique) (page *address, isUsual bool) {
	own, segments := p.ownMoves(), p.old.segments
	for depth := len(segments); depth >= 0; depth-- {
		from, rest := joinPath(segments[:depth]), joinPath(segments[depth:])
		mostVotes := 0
		for _, move := range r.destinations[from] {
			found, votes := byPath[move.to+rest], r.othersVotes(move, own)
			switch {
			case found == nil || votes < leastVotes:
			case page == nil:
				page, mostVotes, isUsual = found, votes, 2*r.votes[move] > r.total[from]
			case 3*votes > mostVotes:
				return nil, false
			}
		}
		if page != nil {
			return page, isUsual
		}
	}
	return nil, false
}

// hasCompany reports whether another address made one of the same moves.
func (r *renames) hasCompany(p *pairing) bool {
	return slices.ContainsFunc(p.ownMoves(), func(move folderMove) bool { return r.votes[move] > 1 })
}

// expectedFolder returns where an address's folder is now, if at least four in
// five of its neighbours agree on that.
func (r *renames) expectedFolder(p *pairing) (folder string, known bool) {
	own, folders := p.ownMoves(), p.old.folders()
	for depth := len(folders); depth >= 0; depth-- {
		from := joinPath(folders[:depth])
		total := r.total[from]
		if slices.ContainsFunc(own, func(move folderMove) bool { return move.from == from }) {
			total--
		}
		if total <= leastVotes {
			continue
		}
		usual := r.destinations[from][0]
		return usual.to + joinPath(folders[depth:]), 5*r.othersVotes(usual, own) >= 4*total
	}
	return "", false
}
