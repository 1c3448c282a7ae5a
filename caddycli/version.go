package caddycli

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/version"
)

func versionCommand() *cobra.Command {
	c := newCommand("version", "Prints the version of this module and of Caddy",
		"Prints this module's version or commit, and the versions of Caddy and Go that it was built with.", "text", "json")
	return c.runs("", func(args []string) error {
		if len(args) > 0 {
			return usageError(c.Command, errors.New("version takes no argument"))
		}
		build, _ := debug.ReadBuildInfo() // Of takes nil
		v := version.Of(build)
		if c.format == "json" {
			return printJSON(v)
		}
		_, err := fmt.Printf("caddy-canonical %s\nCaddy %s\nGo %s\n", v.Version, v.Caddy, v.Go)
		return err
	})
}
