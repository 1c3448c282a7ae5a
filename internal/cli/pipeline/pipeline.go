// Package pipeline runs the two halves of a job on two cores.
package pipeline

const (
	batches    = 4
	batchBytes = 256 << 10
	// itemBytes is about what an item takes apart from its text.
	itemBytes = 200
)

// Run calls produce on another goroutine, and consume on the caller's for each
// item that is sent, in order. With each item comes the size of the text that it
// holds, which bounds the memory of those on their way. Run returns produce's error.
func Run[T any](produce func(send func(item T, size int)) error, consume func(*T)) error {
	full, empty := make(chan []T, batches), make(chan []T, batches)
	for range batches {
		empty <- nil
	}
	var err error
	go func() {
		defer close(full)
		batch, filled := <-empty, 0
		err = produce(func(item T, size int) {
			batch = append(batch, item)
			filled += itemBytes + size
			if filled > batchBytes {
				full <- batch
				batch, filled = <-empty, 0
			}
		})
		full <- batch
	}()
	for batch := range full {
		for i := range batch {
			consume(&batch[i])
		}
		empty <- batch[:0]
	}
	return err
}
