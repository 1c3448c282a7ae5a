package caddycli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/caddycanonical/caddy-canonical/canon"
	"github.com/caddycanonical/caddy-canonical/internal/cli/progress"
	"github.com/caddycanonical/caddy-canonical/internal/cli/sites"
	"github.com/caddycanonical/caddy-canonical/internal/command/redirectscheck"
	"github.com/caddycanonical/caddy-canonical/internal/format/redirects"
	"github.com/caddycanonical/caddy-canonical/rules"
)

func redirectsCommand() *cobra.Command {
	group := &cobra.Command{Use: "redirects <command>", Short: "Proposes and checks files of moved pages", RunE: runGroup}
	group.AddCommand(redirectsCheckCommand(), redirectsSuggestCommand())
	return group
}

// redirectsCheckFlags holds the flags of the redirects check command.
type redirectsCheckFlags struct {
	against string
	lists   *siteLists
	network *network
}

func redirectsCheckCommand() *cobra.Command {
	c := newCommand("check FILE...", "Finds faulty lines, and the addresses that a move would lose",
		`Reads _redirects files and tables as the redirects option does, and reports chains, cycles, lines
that an earlier one hides, and lines that cannot be honoured. With --config, sources match in every
spelling that the site's policy folds. With --against, each target on the site is requested too.

With --old, it follows each old address to its end, and reports those that end at no page (lost) and
the lines that take away a page of the new site (captures). The new site is --new, or --against.`, "text", "json")
	c.takesConfig()
	f := redirectsCheckFlags{lists: c.takesSiteLists(), network: c.takesNetwork()}
	c.Flags().StringVar(&f.against, "against", "", "The URL of the running site, to find targets that are broken and addresses that are lost")
	return c.runs("at least one file", func(files []string) error {
		options, err := f.options(c, files)
		if err != nil {
			return err
		}
		ctx, stop := interruptible()
		defer stop()
		options.Bar = progress.Start("addresses")
		result, err := redirectscheck.Files(ctx, files, options)
		options.Bar.Stop()
		if err != nil {
			return oneMistakeALine(err)
		}
		return finish(c, result, result.Document(), "")
	})
}

func (f *redirectsCheckFlags) options(c *command, files []string) (o redirectscheck.Options, err error) {
	if slices.Contains(files, "-") {
		return o, errors.New("the files are read twice, so standard input will not do: name a file")
	}
	if f.lists.oldFiles != nil && f.lists.newFiles == nil && f.against == "" {
		return o, usageError(c.Command, errors.New("--old needs the new site too: pass --new with its pages, or --against with its URL"))
	}
	var against canon.URL
	if f.against != "" {
		o.Client, err = f.network.client("--against", f.against)
		if err != nil {
			return o, err
		}
		against = o.Client.Site
	}
	o.Site, err = c.siteOptions(against)
	if err != nil {
		return o, err
	}
	o.Old, o.New, err = f.lists.read()
	if err == nil && o.Site.Host == "" {
		noteHosts(o.Old, o.New)
	}
	return o, err
}

// oneMistakeALine prints all but the last of several bad lines, and returns the error that is left to print.
func oneMistakeALine(err error) error {
	all, ok := errors.AsType[redirects.Mistakes](err)
	if !ok {
		return err
	}
	for _, mistake := range all[:len(all)-1] {
		warn("error: %v", mistake)
	}
	return all[len(all)-1]
}

// siteOptions returns the options of the one site of --config, or of the one that serves a URL.
func (c *command) siteOptions(u canon.URL) (rules.Config, error) {
	all, err := c.loadSites(sites.LoadWithoutFiles)
	if all == nil {
		return rules.Config{}, err
	}
	home, err := all.Home()
	if err == nil {
		u = home
	} else if u.Host == "" {
		return rules.Config{}, err
	}
	handler, _ := all.For(&rules.Request{Method: "GET", URL: u})
	if handler == nil {
		return rules.Config{}, all.Ambiguous(u.String())
	}
	return handler.Policy.Config(), nil
}
