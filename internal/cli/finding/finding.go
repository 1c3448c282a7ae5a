// Package finding holds what commands report, in one shape.
package finding

import (
	"cmp"
	"fmt"
	"slices"
)

// Severity says whether a finding fails a command.
type Severity string

// The severities. Only an error gives exit code 1.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Finding is one fault. Its message says what to change.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	URL      string   `json:"url"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Message  string   `json:"message"`
	// Page is the page that holds a link.
	Page string `json:"page,omitempty"`
	// Count is how many cases the finding stands for, where they are grouped.
	Count int `json:"count,omitempty"`
	// Examples are some more of those cases.
	Examples []Example `json:"examples,omitempty"`
}

// Example is one case of a grouped finding.
type Example struct {
	URL  string `json:"url"`
	Page string `json:"page,omitempty"`
}

// Place returns "file:line", as far as those are known.
func (f *Finding) Place() string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprint(f.File, ":", f.Line)
}

// MaxPerCode is how many findings of one code and severity a [List] keeps.
const MaxPerCode = 1000

// List gathers findings in bounded memory. The zero value is empty.
type List struct {
	kept   []Finding
	counts map[kind]int
}

type kind struct {
	code     string
	severity Severity
}

// Add keeps a finding, or only counts it past [MaxPerCode].
func (l *List) Add(f Finding) {
	if !l.Full(f.Severity, f.Code) {
		l.kept = append(l.kept, f)
	}
	l.Count(f.Severity, f.Code, 1)
}

// Count counts findings of a kind that is [List.Full], without their details.
func (l *List) Count(severity Severity, code string, n int) {
	if l.counts == nil {
		l.counts = map[kind]int{}
	}
	l.counts[kind{code, severity}] += n
}

// Full reports whether further findings of a kind are only counted, so that
// nobody need write their messages.
func (l *List) Full(severity Severity, code string) bool {
	return l.counts[kind{code, severity}] >= MaxPerCode
}

// All returns the findings, the gravest first and otherwise grouped by code in
// the order they came. Those that were only counted get one finding a code.
func (l *List) All() []Finding {
	all := append([]Finding{}, l.kept...)
	for k, count := range l.counts {
		if n := count - MaxPerCode; n > 0 {
			all = append(all, Finding{Code: k.code, Severity: k.severity, Count: n,
				Message: fmt.Sprintf("%d more are not listed: mend these and run again", n)})
		}
	}
	Sort(all)
	return all
}

// Sort puts the gravest findings first, and those of one code together in the order they had.
func Sort(findings []Finding) {
	rank := map[Severity]int{Error: 0, Warning: 1, Info: 2}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(rank[a.Severity]-rank[b.Severity], cmp.Compare(a.Code, b.Code))
	})
}

// HasError reports whether any finding is an error.
func HasError(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}
