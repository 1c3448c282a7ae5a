package compare

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/cli/finding"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/rules"
)

const (
	listed = "https://example.com/\nhttps://example.com/hats/\nhttps://example.com/lonely/\nhttps://example.com/seeded/\n"
	crawl  = `Address,Content Type,Status Code,Indexability,Inlinks
https://example.com/,text/html,200,Indexable,0
http://example.com/hats?utm_source=x,text/html,200,Indexable,3
https://example.com/seeded/,text/html,200,Indexable,0.0
https://example.com/new/,text/html,200,Indexable,1
https://example.com/old,text/html,301,Non-Indexable,1
https://example.com/cart/,text/html,200,Non-Indexable,9
https://example.com/app.js,application/javascript,200,Indexable,9
https://example.net/theirs,text/html,200,Indexable,1
`
)

var log = func() string {
	var text strings.Builder
	for _, line := range []string{
		"GET / 200 Googlebot", "GET //hats 301 bingbot", "GET /hats/ 200 Firefox", "POST /hats/ 200 Firefox", "GET /lonely/ 200 GPTBot", "GET /seeded/ 304 Googlebot",
		"GET /campaign 301 Firefox", "GET /campaign/ 200 Firefox", "GET /search?q=a 200 Firefox", "GET /moved 301 Firefox", "GET /.env 404 curl", "GET /a.png 200 Firefox",
	} {
		f := strings.Fields(line)
		fmt.Fprintf(&text, "192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] \"%s %s HTTP/1.1\" %s 5 \"-\" \"%s\"\n", f[0], f[1], f[2], f[3])
	}
	return text.String()
}()

func join(t *testing.T, options Options, sitemap, crawl, log string) *Comparison {
	t.Helper()
	options.Notice = func(string) {}
	c := New(options)
	readers := []func(string, io.Reader) error{c.ReadSitemap, c.ReadCrawl, c.ReadLog}
	for i, text := range []string{sitemap, crawl, log} {
		if text == "" {
			continue
		}
		if err := readers[i]("file", strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func TestThreeViewsJoinOnTheCanonicalForm(t *testing.T) {
	t.Parallel()
	var got strings.Builder
	if err := join(t, Options{}, listed, crawl, log).WriteCSV(&got); err != nil {
		t.Fatal(err)
	}
	const want = `url,sitemap,crawl,hits,crawler_hits,ai_hits,findings
https://example.com/,true,true,1,1,0,
https://example.com/hats/,true,true,2,1,0,
https://example.com/lonely/,true,false,1,0,1,orphan never_crawled
https://example.com/seeded/,true,true,1,1,0,orphan
https://example.com/new/,false,true,0,0,0,unlisted
https://example.com/old,false,true,0,0,0,
https://example.com/cart/,false,true,0,0,0,
https://example.com/app.js,false,true,0,0,0,
https://example.net/theirs,false,true,0,0,0,
https://example.com/campaign/,false,false,2,0,0,orphan
https://example.com/search?q=a,false,false,1,0,0,
`
	if got.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &got, want)
	}
}

func TestAFindingNeedsTheViewsThatItCompares(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]*Comparison{
		"map[orphan:2 unlisted:1]": join(t, Options{}, listed, crawl, ""),
		"map[never_crawled:1]":     join(t, Options{}, listed, "", log),
		"map[orphan:3]":            join(t, Options{}, "", crawl, log),
	} {
		if got := fmt.Sprint(c.Summary().ByCode); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPolicyJoinsHosts(t *testing.T) {
	t.Parallel()
	policy, _ := rules.Compile(rules.Config{WWW: "remove"})
	const other = "https://www.example.com/hats/"
	if s := join(t, Options{Sites: sites.Of(policy)}, listed, other, "").Summary(); s.Total != 4 {
		t.Errorf("%d URLs under the policy", s.Total)
	}
	if s := join(t, Options{}, listed, other, "").Summary(); s.Findings[0].Code != "nothing_shared" {
		t.Errorf("without it: %v", s.Findings)
	}
}

func TestJSONHoldsEveryURLOfALargeSite(t *testing.T) {
	t.Parallel()
	const n = 3 * pageRows
	var sitemap, out strings.Builder
	for i := range n {
		fmt.Fprintf(&sitemap, "https://example.com/products/a-rather-long-name-%d?a=1&b=2\n", i)
	}
	c := join(t, Options{}, sitemap.String(), crawl, "")
	var got struct {
		URLs     []URL
		Findings []finding.Finding
	}
	if err := c.WriteJSON(&out, c.Summary()); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil {
		t.Fatal(err)
	}
	if last := got.URLs[n-1]; len(got.URLs) != n+8 || !strings.HasSuffix(last.URL, fmt.Sprint(n-1, "?a=1&b=2")) || fmt.Sprint(last.Findings) != "[orphan]" || len(got.Findings) > 2000 {
		t.Errorf("%d URLs and %d findings, with %v", len(got.URLs), len(got.Findings), last)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"/a\n/b\n": "pass --base", "no links here\n": "holds no URL"} {
		err := New(Options{Notice: func(string) {}}).ReadSitemap("file", strings.NewReader(text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
