package page

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/caddycanonical/caddy-canonical/canon"
)

var documentURL = canon.URL{Scheme: "https", Host: "example.com", Target: "/a"}

func documentWith(body, header, value string) Document {
	r := Response{URL: documentURL, Status: 200, Header: http.Header{"Content-Type": {"text/html"}, header: {value}}, Body: []byte(body)}
	return r.Document()
}

func TestARobotsHeaderHoldsForTheCrawlerThatItNames(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]bool{
		"noindex": true, "Googlebot: noindex": true, "otherbot: nofollow, googlebot: nosnippet, none": true, "max-snippet: 20, noindex": true,
		"unavailable_after: Fri, 25 Jun 2100 15:00:00 PST, noindex": true,
		"otherbot: noindex": false, "otherbot: nofollow, noindex": false, "googlebot-news: noindex": false,
		"max-image-preview: none": false, "googlebot: max-image-preview: none": false,
	} {
		if got := documentWith("", "X-Robots-Tag", value).NoIndex; got != want {
			t.Errorf("%q: noindex is %v", value, got)
		}
	}
}

func TestRefreshes(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]bool{"0; URL='/b'": true, "5,/b": true, "0;url=b": true, "30": false, "30; ": false, "30; url=/a": false} {
		to, moves := RefreshesTo(documentURL, documentWith(`<meta http-equiv=Refresh content="`+content+`">`, "", ""))
		if moves != want || moves && to.Target != "/b" {
			t.Errorf("%q: got %v, %v", content, to, moves)
		}
	}
}

func TestTagsAndLinkHeadersAreReadTogether(t *testing.T) {
	t.Parallel()
	const tags = `<link rel=canonical href=/a><link rel=canonical href="https://example.com/a"><link rel=alternate hreflang=de href=/de>`
	if rival, found := RivalCanonical(documentURL, documentWith(tags, "", "")); found {
		t.Errorf("two spellings of one address are rivals: %v", rival)
	}
	d := documentWith(tags, "Link", `</fr>; hreflang="fr"; rel="alternate", </b>; rel=canonical`)
	if rival, _ := RivalCanonical(documentURL, d); rival.Target != "/b" || fmt.Sprint(d.Alternates) != "[{de /de} {fr /fr}]" {
		t.Errorf("got %v and %v", rival, d.Alternates)
	}
}

func TestAStyleSheetAndAPlaylistNameTheirFiles(t *testing.T) {
	t.Parallel()
	for mediaType, body := range map[string]string{
		"text/css; charset=utf-8":       `p { background: url("a.png") } @import 'b';`,
		"application/vnd.apple.mpegurl": "#EXTM3U\r\n#EXTINF:4,\r\na.png\r\n\r\nb\r\n",
	} {
		r := Response{Header: http.Header{"Content-Type": {mediaType}}, Body: []byte(body)}
		if got := r.Document().Indirect; !slices.Equal(got, []string{"a.png", "b"}) {
			t.Errorf("%s: got %q", mediaType, got)
		}
	}
}
