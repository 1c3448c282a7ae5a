// Package hashset holds the 64-bit hashes of very many URLs.
//
// It is a table of its own because Go's map takes twice the memory for a
// million hashes, and longer to fill. BenchmarkMillion shows both.
package hashset

import (
	"iter"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Set is a set of well-mixed hashes, whose lowest bit it ignores. The zero value is empty.
type Set struct {
	slots []uint64 // open addressing, at most half full; 0 is a free slot
	used  int
}

// Mix returns the hash of a text that follows the texts of an earlier hash.
func Mix(hash uint64, text string) uint64 {
	return bits.RotateLeft64(hash*0x9e3779b97f4a7c15, 29) ^ xxhash.Sum64String(text)
}

// Len returns how many hashes the set holds.
func (s *Set) Len() int { return s.used }

// Has reports whether the set holds a hash.
func (s *Set) Has(hash uint64) bool { return s.used > 0 && *s.slot(hash | 1) != 0 }

// Add adds a hash, and reports whether it was new.
func (s *Set) Add(hash uint64) bool {
	if s.slots == nil {
		s.slots = make([]uint64, 16)
	}
	slot := s.slot(hash | 1)
	if *slot != 0 {
		return false
	}
	*slot = hash | 1
	s.used++
	if 2*s.used > len(s.slots) {
		s.grow()
	}
	return true
}

// All yields the hashes, each with its lowest bit set.
func (s *Set) All() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for _, hash := range s.slots {
			if hash != 0 && !yield(hash) {
				return
			}
		}
	}
}

// slot returns the place that holds a hash, or else the free one where it belongs.
func (s *Set) slot(hash uint64) *uint64 {
	mask := uint64(len(s.slots) - 1)
	i := hash >> 1 & mask
	for s.slots[i] != 0 && s.slots[i] != hash {
		i = (i + 1) & mask
	}
	return &s.slots[i]
}

func (s *Set) grow() {
	old := *s
	s.slots = make([]uint64, 2*len(old.slots))
	for hash := range old.All() {
		*s.slot(hash) = hash
	}
}

// Filter drops the hashes that keep refuses.
func (s *Set) Filter(keep func(hash uint64) bool) {
	old := *s
	*s = Set{slots: make([]uint64, max(16, len(old.slots)))}
	for hash := range old.All() {
		if keep(hash) {
			s.Add(hash)
		}
	}
}
