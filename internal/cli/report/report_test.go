package report

import (
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
)

func TestTextStaysText(t *testing.T) {
	const hostile = "</td><script>x</script>\x1b[2J\u202e\xff"
	s := Section{Title: "Table", Columns: []string{"Name", "Count"}, Chart: true}
	s.Add(Text(hostile), Count(1))
	d := Document{
		Title: hostile, Figures: []Figure{{"Label", hostile}}, Sections: []Section{s}, Block: Block([]string{hostile}, nil),
		Findings: []finding.Finding{{Code: "code", URL: hostile, File: hostile, Page: hostile, Message: hostile}},
	}
	var text, page strings.Builder
	if d.WriteText(&text) != nil || d.WriteHTML(&page) != nil {
		t.Fatal("cannot write")
	}
	for _, out := range []string{text.String(), page.String()} {
		if strings.ContainsAny(out, "\x1b\u202e") || strings.Contains(out, "\xff") || strings.Count(out, `\x1b[2J\u202e\xff`) < 8 {
			t.Errorf("controls are not shown as escapes in:\n%s", out)
		}
	}
	if strings.Contains(page.String(), "<script>x") {
		t.Error("the page holds the text as markup")
	}
}

func TestIsToken(t *testing.T) {
	for text, want := range map[string]bool{"brand": true, "/a/b-c": true, "f[]": true, "a b": false, "{$HOME}": false, "}": false, "a*": false, "off": false, "#a": false, "/:id": false} {
		if IsToken(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
