package integration

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func policy(lines ...string) string { return "canonical {\n" + strings.Join(lines, "\n") + "\n}\n" }

// visit follows redirects with the same headers, and describes the end as "status body hops".
func (s *server) visit(target string, headers ...string) string {
	host := "example.com"
	for hops := 0; hops < 10; hops++ {
		r := s.send("GET", host, target, headers...)
		if r.location() == "" {
			return fmt.Sprint(r.status, " ", strings.TrimSpace(r.body), " ", hops)
		}
		target = r.location()
		if rest, absolute := strings.CutPrefix(target, "http://"); absolute {
			host, target = rest[:strings.IndexByte(rest, '/')], rest[strings.IndexByte(rest, '/'):]
		}
	}
	return "a loop"
}

// withMissing gives every path that is not in a site one answer.
func withMissing(site map[string]string, missing string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		path, _, _ := strings.Cut(r.RequestURI, "?")
		if _, exists := site[path]; exists {
			pages(site)(w, r)
		} else {
			pages(map[string]string{path: missing})(w, r)
		}
	}
}

func TestEachFormOfMissingIsKnown(t *testing.T) {
	t.Parallel()
	site := map[string]string{"/": "home", "/about": "about", "/guide/": "guide", "/crew/": "-> /team/", "/team/": "team"}
	s := serve(t, "")
	for _, missing := range []string{"404", "410", "403", "-> /", "<div id=app></div>"} {
		s.reload(policy("trailing_slash add", "strip_index") + newOrigin(t, withMissing(site, missing)).proxy())
		for range 2 {
			s.expect("/about", 200, "")
			s.expect("/guide", 308, "/guide/")
			s.expect("/crew", 308, "/team/")
			s.expect("/crew/index.html", 308, "/team/")
		}
		equal(t, "with credentials", s.expect("/crew", 308, "/crew/", "Cookie: a=b").header.Get("Cache-Control"), "no-store")
	}
	equal(t, "side doors", s.conflicts("side_door", "/about"), 0)
}

func TestAProbeDoesNotSpeakForOtherClients(t *testing.T) {
	t.Parallel()
	own := pages(map[string]string{"/invoices": "invoices", "/files/AbC9": "file", "/repo/x/blob/docs/index.html": "file"})
	s := serve(t, "")
	for _, c := range []struct{ name, header, others string }{
		{"a login form for strangers", "Cookie: user=1", "<form>sign in</form>"},
		{"a login by another header", "X-Api-Key: 1", "<form>sign in</form>"},
		{"a challenge for probes", "User-Agent: Browser", "<p>checking your browser"},
		{"a redirect for strangers", "Authorization: Bearer 1", "-> /login"},
	} {
		name, value, _ := strings.Cut(c.header, ": ")
		s.reload(policy("trailing_slash add", "lowercase_path", "strip_index") + newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(name) == value {
				own(w, r)
			} else {
				withMissing(nil, c.others)(w, r)
			}
		}).proxy())
		for range 2 {
			for target, body := range map[string]string{"/invoices": "invoices", "/files/AbC9": "file", "/repo/x/blob/docs/index.html": "file"} {
				equal(t, c.name+" "+target, s.visit(target, c.header), "200 "+body+" 0")
				s.get(target)
			}
		}
	}
}

func TestVaryAndQueryLimitAVerdict(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		site := map[string]string{"/offer": "offer", "/offer/": "offer", "/item/": "list"}
		if strings.HasPrefix(r.URL.Path, "/offer") {
			w.Header().Set("Vary", "User-Agent")
		}
		if r.UserAgent() == "Phone" {
			site = map[string]string{"/offer": "small offer"}
		}
		if r.URL.Query().Has("id") {
			site["/item"] = "item"
		}
		pages(site)(w, r)
	})
	s := serve(t, addSlash+o.proxy())
	for range 2 {
		equal(t, "earned", s.expect("/offer", 308, "/offer/", "User-Agent: Desktop").header.Get("Cache-Control"), "no-store")
		equal(t, "phone", s.visit("/offer", "User-Agent: Phone"), "200 small offer 0")
		contains(t, s.expect("/item", 308, "/item/").header.Get("Vary"), "Cookie")
		equal(t, "item", s.visit("/item?id=3"), "200 item 0")
		equal(t, "tracking", s.expect("/item?utm_source=a", 308, "/item/?utm_source=a").header.Get("Cache-Control"), "private, no-store")
	}
}

func TestAnAppReadsItsPathAsData(t *testing.T) {
	t.Parallel()
	const app = `<div id=app></div><script src="/app.js"></script>`
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/repo/x/blob/") || !strings.HasPrefix(r.URL.Path, "/repo/") {
			html(w, app)
		} else {
			http.NotFound(w, r)
		}
	})
	s := serve(t, policy("strip_index", "lowercase_path", "trailing_slash add")+o.proxy())
	s.expect("/repo/x/blob/docs/index.html", 200, "")
	s.expect("/files/AbC9", 308, "/files/AbC9/")
	s.expect("/files/AbC9/", 200, "")
	s.expect("/index.html", 308, "/")
}

