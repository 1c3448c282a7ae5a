package compact

import "hash/maphash"

// Index numbers keys from 0, in the order of their first appearance. The zero value is empty.
//
// It keeps 96 bits of seeded hash in place of each key. Among a billion keys,
// the odds of any two being taken for one are under 1 in 10^11.
type Index struct {
	numbers map[Digest]uint32
}

// Digest is the hash of a key.
type Digest [3]uint32

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// DigestOf returns a key's hash.
func DigestOf(key []byte) Digest {
	first, second := maphash.Bytes(seeds[0], key), maphash.Bytes(seeds[1], key)
	return Digest{uint32(first), uint32(first >> 32), uint32(second)}
}

// Add returns a key's number, and whether the key was known.
func (x *Index) Add(key []byte) (number int, known bool) { return x.AddDigest(DigestOf(key)) }

// AddDigest is [Index.Add] for a key that was hashed beforehand.
func (x *Index) AddDigest(d Digest) (number int, known bool) {
	n, known := x.numbers[d]
	if !known {
		if x.numbers == nil {
			x.numbers = map[Digest]uint32{}
		}
		n = uint32(len(x.numbers))
		x.numbers[d] = n
	}
	return int(n), known
}

// Find returns a key's number, if it was added.
func (x *Index) Find(key []byte) (number int, known bool) {
	n, known := x.numbers[DigestOf(key)]
	return int(n), known
}
