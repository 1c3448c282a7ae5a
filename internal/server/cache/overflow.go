package cache

// overflow keeps the newest entries that Ristretto turned away, in two
// generations of at most half its limit each.
type overflow struct {
	limit      int64
	young, old generation
}

type generation struct {
	entries map[uint64]*entry
	bytes   int64
}

func (o *overflow) get(hash uint64) *entry {
	if e := o.young.entries[hash]; e != nil {
		return e
	}
	return o.old.entries[hash]
}

func (o *overflow) put(hash uint64, e *entry) {
	o.remove(hash)
	if e.cost > o.limit/2 {
		return
	}
	if o.young.entries == nil || o.young.bytes+e.cost > o.limit/2 {
		o.old, o.young = o.young, generation{entries: map[uint64]*entry{}}
	}
	o.young.entries[hash] = e
	o.young.bytes += e.cost
}

func (o *overflow) remove(hash uint64) {
	for _, g := range []*generation{&o.young, &o.old} {
		if e := g.entries[hash]; e != nil {
			g.bytes -= e.cost
			delete(g.entries, hash)
		}
	}
}

func (o *overflow) bytes() int64 { return o.young.bytes + o.old.bytes }
