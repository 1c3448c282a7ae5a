package dedupe

import "hash/maphash"

// index numbers keys in the order of their first appearance. It keeps 96 bits of
// seeded hash in place of each key, so that a look-up touches one cache line. Among
// a billion keys, the odds of any two being taken for one are under 1 in 10^11.
type index struct {
	seeds [2]maphash.Seed
	slots []slot // open addressing, at most half full
	used  uint32
}

type slot struct {
	hash   uint64
	check  uint32
	number uint32 // from 1; 0 is a free slot
}

func newIndex() *index {
	return &index{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, slots: make([]slot, 1<<10)}
}

// add returns a key's number from 0, and whether the key was known.
func (x *index) add(key []byte) (number int, seen bool) {
	want := slot{hash: maphash.Bytes(x.seeds[0], key), check: uint32(maphash.Bytes(x.seeds[1], key))}
	s := x.find(want)
	if s.number != 0 {
		return int(s.number - 1), true
	}
	x.used++
	want.number = x.used
	if *s = want; 2*int(x.used) > len(x.slots) {
		old := x.slots
		x.slots = make([]slot, 2*len(old))
		for _, s := range old {
			if s.number != 0 {
				*x.find(s) = s
			}
		}
	}
	return int(x.used - 1), false
}

func (x *index) find(want slot) *slot {
	mask := uint64(len(x.slots) - 1)
	for i := want.hash & mask; ; i = (i + 1) & mask {
		if s := &x.slots[i]; s.number == 0 || s.hash == want.hash && s.check == want.check {
			return s
		}
	}
}
