package integration

import (
	"fmt"
	stdhtml "html"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

const refusingGuard = "canonical {\ntrailing_slash add\npath /shop {\ntrailing_slash off\n}\nguard {\nfacets 1 brand colour price size stock\ncalendar /events/:year/* 1 1\nendless refuse\n}\n}"

func TestAnEndlessCrawlNeverReachesTheOrigin(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, shop)
	s := serve(t, refusingGuard+o.proxy())
	c := must(dial(s.address))
	defer c.Close()
	for i := range testenv.Scale(2000, 100_000) {
		headers := [][]string{{"User-Agent: Mozilla/5.0 (compatible; GPTBot/1.2)", "Referer: http://example.com/shop", "Cookie: a=b"}, {"User-Agent: Mozilla/5.0"}}[i%2]
		r := must(c.send("GET", "example.com", fmt.Sprintf("/shop?brand=%d&size=%d", i/100, i%100), headers...))
		equal(t, "refusal", fmt.Sprint(r.status, r.header["Cache-Control"]), "404 [no-store]")
	}
	s.expect("/events/2099/05", 404, "")
	equal(t, "requests at the origin", len(o.take()), 0)

	s.expect("/shop?brand=1", 200, "", "User-Agent: Googlebot")
	for _, header := range []string{"Cookie: a=b", "Referer: http://example.com/shop", "Sec-Fetch-Site: same-origin"} {
		equal(t, header, s.expect("/shop?brand=1&size=2", 200, "", header).header.Get("X-Robots-Tag"), "noindex, nofollow")
	}
	link := regexp.MustCompile(`href="([^"]*)"`).FindStringSubmatch(s.expect(`//shop?brand="><b>&size=2`, 404, "").body)[1]
	equal(t, "the link stays text, and on the site", stdhtml.UnescapeString(link), "/.//shop?brand=%22%3E%3Cb%3E&size=2")

	contains(t, canonical(t, "explain", "--config", s.config, "/shop?brand=1&size=2").stdout, "refused to this client")
	contains(t, canonical(t, "explain", "--config", s.config, "-H", "Cookie: a=b", "/shop?brand=1&size=2").stdout, "served with noindex")

	s.reload(strings.Replace(refusingGuard, "{", "{\nmode shadow", 1) + o.proxy())
	s.expect("/shop?brand=1&size=2", 200, "")
	equal(t, "would refuse", s.actions("would_refuse"), 1)
}

func TestAPersonPassesTheEndlessRefusal(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/shared/":
			// The frame stands for a link from elsewhere, and the script for one click.
			html(w, `<body><iframe referrerpolicy="no-referrer" src="/shop?brand=1&size=2" onload="const link = this.contentDocument.querySelector('a')
				document.body.append('[' + this.contentDocument.querySelector('h1').textContent + ']'); if (link) link.click()"></iframe>`)
		case "/clicking/":
			html(w, `<a href="/shop?brand=1&size=2"></a><script>document.querySelector("a").click()</script>`)
		default:
			html(w, "<h1>Shop %s</h1>", r.URL.Query().Get("size"))
		}
	})
	s := serve(t, "header >Referrer-Policy no-referrer\n"+refusingGuard+o.proxy())
	contains(t, testenv.DumpDOM(t, "http://"+s.address+"/clicking/"), "Shop 2")

	// On plain HTTP under a name, Chromium sends no Sec-Fetch-Site, so only the link's own referrer policy can tell.
	dom := testenv.DumpDOM(t, "http://shop.test"+port(s.address)+"/shared/")
	contains(t, dom, "[One more click][Shop 2]")
}

func TestASectionIsServedUntilItsOwnCatchAllIsKnown(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasPrefix(r.URL.Path, "/app"), strings.HasSuffix(r.URL.Path, "/real"):
			html(w, "%s", shell)
		default:
			http.NotFound(w, r)
		}
	})
	s := serve(t, policy("probe_rate 4", "guard")+o.proxy())
	s.expect("/a/b/c", 404, "")
	for i := range 50 {
		s.expect(fmt.Sprintf("/app%d/x/real", i), 200, "")
	}
}

