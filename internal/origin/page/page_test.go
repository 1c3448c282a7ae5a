package page

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func at(target string) canon.URL {
	return canon.URL{Scheme: "https", Host: "example.com", Target: target}
}

func response(target, body string) *Response {
	return &Response{URL: at(target), Status: 200, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(body)}
}

// randomFingerprint takes each word of the response's path for a random one.
func randomFingerprint(r *Response) *Fingerprint {
	return NewRandomFingerprint(r, func(string) bool { return true })
}

var template = strings.Repeat(`<li><a href="/section/">Section</a></li>`, 2000)

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		name, a, second, b string
		want               Likeness
	}{
		{"equal", "x", "x", "x", Same},
		{"one word in a heavy template", template + "Yes" + template, "", template + "No" + template, Different},
		{"one number", "Price 10", "", "Price 12", Different},
		{"a date alone", "On 2024-01-05", "", "On 2024-01-06", Different},
		{"longer", "abc", "", "abc def", Different},
		{"own path", `<a href="/doc/">/doc/</a>`, "", `<a href="/doc/">/doc</a>`, Same},
		{"own path at the end", "at /doc/", "", "at /doc", Same},
		{"own path before a slash", "/doc//edit", "", "/doc/edit", Same},
		{"own URL in a query", "?next=https%3A%2F%2Fexample.com%2Fdoc%2F&", "", "?next=https%3A%2F%2Fexample.com%2Fdoc&", Same},
		{"own path in JSON", `{"p":"\/doc\/"}`, "", `{"p":"\/doc"}`, Same},
		{"ISO time", "at 2024-12-31T23:59:59.9Z.", "", "at 2025-01-01T00:00:00.125Z.", Same},
		{"HTTP date", "Tue, 31 Dec 2024 23:59:59 GMT", "", "Wed, 01 Jan 2025 00:00:00 GMT", Same},
		{"Unix time", "v=1735689599;", "", "v=1735689600;", Same},
		{"duration", "in 9 ms", "", "in 10.5 ms", Same},
		{"labelled nonce", `<script nonce="r4nd0mAAAA">`, "", `<script nonce="Zx81bbQQ+=">`, Same},
		{"learned nonce", "<i>k3j4h5g6</i>", "<i>9s8d7f6g</i>", "<i>0p1o2i3u</i>", Same},
		{"learned counter", "hit 9 of", "hit 10 of", "hit 11 of", Same},
		{"a nonce and another word", "<i>k3j4h5g6</i> cats", "<i>9s8d7f6g</i> cats", "<i>0p1o2i3u</i> dogs", Different},
		{"a word where the nonce was", "<i>k3j4h5g6</i>", "<i>9s8d7f6g</i>", "<i>Welcome</i>", Different},
		{"an identifier that does not change", "order 7f3a9c1e22b04d", "", "order 0b4419de77ac31", Different},
		{"never the same twice", "Today: cats", "Today: dogs", "Today: mice", Unclear},
	} {
		t.Run(c.name, func(t *testing.T) {
			again := func() *Response {
				if c.second == "" {
					return response("/doc/", c.a)
				}
				return response("/doc/", c.second)
			}
			if got := Compare(response("/doc/", c.a), response("/doc", c.b), again); got != c.want {
				t.Errorf("got %d, want %d", got, c.want)
			}
		})
	}
}

func TestFilesThatNameThemselvesDiffer(t *testing.T) {
	a, b := response("/doc/", "I am /doc/"), response("/doc", "I am /doc")
	for _, r := range []*Response{a, b} {
		r.Header.Set("Etag", `"1"`)
		r.Header.Set("Last-Modified", "Tue, 31 Dec 2024 23:59:59 GMT")
	}
	if got := Compare(a, b, func() *Response { return a }); got != Different {
		t.Errorf("got %d", got)
	}
}

func TestRealPagesAllDiffer(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.SQLiteDocs(t), "c3ref", "*.html"))
	var previous *Response
	for _, file := range files {
		body, _ := os.ReadFile(file)
		r := response("/c3ref/"+filepath.Base(file), string(body))
		if previous != nil && randomFingerprint(previous).Matches(r) {
			t.Errorf("%s passes for %s", r.URL, previous.URL)
		}
		previous = r
	}
	if len(files) < 100 {
		t.Fatalf("only %d pages", len(files))
	}
}

func encode(encoding, text string) []byte {
	var b bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&b)
	case "br":
		w = brotli.NewWriter(&b)
	case "zstd":
		w, _ = zstd.NewWriter(&b)
	default:
		return []byte(text)
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.Bytes()
}

