package caddycli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/output"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/command/compare"
)

// compareFlags holds the flags of the compare command.
type compareFlags struct {
	sitemaps, crawls, logs []string
	base, column           string
	htmlFile, csvFile      string
	logFormat              *logFormat
}

func compareCommand() *cobra.Command {
	c := newCommand("compare", "Joins a sitemap, a crawl and a log",
		`Joins any two or all of a sitemap, a crawler's export and an access log on the canonical form.
It finds the pages that nothing links to (orphan), those that are linked and not listed
(unlisted), and the listed ones that no search crawler has fetched (never_crawled).
Without --config it folds URLs as dedupe does. It sends no request.`, "text", "csv", "json")
	c.takesConfig()
	f := compareFlags{logFormat: c.takesLogFormat()}
	c.Flags().StringArrayVar(&f.sitemaps, "sitemap", nil, "A sitemap, an index or a list of URLs. It may repeat")
	c.Flags().StringArrayVar(&f.crawls, "crawl", nil, "A crawler's export, such as audit --csv writes. It may repeat")
	c.Flags().StringArrayVar(&f.logs, "log", nil, "An access log. It may repeat")
	c.Flags().StringVar(&f.base, "base", "", "The site's URL, for paths without a host. The default is that of the first URL")
	c.Flags().StringVar(&f.column, "column", "", "The export's URL column, by heading or by number from 1")
	c.Flags().StringVar(&f.htmlFile, "html", "", "Also write the report to this file, as one web page")
	c.Flags().StringVar(&f.csvFile, "csv", "", "Also write a row for each URL to this file")
	return c.runs("", func(args []string) error {
		if len(args) > 0 {
			return usageError(c.Command, fmt.Errorf("%s needs --sitemap, --crawl or --log in front of it, as each file does", args[0]))
		}
		comparison, err := f.read(c)
		if err != nil {
			return err
		}
		return f.write(c, comparison)
	})
}

func (f *compareFlags) read(c *command) (*compare.Comparison, error) {
	if min(1, len(f.sitemaps))+min(1, len(f.crawls))+min(1, len(f.logs)) < 2 {
		return nil, usageError(c.Command, errors.New("name at least two of --sitemap, --crawl and --log"))
	}
	inputs := slices.Concat(f.sitemaps, f.crawls, f.logs, []string{c.config})
	if err := errors.Join(checkOutput("--html", f.htmlFile, inputs), checkOutput("--csv", f.csvFile, inputs)); err != nil {
		return nil, err
	}
	options := compare.Options{Column: f.column, Notice: func(text string) { warn("%s", text) }}
	var err error
	options.Sites, err = c.declared()
	if err != nil {
		return nil, err
	}
	options.Format, err = f.logFormat.parse()
	if err != nil {
		return nil, err
	}
	if f.base != "" {
		options.Base, err = parseSite("--base", f.base)
		if err != nil {
			return nil, err
		}
	}
	// The table holds no pointers, so collecting very often is cheap, and keeps the peak near its size.
	debug.SetGCPercent(15)
	comparison := compare.New(options)
	for _, view := range []struct {
		files []string
		read  func(string, io.Reader) error
	}{{f.sitemaps, comparison.ReadSitemap}, {f.crawls, comparison.ReadCrawl}, {f.logs, comparison.ReadLog}} {
		if err := readWithProgress(view.files, view.read); err != nil {
			return nil, err
		}
	}
	return comparison, comparison.Check()
}

func (f *compareFlags) write(c *command, comparison *compare.Comparison) error {
	var examined []report.Figure
	for i, files := range [][]string{f.sitemaps, f.crawls, f.logs} {
		if len(files) > 0 {
			examined = append(examined, report.Figure{Label: []string{"Sitemap", "Crawl", "Log"}[i], Value: strings.Join(files, ", ")})
		}
	}
	if c.config != "" {
		examined = append(examined, c.policyExamined())
	}
	summary := comparison.Summary()
	document := comparison.Document(summary, examined)
	var err error
	switch c.format {
	case "json":
		err = comparison.WriteJSON(os.Stdout, summary)
	case "csv":
		err = comparison.WriteCSV(os.Stdout)
	default:
		err = document.WriteText(os.Stdout)
	}
	if f.csvFile != "" {
		err = errors.Join(err, output.WriteFile(f.csvFile, comparison.WriteCSV))
	}
	if f.htmlFile != "" {
		err = errors.Join(err, writePage(f.htmlFile, document))
	}
	return err
}
