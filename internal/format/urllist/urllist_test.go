package urllist

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// read returns "line URL" for each item and "line!" for each skipped line. URLs lose the text "https://example.com".
func read(r Reader, name, text string) string {
	var got []string
	r.Item = func(item Item) {
		got = append(got, strings.TrimSpace(fmt.Sprint(item.Line, " ", strings.TrimPrefix(item.URL, "https://example.com"), " ", item.Date)))
	}
	r.Skip = func(_ string, line int, _ string) { got = append(got, fmt.Sprint(line, "!")) }
	r.Notice = func(string) {}
	if err := r.Read(name, strings.NewReader(strings.ReplaceAll(text, "~/", "https://example.com/"))); err != nil {
		return err.Error()
	}
	return strings.Join(got, " | ")
}

var files = []struct{ what, name, text, want string }{
	{"a list", "a.txt", "~/a\r\n\r\n  ~/b,c;d  \r# note\nexample.com/x\n~/my file.pdf", "1 /a | 3 /b,c;d | 4! | 5! | 6 /my file.pdf"},
	{"commas in every URL", "a.txt", "~/map/1,2\n~/map/3,4\n", "1 /map/1,2 | 2 /map/3,4"},
	{"one column", "a.csv", "URL\n\"~/a,b\"\n~/c\n", "2 /a,b | 3 /c"},
	{"Markdown", "a.md", "- [A](~/a_(b)) and ~/c.\n<~/d>\n", "1 /a_(b) | 1 /c | 2 /d"},
	{"Search Console", "Pages.csv", "Top pages,Clicks,CTR\n~/a,10,1.5%\n\"~/b,c\",2,0%\n", "2 /a | 3 /b,c"},
	{"Screaming Frog", "a.csv", "\"Internal - All\"\n\"Address\",\"Title 1\",\"Canonical Link Element 1\"\n\"~/a\",\"two\nlines\",\"~/x\"\n\"~/b\",\"\",\"~/y\"\n", "3 /a | 5 /b"},
	{"Excel", "a.csv", "sep=;\nReport for ~/;;\n;;\nNr;ADRESSE;Wert\n1;~/a;1,5\n;;\n2;none;3\n3;~/b;4\n", "5 /a | 7! | 8 /b"},
	{"tabs without a header", "a.tsv", "x\t~/a\ny\t~/b\n", "1 /a | 2 /b"},
	{"an unquoted comma", "a.csv", "url,hits\n~/a,1\n~/b,c,2\n~/d,3\n", "2 /a | 3! | 4 /d"},
	{"row names without a heading", "a.csv", "title,url\n1,A,~/a\n2,B,~/b\n", "2 /a | 3 /b"},
	{"two columns of URLs", "a.csv", "from,to\n~/a,~/b\n", `a.csv: several columns could be meant: pass --column with one of "from", "to"`},
	{"an open quote", "a.csv", "url,note\n~/a,\"x\n~/b,y\n", "a.csv: line 2 opens a quote that is never closed: close it, or remove it"},
	{"bookmarks", "a.html", "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><DT><A HREF=\"~/a?b&amp;c\">A</A>\n<DT><A HREF=\"place:x\">B</A>", "2 /a?b&c | 3!"},
	{"a sitemap", "a.xml", "<urlset>\n<url><loc>~/a</loc></url></urlset>", "2 /a"},
	{"statuses", "a.txt", "~/a 200\n~/b 404\n", "1 /a | 2 /b"},
	{"typeset prose", "a.txt", "See “~/a” or ~/b… then\n看 ~/c。然后\nin <~/d|our docs>\n", "1 /a | 1 /b | 2 /c | 3 /d"},
	{"a quoted title", "a.md", `["A"](~/a)`, "1 /a"},
	{"a JSON array", "a.txt", `["~/a","~/b"]`, "a.txt: is JSON, which is no list format: write its URLs one a line, as jq -r does"},
	{"JSON objects", "a.txt", "[\n {\n  \"url\": \"~/a\"}]", "a.txt: is JSON, which is no list format: write its URLs one a line, as jq -r does"},
	{"a workbook", "a.xlsx", "PK\x03\x04", "a.xlsx: is a workbook or an archive: save the sheet as CSV, or unpack it"},
}

