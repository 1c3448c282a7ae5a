package integration

import (
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

var staticSite = map[string]string{
	"index.html": "<h1>home</h1>", "docs/index.html": "<h1>docs</h1>", "LICENSE": "licence", "about.html": "<h1>about</h1>",
	"plain.html": "<h1>plain</h1>", "syntax.html": "<h1>syntax page</h1>", "syntax/index.html": "<h1>syntax folder</h1>",
	"Team/index.html": "<h1>team</h1>", "team/index.html": "<h1>team</h1>", "Upper/index.html": "<h1>upper</h1>", "app.js": "run()",
}

const frontController = `<?php
$path = strtok($_SERVER['REQUEST_URI'], '?');
$pages = ['/' => 'home', '/docs/' => 'docs', '/docs/index.html' => 'docs', '/leaf' => 'leaf', '/both' => 'both', '/both/' => 'both',
	'/plain.html' => 'plain', '/plain' => 'plain', '/about.html' => 'about', '/Team/' => 'team', '/team/' => 'team', '/Upper/' => 'upper'];
if (isset($pages[$path])) { echo "<h1>$pages[$path]</h1><input name=csrf value=", bin2hex(random_bytes(12)), ">"; }
elseif (isset($pages["$path/"])) { header("Location: $path/", true, 301); }
else { http_response_code(404); }`

// Under every shape rule, what worked must end on the same content, and what is safe to move must move.
func TestShapeRulesOnRealOrigins(t *testing.T) {
	t.Parallel()
	root := folder(t, staticSite)
	files := "root " + root + "\n"
	origins := []struct {
		name string
		site func(t *testing.T) string
		// moved holds, for each rule, a path that must get its 308.
		moved map[string]string
	}{
		{"file_server", func(*testing.T) string { return files + "file_server" }, nil},
		{"try_files", func(*testing.T) string { return files + "try_files {path} {path}.html {path}/index.html\nfile_server" },
			map[string]string{"strip_extension": "/plain.html"}},
		{"SPA fallback", func(*testing.T) string { return files + "try_files {path} {path}/ /index.html\nfile_server" },
			map[string]string{"trailing_slash remove": "/both/"}},
		{"nginx", func(t *testing.T) string { return "reverse_proxy " + nginx(t, "root "+root+";").address }, nil},
		{"nginx fallback", func(t *testing.T) string {
			return "reverse_proxy " + nginx(t, "root "+root+"; try_files $uri $uri/ /index.html;").address
		}, map[string]string{"trailing_slash remove": "/both/"}},
		{"Go FileServer", func(t *testing.T) string { return newOrigin(t, http.FileServer(http.Dir(root)).ServeHTTP).proxy() }, nil},
		{"Django", func(t *testing.T) string { return "reverse_proxy " + django(t).address },
			map[string]string{"trailing_slash remove": "/both/", "strip_extension": "/plain.html"}},
		{"PHP-FPM", func(t *testing.T) string {
			return "root " + folder(t, map[string]string{"index.php": frontController}) + "\nphp_fastcgi " + phpFPM(t).address
		}, map[string]string{"trailing_slash remove": "/both/", "strip_extension": "/plain.html"}},
	}
	everywhere := map[string]string{"trailing_slash add": "/docs", "strip_index": "/docs/index.html", "lowercase_path": "/Team/"}
	paths := strings.Fields(`/ /index.html /docs /docs/ /docs/index.html /LICENSE /LICENSE/ /about /about/ /about.html /plain /plain.html /syntax /syntax/
		/syntax.html /Team /Team/ /team/ /Upper /Upper/ /Upper/index.html /leaf /leaf/ /both /both/ /app.js /docs?b=1 /nothing`)
	content := func(r reply) string { text, _, _ := strings.Cut(r.body, "<input"); return text }
	shapes := []string{"trailing_slash add", "trailing_slash remove", "strip_index", "strip_extension", "lowercase_path",
		"strip_index\nstrip_extension\nlowercase_path\ntrailing_slash add", "strip_index\nstrip_extension\nlowercase_path\ntrailing_slash remove"}
	for _, o := range origins {
		t.Run(o.name, func(t *testing.T) {
			site := o.site(t)
			s, worked := serve(t, site), map[string]string{}
			for _, path := range paths {
				if r, _, _ := s.follow(path); r.status == 200 && (path != "/LICENSE/" || r.body != staticSite["index.html"]) { // that is the catch-all, and may give way
					worked[path] = content(r)
				}
			}
			for _, mode := range []string{"redirect", "rewrite"} {
				for _, rule := range shapes {
					s.reload("canonical {\nprobe_rate 5000\nmode " + mode + "\n" + rule + "\n}\n" + site)
					for path, before := range worked {
						if r, end, hops := s.follow(path); r.status != 200 || content(r) != before || hops > 2 {
							t.Errorf("%s %q: %s ends at %s with %d %q after %d hops, want %q", mode, rule, path, end, r.status, r.body, hops, before)
						}
					}
					if path := everywhere[rule] + o.moved[rule]; path != "" {
						before := s.actions(mode)
						s.get(path)
						equal(t, mode+" "+rule+" of "+path, s.actions(mode), before+1)
					}
				}
			}
		})
	}
}

func sqlitePages(t testing.TB) (root string, names []string) {
	t.Helper()
	root = testenv.SQLiteDocs(t)
	check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".html") {
			names = append(names, name)
		}
		return err
	}))
	return root, names
}

func TestStripExtensionOnARealSite(t *testing.T) {
	t.Parallel()
	root, names := sqlitePages(t)
	origin := nginx(t, "root "+root+"; try_files $uri $uri/ $uri.html =404;")
	s := serve(t, "canonical {\nstrip_extension\nprobe_rate 5000\n}\nreverse_proxy "+origin.address)
	var kept []string
	for _, name := range names {
		r, _, hops := s.follow("/" + name)
		if r.body != string(must(os.ReadFile(root+"/"+name))) || hops > 1 {
			t.Errorf("%s is lost or swapped: %d after %d hops", name, r.status, hops)
		}
		if hops == 0 {
			kept = append(kept, name)
		}
	}
	t.Logf("%d of %d pages moved; kept: %v", len(names)-len(kept), len(names), kept)
	equal(t, "few are kept, syntax.html among them", len(kept) < 10 && slices.Contains(kept, "syntax.html"), true)
	equal(t, "conflicts of syntax.html", s.conflicts("broken", "/syntax.html"), 1)
}
