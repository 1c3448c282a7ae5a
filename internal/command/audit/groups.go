package audit

import (
	"fmt"
	"slices"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
)

const maxExamples = 20

// groups makes one finding of all cases that have one cause.
type groups struct {
	byCause map[cause]*finding.Finding
	order   []*finding.Finding
}

type cause struct {
	severity   finding.Severity
	code, name string
}

// add notes a case. The first of a cause gives the finding its message.
func (g *groups) add(severity finding.Severity, code, name string, u canon.URL, holder *node, format string, args ...any) *finding.Finding {
	example := finding.Example{URL: fmt.Sprintf("%.*s", 2*maxURL, u)}
	if holder != nil {
		example.Page = holder.url.String()
	}
	f := g.byCause[cause{severity, code, name}]
	switch {
	case f == nil:
		if g.byCause == nil {
			g.byCause = map[cause]*finding.Finding{}
		}
		f = &finding.Finding{Code: code, Severity: severity, URL: example.URL, Page: example.Page, Message: fmt.Sprintf(format, args...)}
		g.byCause[cause{severity, code, name}], g.order = f, append(g.order, f)
	case example == finding.Example{URL: f.URL, Page: f.Page}, slices.Contains(f.Examples, example):
		return f
	case len(f.Examples) < maxExamples:
		f.Examples = append(f.Examples, example)
	}
	f.Count++
	return f
}

func (g *groups) all() []finding.Finding {
	var list finding.List
	for _, f := range g.order {
		list.Add(*f)
	}
	return list.All()
}
