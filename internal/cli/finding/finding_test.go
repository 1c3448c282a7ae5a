package finding

import (
	"fmt"
	"testing"
)

func TestAListKeepsTheFirstOfEachCodeAndCountsTheRest(t *testing.T) {
	t.Parallel()
	var l List
	for line := range MaxPerCode + 5 {
		l.Add(Finding{Code: "a", Severity: Warning, Line: line})
	}
	l.Add(Finding{Code: "z", Severity: Error})
	all := l.All()
	if len(all) != MaxPerCode+2 || all[0].Code != "z" || all[MaxPerCode].Line != MaxPerCode-1 || all[MaxPerCode+1].Count != 5 || !HasError(all) {
		t.Errorf("got %d findings, from %v to %v", len(all), all[0], all[len(all)-1])
	}
}

func TestGapsAreCountedByReason(t *testing.T) {
	t.Parallel()
	var g Gaps
	none := g.Coverage()
	for _, reason := range []string{"b", "a", "b"} {
		g.Add(reason)
	}
	if got := fmt.Sprint(none, g.Coverage()); got != "{false []} {true [b (2 cases) a]}" {
		t.Errorf("got %s", got)
	}
}