func TestOneTimeLinksAreNotUsedUp(t *testing.T) {
	t.Parallel()
	var issued sync.Map
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if _, valid := issued.LoadAndDelete(strings.Trim(r.URL.Path, "/")); valid {
			html(w, "welcome")
		} else {
			http.NotFound(w, r)
		}
	})
	s := serve(t, "")
	for _, mode := range []string{"redirect", "rewrite", "shadow"} {
		s.reload(policy("mode "+mode, "verify on", "trailing_slash add", "probe_rate 10000") + o.proxy())
		for i := range 90 {
			bytes := make([]byte, 15+i%18)
			must(rand.Read(bytes))
			link := "login/" + base64.RawURLEncoding.EncodeToString(bytes)
			if i%3 == 0 {
				link = fmt.Sprint("go/", mode, i) // too short to recognise, so the client must go first
			}
			issued.Store(link, true)
			equal(t, mode+" "+link, s.visit("/"+link+[]string{"", "", "?next=1"}[i%3]), "200 welcome 0")
		}
	}
}

func TestASecretPathIsVerifiedAfterItsClient(t *testing.T) {
	t.Parallel()
	const slug = "/gpu/rtx4090foundersedition2024"
	o := newOrigin(t, pages(map[string]string{slug: "card", slug + "/": "card"}))
	s := serve(t, addSlash+o.proxy())
	equal(t, "HEAD", s.send("HEAD", "example.com", slug).status, 200)
	equal(t, "probes before a GET", len(o.probes()), 0)
	s.expect(slug, 308, slug+"/")
	s.expect("/"+slug, 308, slug+"/")
}

func TestProbesWeighNothing(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, withMissing(map[string]string{"/a": "a", "/a/": "a", "/b/c/d": "deep"}, "500"))
	proxy := "reverse_proxy " + o.address + " {\nfail_duration 30s\nunhealthy_status 5xx\n}"
	s := serve(t, "", "metrics")
	s.load("&(app) {\n" + proxy + "\n}\n" + s.site("log\n@pages not path /a/\ncanonical @pages {\nmode shadow\nverify on\ntrailing_slash add\nguard\n}\nhandle {\ninvoke app\n}"))
	s.expect("/a", 200, "")
	s.expect("/b/c/d", 200, "")
	eventually(t, "the probes fail", func() bool { return s.metric(`caddy_canonical_unverified_total{reason="fault"}`) == 2 })
	s.expect("/a", 200, "")
	_, metrics := s.adminCall("GET", "/metrics", "")
	equal(t, "a 500 in Caddy's metrics", strings.Contains(metrics, `caddy_http_request_duration_seconds_count{code="500"`), false)
	contains(t, metrics, `caddy_http_request_duration_seconds_count{code="200"`)
	equal(t, "lines in the access log", len(s.logged("handled request")), 3)

	s.expect("/broken/", 500, "")
	s.expect("/a", 503, "") // a client's failure still counts
}

func TestAProbeAsksTheClientsTenant(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		site := map[string]string{"/page": "page", "/page/": "page"}
		if r.Header.Get("X-Forwarded-Host") == "b.example.com" {
			site = map[string]string{"/page": "page"}
		}
		pages(site)(w, r)
	})
	for _, option := range []string{"trust_forwarded_host", ""} {
		s := serve(t, policy("trailing_slash add", option)+o.proxy(), "servers {\ntrusted_proxies static 127.0.0.1/32\n}")
		s.expect("/page", 308, "/page/", "X-Forwarded-Host: a.example.com")
		s.expect("/page", 200, "", "X-Forwarded-Host: b.example.com")
	}
}

func TestAHostThatTheOriginSendsBackWaits(t *testing.T) {
	t.Parallel()
	var home atomic.Value
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != home.Load() {
			http.Redirect(w, r, fmt.Sprint("http://", home.Load(), r.RequestURI), http.StatusMovedPermanently)
			return
		}
		html(w, "page")
	})
	home.Store("example.com")
	s := serve(t, policy("host www.example.com")+o.proxy())
	equal(t, "visit", s.visit("/a"), "200 page 0")
	equal(t, "conflict", s.conflicts("loop", "example.com/"), 1)

	shadow := serve(t, policy("mode shadow", "verify on", "host www.example.com")+o.proxy())
	shadow.expect("/a", 200, "")
	eventually(t, "the conflict in shadow", func() bool { return shadow.conflicts("loop", "example.com/") == 1 })

	log := file(t, "access.log", `192.0.2.1 - - [01/Jan/2026:00:00:00 +0000] "GET /a HTTP/1.1" 200 4 "-" "Browser"`+"\n")
	replayed := canonicalJSON[replayResult](t, 1, "replay", "--config", s.config, "--against", "http://"+o.address, log)
	equal(t, "replay's loops", len(replayed.Findings.with("loop")), 1)

	// The origin turns round while the verdict on the host lives.
	home.Store("www.example.com")
	s.adminCall("DELETE", "/canonical/cache", "")
	s.expect("/b", 308, "http://www.example.com/b")
	home.Store("example.com")
	landed := s.send("GET", "www.example.com", "/b")
	equal(t, "the origin's redirect", fmt.Sprint(landed.status, landed.header["Cache-Control"]), "301 [no-store]")
	s.expect("/b", 200, "")
}

