// Package pipeline runs the two halves of a job on two cores.
package pipeline

import "iter"

const (
	// A batch ends at either bound.
	batchItems, batchBytes = 512, 256 << 10
	batches                = 4
)

// Ahead calls produce on another goroutine, and yields the items that it fills, in order.
//
// For each item, produce calls next with the size of the text that it will hold, which bounds the
// memory of those on their way. It gets an item that may have been used before, so that its room
// can be kept, or nil once the loop has ended. An item is valid until the next is yielded.
func Ahead[T any](produce func(next func(size int) *T)) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		full, empty := make(chan []T, batches), make(chan []T, batches)
		for range batches {
			empty <- make([]T, 0, batchItems)
		}
		defer close(empty)
		go fill(produce, empty, full)
		for batch := range full {
			for i := range batch {
				if !yield(&batch[i]) {
					return
				}
			}
			empty <- batch[:0]
		}
	}
}

// fill ends with the items, or when no more empty batches come.
func fill[T any](produce func(next func(size int) *T), empty <-chan []T, full chan<- []T) {
	defer close(full)
	batch, filled := <-empty, 0
	produce(func(size int) *T {
		if len(batch) == batchItems || filled >= batchBytes {
			full <- batch
			batch, filled = <-empty, 0
		}
		if batch == nil {
			return nil
		}
		batch, filled = batch[:len(batch)+1], filled+size
		return &batch[len(batch)-1]
	})
	if batch != nil {
		full <- batch
	}
}

// Run is [Ahead] for a job that takes every item. It returns produce's error.
func Run[T any](produce func(send func(item T, size int)) error, consume func(*T)) error {
	var err error
	for item := range Ahead(func(next func(int) *T) {
		err = produce(func(item T, size int) { *next(size) = item })
	}) {
		consume(item)
	}
	return err
}
