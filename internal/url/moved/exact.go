package moved

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"math/bits"
)

// entry is what a table keeps of every line, beside its source and target.
type entry struct {
	order  int // the line's place in all the files together, from 1
	status int
	yields bool
	// shields marks a line that is left out. It moves nothing, and keeps later lines from its paths.
	shields bool
	// isHTTP marks a source that starts with http://.
	isHTTP bool
}

// redirects reports whether the line has a target to send clients to.
func (e *entry) redirects() bool { return !e.shields && e.status < 400 }

// isForOtherScheme reports whether a source with a host names another scheme than the request's.
func (e *entry) isForOtherScheme(r *Request) bool {
	return r.Scheme != "" && e.isHTTP != (r.Scheme == "http")
}

// record is a line whose source is one path.
type record struct {
	entry
	host, key, target string
}

// exactLines is a hash table over records that are packed into one string.
// BenchmarkExactBesideMap shows what it saves over a Go map, which would not
// hold a million lines in twice their file's size.
type exactLines struct {
	packed string
	seed   maphash.Seed
	// A slot has a byte of its record's hash in tags, or 0 if it is free, and the
	// record's place in offsets. So a miss reads only the small array.
	tags    []uint8
	offsets []uint32
}

// statuses are those that a record can hold. The first stands for the policy's.
var statuses = [...]int{0, 301, 302, 303, 307, 308, 404, 410}

// A packed record starts with a byte that has its status's index and these flags.
const (
	yieldsFlag  = 0x80
	hostFlag    = 0x40
	shieldsFlag = 0x20
	httpFlag    = 0x10
	statusBits  = 0x0f
)

func (r *record) appendTo(packed []byte) []byte {
	var head byte
	for statuses[head] != r.status {
		head++
	}
	if r.yields {
		head |= yieldsFlag
	}
	if r.shields {
		head |= shieldsFlag
	}
	if r.isHTTP {
		head |= httpFlag
	}
	if r.host != "" {
		packed = appendText(append(packed, head|hostFlag), r.host)
	} else {
		packed = append(packed, head)
	}
	packed = appendText(appendText(packed, r.key), r.target)
	return binary.AppendUvarint(packed, uint64(r.order))
}

func appendText(packed []byte, text string) []byte {
	return append(binary.AppendUvarint(packed, uint64(len(text))), text...)
}

// cutRecord reads the record that starts a packed string.
func cutRecord(packed string) (r record, rest string) {
	head, rest := packed[0], packed[1:]
	r.status, r.yields = statuses[head&statusBits], head&yieldsFlag != 0
	r.shields, r.isHTTP = head&shieldsFlag != 0, head&httpFlag != 0
	if head&hostFlag != 0 {
		r.host, rest = cutText(rest)
	}
	r.key, rest = cutText(rest)
	r.target, rest = cutText(rest)
	r.order, rest = cutNumber(rest)
	return r, rest
}

func cutText(packed string) (text, rest string) {
	length, rest := cutNumber(packed)
	return rest[:length], rest[length:]
}

// cutNumber is binary.Uvarint for a string.
func cutNumber(packed string) (number int, rest string) {
	for i := 0; ; i++ {
		number |= int(packed[i]&0x7f) << (7 * i)
		if packed[i] < 0x80 {
			return number, packed[i+1:]
		}
	}
}

// maxSameSource bounds the lines that are kept for one source, so that a file
// of repeats loads in linear time. A later one is reached only by a request
// that is the own target of all before it.
const maxSameSource = 8

func indexRecords(packed string, count int) exactLines {
	if count == 0 {
		return exactLines{}
	}
	slots := count + count/2 + 1
	x := exactLines{packed: packed, seed: maphash.MakeSeed(), tags: make([]uint8, slots), offsets: make([]uint32, slots)}
	for rest := packed; rest != ""; {
		offset := len(packed) - len(rest)
		var r record
		r, rest = cutRecord(rest)
		slot, tag := x.start(r.host, r.key)
		same := 0
		for ; x.tags[slot] != 0; slot = x.next(slot) {
			if x.tags[slot] != tag {
				continue
			}
			if other := x.at(slot); other.key == r.key && other.host == r.host {
				same++
			}
		}
		if same < maxSameSource {
			x.tags[slot], x.offsets[slot] = tag, uint32(offset)
		}
	}
	return x
}

// start returns the first slot that may hold a source, and the source's tag.
func (x *exactLines) start(host, key string) (slot int, tag uint8) {
	hash := maphash.String(x.seed, key)
	if host != "" {
		hash ^= maphash.String(x.seed, host)
	}
	scaled, _ := bits.Mul64(hash, uint64(len(x.tags)))
	return int(scaled), max(1, uint8(hash))
}

func (x *exactLines) next(slot int) int {
	if slot+1 == len(x.tags) {
		return 0
	}
	return slot + 1
}

func (x *exactLines) at(slot int) record {
	r, _ := cutRecord(x.packed[x.offsets[slot]:])
	return r
}

// find offers the search every record of a source. Where the source is written
// with both schemes, only those of the request's scheme count.
func (x *exactLines) find(host, key string, request *Request, s *search) {
	if x.tags == nil {
		return
	}
	hasOwnScheme := false
	if host != "" {
		for r := range x.recordsOf(host, key) {
			hasOwnScheme = hasOwnScheme || !r.isForOtherScheme(request)
		}
	}
	for r := range x.recordsOf(host, key) {
		if s.improvedBy(r.entry) && (!hasOwnScheme || !r.isForOtherScheme(request)) {
			s.best, s.target, s.pattern = r.entry, r.target, nil
		}
	}
}

func (x *exactLines) recordsOf(host, key string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for slot, tag := x.start(host, key); x.tags[slot] != 0; slot = x.next(slot) {
			if x.tags[slot] != tag {
				continue
			}
			if r := x.at(slot); r.key == key && r.host == host && !yield(r) {
				return
			}
		}
	}
}
