package replay

// distinct counts distinct hashes in bounded memory. It is exact until it is
// full, and from then on keeps those whose top bits are zero, ever fewer.
type distinct struct {
	table []uint64 // open addressing, at most half full; 0 is a free slot
	used  int
	level uint // one hash in 2^level is kept
}

const maxDistinct = 1 << 19

// add returns how many new hashes this one stands for: 0 if it is known or not sampled.
func (d *distinct) add(hash uint64) int64 {
	if hash |= 1; !d.samples(hash) {
		return 0
	}
	if d.table == nil {
		d.table = make([]uint64, 1<<10)
	}
	slot := d.slot(hash)
	if *slot != 0 {
		return 0
	}
	*slot = hash
	weight := int64(1) << d.level
	if d.used++; 2*d.used > len(d.table) {
		d.makeRoom()
	}
	return weight
}

func (d *distinct) samples(hash uint64) bool { return hash>>(64-d.level) == 0 }

func (d *distinct) slot(hash uint64) *uint64 {
	mask := uint64(len(d.table) - 1)
	i := hash >> 1 & mask
	for d.table[i] != 0 && d.table[i] != hash {
		i = (i + 1) & mask
	}
	return &d.table[i]
}

func (d *distinct) makeRoom() {
	old, size := d.table, 2*len(d.table)
	if d.used > maxDistinct {
		d.level, size = d.level+1, len(old)
	}
	d.table, d.used = make([]uint64, size), 0
	for _, hash := range old {
		if hash != 0 && d.samples(hash) {
			*d.slot(hash) = hash
			d.used++
		}
	}
}

func (d *distinct) has(hash uint64) bool { return d.table != nil && *d.slot(hash | 1) != 0 }

func (d *distinct) count() int64 { return int64(d.used) << d.level }

func (d *distinct) estimated() bool { return d.level > 0 }
