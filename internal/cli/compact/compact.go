// Package compact holds millions of URLs in little memory. Its containers grow
// in blocks that are never copied, and give the garbage collector no pointer to
// follow for each item.
package compact

import "encoding/binary"

const listBlock = 1 << 12

// List is a slice that grows without leaving its old self behind. The zero value is empty.
type List[T any] struct {
	blocks []*[listBlock]T
	length int
}

// Len returns the number of items.
func (l *List[T]) Len() int { return l.length }

// At returns the item with an index. It never moves.
func (l *List[T]) At(i int) *T { return &l.blocks[i/listBlock][i%listBlock] }

// Append adds an item at the end.
func (l *List[T]) Append(item T) {
	if l.length%listBlock == 0 {
		l.blocks = append(l.blocks, new([listBlock]T))
	}
	*l.At(l.length) = item
	l.length++
}

const textBlock = 256 << 10

// Texts stores strings end to end, each after its length. The zero value is empty.
type Texts struct{ blocks [][]byte }

// Text is the place of a string in [Texts]. The zero value is the empty string.
type Text struct{ block, offset uint32 } // blocks count from 1

// Add stores the parts as one string.
func (t *Texts) Add(parts ...string) Text {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	if length == 0 {
		return Text{}
	}
	needed := binary.MaxVarintLen64 + length
	if n := len(t.blocks); n == 0 || cap(t.blocks[n-1])-len(t.blocks[n-1]) < needed {
		t.blocks = append(t.blocks, make([]byte, 0, max(textBlock, needed)))
	}
	block := &t.blocks[len(t.blocks)-1]
	place := Text{uint32(len(t.blocks)), uint32(len(*block))}
	*block = binary.AppendUvarint(*block, uint64(length))
	for _, part := range parts {
		*block = append(*block, part...)
	}
	return place
}

// Get returns a copy of a stored string.
func (t *Texts) Get(place Text) string { return string(t.Bytes(place)) }

// Bytes returns a stored string without copying it. It must not be changed.
func (t *Texts) Bytes(place Text) []byte {
	if place.block == 0 {
		return nil
	}
	stored := t.blocks[place.block-1][place.offset:]
	length, size := binary.Uvarint(stored)
	return stored[size : size+int(length)]
}
