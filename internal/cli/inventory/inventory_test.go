package inventory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
)

// read returns the list of some files, and what was said about them.
func read(isOld bool, texts ...string) (list *List, said string) {
	reader := Reader{List: &List{}, IsOld: isOld, Notice: func(message string) { said += message }}
	for _, text := range texts {
		if err := reader.Read("file", strings.NewReader(text)); err != nil {
			said += err.Error()
		}
	}
	return reader.List, said
}

const logLine = `192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET /a/?gclid=1 HTTP/1.1" 200 9 "-" "-"` + "\n"

func TestFilesOfEveryKindMakeOneList(t *testing.T) {
	t.Parallel()
	list, said := read(true,
		`<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://example.com/a</loc></url></urlset>`,
		"Address;Content Type;Status Code;Title 1 Length;Title 1;reason\nhttp://www.example.com/%61;text/html;200;1;A;\nhttps://example.com/i.png;image/png;200;0;;\n"+
			"https://example.com/moved;text/html;301;0;;\nhttps://example.com/soft;text/html;200;5;Sorry;catch-all\n",
		"# ours\n/b#top\nhttps://shop.example.com/a\n", logLine+logLine)
	var got []string
	for _, p := range list.Pages {
		got = append(got, fmt.Sprintf("%s %q %d", p.Address(), p.Title, p.Hits))
	}
	if want := `[https://example.com/a "A" 2 /b "" 0 https://shop.example.com/a "" 0]`; fmt.Sprint(got) != want || said != "" {
		t.Errorf("got %s, and %q", got, said)
	}
}

func TestAHostCountsOnlyIfTheListNamesIt(t *testing.T) {
	t.Parallel()
	list, _ := read(false, "https://example.com/a\nhttps://shop.example.com/b")
	for address, want := range map[string]bool{"http://www.example.com/a/": true, "https://example.com/b": false, "https://old.example/b": true, "https://example.com/A": false} {
		u, _ := canon.Parse(address)
		if p, _ := list.Find(u); (p != nil) != want {
			t.Errorf("%s: got %v", address, p)
		}
	}
}

func TestAFileThatGivesNoPagesSaysWhy(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		logLine:                      "is a log",
		"":                           "holds no address of a page",
		"about\nteam":                "file:1, which holds no web URL",
		"url,status\n/a,200\n/b,503": "file:3, which got no answer",
		"/a\nabout\nb":               "warning: skipped 2 lines, starting with file:2",
	} {
		if _, said := read(false, text); !strings.Contains(said, want) {
			t.Errorf("%q: got %q, want %q", text, said, want)
		}
	}
}
