package caddycli

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/command/audit"
)

func auditCommand() *cobra.Command {
	c := newCommand("audit URL", "Crawls a site for duplicate entrances, traps and bad links",
		`Crawls one site, on any server, as its robots.txt allows. It tries a sample of pages in other
spellings, and ends with a canonical block that would mend what it found. It requests no other
host, apart from the site's www and http twins. Ctrl-C prints what was found so far.`, "text", "json")
	c.takesConfig()
	net := c.takesNetwork()
	var o audit.Options
	c.Flags().IntVar(&o.MaxPages, "max-pages", 1000, "The most addresses to crawl")
	c.Flags().DurationVar(&o.MaxTime, "max-time", 10*time.Minute, "The longest that the audit may take")
	c.Flags().IntVar(&o.Sample, "sample", 25, "How many pages are tried in other spellings")
	maxBytes := c.Flags().String("max-bytes", "1GB", "The most to download")
	htmlFile := c.Flags().String("html", "", "Also write the report to this file, as one web page")
	return c.runs("the site's URL", func(args []string) error {
		size, err := humanize.ParseBytes(*maxBytes)
		switch o.MaxBytes = int64(min(size, math.MaxInt64)); {
		case len(args) > 1:
			return usageError(c.Command, errors.New("audit takes one URL"))
		case err != nil || size == 0:
			return fmt.Errorf("--max-bytes %q is no size: write one such as 500MB", *maxBytes)
		case o.MaxPages < 1 || o.MaxTime <= 0 || o.Sample < 1:
			return errors.New("--max-pages, --max-time and --sample must be above 0")
		}
		client, err := net.client("the site", args[0])
		if err == nil {
			o.Sites, err = c.sites()
		}
		if err = errors.Join(err, spares(*htmlFile, []string{c.config})); err != nil {
			return err
		}
		ctx, stop := interruptible()
		defer stop()
		o.Bar = progress.Start("addresses")
		result, err := audit.Run(ctx, client, o)
		if o.Bar.Stop(); err != nil {
			return err
		}
		return finish(c, result, result.Document(), *htmlFile)
	})
}