func TestRead(t *testing.T) {
	t.Parallel()
	for _, c := range files {
		if got := read(Reader{}, c.name, c.text); got != c.want {
			t.Errorf("%s: got %s, want %s", c.what, got, c.want)
		}
	}
}

func TestColumnsAndDates(t *testing.T) {
	t.Parallel()
	const table = "From,To,Created,Last modified\n~/a,/b,2020-01-01,31.03.2024\n"
	for column, want := range map[string]string{"from": "2 /a 31.03.2024", "2": "2 /b 31.03.2024", "URL": `a.csv: has no column "URL": pass --column with one of "From", "To", "Created", "Last modified"`} {
		if got := read(Reader{Column: column, ForSite: true}, "a.csv", table); got != want {
			t.Errorf("--column %s: got %s, want %s", column, got, want)
		}
	}
}

func TestADateOfCrawlingIsNoDateOfChange(t *testing.T) {
	t.Parallel()
	for column, want := range map[string]string{"": "2 /a", "last crawled": "2 /a 2024-03-31"} {
		if got := read(Reader{DateColumn: column, ForSite: true}, "a.csv", "URL,Last crawled\n~/a,2024-03-31\n"); got != want {
			t.Errorf("--date-column %q: got %s, want %s", column, got, want)
		}
	}
}

func TestASpaceInAURLIsNoticedOnce(t *testing.T) {
	t.Parallel()
	var notices []string
	r := Reader{Item: func(Item) {}, Notice: func(text string) { notices = append(notices, text) }}
	err := r.Read("a.txt", strings.NewReader("https://example.com/a\nhttps://example.com/b Home page\nhttps://example.com/c d\n"))
	if err != nil || len(notices) != 1 || !strings.Contains(notices[0], "a.txt:2") {
		t.Errorf("got %q, %v", notices, err)
	}
}

func TestEncodings(t *testing.T) {
	t.Parallel()
	const table = "Titel\tURL\r\nCafé\thttps://example.com/é\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(table)
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	fmt.Fprint(z, wide)
	z.Close()
	for _, text := range []string{"\ufeff" + table, wide, packed.String()} {
		if got := read(Reader{}, "a.txt", text); got != "2 /é" {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

var plainURL = regexp.MustCompile(`^[!-~]*[a-z]$`)

// FuzzRead checks that any file gives only web URLs, in the order of their lines,
// and that a URL survives a table whatever stands in the cell beside it.
func FuzzRead(f *testing.F) {
	for _, c := range files {
		f.Add(strings.ReplaceAll(c.text, "~/", "https://example.com/"), `a,"b;c`)
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		last := 1
		r := Reader{Skip: func(string, int, string) {}, Notice: func(string) {}, Item: func(item Item) {
			if !hasScheme(item.URL) || item.Line < last {
				t.Errorf("got %+v after line %d", item, last)
			}
			last = item.Line
		}}
		_ = r.Read("/none/a.csv", strings.NewReader(text))
		read(Reader{ForSite: true}, "a.txt", text)
		read(Reader{ForSite: true, Column: "3", DateColumn: "1"}, "a.csv", text)

		if !plainURL.MatchString(path) || strings.ContainsAny(text, "\x00\r") || strings.Contains(path, "~/") {
			return
		}
		var table strings.Builder
		_ = csv.NewWriter(&table).WriteAll([][]string{{"url", "note"}, {"~/first", "-"}, {"~/" + path, text}})
		if got := read(Reader{Column: "url"}, "a.csv", table.String()); got != "2 /first | 3 /"+path {
			t.Errorf("%q: got %s", table.String(), got)
		}
	})
}
