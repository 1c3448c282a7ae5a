package replay

import "github.com/caddycanonical/caddy-canonical/internal/url/hashset"

// distinct counts distinct hashes in bounded memory. It is exact until it is
// full, and from then on keeps those whose top bits are zero, ever fewer.
type distinct struct {
	hashes hashset.Set
	level  uint // one hash in 2^level is kept
}

const maxDistinct = 1 << 19

// add returns how many new hashes this one stands for: 0 if it is known or not sampled.
func (d *distinct) add(hash uint64) int64 {
	if !d.samples(hash) || d.hashes.Has(hash) {
		return 0
	}
	d.hashes.Add(hash)
	weight := int64(1) << d.level
	if d.hashes.Len() > maxDistinct {
		d.halve()
	}
	return weight
}

func (d *distinct) samples(hash uint64) bool { return hash>>(64-d.level) == 0 }

func (d *distinct) halve() {
	d.level++
	d.hashes.Filter(d.samples)
}

func (d *distinct) has(hash uint64) bool { return d.hashes.Has(hash) }

func (d *distinct) count() int64 { return int64(d.hashes.Len()) << d.level }

func (d *distinct) estimated() bool { return d.level > 0 }
