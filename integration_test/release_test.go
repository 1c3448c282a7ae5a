package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

// facts is a set of one-line statements about what a version offers.
type facts map[string]bool

func (f facts) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

// releases names the commits that were released. Each has a folder in testdata/release.
var releases = []string{"b153b46", "2bb2f50"}

// A release's folder holds facts that were recorded from it. A version may add facts, and
// must keep those. To record a release, add it to the list with an options.Caddyfile that
// has its new options, and name its binary and its source:
//
//	RECORD_BINARY=/path/to/caddy RECORD_SOURCE=/path/to/clone go test -run TestWhatWasReleasedStays
func TestWhatWasReleasedStays(t *testing.T) {
	source, recording := os.LookupEnv("RECORD_SOURCE")
	if recording {
		defer func(built string) { binary = built }(binary)
		binary = os.Getenv("RECORD_BINARY")
	} else {
		source = testenv.Root()
		t.Parallel()
	}
	for name, observe := range map[string]func(*testing.T, facts){
		"go":       func(t *testing.T, f facts) { observeGoNames(t, f, source) },
		"options":  observeOptions,
		"flags":    observeFlags,
		"commands": observeCommands,
		"server":   observeServer,
	} {
		t.Run(name, func(t *testing.T) {
			observed := facts{}
			observe(t, observed)
			if recording {
				write(t, recordOf(releases[len(releases)-1], name+".txt"), strings.Join(slices.Sorted(maps.Keys(observed)), "\n")+"\n")
			}
			for _, release := range releases {
				released := strings.Split(strings.TrimSpace(string(must(os.ReadFile(recordOf(release, name+".txt"))))), "\n")
				equal(t, release+" has facts", len(released) > 40, true)
				for _, fact := range released {
					if !observed[fact] {
						t.Errorf("true in %s, and no longer: %s", release, fact)
					}
				}
			}
		})
	}
}

func recordOf(release, name string) string {
	return filepath.Join("testdata", "release", release, name)
}

// walkJSON calls leaf with the path and the text of each value that holds no other.
func walkJSON(path string, raw json.RawMessage, leaf func(path, value string)) {
	var object map[string]json.RawMessage
	var array []json.RawMessage
	switch {
	case json.Unmarshal(raw, &object) == nil && len(object) > 0:
		for key, value := range object {
			walkJSON(path+"."+key, value, leaf)
		}
	case json.Unmarshal(raw, &array) == nil && len(array) > 0:
		for i, value := range array {
			walkJSON(fmt.Sprintf("%s[%d]", path, i), value, leaf)
		}
	default:
		leaf(path, string(raw))
	}
}

var arrayIndex = regexp.MustCompile(`\[\d+\]`)

// addKeys adds each key of a JSON text, with the type of its value. An array or
// an object counts as one whether or not it is empty.
func (f facts) addKeys(what, text string) {
	walkJSON("", json.RawMessage(text), func(path, value string) {
		path = arrayIndex.ReplaceAllString(path, "[]")
		for i, c := range path {
			if i > 0 && (c == '.' || c == '[') {
				f.add("%s: %s is %s", what, path[:i], jsonType(strings.Replace(string(c), ".", "{", 1)))
			}
		}
		if path != "" && value != "null" {
			f.add("%s: %s is %s", what, path, jsonType(value))
		}
	})
}

func jsonType(value string) string {
	switch value[0] {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 't', 'f':
		return "a boolean"
	}
	return "a number"
}

func observeOptions(t *testing.T, f facts) {
	for _, release := range releases {
		observeCaddyfile(t, f, recordOf(release, "options.Caddyfile"))
	}
	for module := range strings.Lines(finish(t, caddyCommand(t, "list-modules")).stdout) {
		if strings.Contains(module, "canonical") {
			f.add("module %s", strings.TrimSpace(module))
		}
	}
}

