package sitemap

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// slowTokens describes a text's tags and characters as encoding/xml reads them.
func slowTokens(text string) (string, error) {
	var out strings.Builder
	name := func(n xml.Name) string { return Name{Prefix: n.Space, Local: n.Local}.String() }
	decoder := xml.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return out.String(), nil
		}
		if err != nil {
			return "", err
		}
		switch t := token.(type) {
		case xml.StartElement:
			fmt.Fprintf(&out, "(%s", name(t.Name))
			for _, a := range t.Attr {
				fmt.Fprintf(&out, " %s=%s", name(a.Name), a.Value)
			}
		case xml.EndElement:
			fmt.Fprintf(&out, "%s)", name(t.Name))
		case xml.CharData:
			out.Write(t)
		}
	}
}

// fastTokens is slowTokens for the scanner. A bare '&' is an error, as it is there.
func fastTokens(source io.Reader) (string, error) {
	var out strings.Builder
	s := newScanner(source)
	for {
		t, err := s.next()
		switch {
		case errors.Is(err, io.EOF):
			return out.String(), nil
		case err != nil:
			return "", err
		case t.bareAmpersand != "":
			return "", errors.New("a bare &")
		case t.kind == characters:
			out.Write(t.text)
		case t.kind == startTag:
			fmt.Fprintf(&out, "(%s", t.name)
			for _, a := range t.attributes {
				fmt.Fprintf(&out, " %s=%s", a.name, a.value)
			}
		}
		if t.kind == endTag || t.kind == startTag && t.selfClosing {
			fmt.Fprintf(&out, "%s)", t.name)
		}
	}
}

func largeSitemap(entries int) string {
	entry := "<url><loc>https://example.com/é/?a=1&amp;b=2</loc><lastmod>2024-03-31</lastmod><x:link a='&#x3c;>' /><![CDATA[]]]></url>\n"
	return open + strings.Repeat(entry, entries) + "</urlset>"
}

func TestTokensSurviveTheEndsOfBuffers(t *testing.T) {
	t.Parallel()
	for shift := range 130 {
		text := strings.Repeat(" ", shift) + largeSitemap(600)
		want, _ := slowTokens(text)
		if got, err := fastTokens(iotest.HalfReader(strings.NewReader(text))); err != nil || got != want {
			t.Fatalf("shifted by %d: %v, or other tokens", shift, err)
		}
	}
}

// FuzzScan checks that the scanner and encoding/xml agree on any text that both accept.
func FuzzScan(f *testing.F) {
	f.Add(largeSitemap(2))
	for text := range documents {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = lineEnds.Replace(text)
		got, err := fastTokens(strings.NewReader(text))
		want, slowErr := slowTokens(text)
		// The scanner does not look inside a DOCTYPE, which no sitemap needs.
		hasDoctype := strings.Count(text, "<!") > strings.Count(text, "<!--")+strings.Count(text, "<![CDATA[")
		if err == nil && slowErr == nil && got != want && !hasDoctype {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	text := largeSitemap(10_000)
	b.Run("scanner", func(b *testing.B) {
		for b.Loop() {
			s := newScanner(strings.NewReader(text))
			for err := error(nil); err == nil; {
				_, err = s.next()
			}
		}
	})
	b.Run("encoding-xml", func(b *testing.B) {
		for b.Loop() {
			decoder := xml.NewDecoder(strings.NewReader(text))
			for err := error(nil); err == nil; {
				_, err = decoder.RawToken()
			}
		}
	})
}
