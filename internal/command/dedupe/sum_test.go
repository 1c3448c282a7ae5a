package dedupe

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/format/number"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

// summed returns the sums of the column Views in a table of bare paths, or the error.
func summed(t *testing.T, mark number.Mark, table string) string {
	m := NewMerger(Folder{}, false)
	m.Base, m.SumColumns, m.DecimalMark = canon.URL{Scheme: "https", Host: "example.com"}, []string{"Views"}, mark
	if err := m.Merge(urllist.Reader{}, "a.csv", strings.NewReader(table)); err != nil {
		return err.Error()
	}
	var out strings.Builder
	var result struct {
		URLs    []Entry
		Partial bool
	}
	if err := m.Write(&out, "json"); err != nil || json.Unmarshal([]byte(out.String()), &result) != nil {
		t.Fatalf("%v:\n%s", err, &out)
	}
	got := ""
	for _, e := range result.URLs {
		got += fmt.Sprintf("%s=%v ", strings.TrimPrefix(e.URL, "https://example.com"), e.Sums["Views"])
	}
	return fmt.Sprint(got, "partial=", result.Partial)
}

func TestFiguresAreReadAsTheirFileMeansThem(t *testing.T) {
	t.Parallel()
	for table, want := range map[string]string{
		"# Pages and screens\n# 20260101-20260131\nPage path and screen class,Views\n/,90\n/t/,40\n/t,7\n": "/=90 /t/=47 partial=false",
		"Pfad,Views\n,137\n/t/,130\n/t,7\n":                "/t/=137 partial=false",
		"Page,Views,CTR\n/t/,\"1,050\",0.4%\n/t,35,2.9%\n": "/t/=1085 partial=false",
		"Seite;Views;CTR\n/t/;1.050;0,4 %\n/t;35;2,9 %\n":  "/t/=1085 partial=false",
		"Page;Views\n/t/;1,050\n/t;0,5\n":                  "/t/=1.55 partial=false",
		"Page,Views\n/t/,0.1\n/t,0.2\n/u,-\n":              "/t/=0.3 /u=0 partial=false",
		"Page,Views\n/t/,1.2K\n/t,35\n":                    "/t/=35 partial=true",
		"Page,Title,Views\n/t/,A b,1,050\n/t,A b,35\n":     "/t/=35 partial=true",
		"Page,Views\n/t/,1.050\n/t,35\n":                   `a.csv:2: cannot tell whether "1.050" in Views is 1.05 or 1050`,
		"Page;Views;A;B\n/t/;1.050;1,5;1.5\n":              "cannot tell",
		"Page,Views\n/t/,4%\n":                             "holds percentages",
		"Page,Clicks\n/t/,4\n":                             `has no column "Views"`,
		"https://example.com/a\n":                          "is no table",
	} {
		if got := summed(t, 0, table); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", table, got, want)
		}
	}
	if got := summed(t, number.Comma, "Page,Views\n/t/,1.050\n/t,35\n"); got != "/t/=1085 partial=false" {
		t.Errorf("with the mark given: %s", got)
	}
}

func TestEveryFormatShowsTheSums(t *testing.T) {
	t.Parallel()
	m := NewMerger(Folder{}, true)
	m.SumColumns = []string{"N"}
	if err := m.Merge(urllist.Reader{}, "a.csv", strings.NewReader("URL,N\nhttps://example.com/t/,1050\nexample.com/t,35\n")); err != nil {
		t.Fatal(err)
	}
	for format, want := range map[string]string{
		"table":    "COUNT     N  FIRST LINE  URL\n    2  1085           2  https://example.com/t/\n",
		"csv":      "https://example.com/t/,1,3,a.csv,example.com/t,35\n",
		"markdown": "| `https://example.com/t/` | 2 | 2 | 1085 |\n",
	} {
		var out strings.Builder
		if err := m.Write(&out, format); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s: %v\n%s", format, err, &out)
		}
	}
}
