package caddycli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/report"
	"github.com/caddycanonical/caddy-canonical/internal/cli/web"
	"github.com/caddycanonical/caddy-canonical/internal/command/sitemapbuild"
	"github.com/caddycanonical/caddy-canonical/internal/command/sitemapcheck"
	"github.com/caddycanonical/caddy-canonical/internal/format/urllist"
)

func sitemapCheckCommand() *cobra.Command {
	c := newCommand("check FILE|URL...", "Finds the faults of a sitemap",
		`Checks XML, text and gzip sitemaps, and the parts of an index. A site's root or robots.txt stands
for the sitemaps that it names. With --fetch, the pages of a file are requested from the site
of --base, or else from the one host that most of its URLs have.`, "text", "json")
	c.takesConfig()
	net := c.takesNetwork()
	base := c.Flags().String("base", "", "The site that the sitemap is for")
	fetch := c.Flags().Bool("fetch", false, "Request each listed page too")
	sample := c.Flags().Int("sample", 0, "Request only so many pages, spread evenly; implies --fetch")
	return c.runs("at least one file or URL", func(sources []string) (err error) {
		checker := sitemapcheck.Checker{Now: time.Now(), Web: net.Options}
		if checker.Sites, err = c.declared(); err == nil && *base != "" {
			checker.Base, err = parseSite("--base", *base)
		}
		if *sample < 0 {
			err = errors.New("--sample must be 1 or more")
		}
		if err = errors.Join(err, net.check()); err != nil {
			return err
		}
		bar := progress.Start("pages")
		if *fetch || *sample > 0 {
			checker.Fetch = &sitemapcheck.Fetching{Sample: *sample, Bar: bar}
		}
		for i := 0; i < len(sources) && err == nil; i++ {
			err = checker.Check(c.Context(), sources[i])
		}
		if bar.Stop(); err != nil {
			return err
		}
		result := checker.Result()
		title := report.Plural(result.URLs, "URL")
		if checker.Fetch != nil {
			title += ", " + report.Count(result.Fetched).Text + " fetched"
		}
		if len(result.Findings) == 0 {
			title += ", no findings"
		}
		return finish(c, result, &report.Document{Title: title, Findings: result.Findings}, "")
	})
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
	switch b.order = strings.ToLower(b.order); {
	case b.base == "" || b.out == "":
		return usageError(b.Command, errors.New("pass --base with the site's URL, and --out with a folder"))
	case len(lists) == 0 && b.root == "":
		return usageError(b.Command, errors.New("name at least one list, or pass --root"))
	case b.order != "" && b.order != "dmy" && b.order != "mdy":
		return fmt.Errorf("unknown --date-order %q: write dmy or mdy", b.order)
	}
	base, err := parseSite("--base", b.base)
	declared, configErr := b.declared()
	if err = errors.Join(err, configErr, b.net.check()); err != nil {
		return err
	}
	builder := sitemapbuild.New(base, declared)
	if b.root != "" {
		err = builder.ReadRoot(b.root)
	}
	if err == nil {
		err = readWithProgress(lists, func(name string, file io.Reader) error { return builder.ReadList(*b.reader, b.order, name, file) })
	}
	if err == nil && b.fetch {
		site := builder.Base()
		site.User = base.User
		bar := progress.Start("pages")
		err = builder.Fetch(b.Context(), web.New(site, b.net.Options), bar)
		bar.Stop()
	}
	if err != nil {
		return err
	}
	result, err := builder.Write(b.out)
	if err != nil {
		return err
	}
	return finish(b.command, result, &report.Document{
		Title:    fmt.Sprintf("Wrote %s to %s", report.Plural(result.URLs, "URL"), result.Files[len(result.Files)-1]),
		Findings: result.Findings, BlockTitle: "Add this line to robots.txt", Block: result.RobotsLine + "\n",
	}, "")
}
