package integration

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func TestWgetEndsByItself(t *testing.T) {
	t.Parallel()
	wget := testenv.Program(t, "wget")
	site := "root " + folder(t, map[string]string{"index.html": `<a href="api/">API</a>`}) + "\ntry_files {path} /index.html\nfile_server"
	for policy, want := range map[string]int{"": 20, "canonical {\nguard\n}\n": 3} {
		s := serve(t, policy+site)
		o := finish(t, exec.Command(wget, "-r", "-l", "20", "-e", "robots=off", "--no-proxy", "-P", t.TempDir(), "http://"+s.address+"/"))
		deepest := 0
		for _, path := range regexp.MustCompile(`(api/)+`).FindAllString(o.stderr, -1) {
			deepest = max(deepest, len(path)/len("api/"))
		}
		equal(t, "the deepest request", deepest, want)
	}
}

func TestRefusedDeepLinkStillStartsTheApp(t *testing.T) {
	t.Parallel()
	root := folder(t, map[string]string{
		"index.html": `<!doctype html><body><script src="/app.js"></script>`,
		"app.js": `fetch("/assets/gone.js").then(r => document.body.append(
			"started with " + performance.getEntriesByType("navigation")[0].responseStatus + ", script " + r.status))`,
	})
	s := serve(t, "canonical {\nguard\n}\nroot "+root+"\nencode gzip\ntry_files {path} /index.html\nfile_server")
	contains(t, testenv.DumpDOM(t, "http://"+s.address+"/some/deep/link"), "started with 404, script 404")
}

var filters = []struct {
	name   string
	values int
}{{"brand", 18}, {"colour", 9}, {"price", 7}, {"size", 3}, {"stock", 2}}

// shop links each page to itself with one more filter.
func shop(w http.ResponseWriter, r *http.Request) {
	html(w, "<h1>Shop %s</h1>", r.URL.Query().Encode())
	for _, f := range filters {
		for value := 0; value < f.values && !r.URL.Query().Has(f.name); value++ {
			query := r.URL.Query()
			query.Set(f.name, fmt.Sprint(value))
			fmt.Fprintf(w, `<a href="/shop?%s">filter</a>`, query.Encode())
		}
	}
}

func TestFacetsEndACrawl(t *testing.T) {
	t.Parallel()
	s := serve(t, "canonical {\nguard {\nfacets 1 brand colour price size stock\n}\n}"+newOrigin(t, shop).proxy())
	queue, indexed, links := []string{"/shop"}, 0, regexp.MustCompile(`href="([^"]+)"`)
	for i := 0; i < len(queue) && i < 1000; i++ {
		r := s.expect(queue[i], 200, "")
		if r.header.Get("X-Robots-Tag") == "noindex, nofollow" {
			continue
		}
		indexed++
		for _, link := range links.FindAllStringSubmatch(r.body, -1) {
			if !slices.Contains(queue, link[1]) {
				queue = append(queue, link[1])
			}
		}
	}
	equal(t, "indexed and fetched", fmt.Sprint(indexed, len(queue)), "40 567")
}

func TestCalendar(t *testing.T) {
	t.Parallel()
	s := serve(t, "canonical {\nguard {\nroutes /events/*\ncalendar /events/:year/* 10 2\ncalendar month 0 0\n}\n}\nrespond {uri}")
	for target, years := range map[string][2][]int{"/events/%d/05": {{-10, 0, 2}, {-11, 3}}, "/?month=%d-05": {{0}, {-1, 1}}} {
		for outside, offsets := range years {
			for _, offset := range offsets {
				r := s.expect(fmt.Sprintf(target, time.Now().Year()+offset), 200, "")
				equal(t, r.body, r.header.Get("X-Robots-Tag"), strings.Repeat("noindex, nofollow", outside))
			}
		}
	}
}
