package urllist

import "io"

// event is an item, or a line that is skipped for a reason.
type event struct {
	Item
	skipReason string
}

// ReadAhead is [Reader.Read] on two cores: another goroutine reads the file,
// while Item and Skip are called in order on the caller's. Notice is called on the other.
func (r *Reader) ReadAhead(name string, source io.Reader) error {
	const batches, batchBytes, eventBytes = 4, 256 << 10, 128
	full, empty := make(chan []event, batches), make(chan []event, batches)
	for range batches {
		empty <- nil
	}
	batch, size := <-empty, 0
	send := func(e event) {
		batch = append(batch, e)
		size += eventBytes + len(e.URL) + len(e.Date)
		// An item with a whole row or extensions may be large, so few of those make a batch.
		if e.Row != nil || e.Entry != nil {
			size += batchBytes / 16
		}
		if size > batchBytes {
			full <- batch
			batch, size = <-empty, 0
		}
	}
	ahead := *r
	ahead.Item = func(item Item) { send(event{Item: item}) }
	ahead.Skip = func(file string, line int, reason string) { send(event{Item{File: file, Line: line}, reason}) }
	var err error
	go func() {
		err = ahead.Read(name, source)
		full <- batch
		close(full)
	}()
	for events := range full {
		for i := range events {
			if e := &events[i]; e.skipReason != "" {
				r.Skip(e.File, e.Line, e.skipReason)
			} else {
				r.Item(e.Item)
			}
		}
		empty <- events[:0]
	}
	return err
}
