package finding

import "fmt"

// Gaps gathers what a command could not check. The zero value is empty.
type Gaps struct {
	reasons []string
	counts  map[string]int
}

// Add notes one more case of a reason.
func (g *Gaps) Add(reason string) {
	if g.counts == nil {
		g.counts = map[string]int{}
	}
	if g.counts[reason] == 0 {
		g.reasons = append(g.reasons, reason)
	}
	g.counts[reason]++
}

// Coverage is the part of a command's JSON that says whether all was checked.
type Coverage struct {
	Partial bool `json:"partial"`
	// Unchecked holds a sentence for each reason why it is partial.
	Unchecked []string `json:"unchecked"`
}

// Coverage returns the reasons in the order they came, each with its number of cases.
func (g *Gaps) Coverage() Coverage {
	c := Coverage{Partial: len(g.reasons) > 0, Unchecked: []string{}}
	for _, reason := range g.reasons {
		if n := g.counts[reason]; n > 1 {
			reason = fmt.Sprintf("%s (%d cases)", reason, n)
		}
		c.Unchecked = append(c.Unchecked, reason)
	}
	return c
}
