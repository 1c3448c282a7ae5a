package progress

import (
	"io"
	"strings"
	"testing"
)

func TestABarShowsAShareOnceItKnowsTheTotal(t *testing.T) {
	t.Parallel()
	var b Bar
	_, _ = io.Copy(io.Discard, b.Reader(strings.NewReader(strings.Repeat("a", 1000))))
	if got := b.line("bytes"); got != "1,000 bytes" {
		t.Errorf("got %q", got)
	}
	b.Expect(10_000)
	if got := b.line("bytes"); !strings.HasPrefix(got, "[### ") || !strings.HasSuffix(got, " 10%  1,000 of 10,000 bytes") {
		t.Errorf("got %q", got)
	}
}
