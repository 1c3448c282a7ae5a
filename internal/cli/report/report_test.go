package report

import (
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
)

func TestTextStaysText(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	for text, want := range map[string]bool{"brand": true, "/a/b-c": true, "f[]": true, "a b": false, "{$HOME}": false, "}": false, "a*": false, "off": false, "#a": false, "/:id": false} {
		if IsToken(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestOnlyWebURLsBecomeLinks(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`on https://example.com/"><b>`:                `on <a href="https://example.com/&#34;&gt;&lt;b&gt;">https://example.com/<wbr>&#34;&gt;&lt;b&gt;</a>`,
		"javascript:alert(1) data:,a //example.com":   "javascript:alert(1) data:,a //example.com",
		"https://example.com@example.net":             "https://example.com@example.net",
		"/a-long-folder/and-a-long-name/page?a=1&b=2": "/<wbr>a-long-folder/<wbr>and-a-long-name/<wbr>page<wbr>?a=1<wbr>&amp;b=2",
	} {
		if got := string(linked(text)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestThePageGoesFromWhatWasExaminedToTheDetails(t *testing.T) {
	t.Parallel()
	table := Section{Title: "Every address", Columns: []string{"URL"}, PageOnly: true}
	table.Add(Text("/a"))
	d := Document{
		Examined: []Figure{{"Site", "example.com"}}, Time: time.Date(2024, 3, 31, 14, 5, 0, 0, time.UTC), Partial: []string{"time ran out"},
		Figures: []Figure{{"Pages", "20"}}, Block: "strip_index", Sections: []Section{table},
		Findings: []finding.Finding{{Code: "own", Severity: finding.Info, URL: "/b"}, {Code: "side_door", Severity: finding.Error, URL: "/c"}},
		Advice:   map[string]finding.Advice{"own": {Why: "its own reason"}},
	}
	var text, page strings.Builder
	if d.WriteText(&text) != nil || d.WriteHTML(&page) != nil {
		t.Fatal("cannot write")
	}
	rest := page.String()
	for _, part := range []string{"example.com", "31 March 2024, 14:05 UTC", "time ran out", "Pages", "strip_index", finding.AdviceFor("side_door").Why, "its own reason", "Every address"} {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing, or comes too early", part)
		}
		rest = after
	}
	if !strings.Contains(text.String(), "Partial: time ran out") || strings.Contains(text.String(), "Every address") {
		t.Errorf("a terminal gets:\n%s", &text)
	}
}
