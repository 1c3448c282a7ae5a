package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const caddyModule = "github.com/caddyserver/caddy/v2"

func TestDropInForStockCaddy(t *testing.T) {
	t.Parallel()
	stock := filepath.Join(t.TempDir(), "caddy")
	if o := finish(t, exec.Command("go", "build", "-o", stock, caddyModule+"/cmd/caddy")); o.code != 0 {
		t.Fatal(o.stderr)
	}
	both := func(args ...string) (ours, theirs outcome) {
		cmd := caddyCommand(t, args...)
		cmd.Path = stock
		return finish(t, caddyCommand(t, args...)), finish(t, cmd)
	}

	ours, theirs := both("list-modules")
	modules := func(o outcome) []string {
		return slices.DeleteFunc(strings.Split(o.stdout, "\n"), func(line string) bool { return line == "" || line[0] == ' ' })
	}
	equal(t, "stock Caddy lists its modules", len(modules(theirs)) > 100, true)
	equal(t, "the modules", strings.Join(modules(ours), " "), strings.Join(append(modules(theirs), "admin.api.canonical", "http.handlers.canonical"), " "))

	dir := strings.TrimSpace(finish(t, exec.Command("go", "list", "-m", "-f", "{{.Dir}}", caddyModule)).stdout)
	fixtures, adapted := must(filepath.Glob(filepath.Join(dir, "caddytest", "integration", "caddyfile_adapt", "*.caddyfiletest"))), 0
	for _, fixture := range fixtures {
		caddyfile, _, _ := strings.Cut(string(must(os.ReadFile(fixture))), "----------")
		ours, theirs := both("adapt", "--config", file(t, "Caddyfile", caddyfile))
		equal(t, filepath.Base(fixture), outcome{stdout: ours.stdout, code: ours.code}, outcome{stdout: theirs.stdout, code: theirs.code})
		if theirs.code == 0 {
			adapted++
		}
	}
	t.Logf("%d standard modules; %d fixtures adapt to the same JSON, and %d fail in both", len(modules(theirs)), adapted, len(fixtures)-adapted)
	equal(t, "most fixtures adapt", adapted > 200, true)
}