// observeCaddyfile adapts a Caddyfile with every option, and loads the JSON again.
func observeCaddyfile(t *testing.T, f facts, path string) {
	adapted := finish(t, caddyCommand(t, "adapt", "--config", path, "--adapter", "caddyfile")).stdout
	handler := regexp.MustCompile(`^.*?\.routes\[(\d)\]\.handle\[0\]\.routes\[0\]\.handle\[0\]`)
	walkJSON("", json.RawMessage(adapted), func(path, value string) {
		if handler.MatchString(path) {
			f.add("%s = %s", handler.ReplaceAllString(path, "site $1: "), value)
		}
	})
	const sitemap = "<urlset><url><loc>https://example.com/</loc></url></urlset>"
	cmd := caddyCommand(t, "validate", "--config", "caddy.json")
	cmd.Dir = folder(t, map[string]string{
		"caddy.json": adapted, "routes.txt": "/a", "a.xml": sitemap, "b.xml": sitemap, "sitemap.xml": sitemap, "_redirects": "/a /b", "moved.csv": "/c,/d",
	})
	o := finish(t, cmd)
	equal(t, "validating "+path+": "+o.stderr, o.code, 0)
	f.add("validating the JSON exits with %d", o.code)
}

func observeFlags(t *testing.T, f facts) {
	flagLine := regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)(?: (\w+))?  .*?(\(default .*\))?$`)
	for _, command := range []string{"explain", "replay", "report", "dedupe", "sitemap check", "sitemap build", "audit", "compare", "routes", "redirects check", "version"} {
		help := canonical(t, append(strings.Fields(command), "--help")...).stdout
		for _, m := range flagLine.FindAllStringSubmatch(help, -1) {
			shorthand, name, takesValue, fallback := m[1], m[2], m[3] != "", m[4]
			f.add("%s %s takes a value: %v", command, name, takesValue)
			if shorthand != "" {
				f.add("%s %s is also %s", command, name, shorthand)
			}
			if fallback != "" {
				f.add("%s %s %s", command, name, fallback)
			}
		}
	}
}

// releasedPages are a small site with a duplicate, a collision and a broken link.
var releasedPages = map[string]string{
	"/":            `<title>Home</title><a href="/a">a</a> <a href="/a/">a</a> <a href="/lost">lost</a> <a href="/shop">shop</a>`,
	"/a":           "<title>A</title>the same page",
	"/a/":          "<title>A</title>the same page",
	"/b":           "<title>B</title>one page",
	"/b/":          "<title>Other</title>another page altogether",
	"/sitemap.xml": `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>http://example.com/lost</loc></url></urlset>`,
}

// releasedSite adds a shop, each of whose pages offers every filter that it lacks.
func releasedSite(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/shop" {
		pages(releasedPages)(w, r)
		return
	}
	html(w, "<title>Shop</title>")
	for _, name := range []string{"brand", "colour", "size"} {
		for value := 0; value < 3 && !r.URL.Query().Has(name); value++ {
			filters := r.URL.Query()
			filters.Set(name, fmt.Sprint(value))
			fmt.Fprintf(w, `<a href="/shop?%s">filter</a>`, filters.Encode())
		}
	}
}

func releasedLog() string {
	var log strings.Builder
	line := func(target string) {
		fmt.Fprintf(&log, `192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET %s HTTP/1.1" 200 9 "http://example.com/" "Googlebot/2.1"`+"\n", target)
	}
	for _, target := range []string{"/a", "/a/", "/b", "//a/", "/a/?gclid=1"} {
		line(target)
	}
	for i := range 2000 {
		line(fmt.Sprint("/shop/?id=", i))
	}
	return log.String() + "no log line\n"
}