func TestAWarmGuardSeldomProbes(t *testing.T) {
	t.Parallel()
	big := shell + strings.Repeat("<p>more of the same</p>", 4000)
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/real") {
			html(w, "real%s", big)
		} else {
			html(w, "%s", big)
		}
	})
	const tenants, folders = 20, 10
	s := serve(t, policy("probe_rate 10000", "cache_size 2MiB", "guard {\nroutes /x\n}")+o.proxy())
	round := func() {
		for i := range tenants * folders {
			host, folder := fmt.Sprintf("t%d.example.com", i/folders), fmt.Sprint("/f", i%folders)
			equal(t, "real and junk", fmt.Sprint(s.send("GET", host, folder+"/a/real").status, s.send("GET", host, folder+"/a/junk").status), "200 404")
		}
	}
	round()
	time.Sleep(1100 * time.Millisecond) // a section is not checked again within a second
	o.take()
	round()
	round()
	probes := len(o.probes())
	t.Logf("%d probes for %d requests", probes, 4*tenants*folders)
	equal(t, "under one in a hundred", 100*probes < 4*tenants*folders, true)
}

func TestGuardKnowsWhatABrowserWants(t *testing.T) {
	t.Parallel()
	s := serve(t, guardBlock+newOrigin(t, func(w http.ResponseWriter, _ *http.Request) { html(w, "%s", shell) }).proxy())
	equal(t, "a navigation", s.expect("/packages/chart.js", 404, "", "Sec-Fetch-Mode: navigate").body, shell)
	equal(t, "a script", s.expect("/packages/chart.js", 404, "", "Sec-Fetch-Dest: script").body, "404 Not Found\n")
	s.expect("/docs/a.png", 404, "", "Sec-Fetch-Dest: image")
	s.expect("/docs/a.png", 200, "", "Sec-Fetch-Mode: navigate")
	s.expect("/models/robot.glb", 404, "")
}

func TestGuardRefusesAStreamedNotFoundPage(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		section, name, _ := strings.Cut(r.URL.Path[1:], "/")
		if strings.Contains(name, "/") {
			http.NotFound(w, r)
			return
		}
		html(w, "<html><head></head><body>loading %q", name)
		_ = http.NewResponseController(w).Flush()
		if section == "blog" && name != "hello" {
			fmt.Fprint(w, `<meta name="robots" content="noindex">not found`)
		}
	})
	s := serve(t, policy("guard {\ndepth 1\n}")+o.proxy())
	eventually(t, "the refusal", func() bool { return s.get("/blog/nothing").status == 404 })
	s.expect("/blog/hello", 200, "")
	s.expect("/search/anything", 200, "") // it echoes any term, and is a real page
}

func TestGuardReadsTheOriginsSitemap(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/wp-sitemap.xml" {
			html(w, "%s", shell)
			return
		}
		if r.Host != "www.example.com" {
			http.Redirect(w, r, "http://www.example.com/wp-sitemap.xml", http.StatusMovedPermanently)
			return
		}
		<-release
		fmt.Fprint(w, `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://example.com/a/b/real</loc></url></urlset>`)
	})
	s := serve(t, policy("guard {\nsitemap_url /wp-sitemap.xml\n}")+o.proxy())
	s.expect("/a/b/junk", 200, "")
	close(release)
	eventually(t, "the refusal", func() bool { return s.get("/a/b/junk").status == 404 })
	s.expect("/a/b/real", 200, "")
}

func TestHeldResponsesHaveOneBound(t *testing.T) {
	t.Parallel()
	const streams, limit = 40, 2_000_000
	big := shell + strings.Repeat("<p>more of the same</p>", 20_000)
	var waiting sync.WaitGroup
	release := make(chan struct{})
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(big)))
		html(w, "%s", big[:len(big)-1])
		if strings.HasSuffix(r.URL.Path, "/slow") {
			_ = http.NewResponseController(w).Flush()
			waiting.Done()
			<-release
		}
		fmt.Fprint(w, big[len(big)-1:])
	})
	s := serve(t, policy(fmt.Sprint("hold_size ", limit), "guard {\nroutes /x\n}")+o.proxy())
	s.expect("/a/b/c", 404, "")
	waiting.Add(streams)
	var clients sync.WaitGroup
	for range streams {
		clients.Go(func() { equal(t, "a whole page", len(s.get("/a/b/slow").body), len(big)) })
	}
	waiting.Wait()
	equal(t, "within the bound", s.metric("caddy_canonical_held_bytes") <= limit, true)
	close(release)
	clients.Wait()
	equal(t, "most were served", s.actions("refuse") < streams/2, true)
	eventually(t, "all is freed", func() bool { return s.metric("caddy_canonical_held_bytes") == 0 })
}
