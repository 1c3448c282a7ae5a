package caddycli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/command/routes"
	"github.com/caddycanonical/caddy-canonical/internal/url/weburl"
)

func routesCommand() *cobra.Command {
	c := newCommand("routes FILE...", "Learns the guard's routes from logs, lists or sitemaps",
		`Prints a short routes_file for the guard. It folds IDs and slugs into variables, and leaves out
traps, scanners' paths, and paths that a log shows only once. Files may be plain or packed, or -
for standard input. It sends no request.`, "text", "json")
	var collector routes.Collector
	list, format := c.takesList(), c.takesLogFormat()
	c.Flags().IntVar(&collector.Depth, "depth", 1, "The guard's depth: leave out paths with fewer segments")
	c.Flags().StringVar(&collector.Site, "site", "", "Take only this host's paths")
	return c.runs("at least one log, list or sitemap, or - for standard input", func(files []string) (err error) {
		if collector.Depth < 1 {
			return errors.New("--depth must be 1 or more")
		}
		if strings.Contains(collector.Site, "://") {
			collector.Site, _ = weburl.SplitAbsolute(collector.Site)
		}
		collector.List = *list
		collector.Format, err = format.parse()
		if err != nil {
			return err
		}
		if err := readWithProgress(files, collector.Read); err != nil {
			return err
		}
		result, err := collector.Result()
		if err != nil {
			return err
		}
		if c.format == "json" {
			return printJSON(result)
		}
		if result.SkippedLines > 0 {
			warn("warning: %s could not be read", report.Plural(result.SkippedLines, "line"))
		}
		return result.WriteText(os.Stdout)
	})
}
