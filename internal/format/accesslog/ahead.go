package accesslog

import (
	"bytes"
	"iter"
	"net/http"

	"github.com/caddycanonical/caddy-canonical/internal/format/input"
)

// parsedLine is a line with its request, or with the reason why it has none.
type parsedLine struct {
	number int
	text   string
	entry  Entry
	err    error
	header headerList // whose room is kept from line to line
}

// A batch ends at either bound.
const (
	batchLines = 256
	batchBytes = 256 << 10
)

// parseAhead yields the lines that are not blank. It unpacks and parses them on
// another goroutine, which is half the work of a command. A line is valid until the next.
func parseAhead(lines *input.Lines, format *Format) iter.Seq[*parsedLine] {
	return func(yield func(*parsedLine) bool) {
		const batches = 4
		empty, filled := make(chan []parsedLine, batches), make(chan []parsedLine, batches)
		for range batches {
			empty <- make([]parsedLine, 0, batchLines)
		}
		defer close(empty)
		go fillBatches(lines, &parser{format: format}, empty, filled)
		header := http.Header{}
		for batch := range filled {
			for i := range batch {
				line := &batch[i]
				if len(line.header.names) > 0 {
					line.header.fill(header)
					line.entry.Header = header
				}
				if !yield(line) {
					return
				}
			}
			empty <- batch[:0]
		}
	}
}

// fillBatches ends with the lines, or when no more empty batches come.
func fillBatches(lines *input.Lines, p *parser, empty <-chan []parsedLine, filled chan<- []parsedLine) {
	defer close(filled)
	batch, size := <-empty, 0
	for number, raw := range lines.All() {
		if batch == nil {
			return
		}
		if len(bytes.TrimSpace(raw)) == 0 {
			continue
		}
		batch = batch[:len(batch)+1]
		line := &batch[len(batch)-1]
		line.number, line.text = number, string(raw)
		p.json.header = headerList{line.header.names[:0], line.header.values[:0]}
		line.err = p.parse(line.text, &line.entry)
		line.header = p.json.header
		size += len(raw)
		if len(batch) == batchLines || size >= batchBytes {
			filled <- batch
			batch, size = <-empty, 0
		}
	}
	filled <- batch
}