func TestStreamAgreesAtEveryChunkSize(t *testing.T) {
	notFound := func(quoted, clock string) string {
		return fmt.Sprintf("<h1>No %s</h1><i>%s</i>%s<p>%s", quoted, rand.Text(), template[:900], clock)
	}
	f := randomFingerprint(response("/app/qzx/wvk", notFound("/app/qzx/wvk", "10:00:00")))
	if !f.Learn(response("/app/jjh/ppo/e", notFound("/app/jjh/ppo/e", "10:00:00"))) {
		t.Fatal("did not learn")
	}
	for body, want := range map[string]bool{
		notFound("/app/a%20%3Cb/c", "9:59:59"):             true,
		notFound("/app/a%20%3Cb/c?x=1&amp;y=2", "9:59:59"): true,
		notFound("/app/a &lt;b/c", "11:00:01"):             true,
		notFound("/app/other", "10:00:00"):                 false,
		notFound("/app/a%20%3Cb/c", "10:00:00") + "<p>":    false,
		"": false,
	} {
		for _, encoding := range []string{"", "gzip", "br", "zstd"} {
			for _, size := range []int{1, 7, 1 << 20} {
				s := f.Stream(at("/app/a%20%3Cb/c?x=1&y=2"), encoding)
				for rest := encode(encoding, body); len(rest) > 0; rest = rest[min(size, len(rest)):] {
					s.Write(rest[:min(size, len(rest))])
				}
				if got := s.End(); got != want {
					t.Errorf("%.50q in %q by %d: got %v", body, encoding, size, got)
				}
			}
		}
	}
}

func TestStreamLetsGoAtTheFirstDifference(t *testing.T) {
	s := randomFingerprint(response("/qzx", template+"Not found"+template)).Stream(at("/a"), "")
	defer s.End()
	if !s.Write([]byte(template)) || s.Write([]byte("W")) {
		t.Error("want held through the template and released after it")
	}
}

func TestParseDocument(t *testing.T) {
	got := ParseDocument([]byte(`<base href="/b/"><link rel="Canonical" href="/c"><meta name=ROBOTS content="max-snippet:-1, NOINDEX">
		<link rel="shortcut icon" href=i.ico><style>p{background:url( 'p.png' )}</style><!-- <a href=no> -->
		<a href="x?a=1&amp;b">x</a><img srcset="a,1.png 1x, b.png, c.png 2x"><script type=module>import x from "./m.js"</script><form action=go>`))
	want := Document{Base: "/b/", Canonical: "/c", NoIndex: true, Links: []Link{
		{"/c", Other}, {"i.ico", Asset}, {"p.png", Asset}, {"x?a=1&b", Anchor},
		{"a,1.png", Asset}, {"b.png", Asset}, {"c.png", Asset}, {"./m.js", Asset}, {"go", Other},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("<p>/a/b at 10:00:00 nonce=abc123", "<p>/a/c at 11:00:01 nonce=xyz789", "/a/c", 3)
	f.Fuzz(func(t *testing.T, ours, theirs, target string, split int) {
		fingerprint := randomFingerprint(response("/a/b", ours))
		if !fingerprint.Matches(response("/"+target, ours)) {
			t.Fatal("a page differs from itself")
		}
		s := fingerprint.Stream(at("/"+target), "")
		split = min(max(split, 0), len(theirs))
		s.Write([]byte(theirs[:split]))
		s.Write([]byte(theirs[split:]))
		if s.End() && !fingerprint.Matches(response("/"+target, theirs)) {
			t.Fatal("the stream takes another page for the same")
		}
	})
}

func TestHeadAndContent(t *testing.T) {
	r := response("/a/b", `<head><base href="/x/"><title> A  title </title><script>"</head>"</script><link REL="Canonical" href="café"></head>
		<body><nav>menu</nav><main><h1>Main</h1> text<aside>related</aside></main><link rel=canonical href="/late"><input type=password>`)
	if head := r.Head(); head != (Head{"A title", at("/x/caf%C3%A9"), false}) || !head.Names(at("/x/caf%c3%a9?q")) {
		t.Errorf("got %+v", head)
	}
	if r.MainText() != "Main text" || !r.IsShell() || !r.AsksForPassword() {
		t.Errorf("got %q, shell %v, password %v", r.MainText(), r.IsShell(), r.AsksForPassword())
	}
	for _, open := range []string{"<main>", "<p>"} {
		r = response("/a", "<script></script>"+open+strings.Repeat("<b>your password</b>", 20))
		if r.IsShell() || r.AsksForPassword() || len(r.MainText()) != 20*len("your password ")-1 {
			t.Errorf("%s: got %q, shell %v, password %v", open, r.MainText(), r.IsShell(), r.AsksForPassword())
		}
	}
}

func FuzzHead(f *testing.F) {
	f.Add(`<title>a</title><link rel=canonical href="../b c"><body><main>text`)
	f.Fuzz(func(t *testing.T, body string) {
		r := response("/a/b", body)
		r.MainText()
		if named := r.Head().Canonical; named.Host != "" && (named.Target[0] != '/' || strings.ContainsAny(named.Target, " \r\n#")) {
			t.Errorf("%q could not go into a Location", named.Target)
		}
	})
}
