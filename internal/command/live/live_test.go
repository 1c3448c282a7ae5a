package live

import (
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/format/livereport"
)

func TestTheReportOpensWithWhatShadowModeWouldHaveDone(t *testing.T) {
	t.Parallel()
	d := Document(&livereport.Report{Totals: livereport.Totals{
		Requests: map[string]int64{"pass": 1000, "would_redirect": 20, "would_refuse": 3}, Conflicts: map[string]int64{"loop": 2, "broken": 0},
	}})
	const want = "Of 1,000 requests, the handler has changed none. While in shadow, rules would have redirected 20 and refused 3."
	if d.Outcome != want || len(d.Findings) != 1 || !strings.HasPrefix(d.Findings[0].Message, "loop: 2 requests: the origin insists") {
		t.Errorf("got %s %v", d.Outcome, d.Findings)
	}
}

func TestTheReportEndsWithRoutesToPaste(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	err := Document(&livereport.Report{
		TopRefusals: []livereport.Line{{Kind: "would_refuse", URL: "https://example.com/u/1/posts", Count: 1}},
		Routes:      []livereport.Route{{Host: "example.com", Pattern: "/u/:id/posts", Requests: 2, Example: "/u/1/posts\n}"}},
	}).WriteText(&text)
	if err != nil || !strings.Contains(text.String(), "would_refuse") || !strings.HasSuffix(text.String(), "\n# example.com\nroutes /u/:id/posts # 2 requests, such as /u/1/posts\\n}\n") {
		t.Errorf("%v\n%s", err, &text)
	}
}
