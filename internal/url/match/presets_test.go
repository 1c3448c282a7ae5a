package match

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caddycanonical/caddy-canonical/internal/testenv"
)

func TestTheManualListsEachPresetWhole(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "configuration.md"))
	if err != nil {
		t.Fatal(err)
	}
	for preset, names := range presets {
		if row := "| `preset:" + preset + "` | `" + strings.Join(names, " ") + "` |"; !strings.Contains(string(manual), row) {
			t.Errorf("docs/configuration.md lacks this row:\n%s", row)
		}
	}
	if listed := strings.Count(string(manual), "\n| `preset:"); listed != len(presets) {
		t.Errorf("the manual lists %d presets, and there are %d", listed, len(presets))
	}
}
