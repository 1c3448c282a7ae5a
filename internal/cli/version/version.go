// Package version says which version of this module, and of Caddy, a binary holds.
package version

import "runtime/debug"

const (
	ownModule   = "github.com/caddycanonical/caddy-canonical"
	caddyModule = "github.com/caddyserver/caddy/v2"
	unknown     = "unknown"
)

// stamped is set by scripts/release, to the version in its archives' names.
var stamped string

// Versions is what the version command prints.
type Versions struct {
	// Version is the module's tag, or a pseudo-version that ends in its commit.
	Version string `json:"version"`
	Caddy   string `json:"caddy"`
	Go      string `json:"go"`
}

// Of reads the versions from what the Go toolchain wrote into a binary.
func Of(build *debug.BuildInfo) Versions {
	if build == nil {
		build = &debug.BuildInfo{GoVersion: unknown}
	}
	v := Versions{Version: stamped, Caddy: moduleVersion(build, caddyModule), Go: build.GoVersion}
	if v.Version == "" {
		v.Version = moduleVersion(build, ownModule)
	}
	if v.Version == unknown && build.Main.Path == ownModule {
		v.Version = commit(build)
	}
	return v
}

// moduleVersion finds a module whether it is the program, as under go build, or
// one of its dependencies, as under xcaddy. A folder that replaces it has no version.
func moduleVersion(build *debug.BuildInfo, path string) string {
	for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
		if module.Path != path {
			continue
		}
		if module.Replace != nil {
			module = module.Replace
		}
		if module.Version != "" && module.Version != "(devel)" {
			return module.Version
		}
	}
	return unknown
}

func commit(build *debug.BuildInfo) string {
	revision, suffix := unknown, ""
	for _, setting := range build.Settings {
		switch {
		case setting.Key == "vcs.revision":
			revision = setting.Value
		case setting.Key == "vcs.modified" && setting.Value == "true":
			suffix = "+dirty"
		}
	}
	return revision + suffix
}
