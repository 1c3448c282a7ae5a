package suspect

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/rules"
)

func judgeOf(tb testing.TB, guard rules.GuardConfig) *Judge {
	policy, err := rules.Compile(rules.Config{Except: []string{"/raw/*"}, Guard: &guard})
	if err != nil {
		tb.Fatal(err)
	}
	j, err := NewJudge(policy)
	if err != nil {
		tb.Fatal(err)
	}
	return j
}

func TestASubresourceIsASuspectAnywhere(t *testing.T) {
	j := judgeOf(t, rules.GuardConfig{Routes: []string{"/docs/*", "/users/:id"}, Facets: &rules.Facets{Max: 1, Params: []string{"tag"}}})
	for _, c := range []struct {
		header http.Header
		want   string
	}{
		{http.Header{"Sec-Fetch-Dest": {"image"}}, "file"},
		{http.Header{"Sec-Fetch-Dest": {"script"}, "Accept": {"*/*"}}, "file"},
		{http.Header{"Accept": {"text/css,*/*;q=0.1"}}, "file"},
		{http.Header{"Accept": {"image/webp,video/*;q=0.8,image/*;q=0.8,*/*;q=0.5"}}, "file"},
		{http.Header{"Sec-Fetch-Dest": {"document"}, "Accept": {"image/png"}}, ""},
		{http.Header{"Sec-Fetch-Dest": {"empty"}}, ""},
		{http.Header{"Accept": {"text/html,image/avif,*/*"}}, ""},
		{http.Header{"Accept": {"image/jpeg, application/x-ms-application, */*"}}, ""},
		{http.Header{"Accept": {"*/*"}}, ""},
	} {
		for _, target := range []string{"/docs/a.png", "/users/7", "/logo?tag[]=a"} {
			u := at(target)
			if got := j.SuspectRequest(u, c.header); got != c.want || j.Ignores(&u, u.Path(), c.header) != (c.want == "") {
				t.Errorf("%s with %v: got %q, want %q", target, c.header, got, c.want)
			}
			if n := testing.AllocsPerRun(5, func() { j.Ignores(&u, u.Path(), c.header) }); n != 0 {
				t.Errorf("%s with %v: %v allocations", target, c.header, n)
			}
		}
		if got := j.SuspectRequest(at("/raw/a.png"), c.header); got != "" {
			t.Errorf("an excepted path is a suspect with %v", c.header)
		}
	}
}

func TestTheIndexFileOfAKnownFolderIsKnown(t *testing.T) {
	t.Parallel()
	j := judgeOf(t, rules.GuardConfig{Depth: 1, Routes: []string{"/app"}})
	for target, want := range map[string]string{"/": "", "/index.html": "", "/app/Index.htm": "", "/junk/index.html": "depth", "/index": "depth", "/other.html": "depth"} {
		if got := j.Suspect(at(target)); got != want {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
}

func TestFacetsCountValues(t *testing.T) {
	t.Parallel()
	j := judgeOf(t, rules.GuardConfig{Facets: &rules.Facets{Max: 1, Params: []string{"tag", "f[*", "filter[size]"}}})
	for want, queries := range map[string]string{
		"facets": "tag=a&tag=b tag[]=a&tag[]=b tag%5B0%5D=a&TAG%5b1%5d=b tag=a,b tag=a%2Cb f[0]=a&f[1]=b filter[size][]=s&tag",
		"":       "tag=a tag[]=a tag=a, tag=&tag=a tags=a,b f=a,b filter[sort]=a,b page=1,2&tag=a",
	} {
		for query := range strings.FieldsSeq(queries) {
			if got := j.NoIndex(at("/shop?" + query)); got != want {
				t.Errorf("%s: got %q, want %q", query, got, want)
			}
		}
	}
}

func TestNothingIsASuspectUntilTheOriginsSitemapIsRead(t *testing.T) {
	t.Parallel()
	const namespace = ` xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`
	site := map[string]string{"/index.xml": "<sitemapindex" + namespace + "<sitemap><loc>https://www.example.com/?sitemap=1</loc></sitemap></sitemapindex>"}
	fetch := func(target string) (io.ReadCloser, error) {
		if site[target] == "" {
			return nil, errors.New("answers 404")
		}
		return io.NopCloser(strings.NewReader(site[target])), nil
	}
	j := judgeOf(t, rules.GuardConfig{SitemapURL: []string{"/index.xml"}})
	read := func(life time.Duration, wantError bool, wantJunk string) {
		t.Helper()
		if !j.Known.Origin.Claim("example.com") || j.Known.Origin.Claim("Example.com:443") {
			t.Fatal("one caller, and only one, must get the reading")
		}
		err := j.Known.Origin.Read("example.com", life, fetch)
		if junk := j.Suspect(at("/a/b/junk")); (err != nil) != wantError || junk != wantJunk || j.Suspect(at("/a/b/real")) != "" {
			t.Errorf("junk is %q, with the error %v", junk, err)
		}
	}
	read(0, true, "") // a part is missing
	site["/?sitemap=1"] = "<!doctype html><html><body>the app's shell</body></html>"
	read(0, true, "")
	site["/?sitemap=1"] = "<urlset" + namespace + "<url><loc>https://www.example.com/a/b/real</loc></url></urlset>"
	read(0, false, "depth")
	good := site["/?sitemap=1"]
	site["/?sitemap=1"] = "<urlset" + namespace + "</urlset>"
	read(0, true, "depth") // the last good list stays
	site["/?sitemap=1"] = good
	read(time.Hour, false, "depth")

	tenant := at("/a/b/junk")
	tenant.Host = "tenant.example.com"
	if j.Known.Origin.Claim("example.com") || j.Suspect(tenant) != "" || j.Known.Empty() {
		t.Error("a list must last its life, and speak for its own host alone")
	}
}

func BenchmarkIgnores(b *testing.B) {
	j := judgeOf(b, rules.GuardConfig{Routes: []string{"/users/:id/posts", "/docs/*"}})
	header := http.Header{"Sec-Fetch-Dest": {"document"}, "Accept": {"text/html"}, "User-Agent": {"a"}}
	for name, target := range map[string]string{"shallow": "/shop/hats/", "routed": "/users/7/posts/"} {
		u := at(target)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				j.Ignores(&u, u.Path(), header)
			}
		})
	}
}
