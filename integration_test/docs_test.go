package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func readDoc(name string) string {
	return string(must(os.ReadFile(filepath.Join(testenv.Root(), name))))
}

func docs() (names []string) {
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		for _, path := range must(filepath.Glob(filepath.Join(testenv.Root(), pattern))) {
			names = append(names, must(filepath.Rel(testenv.Root(), path)))
		}
	}
	return names
}

// A block that starts with the directive is loaded inside a site.
func TestEveryCaddyfileInTheDocsLoads(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"dist/sitemap.xml": readDoc("examples/site/sitemap.xml"), "routes.txt": "/users/:id", "dist/_redirects": "/old /new", "moved.csv": "/old,/new"})
	loaded := 0
	for _, name := range docs() {
		for _, block := range regexp.MustCompile("(?s)```(caddyfile|json)\n(.*?)```").FindAllStringSubmatch(readDoc(name), -1) {
			config, text := "Caddyfile", block[2]
			if block[1] == "json" {
				config, text = "caddy.json", fmt.Sprintf(`{"apps": {"http": {"servers": {"s": {"listen": [":80"], "routes": [{"handle": [%s]}]}}}}}`, text)
			} else if strings.HasPrefix(text, "canonical") {
				text = "http://example.com {\n" + text + "}"
			}
			cmd := caddyCommand(t, "validate", "--config", write(t, filepath.Join(dir, config), text))
			cmd.Dir = dir
			if o := finish(t, cmd); o.code != 0 {
				t.Errorf("%s:\n%s\n%s", name, text, o.stderr)
			}
			loaded++
		}
	}
	equal(t, "the docs hold examples", loaded > 10, true)
}

func TestDocsNameEveryOptionAndFlag(t *testing.T) {
	t.Parallel()
	for block, doc := range map[string]string{"x": "docs/configuration.md", "guard {\nx\n}": "docs/guard.md"} {
		mistake := finish(t, caddyCommand(t, "adapt", "--config", file(t, "Caddyfile", ":80 {\ncanonical {\n"+block+"\n}\n}"))).stderr
		for option := range strings.SplitSeq(regexp.MustCompile(`write one of ([a-z_, ]+), at `).FindStringSubmatch(mistake)[1], ", ") {
			equal(t, doc+" names "+option, strings.Contains(readDoc(doc), "`"+option), true)
		}
	}
	for command, doc := range map[string]string{
		"redirects check": "redirects", "redirects suggest": "moving", "version": "install",
		"explain": "commands", "replay": "logs", "compare": "logs", "routes": "routes", "report": "commands", "dedupe": "lists", "sitemap check": "lists", "sitemap build": "lists", "audit": "audit",
	} {
		text := readDoc("docs/commands.md") + readDoc("docs/"+doc+".md")
		_, flags, _ := strings.Cut(canonical(t, append(strings.Fields(command), "--help")...).stdout, "Flags:")
		contains(t, flags, "--format")
		for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(flags, -1) {
			equal(t, doc+".md names "+command+" "+flag, flag == "--help" || strings.Contains(text, "`"+flag), true)
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, name := range docs() {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(readDoc(name), -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(), target)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if heading := "# " + strings.ReplaceAll(link[2], "-", " ") + "\n"; link[2] != "" && !strings.Contains(strings.ToLower(readDoc(target)), heading) {
				t.Errorf("%s: %s has no heading %q", name, target, link[2])
			}
		}
	}
}

// The demo runs as shipped, on free ports. Each row of the README's first table is sent to it.
func TestDemoDoesWhatTheREADMESays(t *testing.T) {
	t.Parallel()
	address := freeAddress()
	config := strings.NewReplacer("\n:8080 {", "\n"+port(address)+" {", "\tauto_https off", "\tauto_https off\n\tadmin off").Replace(readDoc("Caddyfile.example"))
	cmd := caddyCommand(t, "run", "--config", file(t, "Caddyfile.example", config))
	cmd.Dir = testenv.Root()
	demo := launch(t, cmd, address)
	rows := regexp.MustCompile("(?m)^\\| `(/.*?)` \\| [^|]+ \\| (\\d+)(?: to `(.*?)`)?").FindAllStringSubmatch(readDoc("README.md"), -1)
	equal(t, "the table has rows", len(rows) > 4, true)
	for _, row := range rows {
		r := demo.send("GET", "localhost:8080", row[1])
		equal(t, row[1], fmt.Sprint(r.status, " ", r.location()), row[2]+" "+row[3])
	}
}

// The tutorial's three configurations run on a free port, and give the answers that it prints.
func TestTutorialPrintsWhatItSays(t *testing.T) {
	t.Parallel()
	tutorial := readDoc("docs/tutorial.md")
	configs := regexp.MustCompile("(?s)```caddyfile\n(.*?)```").FindAllStringSubmatch(tutorial, -1)
	_, site, _ := strings.Cut(configs[0][1], "bind 127.0.0.1")
	site = strings.Replace(strings.TrimSuffix(site, "}\n"), "examples/site", filepath.Join(testenv.Root(), "examples/site"), 1)
	targets := strings.Fields(regexp.MustCompile(`for target in (.*); do`).FindStringSubmatch(tutorial)[1])
	s := serve(t, site)
	ask := func() string {
		var lines strings.Builder
		for _, target := range targets {
			r := s.send("GET", "localhost:8080", target)
			fmt.Fprint(&lines, r.status, " ", target)
			if r.location() != "" {
				fmt.Fprint(&lines, " http://localhost:8080", r.location())
			}
			lines.WriteString("\n")
		}
		return "```text\n" + lines.String() + "```"
	}
	before := ask()
	contains(t, tutorial, before)

	s.reload(configs[1][1] + site)
	equal(t, "in shadow", ask(), before)
	eventually(t, "the shadow's decisions", func() bool { return s.actions("would_redirect")+s.actions("would_refuse") == 4 })
	printed := regexp.MustCompile("(?s)```text\n(Most frequent.*?)```").FindStringSubmatch(tutorial)[1]
	contains(t, canonical(t, "report", "--address", s.admin).stdout, strings.Split(printed, "\n")...)

	s.reload(configs[2][1] + site)
	after := ask()
	contains(t, tutorial, after)
	equal(t, "the policy changes the answers", after != before, true)
}
