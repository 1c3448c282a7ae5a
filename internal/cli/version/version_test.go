package version

import (
	"runtime/debug"
	"testing"
)

func TestEachWayOfBuildingGivesAVersion(t *testing.T) {
	t.Parallel()
	caddy := &debug.Module{Path: caddyModule, Version: "v2.11.9"}
	checkout := []debug.BuildSetting{{Key: "vcs.revision", Value: "abc123"}, {Key: "vcs.modified", Value: "true"}}
	for want, build := range map[string]debug.BuildInfo{
		"v1.2.0":       {Main: debug.Module{Path: ownModule, Version: "v1.2.0"}},
		"abc123+dirty": {Main: debug.Module{Path: ownModule, Version: "(devel)"}, Settings: checkout},
		"v1.3.0":       {Main: debug.Module{Path: "caddy"}, Deps: []*debug.Module{{Path: ownModule, Version: "v1.3.0"}}},
		// The commit is that of the program which imports the module, and says nothing of it.
		"unknown": {Main: debug.Module{Path: "caddy"}, Settings: checkout, Deps: []*debug.Module{{Path: ownModule, Version: "v0.0.0", Replace: &debug.Module{Path: "../here"}}}},
	} {
		build.Deps = append(build.Deps, caddy)
		if got := Of(&build); got.Version != want || got.Caddy != caddy.Version {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
