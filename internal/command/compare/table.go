package compare

import (
	"errors"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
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
	// Its text is an origin, and then length bytes from start in a block.
	start                    uint32
	origin, block, length    uint16
	marks                    marks
	hits, searchHits, aiHits uint32
}

const (
	maxURLs    = 10_000_000
	maxURLSize = 8 << 10
	blockSize  = 1 << 20
	maxBlocks  = 4 << 10
	pageRows   = 1 << 14
)

var errTooMany = errors.New("the files hold more than 10 million distinct URLs, or 4 GiB of them: compare one section, or a shorter log, at a time")

// table holds the rows in the order of first appearance. It grows by pages and
// blocks, so that it never holds two copies of itself.
type table struct {
	seed maphash.Seed
	// index gives a row's number by the 64-bit hash of its key. Two of 3 million
	// keys share one in about one run of four million.
	index  map[uint64]uint32
	pages  []*[pageRows]row
	blocks [][]byte
	// origins holds the first few, such as "https://example.com", which would else be a third of the text.
	origins []string
}

func newTable() *table {
	return &table{seed: maphash.MakeSeed(), index: map[uint64]uint32{}, origins: []string{""}}
}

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
	if number == maxURLs || len(t.blocks) >= maxBlocks {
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
	r.origin, url = t.cutOrigin(url)
	if len(t.blocks) == 0 || len(t.blocks[len(t.blocks)-1])+len(url) > blockSize {
		t.blocks = append(t.blocks, make([]byte, 0, blockSize))
	}
	last := len(t.blocks) - 1
	r.block, r.start, r.length = uint16(last), uint32(len(t.blocks[last])), uint16(len(url))
	t.blocks[last] = append(t.blocks[last], url...)
}

func (t *table) url(r *row) string {
	return t.origins[r.origin] + string(t.blocks[r.block][r.start:r.start+uint32(r.length)])
}

// cutOrigin returns the number of a URL's origin, or 0 if there is no room for it, and the rest of the URL.
func (t *table) cutOrigin(url string) (origin uint16, rest string) {
	const maxOrigins = 16
	_, target := weburl.SplitAbsolute(url)
	text := strings.TrimSuffix(url, target)
	number := slices.Index(t.origins, text)
	if number < 0 && len(t.origins) == maxOrigins {
		return 0, url
	}
	if number < 0 {
		number = len(t.origins)
		t.origins = append(t.origins, strings.Clone(text))
	}
	return uint16(number), url[len(text):]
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
