// Package progress draws a bar on standard error, if that is a terminal.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// Bar is safe for concurrent use. The zero value counts and draws nothing.
type Bar struct {
	done, total atomic.Int64
	stop        func()
}

// Start shows a bar until [Bar.Stop]. The unit is what it counts, such as "pages".
func Start(unit string) *Bar {
	b := &Bar{stop: func() {}}
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return b
	}
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		tick := time.Tick(100 * time.Millisecond)
		for {
			fmt.Fprint(os.Stderr, "\r", b.line(unit), "\x1b[K")
			select {
			case <-tick:
			case <-quit:
				fmt.Fprint(os.Stderr, "\r\x1b[K")
				return
			}
		}
	})
	b.stop = func() { close(quit); drawing.Wait() }
	return b
}

func (b *Bar) line(unit string) string {
	const width = 30
	done, total := b.done.Load(), b.total.Load()
	if total == 0 || done > total {
		return humanize.Comma(done) + " " + unit
	}
	return fmt.Sprintf("[%-*s] %3d%%  %s of %s %s", width, strings.Repeat("#", int(width*done/total)), 100*done/total, humanize.Comma(done), humanize.Comma(total), unit)
}

// Expect adds to the work that there is to do.
func (b *Bar) Expect(n int) { b.total.Add(int64(n)) }

// Step counts one piece of work as done.
func (b *Bar) Step() { b.done.Add(1) }

// Reader counts the bytes read from r as done.
func (b *Bar) Reader(r io.Reader) io.Reader { return io.TeeReader(r, counter{b}) }

type counter struct{ *Bar }

func (c counter) Write(p []byte) (int, error) {
	c.done.Add(int64(len(p)))
	return len(p), nil
}

// Stop clears the bar that [Start] returned.
func (b *Bar) Stop() { b.stop() }
