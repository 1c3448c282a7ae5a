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
	for block, doc := range map[string]string{"x": "docs/configuration.md", "guard {\nx\n}": "docs/guard.md"} {
		mistake := finish(t, caddyCommand(t, "adapt", "--config", file(t, "Caddyfile", ":80 {\ncanonical {\n"+block+"\n}\n}"))).stderr
		for option := range strings.SplitSeq(regexp.MustCompile(`write one of ([a-z_, ]+), at `).FindStringSubmatch(mistake)[1], ", ") {
			equal(t, doc+" names "+option, strings.Contains(readDoc(doc), "`"+option), true)
		}
	}
	for command, doc := range map[string]string{
		"redirects check": "redirects", "version": "install",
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
