package pipeline

import (
	"errors"
	"io"
	"testing"
)

func TestTheProducerEndsWhenTheLoopDoes(t *testing.T) {
	t.Parallel()
	made := make(chan int)
	for range Ahead(func(next func(int) *int) {
		n := 0
		for next(0) != nil {
			n++
		}
		made <- n
	}) {
		break
	}
	if n := <-made; n > batches*batchItems {
		t.Errorf("%d items were made for a loop that took one", n)
	}
}

func TestEveryItemArrivesInOrderBeforeTheError(t *testing.T) {
	t.Parallel()
	const count = 100_000
	next := 0
	err := Run(func(send func(int, int)) error {
		for i := range count {
			send(i, i%1000)
		}
		return io.ErrUnexpectedEOF
	}, func(i *int) {
		if *i == next {
			next++
		}
	})
	if next != count || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %d in order, and %v", next, err)
	}
}
