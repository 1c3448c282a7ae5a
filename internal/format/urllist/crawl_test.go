package urllist

import (
	"cmp"
	"strings"
	"testing"
)

// verdicts returns each row's path with the reason why it is no page.
func verdicts(t *testing.T, export string) string {
	var got []string
	r := Reader{ReadsCrawl: true, ForSite: true, Notice: func(string) {}, Skip: func(string, int, string) {}, Item: func(item Item) {
		code, _ := item.Crawled.WhyNoPage()
		got = append(got, strings.TrimPrefix(item.URL, "https://example.com")+item.Date+" "+cmp.Or(code, "page"))
	}}
	if err := r.Read("crawl.csv", strings.NewReader(strings.ReplaceAll(export, "~/", "https://example.com/"))); err != nil {
		t.Error(err)
	}
	return strings.Join(got, ", ")
}

func TestAnExportSaysWhichRowsArePages(t *testing.T) {
	t.Parallel()
	for export, want := range map[string]string{
		"Address,Content Type,Status Code,Status,Indexability,Canonical Link Element 1\n~/,text/html; charset=utf-8,200,OK,Indexable,~/\n~/old,text/html,301,Moved,Non-Indexable,\n" +
			"~/gone,text/html,404,Not Found,Non-Indexable,\n~/a.js,application/javascript,200,OK,Indexable,\n~/print,text/html,200,OK,Non-Indexable,~/\n~/x,,0,Blocked,Non-Indexable,\n": "/ page, /old redirects, /gone broken, /a.js not_a_page, /print canonical_mismatch, /x not_checked",
		"Seite;Art;Antwort;Suche;Ziel;Zeit\n~/a;text/html;200;Indexierbar;;2024-03-31\n~/b;text/html;200;Nicht indexierbar;;2024-03-31\n~/c;text/html;302;Nicht indexierbar;~/a;2024-03-31\n": "/a page, /b noindex, /c redirects",
		"URL,Is indexable page,HTTP status code\n~/a,true,200 OK\n~/b,FALSE,200 OK\n":                                                                                                         "/a page, /b noindex",
		"URL,Is noindex\n~/a,no\n~/b,yes\n":                                                                                                  "/a page, /b noindex",
		"URL,Meta Robots 1\n~/a,\"index, max-image-preview:none\"\n~/b,\"follow,noindex\"\n":                                                 "/a page, /b noindex",
		"url,status,canonical_form,canonical_tag,indexable,linked_from\n~/a//,200,~/a/,,yes,~/\n~/b,200,~/b,/b,yes,~/\n~/c,200,~/c,,no,~/\n": "/a// page, /b page, /c noindex",
		"URL,Clicks,Status,Kind\n~/a,200,Indexed,Image\n~/b,0,Not indexed,PDF\n":                                                             "/a page, /b page",
		"URL,Response time,Product code,Status\n~/a,350,412,200\n~/b,200,199,200\n~/c,417,513,410\n":                                         "/a page, /b page, /c broken",
		"URL,Words\n~/a,200\n~/b,404\n~/c,317\n":                                                                                             "/a page, /b page, /c page",
	} {
		if got := verdicts(t, export); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", export, got, want)
		}
	}
}

func TestAddressesWithoutAScheme(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"www.example.org/b\nexample.com\nindex.html\nREADME.md\nme@example.com\n//example.com/c\n": "1 https://www.example.org/b | 2 | 3! | 4! | 5! | 6 /c",
		"Host,Seite\nwww.example.com,example.com/a\n":                                              "2 /a",
	} {
		if got := read(Reader{TakesBareHosts: true}, "a.txt", text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAStrayQuoteSpoilsNoOtherCell(t *testing.T) {
	t.Parallel()
	const table = "title,url\n5\" nails,~/a\n\"Best\" shoes,~/b\n\"x, y\" , \"~/c,d\"\n"
	if got := read(Reader{}, "a.csv", table); got != "2 /a | 3 /b | 4 /c,d" {
		t.Errorf("got %s", got)
	}
}
