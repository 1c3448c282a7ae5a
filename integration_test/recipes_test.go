package integration

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// recipeBlocks returns the code blocks in one language under a heading of docs/recipes.md.
func recipeBlocks(t *testing.T, heading, language string) (blocks []string) {
	t.Helper()
	_, section, _ := strings.Cut(readDoc("docs/recipes.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, block[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("docs/recipes.md has no %s block under %q", language, heading)
	}
	return blocks
}

// recipeSite returns the inside of a recipe's site block, with the upstream at another address.
func recipeSite(block, upstream string) string {
	_, inside, _ := strings.Cut(strings.TrimSuffix(block, "}\n"), "\n")
	return regexp.MustCompile(`localhost:\d+`).ReplaceAllString(inside, upstream)
}

func TestTheCacheRecipePurgesVarnishByAnySpelling(t *testing.T) {
	t.Parallel()
	const heading = "In front of a cache"
	var fetches atomic.Int32
	o := newOrigin(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "version ", fetches.Add(1)) })
	vcl := file(t, "purge.vcl", fmt.Sprintf("vcl 4.1;\nbackend origin { .host = %q; }\n%s", o.address, recipeBlocks(t, heading, "vcl")[0]))
	address := freeAddress()
	cache := launch(t, exec.Command(testenv.Program(t, "varnishd"), "-F", "-j", "none", "-a", address, "-f", vcl, "-T", "none", "-n", folder(t, nil), "-s", "malloc,16m"), address)
	eventually(t, "Varnish answer", func() bool { _, err := cache.try("PURGE", "example.com", "/"); return err == nil })

	site := recipeSite(recipeBlocks(t, heading, "caddyfile")[0], address)
	s := serve(t, site)
	purge := func() int { return s.send("PURGE", "example.com", "/a?b=1&a=2").status }
	equal(t, "first", s.get("/a?b=1&a=2").body, "version 1")
	equal(t, "another spelling", s.get("//a?a=2&utm_source=x&b=1").body, "version 1")
	equal(t, "purge", purge(), 200)
	equal(t, "after the purge", s.get("/a?a=2&b=1").body, "version 2")

	s.reload(strings.Replace(site, "methods GET HEAD PURGE", "", 1))
	equal(t, "purge of the unsorted key", purge(), 200)
	equal(t, "after that purge", s.get("/a?b=1&a=2").body, "version 2")

	s.reload(strings.Replace(site, "127.0.0.1 ::1", "192.0.2.1", 1))
	equal(t, "purge from an unlisted address", purge(), 403)
	equal(t, "after the refused purge", s.get("/a?b=1&a=2").body, "version 2")
}

func TestTheHealthCheckRecipesSpareOnlyTheCheck(t *testing.T) {
	t.Parallel()
	blocks, o := recipeBlocks(t, "Health checks", "caddyfile"), newOrigin(t, echo)
	for i, host := range []string{"10.0.0.5", "example.com"} {
		s := serve(t, recipeSite(blocks[i], o.address))
		equal(t, "check of "+host, s.send("GET", host, "/healthz").body, "/healthz")
		equal(t, "page of "+host, s.send("GET", host, "/a").location(), "https://example.com/a")
	}
}

func TestTheCacheControlRecipesSpareRedirectsAndRefusals(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, func(w http.ResponseWriter, _ *http.Request) { html(w, "<title>App</title><div id=app></div>") })
	for _, block := range recipeBlocks(t, "One Cache-Control for the whole site", "caddyfile") {
		s := serve(t, strings.Replace(recipeSite(block, o.address), "canonical", policy("guard {\nroutes /a\n}"), 1))
		equal(t, "page", s.expect("/a", 200, "").header.Get("Cache-Control"), "public, max-age=600")
		equal(t, "redirect", s.expect("//a", 308, "/a").header.Get("Cache-Control"), "private, no-store")
		eventually(t, "a refusal", func() bool { return s.get("/x/y/z").status == 404 })
		refusal := strings.Join(s.expect("/x/y/z", 404, "").header["Cache-Control"], ", ")
		equal(t, "refusal with "+refusal, strings.Contains(refusal, "no-store") && !strings.Contains(refusal, "public"), true)
	}
}
