package redirects

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/caddycanonical/caddy-canonical/internal/url/moved"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

// read returns each line as "source target status", with "?" after one that yields.
func read(name string, source io.Reader) (string, error) {
	var lines []string
	r := Reader{
		Line: func(line moved.Line) error {
			text := fmt.Sprint(line.Source, " ", line.Target, " ", line.Status)
			if line.Yields {
				text += "?"
			}
			lines = append(lines, text)
			_, err := moved.Examples(line)
			return err
		},
		LeftOut: func(line moved.Line, _ string) { lines = append(lines, fmt.Sprint("left out ", line.Number)) },
	}
	err := r.Read(name, source)
	return strings.Join(lines, "; "), err
}

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("from\tto\tstatus\r\n/a\t/b,c\t302\r\n/é\thttps://x.example/\t\r\n")
	for how, text := range map[string]string{
		"no header":     "/a,\"/b,c\",302\n/é,https://x.example/\n",
		"semicolons":    "sep=;\r\nOld URL;New URL;Status code\r\n/a;/b,c;3,02E+02\r\n/é;https://x.example/;\r\n;;\r\n",
		"a title":       "\ufeffRedirects for,https://example.com/\n,,\nsource,target,status\n\n/a, \"/b,c\", 302.0\n /é ,https://x.example/,",
		"other columns": "#,Type,Redirect to,Note,Redirect from\n1,Temporary,\"/b,c\",\"two\nlines\",/a\n2,,https://x.example/,5\" disk,/é\n",
		"unknown words": "Quelle|Ziel|Art\n/a|/b,c|302 Found\n/é|https://x.example/\n",
		"an old Mac":    "oldUrl,newUrl,statusCode\r/a,\"/b,c\",302\r# later\r/é,https://x.example/\r",
		"UTF-16":        utf16,
		"tabs":          "/a\t/b,c\t302\n/é\thttps://x.example/\n",
	} {
		for _, name := range []string{"moved.csv", "moved.txt"} {
			const want = "/a /b,c 302; /é https://x.example/ 0"
			if got, err := read(name, strings.NewReader(text)); got != want || err != nil {
				t.Errorf("%s, as %s: got %q, %v", how, name, got, err)
			}
		}
	}
}

func TestRedirectsFiles(t *testing.T) {
	t.Parallel()
	const text = "# moved\r\n\r\n  /a,b\t/c,/d  # why\r\n/s id=:id x=1 /i/:id 302!\r\n/x /y 302 Language=he\r\n/gone 410\r\n/e /f?g=1#h\r\n"
	const want = "/a,b /c,/d 301?; /s?id=:id&x=1 /i/:id 302; left out 5; /gone  410?; /e /f?g=1#h 301?"
	for _, name := range []string{"_redirects", "moved.txt"} {
		if got, err := read(name, strings.NewReader(text)); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestMistakesInATable(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"/a,/b\nc,/d":                          "t.csv:2: the source \"c\"",
		"Old URL,New URL,Linking URL\na,/b,/c": "t.csv:2: the source \"a\"",
		"from,to\n/a,":                         "t.csv:2: the line has no target",
		"/a,/b,c":                              "t.csv:1: \"c\" is no status",
		"from,to\n/a,/b,c":                     "t.csv:2: the row has more cells",
		"from,to,note\n/a,/b,\"\n/c,/d":        "t.csv:2: a quote opens",
		"a,b\nc,d":                             "t.csv:1: no row has",
		"PK\x03\x04":                           "workbook",
		"Old URL,New URL,Status\n/a,/b,Done":   `the column "Status" is read as the redirect's status`,
		"/CSS/:empty,/Web/:empty\n/CSS/:first,/Web/:first": "t.csv:2: :empty in line 1 is read as a placeholder",
		"/CSS/:empty,/empty\n/CSS/color,/color":            "write it as %3A",
	} {
		if got, err := read("t.csv", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v, want %s", text, got, err, want)
		}
	}
}

// FuzzRead checks that whatever is read gives targets that are safe in a header.
func FuzzRead(f *testing.F) {
	f.Add([]byte("/a/:x/* id=:id https://b.example/:x/:splat?:id#f 302!\n/*.gif /g 410"), false)
	f.Add([]byte("from;to;status\n\"/a\";/b c;301\nexample.com/x;//y.example"), true)
	f.Fuzz(func(t *testing.T, text []byte, isTable bool) {
		trimSlash := func(path string) string { return strings.TrimRight(path, "/") }
		builder := moved.NewBuilder(moved.Folding{Path: trimSlash, Host: strings.ToLower}, len(text))
		name := "_redirects"
		if isTable {
			name = "t.csv"
		}
		builder.StartFile(name)
		var lines []moved.Line
		r := Reader{LeftOut: func(moved.Line, string) {}, Line: func(line moved.Line) error {
			lines = append(lines, line)
			return builder.Add(line)
		}}
		if r.Read(name, bytes.NewReader(text)) != nil {
			return
		}
		table := builder.Table()
		for _, line := range lines {
			examples, _ := moved.Examples(line)
			for _, u := range examples {
				s := moved.Spelling{Host: weburl.HostName(u.Host), Path: u.Path(), Query: u.Query(), Key: trimSlash(u.Path())}
				m, found := table.Find(&moved.Request{Asked: s, Canonical: s}, 0)
				if found && m.Status < 400 && (m.Target == "" || strings.ContainsFunc(m.Target, func(c rune) bool { return c <= ' ' || c > '~' })) {
					t.Fatalf("%s leads to %q", u, m.Target)
				}
			}
		}
	})
}
