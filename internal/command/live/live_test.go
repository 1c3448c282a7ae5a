package live

import (
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/format/livereport"
)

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
