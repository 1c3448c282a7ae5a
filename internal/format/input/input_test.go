package input

import (
	"errors"
	"strings"
	"testing"
	"testing/iotest"
)

func join(l *Lines) string {
	var all []string
	for _, line := range l.All() {
		all = append(all, string(line))
	}
	return strings.Join(all, "|")
}

func TestLineEndings(t *testing.T) {
	for n := range 600 {
		first := strings.Repeat("a", n)
		text, want := first+"\r\nb\rc\n\nd", first+"|b|c||d"
		if join(NewLines(strings.NewReader(text))) != want || join(NewLines(iotest.OneByteReader(strings.NewReader(text)))) != want {
			t.Fatalf("a first line of %d bytes is split wrongly", n)
		}
	}
}

func TestLongLines(t *testing.T) {
	text := "a\n" + strings.Repeat("x", 3*MaxLine) + "\nb\n"
	lines := NewLines(strings.NewReader(text))
	if got := join(lines); got != "a" || !errors.Is(lines.Err(), ErrLongLine) || !strings.HasPrefix(lines.Err().Error(), "line 2 ") {
		t.Errorf("got %.20q, %v", got, lines.Err())
	}
	lines = NewLines(strings.NewReader(text)).CutLong()
	if got := join(lines); got != "a|…|b" || lines.Err() != nil {
		t.Errorf("cut: got %.20q, %v", got, lines.Err())
	}
}
