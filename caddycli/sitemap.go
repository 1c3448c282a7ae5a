package caddycli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/command/sitemapbuild"
	"github.com/caddycanonical/caddy-canonical/internal/command/sitemapcheck"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

type sitemapChecker struct {
	*command
	net            *network
	base, htmlFile string
	fetch          bool
	sample         int
}

func sitemapCheckCommand() *cobra.Command {
	c := &sitemapChecker{command: newCommand("check FILE|URL...", "Finds the faults of a sitemap",
		`Checks XML, text and gzip sitemaps, and the parts of an index. A site's root or robots.txt stands
for the sitemaps that it names. With --fetch, the pages of a file are requested from the site
of --base, or else from the one host that most of its URLs have. Ctrl-C prints what was found so far.`, "text", "json")}
	c.takesConfig()
	c.net = c.takesNetwork()
	c.Flags().StringVar(&c.base, "base", "", "The site that the sitemap is for, or the folder that it is served from")
	c.Flags().BoolVar(&c.fetch, "fetch", false, "Request each listed page too")
	c.Flags().IntVar(&c.sample, "sample", 0, "Request only so many pages, spread evenly; implies --fetch")
	c.Flags().StringVar(&c.htmlFile, "html", "", "Also write the report to this file, as one web page")
	return c.runs("at least one file or URL", c.run)
}

func (c *sitemapChecker) run(sources []string) error {
	if c.sample < 0 {
		return errors.New("--sample must be 1 or more")
	}
	declared, err := c.declared()
	checker := &sitemapcheck.Checker{Sites: declared, Now: time.Now(), Web: c.net.Options}
	if err == nil && c.base != "" {
		checker.Base, err = parseSite("--base", c.base)
	}
	if err := errors.Join(err, c.net.check(), checkOutput("--html", c.htmlFile, append(sources, c.config))); err != nil {
		return err
	}
	collectOften()
	if err := c.checkAll(checker, sources); err != nil {
		return err
	}
	result := checker.Finish()
	if c.htmlFile != "" {
		err = writePage(c.htmlFile, result.Page(c.examined(sources)))
	}
	printed := finish(c.command, result, &report.Document{Title: result.Headline(), Partial: result.Unchecked, Findings: result.Findings}, "")
	return cmp.Or(err, printed)
}

func (c *sitemapChecker) checkAll(checker *sitemapcheck.Checker, sources []string) error {
	ctx, stop := interruptible()
	defer stop()
	bar := progress.Start("pages")
	defer bar.Stop()
	if c.fetch || c.sample > 0 {
		checker.Fetch = &sitemapcheck.Fetching{Sample: c.sample, Bar: bar}
	}
	for _, source := range sources {
		if err := checker.Check(ctx, source); err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

func (c *sitemapChecker) examined(sources []string) []report.Figure {
	var examined []report.Figure
	for _, source := range sources {
		if u, err := canon.Parse(source); err == nil {
			u.User = ""
			source = u.String()
		}
		examined = append(examined, report.Figure{Label: "Sitemap", Value: source})
	}
	pages := "not requested"
	switch {
	case c.sample > 0:
		pages = fmt.Sprint("a sample of ", c.sample, " requested")
	case c.fetch:
		pages = "all requested"
	}
	return append(examined, report.Figure{Label: "Listed pages", Value: pages}, c.policyExamined())
}

type sitemapBuilder struct {
	*command
	net                    *network
	reader                 *urllist.Reader
	base, out, root, order string
	fetch                  bool
}

func sitemapBuildCommand() *cobra.Command {
	b := &sitemapBuilder{command: newCommand("build --base URL --out DIR FILE...|--root DIR", "Writes a sitemap from lists or from a static site",
		`Writes sitemap.xml, with canonical, distinct entries, from lists as dedupe reads them, or from
the HTML files under --root. Past 50,000 URLs or 50 MB it becomes an index of parts.`, "text", "json")}
	b.takesConfig()
	b.net, b.reader = b.takesNetwork(), b.takesList()
	b.Flags().StringVar(&b.base, "base", "", "The URL that --out and --root are served at")
	b.Flags().StringVar(&b.out, "out", "", "The folder to write into")
	b.Flags().StringVar(&b.root, "root", "", "A static site's folder")
	b.Flags().StringVar(&b.reader.DateColumn, "date-column", "", `A table's date column, by heading or by number from 1, or "none"`)
	b.Flags().StringVar(&b.order, "date-order", "", "dmy or mdy, for dates such as 03/04/2024")
	b.Flags().BoolVar(&b.fetch, "fetch", false, "Request each page, and leave out whatever is not a real 200")
	return b.runs("", b.run)
}

func (b *sitemapBuilder) run(lists []string) error {
	b.order = strings.ToLower(b.order)
	switch {
	case b.base == "" || b.out == "":
		return usageError(b.Command, errors.New("pass --base with the site's URL, and --out with a folder"))
	case len(lists) == 0 && b.root == "":
		return usageError(b.Command, errors.New("name at least one list, or pass --root"))
	case b.order != "" && b.order != "dmy" && b.order != "mdy":
		return fmt.Errorf("unknown --date-order %q: write dmy or mdy", b.order)
	}
	base, err := parseSite("--base", b.base)
	declared, configErr := b.declared()
	if err := errors.Join(err, configErr, b.net.check()); err != nil {
		return err
	}
	collectOften()
	builder := sitemapbuild.New(base, declared)
	builder.WillFetch = b.fetch
	if err := b.read(builder, lists); err != nil {
		return err
	}
	// From here on, Ctrl-C must leave time to clear up.
	ctx, stop := interruptible()
	defer stop()
	if b.fetch {
		site := builder.Base()
		site.User = base.User
		bar := progress.Start("pages")
		err := builder.Fetch(ctx, web.New(site, b.net.Options), bar)
		bar.Stop()
		if err != nil {
			return err
		}
	}
	result, err := builder.Write(ctx, b.out)
	if err != nil {
		return err
	}
	return finish(b.command, result, &report.Document{
		Title:   fmt.Sprintf("Wrote %s to %s", report.Plural(result.URLs, "URL"), result.Files[len(result.Files)-1]),
		Partial: result.Unchecked, Findings: result.Findings,
		BlockTitle: "Add this line to robots.txt", Block: result.RobotsLine + "\n",
	}, "")
}

func (b *sitemapBuilder) read(builder *sitemapbuild.Builder, lists []string) error {
	if b.root != "" {
		if err := builder.ReadRoot(b.root); err != nil {
			return err
		}
	}
	return readWithProgress(lists, func(name string, file io.Reader) error { return builder.ReadList(*b.reader, b.order, name, file) })
}
