package compact

import (
	"fmt"
	"strings"
	"testing"
)

func TestItemsComeBackAcrossBlocks(t *testing.T) {
	t.Parallel()
	var (
		index Index
		texts Texts
		list  List[Text]
	)
	text := func(i int) string {
		if i == 7 {
			return strings.Repeat("long", textBlock)
		}
		return strings.Repeat(fmt.Sprint(i, "/"), min(i, 9))
	}
	const count = 3 * listBlock
	for round := range 2 {
		for i := range count {
			number, known := index.Add([]byte(text(i)))
			if number != i || known != (round == 1) {
				t.Fatalf("key %d in round %d: got %d, %v", i, round, number, known)
			}
			if !known {
				list.Append(texts.Add("", text(i)))
			}
		}
	}
	for i := range count {
		if number, _ := index.Find([]byte(texts.Get(*list.At(i)))); number != i {
			t.Fatalf("text %d came back as that of %d", i, number)
		}
	}
	if _, known := index.Find([]byte("other")); known || list.Len() != count {
		t.Errorf("found a key that was not added, or %d items", list.Len())
	}
}
