package input

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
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

func TestPackedFiles(t *testing.T) {
	t.Parallel()
	var gzipped bytes.Buffer
	writer := gzip.NewWriter(&gzipped)
	_, _ = writer.Write([]byte("a\n"))
	_ = writer.Close()
	encoder, _ := zstd.NewWriter(nil)
	for name, data := range map[string]string{
		"gzip":  gzipped.String(),
		"zstd":  string(encoder.EncodeAll([]byte("a\n"), nil)),
		"bzip2": "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x63\x3e\xd6\xe2\x00\x00\x00\xc1\x00\x00\x10\x20\x00\x20\x00\x21\x00\x82\xb1\x77\x24\x53\x85\x09\x06\x33\xed\x6e\x20",
	} {
		text, packed, err := Text(strings.NewReader(data))
		if err != nil || !packed || join(NewLines(text)) != "a" {
			t.Errorf("%s: packed is %v, with the error %v", name, packed, err)
		}
	}
}
