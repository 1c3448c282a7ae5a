package page

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// slowTags lists the tags that package html finds, each with its attributes.
func slowTags(body []byte) (tags []string) {
	for z := html.NewTokenizer(bytes.NewReader(body)); z.Next() != html.ErrorToken; {
		switch token := z.Token(); token.Type {
		case html.EndTagToken:
			tags = append(tags, "/"+token.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			for _, a := range token.Attr {
				token.Data += fmt.Sprintf(" %s=%q", a.Key, a.Val)
			}
			tags = append(tags, token.Data)
		}
	}
	return tags
}

func quickTags(body []byte) (tags []string) {
	m := markup{rest: body}
	for _, t := range m.all() {
		text := strings.ToLower(string(t.name))
		if t.isEnd {
			tags = append(tags, "/"+text)
			continue
		}
		var names []string
		for name, value := range t.attributes() {
			if lower := strings.ToLower(string(name)); !slices.Contains(names, lower) {
				names = append(names, lower)
				text += fmt.Sprintf(" %s=%q", lower, strings.ReplaceAll(unescapeValue(value), "\r\n", "\n"))
			}
		}
		if text != "" {
			tags = append(tags, text)
		}
	}
	return tags
}

func checkTags(t *testing.T, name string, body []byte) {
	t.Helper()
	got, want := append(quickTags(body), "the end"), append(slowTags(body), "the end")
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("%s: tag %d is %s, and package html has %s", name, i, got[i], want[i])
		}
	}
}

func TestMarkupFindsTheTagsThatPackageHTMLDoes(t *testing.T) {
	for _, text := range []string{
		`<!doctype html><A HREF = "a>b" x='"' y=z/ empty><br/><p/ a>< b> <1> </> <?pi ?></a >`,
		`<!-- <a> --><b><!--><i><!---><u><!-- -- > --!><s><!-- never ends <a>`,
		`<script>if (a<b) "</scriptx>" </SCRIPT ><title><b></title><style>a>b{}</style><textarea><a></textarea><noscript><img></noscript>`,
		`<a href="?a=1&amp;copy=2&copy=3&#x2F;"><a =b c==d><a href="never ends>`,
		`<use xlink:href="#a"/><my-element data-x=1><h1>`,
	} {
		checkTags(t, text, []byte(text))
	}
	names, _ := filepath.Glob(filepath.Join(testenv.SQLiteDocs(t), "*.html"))
	for _, name := range names {
		body, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		checkTags(t, name, body)
	}
}

func TestAHeadIsTheSameInPiecesOfAnySize(t *testing.T) {
	r := response("/a", `<head><script>`+strings.Repeat("a<b ", 3000)+`</script><!-- </head> --><title>A &amp; B</title><link rel=canonical href="/b"></head><link rel=canonical href=/c>`)
	want := Head{Title: "A & B", Canonical: at("/b")}
	for _, size := range []int{1, 7, 1000, len(r.Body)} {
		reader := NewHeadReader(r.URL, r.Header)
		for piece := range slices.Chunk(r.Body, size) {
			reader.Write(piece)
		}
		if got := reader.End(); got != want || r.Head() != want {
			t.Errorf("in pieces of %d: got %+v", size, got)
		}
	}
}
