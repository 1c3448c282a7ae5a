package integration

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/caddycanonical/caddy-canonical/"

// mayImport says which groups each group of packages may import, beside itself.
var mayImport = map[string]string{
	"canon":       "url",
	"rules":       "canon url",
	"url":         "canon rules",
	"topk":        "",
	"testenv":     "",
	"format":      "canon rules url",
	"origin":      "canon rules url format topk",
	"server":      "canon rules url format origin topk",
	"cli":         "canon rules url format origin topk",
	"command":     "canon rules url format origin topk cli",
	"caddymodule": "canon rules url format origin server",
	"caddycli":    "canon rules url format origin cli command caddymodule",
}

// groupOf returns the first folder of a package of this module, looking inside internal.
func groupOf(importPath string) (group string, ours bool) {
	path, ours := strings.CutPrefix(importPath, module)
	group, _, _ = strings.Cut(strings.TrimPrefix(path, "internal/"), "/")
	return group, ours
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`,
		"../canon", "../rules", "../internal/...", "../caddymodule", "../caddycli").Output()
	if err != nil || !strings.Contains(string(listing), "/ristretto/v2") {
		t.Fatalf("go list: %v\n%s", err, listing)
	}
	for line := range strings.Lines(string(listing)) {
		names := strings.Fields(line)
		importer := names[0]
		group, _ := groupOf(importer)
		allowed, known := mayImport[group]
		if !known {
			t.Errorf("%s is in no group of docs/architecture.md", importer)
		}
		for _, imported := range names[1:] {
			other, ours := groupOf(imported)
			if ours && other != group && !slices.Contains(strings.Fields(allowed), other) {
				t.Errorf("%s imports %s", importer, imported)
			}
			if strings.HasPrefix(imported, "github.com/caddyserver/") && group != "caddymodule" && group != "caddycli" {
				t.Errorf("%s imports Caddy", importer)
			}
			if group == "canon" && imported == "net/http" {
				t.Errorf("%s imports net/http", importer)
			}
		}
	}
}
