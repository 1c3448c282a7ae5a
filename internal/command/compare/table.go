package compare

import (
	"errors"
	"hash/maphash"
	"iter"
)

// marks are what the three views say of a URL.
type marks uint8

const (
	inSitemap   marks = 1 << iota
	inCrawl           // the export has a row for it
	linked            // and that row does not say that nothing links to it
	crawledPage       // a row says that it is a page to index
	noPage            // a row says that it is none
	loggedPage        // the server answered it as a page
)

// row is one canonical URL. It holds no pointer, so that millions cost the garbage collector nothing.
type row struct {
	block, start             uint32 // where its text is
	length                   uint16
	marks                    marks
	hits, searchHits, aiHits uint32
}

const (
	maxURLs    = 10_000_000
	maxURLSize = 8 << 10
	blockSize  = 1 << 20
	pageRows   = 1 << 14
)

var errTooMany = errors.New("the files hold more than 10 million distinct URLs: compare one section, or a shorter log, at a time")

// table holds the rows in the order of first appearance. It grows by pages and
// blocks, so that it never holds two copies of itself.
type table struct {
	seed maphash.Seed
	// index gives a row's number by the 64-bit hash of its key. Two of 3 million
	// keys share one in about one run of four million.
	index  map[uint64]uint32
	pages  []*[pageRows]row
	blocks [][]byte
}

func newTable() *table { return &table{seed: maphash.MakeSeed(), index: map[uint64]uint32{}} }

func (t *table) at(number uint32) *row { return &t.pages[number/pageRows][number%pageRows] }

// find returns the row of a key, or nil.
func (t *table) find(key []byte) *row {
	if number, found := t.index[maphash.Bytes(t.seed, key)]; found {
		return t.at(number)
	}
	return nil
}

// add makes the row of a key that has none.
func (t *table) add(key []byte, url string) (*row, error) {
	number := uint32(len(t.index))
	if number == maxURLs {
		return nil, errTooMany
	}
	if number%pageRows == 0 {
		t.pages = append(t.pages, new([pageRows]row))
	}
	r := t.at(number)
	t.setURL(r, url)
	t.index[maphash.Bytes(t.seed, key)] = number
	return r, nil
}

func (t *table) setURL(r *row, url string) {
	if r.length > 0 && t.url(r) == url {
		return
	}
	if len(t.blocks) == 0 || len(t.blocks[len(t.blocks)-1])+len(url) > blockSize {
		t.blocks = append(t.blocks, make([]byte, 0, blockSize))
	}
	last := len(t.blocks) - 1
	r.block, r.start, r.length = uint32(last), uint32(len(t.blocks[last])), uint16(len(url))
	t.blocks[last] = append(t.blocks[last], url...)
}

func (t *table) url(r *row) string {
	return string(t.blocks[r.block][r.start : r.start+uint32(r.length)])
}

func (t *table) rows() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		for number := range uint32(len(t.index)) {
			if !yield(t.at(number)) {
				return
			}
		}
	}
}
