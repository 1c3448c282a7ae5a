package caddycli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/command/dedupe"
	"github.com/caddycanonical/caddy-canonical/internal/format/number"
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
	base := c.Flags().String("base", "", "The site of bare paths such as /about")
	sums := c.Flags().StringArray("sum", nil, "Add up this column for each URL, by heading or by number from 1; may repeat")
	decimal := c.Flags().String("decimal", "", "point or comma: the decimal mark, where a file does not show it")
	return c.runs("at least one file, or - for standard input", func(files []string) error {
		declared, err := c.declared()
		if err != nil {
			return err
		}
		if declared != nil && keep != (dedupe.Keep{Fragment: keep.Fragment}) {
			return errors.New("with --config the policy says what is folded: leave out the --keep flags, apart from --keep-fragment")
		}
		if len(*sums) > 0 && c.format == "list" {
			return errors.New("--format list has no room for --sum: choose table, csv, markdown or json")
		}
		merger := dedupe.NewMerger(dedupe.Folder{Sites: declared, Keep: keep}, *spellings)
		merger.SumColumns = *sums
		merger.DecimalMark, err = parseDecimalMark(*decimal)
		if err == nil && *base != "" {
			merger.Base, err = parseSite("--base", *base)
		}
		if err != nil {
			return err
		}
		collectOften()
		if err := readWithProgress(files, func(name string, file io.Reader) error { return merger.Merge(*reader, name, file) }); err != nil {
			return err
		}
		err = merger.Write(os.Stdout, c.format)
		if c.format != "json" {
			warnOfSkips(merger.Summary)
		}
		return err
	})
}

func parseDecimalMark(text string) (number.Mark, error) {
	switch strings.ToLower(text) {
	case "":
		return 0, nil
	case "point", ".":
		return number.Point, nil
	case "comma", ",":
		return number.Comma, nil
	}
	return 0, fmt.Errorf("unknown --decimal %q: write point or comma", text)
}

func warnOfSkips(summary dedupe.Summary) {
	for _, s := range summary.Skipped[:min(shownSkips, len(summary.Skipped))] {
		warn("%s:%d: skipped: %s", s.File, s.Line, s.Reason)
	}
	if more := summary.SkippedLines - shownSkips; more > 0 {
		warn("%s skipped besides: --format json lists them", report.Plural(more, "line"))
	}
	if summary.Partial {
		warn("warning: the sums are partial, since some figures could not be read")
	}
}

func (c *command) takesList() *urllist.Reader {
	reader := &urllist.Reader{Notice: func(text string) { warn("%s", text) }}
	c.Flags().StringVar(&reader.Column, "column", "", "A table's URL column, by heading or by number from 1")
	return reader
}