func TestAPagesOwnTagKeepsItsSpelling(t *testing.T) {
	t.Parallel()
	tagged := func(path string) string { return `<head><link rel="canonical" href="` + path + `"></head>page` }
	site := map[string]string{"/%E5%85%B3/": tagged("/%e5%85%b3/"), "/%E4%BA%8E/": "other", "/a": tagged("/a"), "/a/": tagged("/a")}
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.RequestURI, "%") {
			r.RequestURI = strings.ToUpper(r.RequestURI)
		}
		pages(site)(w, r)
	})
	s := serve(t, addSlash+o.proxy())
	for range 2 {
		s.expect("/%e5%85%b3/", 200, "")
		s.expect("/%e5%85%b3/?page=2", 200, "")
		s.expect("/%e4%ba%8e/", 308, "/%E4%BA%8E/")
		s.expect("/a", 200, "")
	}
	equal(t, "conflicts", s.conflicts("canonical_tag", "/%e5%85%b3/")+s.conflicts("canonical_tag", "/a"), 2)

	shadow := serve(t, policy("mode shadow", "verify on")+o.proxy())
	shadow.expect("/%e5%85%b3/", 200, "")
	eventually(t, "the conflict in shadow", func() bool { return shadow.conflicts("canonical_tag", "/%e5%85%b3/") == 1 })

	log := file(t, "access.log", `192.0.2.1 - - [01/Jan/2026:00:00:00 +0000] "GET /%e5%85%b3/ HTTP/1.1" 200 4 "-" "Browser"`+"\n")
	replayed := canonicalJSON[replayResult](t, 1, "replay", "--config", s.config, "--against", "http://"+o.address, log)
	equal(t, "replay's conflicts", len(replayed.Findings.with("canonical_tag")), 1)
}

func TestATagThatEchoesOneVisitorsURLSuspendsNothing(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		html(w, `<head><link rel=canonical href="%s"></head>`, r.RequestURI)
	})
	s := serve(t, policy("drop_params sid")+o.proxy())
	s.expect("/list?sid=1", 308, "/list")
	s.expect("/list?sid=1", 200, "", subRequest...)
	s.expect("/list?sid=1", 308, "/list")
}

func TestMovesThatUsedToFail(t *testing.T) {
	t.Parallel()
	gallery := strings.Repeat(`<img src="%d.png">`, 16)
	for i := range 16 {
		gallery = strings.Replace(gallery, "%d", fmt.Sprint(i), 1)
	}
	site := pages(map[string]string{"/pt-BR/ajuda/": "ajuda", "/gallery": gallery, "/gallery/": gallery})
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: rand.Text()})
		switch {
		case strings.EqualFold(r.URL.Path, "/shuffle/"):
			html(w, `<head><title>Shuffle</title><link rel=canonical href="/shuffle/"></head>%s`, strings.Repeat("post ", 1+int(rand.Text()[0])%20)+rand.Text())
		case strings.HasSuffix(r.URL.Path, ".png"):
			time.Sleep(600 * time.Millisecond)
			w.Header().Set("Content-Type", "image/png")
			fmt.Fprint(w, "picture")
		default:
			site(w, r)
		}
	})
	s := serve(t, policy("trailing_slash add", "lowercase_path")+o.proxy())
	s.expect("/pt-BR/ajuda", 308, "/pt-BR/ajuda/")
	s.expect("/pt-BR/ajuda/", 200, "")
	s.expect("/SHUFFLE/", 308, "/shuffle/")
	eventually(t, "the gallery move", func() bool { return s.get("/gallery").status == 308 })
}

func TestAColdMoveCostsThreeRequests(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{"/a": "a", "/a/": "a", "/b": "b", "/b/": "b", "/c/": "c", "/d": "-> /d/", "/d/": "d"}))
	s := serve(t, addSlash+o.proxy())
	s.expect("/a", 308, "/a/")
	for _, path := range []string{"/b", "/c", "/d"} {
		o.take()
		equal(t, path, s.expect(path, 308, path+"/").header.Get("Cache-Control"), "private, no-store")
		seen := o.take()
		equal(t, path+": requests, and whether a probe went first", fmt.Sprint(len(seen), isProbe(seen[0])), "3 false")
		s.expect(path, 308, path+"/")
		equal(t, path+" again", len(o.take()), 0)
	}
}

