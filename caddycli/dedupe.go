package caddycli

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/command/dedupe"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

// shownSkips is how many skipped lines a terminal gets.
const shownSkips = 100

func dedupeCommand() *cobra.Command {
	c := newCommand("dedupe FILE...", "Merges the spellings of URLs in lists",
		`Prints each URL once, with its count and first line, in the order of first appearance. It reads
text, CSV, TSV, browsers' bookmarks and sitemaps, plain or packed, or - for standard input.
Without --config it folds what a person would, but never a path's case. With --config it
prints the declared form. It sends no request.`, "table", "list", "csv", "markdown", "json")
	c.takesConfig()
	reader := c.takesList()
	var keep dedupe.Keep
	c.Flags().BoolVar(&keep.Spelling, "keep-spelling", false, "Keep apart host case, default ports, escapes, doubled slashes and dot segments")
	c.Flags().BoolVar(&keep.Fragment, "keep-fragment", false, "Keep apart URLs with different #fragments")
	c.Flags().BoolVar(&keep.IDN, "keep-idn", false, "Keep apart a Unicode host and its punycode")
	c.Flags().BoolVar(&keep.Tracking, "keep-tracking", false, "Keep tracking parameters")
	c.Flags().BoolVar(&keep.Order, "keep-order", false, "Keep apart different orders of parameters")
	c.Flags().BoolVar(&keep.Slash, "keep-slash", false, "Keep apart paths with and without a trailing slash")
	c.Flags().BoolVar(&keep.Scheme, "keep-scheme", false, "Keep apart http and https")
	spellings := c.Flags().Bool("spellings", false, "Also print every spelling of each URL")
	return c.runs("at least one file, or - for standard input", func(files []string) error {
		declared, err := c.declared()
		if err != nil {
			return err
		}
		if declared != nil && keep != (dedupe.Keep{Fragment: keep.Fragment}) {
			return errors.New("with --config the policy says what is folded: leave out the --keep flags, apart from --keep-fragment")
		}
		merger := dedupe.NewMerger(dedupe.Folder{Sites: declared, Keep: keep}, *spellings)
		if err := readWithProgress(files, func(name string, file io.Reader) error { return merger.Merge(*reader, name, file) }); err != nil {
			return err
		}
		if c.format == "json" {
			return printJSON(merger.Result)
		}
		err = merger.Write(os.Stdout, c.format)
		for _, s := range merger.Skipped[:min(shownSkips, len(merger.Skipped))] {
			warn("%s:%d: skipped: %s", s.File, s.Line, s.Reason)
		}
		if more := merger.SkippedLines - shownSkips; more > 0 {
			warn("%s skipped besides: --format json lists them", report.Plural(more, "line"))
		}
		return err
	})
}

func (c *command) takesList() *urllist.Reader {
	reader := &urllist.Reader{Notice: func(text string) { warn("%s", text) }}
	c.Flags().StringVar(&reader.Column, "column", "", "A table's URL column, by heading or by number from 1")
	return reader
}
