package sitemap

import (
	"fmt"
	"strings"
	"testing"
)

const open = `<urlset xmlns="` + Namespace + `" xmlns:image="i">`

var documents = map[string]string{
	open + "\n<url><loc> /a?b&amp;c&#38; </loc><lastmod>2024</lastmod><image:loc>/i</image:loc></url></urlset>":                         "2 /a?b&c& 2024",
	open + "<!-- & --><url><loc><![CDATA[/a&b]]></loc></url></urlset>":                                                                  "1 /a&b",
	open + "<url><loc>/a&b</loc></url>\n<url><loc>/c&nbsp;</loc></url></urlset>":                                                        "1 xml_syntax, 1 /a&b, 2 xml_syntax, 2 /c&nbsp;",
	open + "<url><loc>/a</loc></url>\n<url><loc>/b":                                                                                     "1 /a, 2 xml_syntax",
	open + "<url></url></urlset>":                                                                                                       "1 missing_loc",
	open + "<url>" + strings.Repeat("<a>", 100):                                                                                         "1 xml_syntax",
	`<?xml version="1.0" encoding="ISO-8859-1"?>` + open + "<url><loc>/\xe9</loc></url></urlset>":                                       "1 /é",
	"\n<?xml version=\"1.0\"?>" + open + "</urlset>":                                                                                    "2 xml_syntax",
	"<rss><channel><link>/</link><item><link>/a</link></item></channel></rss>":                                                          "1 /a",
	`<!DOCTYPE urlset [<!ELEMENT urlset ANY><!-- it's ]> --><!ATTLIST url a CDATA "]>">]>` + open + "<url><loc>/a</loc></url></urlset>": "1 /a",
	`<!DOCTYPE urlset [<!ELEMENT urlset ANY><!ENTITY a "b">]>` + open + "</urlset>":                                                     "1 xml_syntax",
	"<html></html>":  "1 not_a_sitemap",
	" \n":            "1 xml_syntax",
	"/a\r\n\r\n /b ": "1 /a, 3 /b",
}

func describe(t *testing.T, text string) string {
	var got []string
	err := Read("a.xml", strings.NewReader(text), Visitor{
		Entry: func(_ string, e Entry) error {
			got = append(got, strings.TrimSpace(fmt.Sprint(e.Line, " ", e.Loc, " ", e.LastMod)))
			return nil
		},
		Problem: func(p *Problem) error {
			got = append(got, fmt.Sprint(p.Line, " ", p.Code))
			return nil
		},
	})
	if err != nil {
		t.Errorf("%q: %v", text, err)
	}
	return strings.Join(got, ", ")
}

func TestRead(t *testing.T) {
	t.Parallel()
	for text, want := range documents {
		if got := describe(t, text); got != want {
			t.Errorf("%.200q: got %s, want %s", text, got, want)
		}
	}
}

// FuzzRead checks that every fault in a file's text is a finding, and never a failure to run.
func FuzzRead(f *testing.F) {
	for text := range documents {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.HasPrefix(text, "\x1f\x8b") {
			describe(t, text)
		}
	})
}