func TestLateProbesDelayNoStream(t *testing.T) {
	t.Parallel()
	site := pages(map[string]string{"/docs": "docs", "/docs/": "docs"})
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if isProbe(r) {
			<-r.Context().Done()
		} else if r.URL.Path == "/events" {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "data: 1\n\n")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		} else {
			site(w, r)
		}
	})
	s := serve(t, policy("trailing_slash add", "guard {\ndepth 1\n}")+o.proxy())
	equal(t, "a page", s.visit("/docs"), "200 docs 0")

	stream := must(http.Get("http://" + s.address + "/events"))
	defer stream.Body.Close()
	must(io.ReadFull(stream.Body, make([]byte, 7)))
	for _, r := range o.probes() {
		equal(t, "a stream waited for a probe", strings.HasPrefix(r.URL.Path, "/events"), false)
	}
}

func TestAFloodLeavesOtherHostsTheirProbes(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/old") && strings.HasSuffix(r.URL.Path, "/") {
			html(w, "page")
		} else {
			http.NotFound(w, r)
		}
	})
	s := serve(t, policy("trailing_slash add", "probe_rate 100")+o.proxy())
	var stop atomic.Bool
	var flood sync.WaitGroup
	flood.Go(func() {
		for i := 0; !stop.Load() && i < 100_000; i++ {
			s.send("GET", "busy.example.com", fmt.Sprint("/junk", i))
		}
	})
	eventually(t, "the rate run out", func() bool { return s.metric(`caddy_canonical_unverified_total{reason="rate_limited"}`) > 50 })
	for i := range 5 {
		s.expect(fmt.Sprint("/old", i), 308, fmt.Sprint("/old", i, "/"))
		time.Sleep(100 * time.Millisecond)
	}
	stop.Store(true)
	flood.Wait()
}

func TestExplainShowsTheProbesAndTheVerdict(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, pages(map[string]string{"/clash": "one", "/clash/": "two", "/same": "one", "/same/": "one"}))
	config := file(t, "Caddyfile", ":80 {\n"+addSlash+"\n}")
	type proved struct {
		Probes   []struct{ Status int }
		Verdicts []struct {
			Moves        bool
			To, Conflict string
		}
	}
	list := canonicalJSON[[]proved](t, 0, "explain", "--config", config, "--against", "http://"+o.address, "/clash", "/same", "/same/")
	equal(t, "verdicts", fmt.Sprint(list[0].Verdicts, list[1].Verdicts, list[2].Verdicts), "[{false  collision}] [{true /same/ }] []")
	equal(t, "probes", fmt.Sprint(list[1].Probes), "[{200} {200}]")
	contains(t, canonical(t, "explain", "--config", config, "--against", "http://"+o.address, "/clash").stdout, "/clash/: 200, 3 bytes", "stays; conflict collision")
}

func TestShadowModeSendsNoProbeAhead(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, r *http.Request) { html(w, "%s", shell) })
	lines := file(t, "_redirects", "/a/b/c /new")
	s := serve(t, "")
	for _, options := range []string{"trailing_slash add\nguard", "verify on\nhost example.net", "verify on\nfollow_canonical", "verify on\nredirects " + lines} {
		s.reload(policy("mode shadow", options) + o.proxy())
		o.take()
		s.expect("//a/b/c?q=1", 200, "")
		var seen []*http.Request
		eventually(t, "a probe", func() bool {
			seen = append(seen, o.take()...)
			return slices.ContainsFunc(seen, isProbe)
		})
		first := slices.IndexFunc(seen, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/a/b/c") || r.Host == "example.net" })
		equal(t, options+": a probe went first", isProbe(seen[first]), false)
		eventually(t, "the probes end", func() bool { return s.goroutines("internal/server/probe") == 0 })
	}
}

func TestExplainKnowsThatTheGuardKeepsJunkInPlace(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, withMissing(nil, shell))
	s := serve(t, policy("trailing_slash add", "guard")+o.proxy())
	s.expect("/a/b/c/d", 404, "")
	type proved struct {
		Action   string
		Refused  bool `json:"guard_refused"`
		Verdicts []struct {
			Question string
			Moves    bool
		}
	}
	list := canonicalJSON[[]proved](t, 0, "explain", "--config", s.config, "--against", "http://"+o.address, "/a/b/c/d", "/a")
	equal(t, "explained", fmt.Sprint(list), "[{pass true [{shape false} {guard false}]} {redirect false [{shape true}]}]")
}
