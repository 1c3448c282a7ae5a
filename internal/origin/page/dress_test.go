package page

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"path"
	"strings"
	"testing"
)

// notFoundIn returns a "not found" page that quotes a path in many dresses.
func notFoundIn(target, message string) *Response {
	decoded, _ := url.PathUnescape(target)
	id := strings.ToLower(strings.NewReplacer("/", ":", " ", "_").Replace(strings.Trim(decoded, "/")))
	asJSON, _ := json.Marshal(decoded)
	return response(target, fmt.Sprintf(`<title>%s [Wiki]</title><meta name="keywords" content="%s"><script>var page = %s;</script>
		<a href="/login?to=%s">Sign in</a> <a href="/sso?back=%s">Other sign-in</a> <a href="%s">Up</a><p>You are here: %s</p><h1>%s</h1>`,
		html.EscapeString(id), html.EscapeString(strings.ReplaceAll(id, ":", ",")), asJSON,
		strings.ToLower(url.QueryEscape(target)), url.QueryEscape(url.QueryEscape(target)), strings.TrimSuffix(path.Dir(target), "/")+"/",
		html.EscapeString(strings.ToUpper(strings.ReplaceAll(decoded[1:], "/", " » "))), message))
}

func TestAMissingPageMayQuoteItsPathInAnyDress(t *testing.T) {
	const message = "This topic does not exist yet"
	f := NewRandomFingerprint(notFoundIn("/guide/zqaaa/zqbbb/zqccc", message), func(word string) bool { return strings.HasPrefix(word, "zq") })
	for _, target := range []string{"/guide/x", "/guide/x/y", "/guide/y/y/y/y/y/y", "/guide/Two%20Words/a-b.html", "/guide/caf%C3%A9/%E6%97%A5%E6%9C%AC", "/guide/a&b/c).", "/top", "/guide/sign/in"} {
		missing := notFoundIn(target, message)
		if !f.Matches(missing) {
			t.Errorf("%s is taken for a page", target)
		}
		stream := f.Stream(missing.URL, "")
		for i := range missing.Body {
			stream.Write(missing.Body[i : i+1])
		}
		if !stream.End() {
			t.Errorf("%s is taken for a page when it comes byte by byte", target)
		}
		if f.Matches(notFoundIn(target, "This topic does exist yet")) {
			t.Errorf("%s: a changed word is overlooked", target)
		}
		titled := notFoundIn(target, message)
		titled.Body = []byte(strings.Replace(string(titled.Body), "<title>", "<title>welcome:", 1))
		if f.Matches(titled) {
			t.Errorf("%s: a word beside a quote is overlooked", target)
		}
	}
}

func TestAPageMayWriteItsPartsInAnyOrder(t *testing.T) {
	nonce := 1000
	build := func(target, icons, items string) *Response {
		nonce++
		var body strings.Builder
		fmt.Fprintf(&body, `<body data-token="t%dz"><a href="/login?to=%s">Sign in</a>`, nonce, strings.ToLower(url.QueryEscape(target)))
		for icon := range strings.FieldsSeq(icons) {
			fmt.Fprintf(&body, `<svg id="%s"><path d="%[1]s"/></svg>`, icon)
		}
		for item := range strings.FieldsSeq(items) {
			fmt.Fprintf(&body, "<li>%s</li>", item)
		}
		return response(target, body.String())
	}
	for name, c := range map[string]struct {
		secondIcons, secondItems, otherIcons, otherItems string
		want                                             Likeness
	}{
		"icons that move":                         {"b c a", "x y", "c a b", "x y", Same},
		"the two copies agree by chance":          {"a b c", "x y", "c a b", "x y", Same},
		"text that moves by itself":               {"a b c", "y x", "b a c", "y x", Same},
		"text in another order":                   {"a b c", "x y", "a b c", "y x", Different},
		"one changed word":                        {"b c a", "x y", "c a b", "x z", Different},
		"one changed icon":                        {"b c a", "x y", "c a d", "x y", Different},
		"one more item":                           {"b c a", "x y", "c a b", "x y y", Different},
		"a page that changes its words by itself": {"a b c", "x w", "a b c", "x z", Unclear},
	} {
		got := Compare(build("/repo", "a b c", "x y"), build("/repo/", c.otherIcons, c.otherItems), func() *Response { return build("/repo", c.secondIcons, c.secondItems) })
		if got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAPackedHeadOfAnyLengthIsRead(t *testing.T) {
	for _, encoding := range []string{"gzip", "br", "zstd"} {
		for metas := 0; metas < 5000; metas = 3*metas + 1 {
			r := response("/old/", "")
			r.Header.Set("Content-Encoding", encoding)
			reader := NewHeadReader(r.URL, r.Header)
			reader.Write(encode(encoding, strings.Repeat(`<meta name="a" content="b">`, metas)+`<link rel="canonical" href="/new/">`))
			if head := reader.End(); head.Canonical != at("/new/") {
				t.Errorf("%s after %d tags: got %+v", encoding, metas, head)
			}
		}
	}
}

func TestAHeadIsReadOnlyToItsEnd(t *testing.T) {
	const start = `<head><title>Old</title><link rel="canonical" href="/new/"><meta http-equiv="Refresh" content="0; url=/new/"></head>`
	for _, encoding := range []string{"", "gzip", "br", "zstd"} {
		r := response("/old/", "")
		r.Header.Set("Content-Encoding", encoding)
		var text strings.Builder
		for i := range 200_000 {
			fmt.Fprint(&text, i*i)
		}
		body, reader, written := encode(encoding, start+text.String()), NewHeadReader(r.URL, r.Header), 0
		for written < len(body) && reader.Write(body[written:min(len(body), written+100)]) {
			written += 100
		}
		if head := reader.End(); head != (Head{"Old", at("/new/"), true}) || written > len(body)/2 {
			t.Errorf("%q: got %+v after %d of %d bytes", encoding, head, written, len(body))
		}
	}
}
