package topk

import "testing"

func TestFrequentKeysSurviveAFlood(t *testing.T) {
	c := New[int, struct{}](100)
	own := func(k int) int { return k }
	for i := range 1_000_000 {
		c.Add(i, own)
		if i%20 == 0 {
			c.Add(-1, own)
		}
		if i%20 == 0 && i >= 500_000 {
			c.Add(-2, own)
		}
	}
	top := c.Top(2)
	if len(c.entries) > 200 || !c.Lossy() || top[0].Key != -1 || top[0].Count != 50_000 || top[1].Key != -2 || top[1].Count < 24_990 {
		t.Errorf("%d entries, led by %+v and %+v", len(c.entries), top[0], top[1])
	}
}