// observeCommands runs each command, for its exit code and the keys of its JSON.
func observeCommands(t *testing.T, f facts) {
	site := newOrigin(t, releasedSite)
	dir := folder(t, map[string]string{
		"Caddyfile":  "http://example.com {\ncanonical {\ntrailing_slash add\nignore_params gclid\nguard {\nfacets 0 brand\n}\n}\n}",
		"access.log": releasedLog(),
		"list.txt":   "http://example.com/a\nhttp://example.com//a\nno URL\n",
		"good.xml":   releasedPages["/sitemap.xml"],
		"_redirects": "/old /older\n/older /a\n/a/* /b 200\n",
		"cycle.csv":  "/a,/b\n/b,/a\n",
		"bad.xml":    "<urlset><url><loc>no URL</loc></url>",
	})
	for _, command := range []string{
		"explain -c Caddyfile http://example.com//a http://example.com/a//b?sig=1 http://example.com/a/b/c/?brand=x http://example.net/",
		"explain --base http://example.com/a/ ../b",
		"replay -c Caddyfile access.log",
		"replay -c Caddyfile --against http://example.com NETWORK access.log",
		"dedupe list.txt",
		"sitemap check good.xml",
		"sitemap check bad.xml",
		"sitemap build --base http://example.com/ --out out list.txt",
		"audit http://example.com/ NETWORK",
		"explain", "explain no-URL", "replay missing.log", "dedupe missing.txt", "sitemap check missing.xml", "sitemap build list.txt", "audit no-URL",
		"compare --sitemap good.xml --log access.log", "routes access.log", "version",
		"redirects check _redirects", "redirects check cycle.csv", "redirects check _redirects --against http://example.com NETWORK",
		"compare", "routes missing.log", "redirects check missing.csv",
		"dedupe --no-such-flag", "no-such-command",
	} {
		args := strings.Replace(command, "NETWORK", "--rate 1000 --connect-to "+site.address, 1)
		cmd := caddyCommand(t, strings.Fields("canonical "+args+" --format json")...)
		cmd.Dir = dir
		o := finish(t, cmd)
		f.add("%s exits with %d", command, o.code)
		if words := strings.Fields(command); o.stdout != "" {
			f.addKeys(strings.Join(words[:min(2, len(words))], " "), o.stdout)
		}
	}
}

// observeServer makes a server write each of its log lines, and reads its metrics and admin routes.
func observeServer(t *testing.T, f facts) {
	site := newOrigin(t, releasedSite)
	shell := "handle /app/* {\nheader Content-Type text/html\nrespond \"<title>App</title>\"\n}\n"
	const options = "trailing_slash add\nencoded_slash reject\nignore_params gclid\nguard {\nroutes /app\nfacets 0 brand\n}\n"
	s := serve(t, "log\ncanonical {\nmode shadow\n"+options+"}\n"+shell+site.proxy())
	send := func() {
		for _, target := range []string{"//a/", "/a", "/b", "/a/?gclid=1", "/a%2Fb/", "/app/x/y/z/", "/a/?brand=x", "/a/?sig=1&&"} {
			s.get(target)
		}
	}
	eventually(t, "the guard speak in shadow", func() bool { send(); return len(s.logged("would refuse")) > 0 })
	s.reload("log\ncanonical {\n" + options + "}\n" + shell + site.proxy())
	eventually(t, "a conflict and a refusal", func() bool { send(); return len(s.logged("conflict")) > 0 && s.actions("refuse") > 0 })

	for text := range strings.Lines(s.output()) {
		var line logLine
		switch {
		case json.Unmarshal([]byte(text), &line) != nil:
		case line.Logger == "http.handlers.canonical" && len(line.Rules) > 0:
			f.addKeys(fmt.Sprintf("log %s %q", line.Level, line.Msg), text)
		case len(line.CanonicalRules) > 0:
			f.add("the access log has canonical_rules")
		}
	}
	_, metrics := s.adminCall("GET", "/metrics", "")
	for _, m := range regexp.MustCompile(`(?m)^(?:# TYPE (caddy_canonical_.*)|(caddy_canonical_\S+) )`).FindAllStringSubmatch(metrics, -1) {
		f.add("metric %s", m[1]+m[2])
	}
	_, report := s.adminCall("GET", "/canonical/report", "")
	f.addKeys("GET /canonical/report", report)
	printed := canonical(t, "report", "--address", s.admin, "--format", "json")
	f.add("report exits with %d", printed.code)
	f.addKeys("report", printed.stdout)
	for _, path := range []string{"/canonical/report", "/canonical/cache"} {
		for _, method := range []string{"GET", "DELETE"} {
			status, _ := s.adminCall(method, path, "")
			f.add("%s %s answers %d", method, path, status)
		}
	}
}
