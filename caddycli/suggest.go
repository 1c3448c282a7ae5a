package caddycli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/inventory"
	"github.com/caddycanonical/caddy-canonical/internal/command/redirectssuggest"
)

func redirectsSuggestCommand() *cobra.Command {
	c := newCommand("suggest --old FILE --new FILE", "Proposes where each old address has gone",
		`Proposes a target for each old address that the new site lacks, from paths, and from titles where
the files have them. Each proposal is sure, likely or none. As text it prints a _redirects file in
which only the sure lines act. --format csv is for review in a spreadsheet. It sends no request.`, "text", "csv", "json")
	lists := c.takesSiteLists()
	return c.runs("", func(args []string) error {
		switch {
		case len(args) > 0:
			return usageError(c.Command, fmt.Errorf("%s needs --old or --new in front of it, as each file does", args[0]))
		case lists.oldFiles == nil || lists.newFiles == nil:
			return usageError(c.Command, errors.New("name the old site's addresses with --old, and the new site's with --new"))
		}
		collectOften()
		before, after, err := lists.read()
		if err != nil {
			return err
		}
		noteHosts(before, after)
		result := redirectssuggest.Suggest(before, after)
		if c.format == "json" {
			return printJSON(result)
		}
		warn("%s", result.Summary())
		if c.format == "csv" {
			return result.WriteCSV(os.Stdout)
		}
		return result.WriteRedirects(os.Stdout)
	})
}

// siteLists holds the flags that name a site's addresses before and after a move.
type siteLists struct {
	oldFiles, newFiles []string
	column             string
	logFormat          *logFormat
}

func (c *command) takesSiteLists() *siteLists {
	l := &siteLists{logFormat: c.takesLogFormat()}
	c.Flags().StringArrayVar(&l.oldFiles, "old", nil, "The old site's addresses: a sitemap, a list, a crawler's export or a log. It may repeat")
	c.Flags().StringArrayVar(&l.newFiles, "new", nil, "The new site's pages: a sitemap, a list or a crawler's export. It may repeat")
	c.Flags().StringVar(&l.column, "column", "", "A table's URL column, by heading or by number from 1")
	return l
}

// read returns nil for a side that no flag names.
func (l *siteLists) read() (before, after *inventory.List, err error) {
	if slices.Contains(l.oldFiles, "-") && slices.Contains(l.newFiles, "-") {
		return nil, nil, errors.New("standard input can be only one of --old and --new: name a file for the other")
	}
	format, err := l.logFormat.parse()
	if err != nil {
		return nil, nil, err
	}
	reader := inventory.Reader{Column: l.column, LogFormat: format, Notice: func(text string) { warn("%s", text) }}
	if l.oldFiles != nil {
		before = &inventory.List{}
		reader.List, reader.IsOld = before, true
		if err := readWithProgress(l.oldFiles, reader.Read); err != nil {
			return nil, nil, fmt.Errorf("--old: %w", err)
		}
	}
	if l.newFiles != nil {
		after = &inventory.List{}
		reader.List, reader.IsOld = after, false
		if err := readWithProgress(l.newFiles, reader.Read); err != nil {
			return nil, nil, fmt.Errorf("--new: %w", err)
		}
	}
	return before, after, nil
}

// noteHosts says so if the two sides are on different hosts, which lines without a host do not mend.
func noteHosts(before, after *inventory.List) {
	if before == nil || after == nil {
		return
	}
	if from, to := before.Sites(), after.Sites(); len(from) > 0 && len(to) == 1 && !before.HasSite(to[0]) {
		warn("note: the old addresses are on %s and the new ones on %s, so only their paths are compared. If the site changes its host, declare the new one with the option host", from[0], to[0])
	}
}
